#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "dsvalidate/options.h"

namespace dsvalidate {

/// One option. Its flag, its key in dsvalidate.yaml, the precedence of the two, and its place in the cache's
/// key, in a partial result and in a worker's task all follow from this.
struct Option {
  /// A command takes whole groups.
  enum class Group { input, rules, gate };
  /// In a config, a path starts at the config's folder.
  enum class Kind { value, path, paths, globs, names };
  /// Its field of Options, as text.
  struct Field {
    std::function<void(Options&, const std::string&)> set;  ///< Throws Error for a bad value.
    std::function<std::string(const Options&)> get;         ///< What `set` would take. Null for a list.
  };

  std::string flag;  ///< As Argument::names.
  std::string key;   ///< Empty where a config cannot set it.
  Group group = Group::input;
  Kind kind = Kind::value;
  std::string value_name;
  std::vector<std::string> choices;
  bool several = false;  ///< The value may be several choices, with commas between.
  std::string help;
  Field field;
  /// False only where the value cannot change a record file's findings, or reaches them through the Job or
  /// the rules that are on.
  bool stored = true;
  bool suggested = false;  ///< A command that we suggest repeats the flag.

  bool is_list() const { return kind != Kind::value && kind != Kind::path; }
  /// Checks the value, and sets or adds to the field.
  void apply(Options& options, const std::string& value) const;
};

/// In the order of the help.
const std::vector<Option>& option_list();

/// What the flags, or a config, have said, by Option::flag.
using OptionValues = std::map<std::string, std::vector<std::string>>;

/// An Error, with the nearest spelling, unless `value` is one of `choices` or there are none.
void require_choice(const std::string& value, const std::vector<std::string>& choices);

/// A whole number of 0 or more. Anything else is an Error.
std::uint64_t parse_count(const std::string& text);

/// MinSize::text() rounds, and this does not.
std::string exact_text(const MinSize& size);

}  // namespace dsvalidate
