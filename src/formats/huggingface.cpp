#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"
#include "syntax/json.h"

namespace dsvalidate::huggingface {
namespace {

using json::Members;
using json::Node;

constexpr std::array<std::string_view, 3> kBoxNames{"bbox", "bboxes", "boxes"};
constexpr std::array<std::string_view, 5> kClassNames{"category", "categories", "category_id", "label",
                                                      "labels"};

Node first_of(const Members& members, std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (!members[name].is_null()) return members[name];
  }
  return {};
}

/// The name of a member that may give the classes, where none has a usual name. Empty when there is none.
std::string other_class_name(const Members& members) {
  constexpr std::array<std::string_view, 12> kNoClasses{"id",        "ids",       "bbox_id",  "image_id",
                                                        "area",      "areas",     "iscrowd",  "is_crowd",
                                                        "difficult", "truncated", "occluded", "score"};
  if (!first_of(members, kClassNames).is_null()) return {};
  for (const auto& [name, node] : members.all()) {
    if (std::ranges::count(kNoClasses, name) + std::ranges::count(kBoxNames, name) > 0) continue;
    const std::vector<Node> items = node.items();
    const Node first = items.empty() ? node : items[0];
    const Value value = first.number();
    if (first.is_string() || (value.finite() && value.number == std::floor(value.number))) return name;
  }
  return {};
}

Match match(const std::string& path, std::string_view text) {
  const auto has = [&](std::string_view name) { return has_quoted(text, name); };
  const bool ours = layout::has_extension(path, ".jsonl") && has("objects") &&
                    std::ranges::any_of(kBoxNames, has) &&
                    (has("file_name") || path::stem(path) == "metadata");
  return ours ? Match::sure : Match::other;
}

/// A line's JSON value, or a line that holds none.
struct Record {
  Span source;  ///< With its line end, where it has the line to itself.
  Node node;
};

/// As pyarrow, this takes a value that runs over several lines, or shares one.
std::vector<Record> records_in(const std::string& text) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::vector<Record> records;
  for (std::size_t at = text.find_first_not_of(kSpace); at != std::string::npos;) {
    Node node{.offset = at};
    try {
      if (text[at] == '{') node.raw = json::Scanner(&text[at]).skip();
    } catch (const json::SyntaxError&) {
      // Ignored: the line is damage, and is told as such when it is read.
    }
    std::size_t end =
        node.raw.empty() ? std::min(text.find_first_of("\r\n", at), text.size()) : node.span().end();
    const std::size_t rest = std::min(text.find_first_not_of(" \t", end), text.size());
    if (records.empty() || records.back().source.end() < at || ascii::is_space(text[at - 1])) {
      const std::string_view after = std::string_view(text).substr(rest);
      if (after.starts_with('\r') || after.starts_with('\n'))
        end = rest + (after.starts_with("\r\n") ? 2 : 1);
    }
    records.push_back({{at, end - at}, node});
    at = text.find_first_not_of(kSpace, end);
  }
  return records;
}

/// One object's place in `objects`, which is either lists side by side or a list of objects.
struct Entry {
  Node whole;
  Node box;
  Node category;
};

std::vector<Entry> entries_of(const Node& objects) {
  std::vector<Entry> entries;
  for (const Node& item : objects.items()) {
    const Members members = item.members();
    entries.push_back({item, first_of(members, kBoxNames), first_of(members, kClassNames)});
  }
  const Members lists = objects.members();
  const std::vector<Node> classes = first_of(lists, kClassNames).items();
  for (const Node& box : first_of(lists, kBoxNames).items())
    entries.push_back({box, box, entries.size() < classes.size() ? classes[entries.size()] : Node{}});
  return entries;
}

/// pyarrow gives each column the type of its first value, and stops at another.
struct ColumnKinds {
  std::string_view objects;
  std::string_view category;
};

class RowReader {
 public:
  RowReader(const Node& row, const ColumnKinds& kinds, Sample& sample)
      : members_(row.members()), kinds_(kinds), sample_(sample) {}

  void read() {
    read_name();
    sample_.width = members_["width"].number();
    sample_.height = members_["height"].number();
    const Node objects = members_["objects"];
    if (objects.is_null()) {
      report("field-missing", "the row has no \"objects\"; an image without any takes empty lists", "boxes");
    } else if (!objects.is_list() && !objects.is_object()) {
      report("field-type", fmt::format("\"objects\" is {}, and must hold lists", objects.kind()));
    } else if (objects.kind() != kinds_.objects) {
      report("field-type",
             fmt::format("\"objects\" is {} here, and {} in the first row; a column has one type",
                         objects.kind(), kinds_.objects));
    }
    const bool paired = !objects.is_object() || check_lists(objects.members());
    for (const Entry& entry : entries_of(objects)) {
      sample_.objects.emplace_back().source = entry.whole.span();
      if (paired && !(entry.category.is_null() && has_other_classes(entry.whole.members())))
        read_class(entry.category);
      read_box(entry.box);
    }
  }

