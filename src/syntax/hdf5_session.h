#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/hdf5.h"

namespace dsvalidate::hdf5 {

enum class Mode { read, write };

struct Source {
  std::string path;
  std::string_view image;  ///< Its bytes; or empty, to read `path` from this machine's disk.
  std::uint64_t size = 0;
  std::uint64_t most_read = 0;  ///< The limit on the bytes of all the datasets that are read whole.
  Mode mode = Mode::read;
};

/// The calls of File, made on the HDF5 library itself. Any of them may end the process, so only a child
/// process has one.
class Session {
 public:
  /// Readies the library, which spares each child that.
  static void prepare();

  explicit Session(const Source& source);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  std::vector<std::string> groups_with(const std::string& attribute) const;
  void enter(const std::string& group);
  bool has(const std::string& node) const;
  bool is_group(const std::string& node) const;
  bool has_attribute(const std::string& node, const std::string& name) const;
  std::string attribute(const std::string& node, const std::string& name) const;
  std::vector<std::string> attribute_texts(const std::string& node, const std::string& name) const;
  std::vector<std::uint64_t> shape(const std::string& dataset) const;
  Array read(const std::string& dataset) const;
  std::vector<std::string> texts(const std::string& dataset) const;
  std::string row(const std::string& dataset, std::uint64_t number) const;
  void write(const std::string& dataset, const Array& array);
  void set_attribute(const std::string& node, const std::string& name, std::string_view text);
  void set_attribute(const std::string& node, const std::string& name, std::size_t number);
  void remove(const std::string& node);
  std::string close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dsvalidate::hdf5
