#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "formats/coco/contents.h"
#include "formats/coco/source.h"

/// Splices that change the shape of the JSON, and keep its commas and spacing right.
namespace dsvalidate::coco {

/// Takes entries out of their lists. They may come in any order.
std::vector<Splice> remove_entries(Window& window, std::vector<Span> entries);

/// Appends a member to a valid object that has some, spaced like them.
Splice add_member(Window& window, Span object, std::string_view name, std::string_view value);

std::vector<Splice> remove_entries(Window& window, std::vector<Span> entries) {
  std::ranges::sort(entries, {}, &Span::offset);
  std::vector<Splice> removals;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    // Neighbours go as one, with the comma after them; at the end of a list, with the comma before.
    std::uint64_t begin = entries[i].offset;
    std::uint64_t end = 0;
    bool comma_follows = false;
    for (;; ++i) {
      const std::uint64_t after = window.after_space(entries[i].end());
      comma_follows = window.at(after) == ',';
      end = comma_follows ? window.after_space(after + 1) : entries[i].end();
      if (i + 1 == entries.size() || entries[i + 1].offset != end) break;
    }
    if (!comma_follows) {
      begin = window.before_space(begin);
      if (window.at(begin - 1) == ',') begin = window.before_space(begin - 1);
    }
    // Doubled commas could make two removals claim the same bytes.
    if (!removals.empty()) begin = std::max(begin, removals.back().span.end());
    removals.push_back({.span = {begin, end - begin}});
  }
  return removals;
}

Splice add_member(Window& window, Span object, std::string_view name, std::string_view value) {
  const std::string text = window.text(object);
  std::string lead = " ";
  std::string colon = ": ";
  const char* end = text.c_str() + 1;  // Of the last member.
  std::size_t members = 0;
  Scanner scanner(text.c_str());
  scanner.each_member([&](std::string_view key) {
    const std::string_view before(end, key.data() - 1);
    if (members++ > 0 || !before.empty()) lead = before.substr(before.find(',') + 1);
    colon.assign(key.data() + key.size() + 1, scanner.position());
    scanner.skip();
    end = scanner.position();
  });
  return {.span = {object.offset + static_cast<std::uint64_t>(end - text.c_str()), 0},
          .text = fmt::format(",{}\"{}\"{}{}", lead, name, colon, value)};
}

namespace {

/// Whether `text` is a number that may stand without quotes. "+1" and ".5" may not.
bool is_json_number(const std::string& text) {
  Scanner scanner(text.c_str());
  try {
    scanner.number();
  } catch (const SyntaxError&) {
    return false;
  }
  return *scanner.position() == '\0';
}

class CocoRewriter : public Rewriter {
 public:
  CocoRewriter(const Contents& contents, Output& output)
      : contents_(contents), output_(output), window_(contents.source) {}

  void apply(const Sample& sample, std::span<const Edit> edits) override {
    for (const Edit& edit : edits) std::visit([&](const auto& one) { this->make(sample, one); }, edit);
    for (const auto& [object, cleared] : std::exchange(cleared_labelled_, {})) {
      update_total(sample.objects[object], cleared);
    }
  }

  void finish() override {
    for (Splice& removal : remove_entries(window_, std::move(dropped_)))
      splices_.push_back(std::move(removal));
    if (splices_.empty()) return;
    std::ranges::stable_sort(splices_, {}, [](const Splice& splice) { return splice.span.offset; });
    const std::unique_ptr<WritableFile> file = output_.replace(0);
    contents_.source.write_spliced(std::move(splices_), *file);
    file->close();
  }

 private:
  std::string spelling(const Value& value) const {
    if (value.length > 0) {
      std::string own = contents_.source.read(value.offset, value.length);
      if (!value.finite() || is_json_number(own)) return own;
    }
    if (value.finite()) return spell(Value::computed(value.number, value.decimals), {});
    if (std::isnan(value.number)) return "NaN";
    return value.number > 0 ? "Infinity" : "-Infinity";
  }

  void set(const Value& before, const Value& after) {
    if (!unchanged(before, after)) splices_.push_back({before.span(), spelling(after)});
  }

  void make(const Sample& sample, const SetBox& edit) {
    const Box& before = sample.objects[edit.object].box.value();
    for (std::size_t i = 0; i < before.size(); ++i) set(before[i], edit.box[i]);
  }

  void make(const Sample& sample, const SetPoint& edit) {
    const Keypoint& point = sample.objects[edit.object].keypoints[edit.point];
    set(point.x, edit.x);
    set(point.y, edit.y);
  }

  void make(const Sample& sample, const ClearPoint& edit) {
    const Keypoint& point = sample.objects[edit.object].keypoints[edit.point];
    for (const Value& value : {point.x, point.y, point.visibility}) set(value, Value::computed(0));
    cleared_labelled_[edit.object] += is_labelled(point) ? 1 : 0;
  }

  void make(const Sample& sample, const SetSize& edit) {
    const auto set_or_add = [&](Field field, const Value& before, const Value& after) {
      if (before.length > 0) return set(before, after);
      splices_.push_back(add_member(window_, sample.source, name_of(field), spelling(after)));
    };
    set_or_add(Field::width, sample.width, edit.width);
    set_or_add(Field::height, sample.height, edit.height);
  }

  void make(const Sample& sample, const DropObject& edit) {
    dropped_.push_back(sample.objects[edit.object].source);
  }

  void make(const Sample& sample, const DropSample&) {
    if (sample.kind == Sample::Kind::notice) return;
    if (sample.kind != Sample::Kind::orphans) dropped_.push_back(sample.source);
    if (sample.kind == Sample::Kind::damage) return;
    // The group also holds captions and panoptic segments, which are no objects.
    for (const std::uint32_t row : contents_.join.group(group_of(sample))) {
      dropped_.push_back(contents_.document.annotations().rows()[row].span());
    }
  }

  void make(const Sample&, const SetClassId&) const {
    throw Error(
        fmt::format("{}: a COCO annotation takes its class from category_id, so a new id would change its "
                    "class; renumber the categories and the annotations together",
                    contents_.source.path()));
  }

  /// A COCO file has no second copy.
  static void make(const Sample&, const SyncCopies&) {}

  static bool is_labelled(const Keypoint& point) { return point.visibility.number > 0; }

  void update_total(const Object& object, std::ptrdiff_t cleared) {
    if (!object.keypoint_total.present()) return;
    const std::ptrdiff_t labelled = std::ranges::count_if(object.keypoints, is_labelled) - cleared;
    set(object.keypoint_total, Value::computed(static_cast<double>(labelled)));
  }

  /// Samples come in the order of their groups, so the search goes on from the last one.
  std::uint32_t group_of(const Sample& sample) {
    const Document& document = contents_.document;
    for (; group_ < contents_.join.group_count(); ++group_) {
      const Row& first = group_ < document.images().size()
                             ? document.images().rows()[group_]
                             : document.annotations().rows()[contents_.join.group(group_).front()];
      if (first.span() == sample.source) return group_;
    }
    throw Error(fmt::format("{}: a sample to drop is not in the file", contents_.source.path()));
  }

  const Contents& contents_;
  Output& output_;
  Window window_;
  std::vector<Splice> splices_;
  std::vector<Span> dropped_;
  std::map<std::uint32_t, std::ptrdiff_t> cleared_labelled_;  // By object, within one sample.
  std::uint32_t group_ = 0;
};

}  // namespace

std::unique_ptr<Rewriter> make_rewriter(const Contents& contents, Output& output) {
  return std::make_unique<CocoRewriter>(contents, output);
}

}  // namespace dsvalidate::coco
