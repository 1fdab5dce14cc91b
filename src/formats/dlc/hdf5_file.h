#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/dlc/array.h"

namespace dsvalidate::dlc {

inline constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

/// An HDF5 file in memory. The library never sees the disk: links to other files, external storage and
/// plugins are refused. It is not thread-safe either, so one of these lives at a time and the next one waits.
/// Every call throws Malformed for what it cannot read or write.
class Hdf5File {
 public:
  enum class Mode { read, write };

  /// `bytes` must outlive it. `path` is for messages.
  Hdf5File(std::string_view bytes, const std::string& path, Mode mode);
  ~Hdf5File();
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  /// The top-level groups that have this attribute.
  std::vector<std::string> groups_with(const char* attribute) const;
  /// Makes a top-level group the one that names below are looked up in. There, "." is the group itself.
  void enter(const std::string& group);

  bool has_attribute(const std::string& node, const std::string& name) const;
  /// A string, or a number's digits.
  std::string attribute(const std::string& node, const std::string& name) const;
  /// Only before the first write.
  Array read(const std::string& dataset) const;

  /// In place where the type and shape are the same; else as a new dataset with the old one's attributes.
  void write(const std::string& dataset, const Array& array);
  /// Each of these changes an attribute that exists.
  void set_attribute(const std::string& node, const std::string& name, std::string_view text);
  void set_attribute(const std::string& node, const std::string& name, std::size_t number);
  /// Removes a node, if it is there.
  void remove(const std::string& node);
  /// Ends the writing, and returns the file's new bytes.
  std::string close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dsvalidate::dlc
