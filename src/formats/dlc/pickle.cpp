#include "formats/dlc/pickle.h"

#include <fmt/core.h>

#include <charconv>
#include <map>

#include "base/text.h"
#include "syntax/malformed.h"

namespace dsvalidate::dlc {
namespace {

using Node = Pickle::Node;

[[noreturn]] void damaged() { throw Malformed("the pickled list of its column names is damaged"); }

/// Python's raw-unicode-escape: Latin-1, with \uXXXX and \UXXXXXXXX for the rest.
std::string unescape(std::string_view raw) {
  std::string text;
  while (!raw.empty()) {
    std::uint32_t code = static_cast<unsigned char>(raw[0]);
    std::size_t length = 1;
    if (raw.starts_with("\\u") || raw.starts_with("\\U")) {
      length = raw[1] == 'u' ? 6 : 10;
      if (raw.size() < length) damaged();
      if (std::from_chars(raw.data() + 2, raw.data() + length, code, 16).ptr != raw.data() + length)
        damaged();
    }
    if (code > kLastCodePoint) damaged();
    append_utf8(text, code);
    raw.remove_prefix(length);
  }
  return text;
}

class Machine {
 public:
  Machine(std::string_view bytes, std::vector<Node>& nodes) : rest_(bytes), nodes_(nodes) {}

  /// Returns the root's index.
  std::size_t run() {
    while (!rest_.empty()) {
      const char opcode = rest_[0];
      rest_.remove_prefix(1);
      if (opcode == '.') return pop();
      step(opcode);
    }
    damaged();
  }

 private:
  void step(char opcode) {
    switch (opcode) {
      case '(':
        marks_.push_back(stack_.size());
        break;
      case 'l':
        collect(Node::Kind::list);
        break;
      case 't':
        collect(Node::Kind::tuple);
        break;
      case 'd':
        collect(Node::Kind::dict);
        break;
      case 'a':
        add_to(Node::Kind::list, {pop()});
        break;
      case 's':
        set_item();
        break;
      case 'p':
        memo_[argument()] = top();
        break;
      case 'g':
        recall();
        break;
      case 'V':
        push({Node::Kind::text, unescape(argument())});
        break;
      case 'I':
      case 'L':
        push_integer();
        break;
      case 'N':
        push({});
        break;
      default:
        throw Malformed(
            fmt::format("an attribute is a pickle with the opcode 0x{:02x}, which is more than plain "
                        "data and was not run",
                        static_cast<unsigned char>(opcode)));
    }
  }

  std::string_view argument() {
    const std::size_t end = rest_.find('\n');
    if (end == std::string_view::npos) damaged();
    const std::string_view line = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return line;
  }

  void push(Node node) {
    stack_.push_back(nodes_.size());
    nodes_.push_back(std::move(node));
  }

  std::size_t top() const {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) damaged();
    return stack_.back();
  }

  std::size_t pop() {
    const std::size_t node = top();
    stack_.pop_back();
    return node;
  }

  void collect(Node::Kind kind) {
    if (marks_.empty()) damaged();
    Node node{.kind = kind,
              .items = {stack_.begin() + static_cast<std::ptrdiff_t>(marks_.back()), stack_.end()}};
    stack_.resize(marks_.back());
    marks_.pop_back();
    push(std::move(node));
  }

  void add_to(Node::Kind kind, std::initializer_list<std::size_t> items) {
    Node& target = nodes_[top()];
    if (target.kind != kind) damaged();
    target.items.insert(target.items.end(), items);
  }

  void set_item() {
    const std::size_t value = pop();
    add_to(Node::Kind::dict, {pop(), value});
  }

  void recall() {
    const auto found = memo_.find(argument());
    if (found == memo_.end()) damaged();
    stack_.push_back(found->second);
  }

  void push_integer() {
    std::string_view digits = argument();
    if (digits.ends_with('L')) digits.remove_suffix(1);
    if (digits.empty() || digits.find_first_not_of("-0123456789") != std::string_view::npos) damaged();
    push({Node::Kind::integer, std::string(digits)});
  }

  std::string_view rest_;
  std::vector<Node>& nodes_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::string_view, std::size_t> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes) {
  // HDF5 holds 64 KiB in an ordinary attribute, and each byte here can become a node.
  constexpr std::size_t kLongest = 1 << 20;
  if (bytes.size() > kLongest) damaged();
  root_ = Machine(bytes, nodes_).run();
}

const Node& Pickle::item(const Node& parent, std::size_t index) const {
  if (index >= parent.items.size()) damaged();
  return nodes_[parent.items[index]];
}

}  // namespace dsvalidate::dlc
