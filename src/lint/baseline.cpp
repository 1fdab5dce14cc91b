#include "lint/baseline.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "dsvalidate/finding.h"
#include "dsvalidate/rules.h"
#include "fs/file_tools.h"
#include "syntax/text_file.h"

/// The baseline on disk. Teams commit it, so every later release must read what this one writes.
namespace dsvalidate {

namespace {

/// What a team has accepted. The defaults are those of an entry that has only an id.
struct Accepted {
  std::uint64_t fingerprint = 0;
  std::uint64_t detail = 0;  ///< 0 for any.
  std::uint64_t cases = 0;
  Severity severity = Severity::error;
  bool breaks_training = false;  ///< It did when it was accepted.

  auto operator<=>(const Accepted&) const = default;
};

struct BaselineEntry {
  Accepted accepted;
  std::uint64_t count = 1;
  const Rule* rule = nullptr;  ///< Null for one that this release lacks.
};

using StoredJson = nlohmann::json;

constexpr std::string_view kFormat = "dsvalidate-baseline";
constexpr int kVersion = 1;
constexpr std::size_t kIdDigits = 16;

bool read_hash(const StoredJson& text, std::uint64_t& hash) {
  if (!text.is_string()) return false;
  const auto& digits = text.get_ref<const std::string&>();
  const char* end = digits.data() + digits.size();
  return digits.size() == kIdDigits && std::from_chars(digits.data(), end, hash, 16).ptr == end;
}

/// Empty when it is not a well-formed entry.
std::optional<BaselineEntry> entry_from(const StoredJson& object) {
  if (!object.is_object()) return std::nullopt;
  const StoredJson rule = object.value("rule", StoredJson());
  const StoredJson count = object.value("count", StoredJson(1U));
  const StoredJson cases = object.value("cases", StoredJson(0U));
  const StoredJson level = object.value("severity", StoredJson("error"));
  const StoredJson breaks = object.value("breaks_training", StoredJson(false));
  const auto severity = level.is_string() ? severity_named(level.get<std::string>()) : std::nullopt;
  if (!rule.is_string() || !count.is_number_unsigned() || !cases.is_number_unsigned() || !severity ||
      !breaks.is_boolean())
    return std::nullopt;
  Accepted accepted{
      .cases = cases.get<std::uint64_t>(), .severity = *severity, .breaks_training = breaks.get<bool>()};
  if (!read_hash(object.value("id", StoredJson()), accepted.fingerprint) ||
      (object.contains("detail") && !read_hash(object["detail"], accepted.detail))) {
    return std::nullopt;
  }
  return BaselineEntry{accepted, count.get<std::uint64_t>(), find_rule(rule.get_ref<const std::string&>())};
}

/// Takes the entries out of the document as it is parsed, so that a long list is never held as JSON.
struct EntryCollector {
  bool take(int depth, StoredJson::parse_event_t event, const StoredJson& value) {
    using Event = StoredJson::parse_event_t;
    if (depth > limits::kNesting) throw Error("it is nested too deeply");
    if (depth == 1 && event == Event::key) in_entries = value == "entries";
    if (!in_entries || depth != 2 || event == Event::key || event == Event::object_start ||
        event == Event::array_start)
      return true;
    if (const auto entry = entry_from(value)) {
      entries.push_back(*entry);
    } else if (!first_bad) {
      first_bad = entries.size() + 1;
    }
    return false;
  }

  std::vector<BaselineEntry> entries;
  std::optional<std::size_t> first_bad;
  bool in_entries = false;
};

std::vector<BaselineEntry> parse_baseline(const std::string& text) {
  EntryCollector collector;
  const StoredJson root =
      StoredJson::parse(text, [&](int depth, StoredJson::parse_event_t event, const StoredJson& value) {
        return collector.take(depth, event, value);
      });
  if (!root.is_object() || root.value("format", StoredJson()) != std::string(kFormat))
    throw Error("it is some other JSON file");
  if (const StoredJson version = root.value("version", StoredJson()); version != kVersion) {
    throw Error(fmt::format("this release reads version {}, not {}; a newer dsvalidate may", kVersion,
                            version.dump()));
  }
  if (!root.value("entries", StoredJson()).is_array()) throw Error("it has no list of entries");
  if (collector.first_bad) throw Error(fmt::format("entry {} is damaged", *collector.first_bad));
  return std::move(collector.entries);
}

void add_field(std::string& line, std::string_view key, std::string_view text) {
  // In ASCII, so that no name can drive the terminal that shows a diff.
  if (!text.empty())
    line += fmt::format("\"{}\": {}, ", key,
                        StoredJson(text).dump(-1, ' ', true, StoredJson::error_handler_t::replace));
}

/// A file that is missing, damaged or of a later version is an Error.
std::vector<BaselineEntry> read_baseline(FileSystem& fs, const std::string& file) {
  if (!fs.info(file)) {
    throw Error(fmt::format(
        "the baseline {} does not exist; `dsvalidate lint --write-baseline FILE` makes one", file));
  }
  const std::string text = decode_text(read_file(fs, file, limits::kTextFileBytes)).text;
  std::string cause;
  try {
    return parse_baseline(text);
  } catch (const StoredJson::exception& error) {
    const std::string_view what = error.what();
    cause = text.find("\n<<<<<<<") != std::string::npos
                ? "it has a merge conflict; --write-baseline writes it afresh"
                : what.substr(what.find(' ') + 1, 200);
  } catch (const Error& error) {
    cause = error.what();
  }
  throw Error(fmt::format("cannot use the baseline {}: {}", file, cause));
}

bool breaks_training(const Finding& finding) {
  return finding.effect == Effect::nan_loss || finding.effect == Effect::crash;
}

/// An entry's text, up to where its count goes.
std::string entry_for(const Finding& finding) {
  std::string line = "{";
  add_field(line, "rule", finding.rule);
  // Resharding changes the file, so it is given only where nothing else says what is meant.
  if (finding.image.empty() && finding.label.empty() && !finding.record)
    add_field(line, "file", path::name(finding.file));
  add_field(line, "image", finding.image);
  add_field(line, "label", finding.label);
  add_field(line, "individual", finding.individual);
  add_field(line, "keypoint", finding.keypoint);
  line += fmt::format("\"id\": \"{:0{}x}\"", finding.fingerprint, kIdDigits);
  if (finding.detail != 0) line += fmt::format(", \"detail\": \"{:0{}x}\"", finding.detail, kIdDigits);
  line += fmt::format(", \"severity\": \"{}\"", name_of(finding.severity));
  if (finding.cases > 0) line += fmt::format(", \"cases\": {}", finding.cases);
  if (breaks_training(finding)) line += ", \"breaks_training\": true";
  return line;
}

void add_refusals(const BaselineSummary& counts, Summary& summary) {
  if (counts.refused == 0) return;
  summary.remarks.push_back(
      fmt::format("The baseline does not cover {} that will break training; --write-baseline with "
                  "--baseline-all accepts those too.",
                  counted(counts.refused, "finding")));
}

class StoredBaseline final : public Baseline {
 public:
  StoredBaseline(FileSystem& fs, const std::string& file, const RuleSettings& settings)
      : counts_{.file = file} {
    for (const BaselineEntry& entry : read_baseline(fs, file)) {
      // A rule that does not run says nothing about its entries.
      if (entry.count > 0 && (entry.rule == nullptr || settings.is_on(*entry.rule)))
        left_[entry.accepted] += entry.count;
    }
  }

