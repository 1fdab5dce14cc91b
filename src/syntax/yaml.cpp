#include "syntax/yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "base/limits.h"
#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

/// What the tree may take in memory. A few lines of aliases can otherwise ask for terabytes.
constexpr std::uint64_t kTreeBytes = 128ULL << 20;

std::uint64_t line_of(const YAML::Mark& mark) {
  return static_cast<std::uint64_t>(std::max(mark.line, 0)) + 1;
}

/// Builds the tree from the parser's events, where the limits can stop it early.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const std::string& path) : path_(path) {}

  YamlNode take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.line = line_of(mark)}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    add({.kind = YamlNode::Kind::scalar, .text = value, .quoted = tag == "!", .line = line_of(mark)}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias stands inside what it names");
    charge_tree(found->second, open_.size());
    YamlNode copy = found->second;
    copy.line = line_of(mark);
    add(std::move(copy), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::list, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::map, mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlNode> key;  ///< Of a map's entry whose value is yet to come.
    std::vector<YamlNode> merged;
  };

  void check_depth(std::size_t depth) const {
    if (depth <= static_cast<std::size_t>(limits::kNesting)) return;
    throw Error(fmt::format("{}: YAML is nested deeper than the limit of {}", path_, limits::kNesting));
  }

  void charge(const YamlNode& node) {
    bytes_ += sizeof(YamlNode) + node.text.size() + node.key.size();
    if (bytes_ <= kTreeBytes) return;
    throw Error(fmt::format("{}: YAML expands past the limit of {} MiB", path_, kTreeBytes >> 20));
  }

  void charge_tree(const YamlNode& node, std::size_t depth) {
    check_depth(depth);
    charge(node);
    for (const YamlNode& item : node.items) charge_tree(item, depth + 1);
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    check_depth(open_.size() + 1);
    open_.push_back({.node = {.kind = kind, .line = line_of(mark)}, .anchor = anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    // Merged entries go first, so that the map's own override them.
    done.node.items.insert(done.node.items.begin(), std::make_move_iterator(done.merged.rbegin()),
                           std::make_move_iterator(done.merged.rend()));
    add(std::move(done.node), done.anchor);
  }

  static void merge(Open& map, YamlNode& source) {
    if (source.is_list()) {
      for (YamlNode& item : source.items) merge(map, item);
    } else {
      std::move(source.items.rbegin(), source.items.rend(), std::back_inserter(map.merged));
    }
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    charge(node);
    if (anchor != YAML::NullAnchor) {
      charge_tree(node, 0);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.is_list()) {
      parent.node.items.push_back(std::move(node));
    } else if (!parent.key) {
      parent.key = std::move(node);
    } else {
      add_entry(parent, std::move(*parent.key), std::move(node));
      parent.key.reset();
    }
  }

  static void add_entry(Open& map, YamlNode key, YamlNode value) {
    if (key.text == "<<" && !key.quoted) {
      merge(map, value);
      return;
    }
    value.key = std::move(key.text);
    value.line = key.line;
    map.node.items.push_back(std::move(value));
  }

  const std::string& path_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::uint64_t bytes_ = 0;
};

/// YAML lets a lone CR end a line, and yaml-cpp does not.
void end_lines_with_lf(std::string& text) {
  for (std::size_t i = text.find('\r'); i != std::string::npos; i = text.find('\r', i + 1)) {
    if (i + 1 == text.size() || text[i + 1] != '\n') text[i] = '\n';
  }
}

/// The text of a line, counted from 0, with that of the one before: a key is often found wrong a line late.
std::string_view lines_up_to(std::string_view text, int line) {
  for (; line > 1; --line) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text.substr(0, text.find('\n', line == 1 ? text.find('\n') + 1 : 0));
}

/// Adds the causes that cannot be seen in an editor.
std::string cause_of(const YAML::Exception& error, std::string_view text) {
  if (error.msg.starts_with(YAML::ErrorMsg::INVALID_ESCAPE) || error.msg == YAML::ErrorMsg::INVALID_HEX) {
    return fmt::format("{}; {}", error.msg, kBackslashInQuotes);
  }
  const std::string_view near = lines_up_to(text, error.mark.line);
  if (near.starts_with('\t') || near.find("\n\t") != std::string_view::npos)
    return error.msg + "; YAML is indented with spaces, not tabs";
  if (near.find(":\xC2\xA0") != std::string_view::npos)
    return error.msg + "; a colon has a no-break space after it, as in text copied from a web page";
  return error.msg;
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  const auto found = std::find_if(items.rbegin(), items.rend(), [&](auto& item) { return item.key == name; });
  return found == items.rend() ? nullptr : &*found;
}

YamlDocument load_yaml(std::string bytes, const std::string& path) {
  TextFile file = decode_text(std::move(bytes));
  YamlDocument document{.encoding = file.encoding, .error = file.error};
  const std::size_t zero = file.text.find('\0');
  if (document.error.empty() && zero != std::string::npos) document.error = "it holds a zero byte";
  if (!document.error.empty()) {
    document.error_line = line_at(file.text, std::min(zero, file.text.size()));
    return document;
  }
  end_lines_with_lf(file.text);
  std::istringstream stream(file.text);
  TreeBuilder builder(path);
  try {
    YAML::Parser(stream).HandleNextDocument(builder);
    document.root = builder.take();
  } catch (const YAML::Exception& error) {
    document.error = cause_of(error, file.text);
    document.error_line = line_of(error.mark);
  }
  return document;
}

}  // namespace dsvalidate