 private:
  void report(RuleId rule, std::string message, std::string_view variant = {}) {
    report_on_sample(sample_, rule, std::move(message), variant);
  }

  void read_name() {
    const Node name = members_["file_name"];
    if (name.is_null()) return report("field-missing", "the row has no \"file_name\"", "other");
    sample_.image = name.text();
    const std::string plain = path::normal(path::forward_slashes(sample_.image));
    if (!name.is_string()) {
      report("field-type", fmt::format("\"file_name\" is {}, and must be a string", name.kind()));
    } else if (path::is_absolute(plain) || path::has_drive(plain) || plain.starts_with("../")) {
      report("field-type", "\"file_name\" leads out of this file's folder, which load_dataset refuses");
    }
  }

  /// The training script names the column, so any name may be right.
  bool has_other_classes(const Members& members) {
    const std::string name = other_class_name(members);
    if (!name.empty() && sample_.remarks.empty()) {
      sample_.remarks.push_back(
          fmt::format("The objects have no \"category\". If {} holds their classes, those were not checked.",
                      in_quotes(name)));
    }
    return !name.empty();
  }

  /// Whether each box has its class.
  bool check_lists(const Members& lists) {
    const Node boxes = first_of(lists, kBoxNames);
    if (!boxes.is_list()) {
      report(boxes.is_null() ? RuleId("field-missing") : RuleId("field-type"),
             fmt::format("\"bbox\" is {}, and must be a list of boxes", boxes.kind()), "boxes");
      return false;
    }
    const std::size_t count = boxes.items().size();
    const Node classes = first_of(lists, kClassNames);
    bool paired = classes.is_list();
    if (!paired && count > 0 && !has_other_classes(lists))
      report("field-missing", "\"objects\" has no list \"category\"", "labels");
    for (const auto& [name, list] : lists.all()) {
      const std::size_t length = list.items().size();
      // Exporters leave a list empty that they have nothing for, such as "segmentation".
      const bool is_classes = list.offset == classes.offset;
      if (!list.is_list() || length == count || (length == 0 && !is_classes)) continue;
      report("list-length-mismatch", fmt::format("there are {}, and {} in {}", counted(count, "box", "boxes"),
                                                 counted(length, "value"), in_quotes(name)));
      sample_.drop_blocker = "the row's lists differ in length, so an object's values cannot be told";
      paired = paired && !is_classes;
    }
    return paired;
  }

  void read_class(const Node& category) {
    Object& object = sample_.objects.back();
    if (category.is_null() || trim(category.text()).empty()) {
      report_on_object(sample_, "field-missing", "the object has no class", "labels");
      return;
    }
    const Value id = category.number();
    if (category.is_string()) {
      object.label = category.text();
    } else if (is_whole_number(id)) {
      object.class_id = static_cast<std::int64_t>(id.number);
    } else {
      report_on_object(
          sample_, "field-type",
          fmt::format("the class is {}, and must be a whole number or a name", in_quotes(category.raw)));
      return;
    }
    object.class_source = category.span();
    if (!kinds_.category.empty() && category.kind() != kinds_.category) {
      report_on_object(sample_, "field-type",
                       fmt::format("the class is {} here, and {} in the first object; a column has one type",
                                   category.kind(), kinds_.category));
    }
  }

  void read_box(const Node& box) {
    const std::vector<Node> nodes = box.items();
    if (box.is_null()) {
      report_on_object(sample_, "field-missing", "the object has no \"bbox\"", "boxes");
    } else if (nodes.size() != Box().size()) {
      report_on_object(
          sample_, "field-type",
          fmt::format("the box is {}, and must be a list of x, y, width and height", in_quotes(box.raw)));
    } else {
      const std::vector<Value> values = numbers_of_object(sample_, nodes);
      sample_.objects.back().box = {values[0], values[1], values[2], values[3]};
    }
  }

  Members members_;
  const ColumnKinds& kinds_;
  Sample& sample_;
};

class RowSplicer : public JsonSplicer {
 public:
  RowSplicer(std::string_view text, const std::vector<Record>& records)
      : JsonSplicer(text), records_(records) {}

