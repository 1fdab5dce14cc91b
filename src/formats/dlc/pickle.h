#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace dsvalidate::dlc {

/// The data in a protocol 0 pickle, such as PyTables keeps in attributes. Nothing is ever run: an opcode
/// that builds anything but a list, tuple, dict, string, integer or None throws Malformed.
class Pickle {
 public:
  struct Node {
    enum class Kind { none, text, integer, list, tuple, dict };

    Kind kind = Kind::none;
    std::string text;                ///< UTF-8, or an integer's digits.
    std::vector<std::size_t> items;  ///< A dict's keys and values alternate.
  };

  explicit Pickle(std::string_view bytes);

  const Node& root() const { return nodes_[root_]; }
  /// Throws Malformed when `parent` has no such item.
  const Node& item(const Node& parent, std::size_t index) const;

 private:
  /// Nodes refer to each other by index, so sharing and cycles cost nothing.
  std::vector<Node> nodes_;
  std::size_t root_ = 0;
};

}  // namespace dsvalidate::dlc
