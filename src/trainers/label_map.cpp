#include "trainers/label_map.h"

#include <fmt/core.h>

#include <map>

#include "base/limits.h"
#include "base/text.h"
#include "label_map.pb.h"
#include "syntax/pbtxt.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

using Item = proto::LabelMap::Item;

Problem refused(std::uint64_t line, std::string message) {
  return {.rule = "label-map-invalid", .message = std::move(message), .line = line};
}

Problem let_pass(std::uint64_t line, std::string message, std::string_view consequence) {
  Problem problem = refused(line, std::move(message));
  problem.severity = Severity::warning;
  problem.effect = Effect::silently_wrong;
  problem.consequence = consequence;
  return problem;
}

bool is_background(const Item& item) {
  return item.name() == "background" || item.display_name() == "background";
}

/// Checks each item against those before it.
class ItemChecker {
 public:
  explicit ItemChecker(std::vector<Problem>& problems) : problems_(problems) {}

  void check(const Item& item, const TextField& block) {
    const TextField* id = block.last({"id"});
    const TextField* name = block.last({"name"});
    check_id(item, id != nullptr ? id->line : block.line);
    check_name(item, name != nullptr ? name->line : block.line);
  }

 private:
  void check_id(const Item& item, std::uint64_t line) {
    const std::string name = in_quotes(item.name());
    if (item.id() < 0) {
      problems_.push_back(refused(line, fmt::format("{} has id {}; ids start at 1", name, item.id())));
    } else if (item.id() == 0 && !is_background(item)) {
      problems_.push_back(
          refused(line, fmt::format("{} has {}; ids start at 1", name,
                                    item.has_id() ? "id 0, which is the background's" : "no id")));
    } else if (const auto [first, is_new] = id_lines_.emplace(item.id(), line); !is_new) {
      problems_.push_back(let_pass(
          line, fmt::format("{} has id {}, as the item on line {} does", name, item.id(), first->second),
          "the trainer says nothing, and learns both as one class"));
    }
  }

  void check_name(const Item& item, std::uint64_t line) {
    if (item.name().empty()) return;
    const auto [first, is_new] = names_.emplace(item.name(), std::pair(item.id(), line));
    if (is_new || first->second.first == item.id()) return;
    problems_.push_back(
        let_pass(line,
                 fmt::format("{} has id {} here, and id {} on line {}", in_quotes(item.name()), item.id(),
                             first->second.first, first->second.second),
                 "the trainer says nothing, and the earlier id gets no objects"));
  }

  std::vector<Problem>& problems_;
  std::map<std::int32_t, std::uint64_t> id_lines_;
  std::map<std::string_view, std::pair<std::int32_t, std::uint64_t>> names_;  ///< The id and the line.
};

Class class_of(const Item& item) {
  return {.id = item.id(),
          .name = std::string(item.name()),
          .display_name = std::string(item.display_name()),
          .may_be_unused = (item.id() == 0 && is_background(item)) || !item.descendant_ids().empty()};
}

}  // namespace

bool looks_like_label_map(std::string_view head) {
  const std::string text = decode_head(head);
  const TextField root = outline_of(text);
  if (root.fields.empty() || root.fields.front().name != "item") return false;
  const TextField& item = root.fields.front();
  // Caffe's label maps have items too, with a `label` in place of the id.
  return item.last({"id"}) != nullptr || (item.last({"name"}) != nullptr && item.last({"label"}) == nullptr);
}

LabelMap read_label_map(FileSystem& fs, const std::string& path) {
  LabelMap map{.classes = {.file = path}};
  const TextFile file = decode_text(read_file(fs, path, limits::kConfigBytes));
  if (!file.error.empty()) {
    map.problems.push_back(refused(line_at(file.text, file.text.size()), file.error));
    return map;
  }
  if (!file.encoding.plain) {
    map.problems.push_back(
        refused(1, fmt::format("the file {}; save it as UTF-8 without a byte-order mark",
                               file.encoding.bom ? "starts with a byte-order mark" : "is not UTF-8")));
  }
  proto::LabelMap parsed;
  if (auto error = parse_text_format(file.text, parsed, UnknownFields::refuse)) {
    map.problems.push_back(refused(error->line, std::move(error->message)));
    return map;
  }
  const TextField root = outline_of(file.text);
  ItemChecker checker(map.problems);
  for (const Item& item : parsed.item()) {
    const std::size_t index = map.classes.classes.size();
    checker.check(item, index < root.fields.size() ? root.fields[index] : root);
    map.classes.classes.push_back(class_of(item));
  }
  map.usable = !parsed.item().empty();
  if (!map.usable) map.problems.push_back(refused(1, "the label map has no item"));
  return map;
}

}  // namespace dsvalidate