 private:
  const Record* record_at(std::uint64_t offset) const {
    const auto at =
        std::ranges::lower_bound(records_, offset, {}, [](const Record& one) { return one.source.offset; });
    return at != records_.end() && at->source.offset == offset ? &*at : nullptr;
  }

  /// A dropped box takes its value out of each list beside it.
  void follow(const Sample& sample, std::span<const Splice> /*made*/) override {
    const Members lists = record_at(sample.source.offset)->node.members()["objects"].members();
    const Node boxes = first_of(lists, kBoxNames);
    for (const auto& [name, list] : lists.all()) {
      const std::vector<Node> items = list.items();
      if (list.offset == boxes.offset || items.size() != sample.objects.size()) continue;
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (drops(i)) drop(items[i].span());
      }
    }
  }

  /// No commas stand between the records.
  std::vector<Splice> remove(const std::vector<Span>& sources) const override {
    std::vector<Span> items;
    std::vector<Splice> lines;
    for (const Span source : sources) {
      if (record_at(source.offset) == nullptr) {
        items.push_back(source);
      } else {
        lines.push_back({.span = source});
      }
    }
    std::vector<Splice> removals = JsonSplicer::remove(items);
    removals.insert(removals.end(), lines.begin(), lines.end());
    return removals;
  }

  void set_size(const Sample& sample, const SetSize& edit) override {
    const Span row = record_at(sample.source.offset)->node.span();
    set_member(row, "width", sample.width, edit.width);
    set_member(row, "height", sample.height, edit.height);
  }

  const std::vector<Record>& records_;
};

class Rows : public Entries {
 public:
  Rows(const LabelFile& file, Dataset& /*dataset*/) : file_(file), folders_{path::parent(file.path)} {
    if (trim(file.text).starts_with('[')) {
      problems.push_back(file.malformed("the file is one JSON list, where each line must hold an object", 0));
      return;
    }
    records_ = records_in(file.text);
    for (std::size_t i = 0; i < records_.size() && kinds_.category.empty(); ++i) {
      const Node objects = records_[i].node.members()["objects"];
      if (kinds_.objects.empty() && (objects.is_list() || objects.is_object()))
        kinds_.objects = objects.kind();
      for (const Entry& entry : entries_of(objects)) {
        if (kinds_.category.empty() && (entry.category.is_string() || entry.category.number().finite()))
          kinds_.category = entry.category.kind();
      }
    }
  }

  std::size_t size() const override { return records_.size(); }
  std::unique_ptr<Splicer> splicer() const override {
    return std::make_unique<RowSplicer>(file_.text, records_);
  }

  void read(std::size_t index, Sample& sample) const override {
    const Record& record = records_[index];
    sample.source = record.source;
    sample.image_folders = &folders_;
    if (!record.node.is_object()) return make_damage(sample);
    RowReader(record.node, kinds_, sample).read();
  }

 private:
  void make_damage(Sample& sample) const {
    const std::string line(
        trim(std::string_view(file_.text).substr(sample.source.offset, sample.source.length)));
    const std::string message =
        line.starts_with('{') ? "the line is not JSON: " + json::parse(line, file_.path).fault
                              : fmt::format("{} stands where a line's JSON object should", in_quotes(line));
    sample.kind = Sample::Kind::damage;
    sample.problems.push_back({.rule = "file-malformed", .message = message, .evidence = line});
    if (holds_numbers(line, 4)) sample.drop_blocker = "the line still holds a box, and only needs mending";
  }

  const LabelFile& file_;
  std::vector<std::string> folders_;
  std::vector<Record> records_;
  ColumnKinds kinds_;
};

}  // namespace
}  // namespace dsvalidate::huggingface

const dsvalidate::Format& dsvalidate::huggingface_format() {
  static const TextDriver format(
      {.storage = {.format = "huggingface",
                   .convention = Convention::corner_size,
                   .sized_by_image = true,
                   .editable = {.size = true, .class_ids = true, .class_names = Editable::Names::any}},
       .usual_loader = "huggingface",
       .title = "Hugging Face metadata",
       .extensions = {".jsonl"},
       .match = huggingface::match,
       .text_loader = [](const Encoding&) { return TextLoader{.name = "load_dataset", .skips_mark = true}; },
       .derived = "any Parquet files or upload that were made from these labels",
       .parse = make_entries<huggingface::Rows>,
       .usual_name = "metadata",
       .loaded_by_name = true});
  return format;
}