  bool hides(const Finding& finding) override {
    auto entry = find(finding, finding.detail);
    if (entry == left_.end()) entry = find(finding, 0);
    if (entry == left_.end()) return false;
    const bool accepted = entry->first.breaks_training || !breaks_training(finding);
    const bool hidden = accepted && finding.severity <= entry->first.severity;
    if (!accepted) ++counts_.refused;
    if (hidden) ++counts_.hidden;
    if (--entry->second == 0) left_.erase(entry);
    return hidden;
  }

  void finish(Summary& summary) override {
    for (const auto& [accepted, count] : left_) counts_.stale += count;
    std::string remark =
        fmt::format("The baseline {} hid {}", counts_.file, counted(counts_.hidden, "known finding"));
    if (counts_.stale > 0) {
      remark += fmt::format("; {} no longer, which --write-baseline would remove",
                            counted(counts_.stale, "more occurs", "more occur"));
    }
    summary.remarks.push_back(remark + ".");
    add_refusals(counts_, summary);
    summary.baseline = counts_;
  }

 private:
  using Counts = std::map<Accepted, std::uint64_t>;

  /// The entry with the fewest cases that are enough; of those, one that is severe enough if there is any.
  Counts::iterator find(const Finding& finding, std::uint64_t detail) {
    for (const Severity least : {finding.severity, Severity::note}) {
      const auto entry =
          left_.lower_bound({finding.fingerprint, detail, detail == 0 ? 0 : finding.cases, least});
      if (entry != left_.end() && entry->first.fingerprint == finding.fingerprint &&
          entry->first.detail == detail)
        return entry;
    }
    return left_.end();
  }

  Counts left_;
  BaselineSummary counts_;
};

class NewBaseline final : public Baseline {
 public:
  NewBaseline(FileSystem& fs, const std::string& file, bool all)
      : fs_(fs), all_(all), counts_{.file = file, .written = true} {
    check_writable(fs, file);
    if (!is_file(fs, file)) return;
    const std::string head = decode_head(read_range(*fs.open(file), 0, 4096));
    if (!trim(head).empty() && head.find(fmt::format("\"{}\"", kFormat)) == std::string::npos) {
      throw Error(fmt::format("{} is not a baseline, so it was not replaced", file));
    }
  }

  bool hides(const Finding& finding) override {
    const bool accepted = all_ || !breaks_training(finding);
    if (accepted) ++entries_[entry_for(finding)];
    ++(accepted ? counts_.hidden : counts_.refused);
    return accepted;
  }

  void finish(Summary& summary) override {
    write_streamed(fs_, counts_.file, [&](WritableFile& out) {
      out.append(fmt::format("{{\"format\": \"{}\", \"version\": {}, \"entries\": [", kFormat, kVersion));
      const char* separator = "\n";
      for (const auto& [line, count] : entries_) {
        out.append(fmt::format("{}{}{}}}", std::exchange(separator, ",\n"), line,
                               count > 1 ? fmt::format(", \"count\": {}", count) : ""));
      }
      out.append("\n]}\n");
    });
    summary.remarks.push_back(
        fmt::format("Wrote {} to the baseline {}.", counted(counts_.hidden, "finding"), counts_.file));
    add_refusals(counts_, summary);
    summary.baseline = counts_;
  }

 private:
  FileSystem& fs_;
  std::map<std::string, std::uint64_t> entries_;
  bool all_;
  BaselineSummary counts_;
};

}  // namespace

std::unique_ptr<Baseline> open_baseline(FileSystem& fs, const Options& options,
                                        const RuleSettings& settings) {
  if (!options.write_baseline.empty())
    return std::make_unique<NewBaseline>(fs, options.write_baseline, options.baseline_all);
  if (!options.baseline.empty()) return std::make_unique<StoredBaseline>(fs, options.baseline, settings);
  return nullptr;
}

}  // namespace dsvalidate
