#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/coco/contents.h"
#include "formats/coco/vertices.h"
#include "formats/image_names.h"
#include "formats/layout.h"

namespace dsvalidate::coco {
namespace {

constexpr std::size_t kEntriesPerBatch = 2000;

Sample sample_of(const Damage& damage) {
  return {.kind = damage.holds_data ? Sample::Kind::notice : Sample::Kind::damage,
          .line = damage.problem.line,
          .source = damage.entries,
          .drop_blocker = damage.holds_box ? "the annotation still holds a box, and only needs mending" : "",
          .problems = {damage.problem}};
}

/// "val2017/1.jpg" for ".../val2017/1.jpg". LVIS names its images only so.
std::string name_in_url(const std::string& url) {
  const std::size_t last = url.rfind('/');
  if (last == std::string::npos || last == 0) return url;
  return url.substr(url.rfind('/', last - 1) + 1);
}

void read_image_name(const Fields& fields, Sample& sample) {
  if (fields.text(Field::file_name).starts_with('"')) {
    sample.image = text_of(fields.text(Field::file_name));
  } else if (fields.has(Field::file_name)) {
    sample.problems.push_back(mistyped_member("image", fields, Field::file_name, "a string"));
    return;
  } else if (fields.text(Field::coco_url).starts_with('"')) {
    sample.image = name_in_url(text_of(fields.text(Field::coco_url)));
  }
  if (sample.image.empty()) sample.problems.push_back(missing_member("image", Field::file_name));
}

/// A rule, and a variant up to its first dot.
using FaultKind = std::pair<std::string_view, std::string_view>;

FaultKind kind_of_fault(const Problem& problem) {
  return {problem.rule, problem.variant.substr(0, problem.variant.find('.'))};
}

/// From this many, and a third of all, the same fault is taken for the exporter's.
constexpr std::uint32_t kLeastForHabit = 4;

/// The faults that run through the annotations, going by some that are spread evenly over the file.
std::vector<FaultKind> common_faults(const Contents& contents) {
  const std::uint64_t all = contents.document.annotations().size();
  const std::uint64_t looks = std::min<std::uint64_t>(all, 61);
  std::map<FaultKind, std::uint64_t> counts;
  for (std::uint64_t i = 0; i < looks; ++i) {
    Sample sample;
    // Not at equal steps, which could meet only the first annotation of each image.
    const std::uint64_t row = i * all / looks + i * i % (all / looks);
    add_annotation(contents, static_cast<std::uint32_t>(row), sample);
    for (const Problem& problem : sample.problems) ++counts[kind_of_fault(problem)];
  }
  std::vector<FaultKind> common;
  for (const auto& [kind, count] : counts) {
    if (count >= kLeastForHabit && 3 * count >= looks) common.push_back(kind);
  }
  return common;
}

/// torchvision pairs an image's boxes and classes wrongly if some annotations lack a box, and stops if all
/// do.
void mark_boxless_image(Sample& sample) {
  const auto lacks_box = [](const Problem& problem) {
    return problem.rule == "field-missing" && problem.variant == "boxes";
  };
  if (std::ranges::count_if(sample.problems, lacks_box) < std::ssize(sample.objects)) return;
  for (Problem& problem : sample.problems) {
    if (lacks_box(problem)) problem.variant = "boxes.all";
  }
}

/// The rows of the images whose id another has too.
std::set<std::uint32_t> images_sharing_ids(const Contents& contents) {
  std::set<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < contents.document.images().size(); ++row) {
    const std::uint32_t earlier = contents.join.earlier_with_id(Section::images, row);
    if (earlier != kNoRow) rows.insert({earlier, row});
  }
  return rows;
}

class CocoReader : public Reader {
 public:
  CocoReader(const std::string& path, bool trains, const ReadContext& context)
      : contents_(path, context),
        image_folders_(layout::image_folders_near(context.fs, path::parent(path),
                                                  layout::split_of(context.fs, path), path)),
        names_(context.fs, image_folders_, path::parent(contents_.source.path()),
               [this] { return image_names(); }),
        common_faults_(common_faults(contents_)),
        sharing_ids_(images_sharing_ids(contents_)),
        trains_(trains),
        wants_(trains ? context.loader.wants : Loader::Wants::nothing) {}

  const Contents& contents() const { return contents_; }

  std::optional<Batch> next_batch() override {
    if (!std::exchange(gave_notices_, true)) {
      return Batch{.read = [this](const SampleVisitor& visit) {
        for (Sample& notice : notices_of(contents_)) visit(notice);
      }};
    }
    if (next_damage_ < contents_.document.damage.size()) return damage_batch();
    if (next_group_ < contents_.join.group_count()) return group_batch();
    return std::nullopt;
  }

  void check_image_name(Sample& sample) const override {
    std::optional<Problem> problem = names_.check(sample, name_of(Field::file_name));
    if (!problem) return;
    const auto& rows = contents_.document.images().rows();
    const Fields fields(*std::ranges::lower_bound(rows, sample.source.offset, {}, &Row::offset));
    const std::string_view spelled = fields.text(Field::file_name);
    if (!spelled.starts_with('"')) return;
    problem->offset = fields.offset(Field::file_name);
    if (const std::string name = names_.working_name(sample); !name.empty()) {
      problem->repair = Repair::fix_paths;
      problem->mends = {*contents_.mender.set(fields, Field::file_name, json::string_of(name, spelled))};
    }
    sample.problems.push_back(std::move(*problem));
  }

  std::unique_ptr<Rewriter> rewriter(Output& output) override { return make_rewriter(contents_, output); }

 private:
  std::vector<std::string> image_names() const {
    std::vector<std::string> names;
    for (const Row& row : contents_.document.images().rows())
      names.push_back(text_of(Fields(row).text(Field::file_name)));
    return names;
  }

  Batch damage_batch() {
    const auto rest = std::span(contents_.document.damage).subspan(next_damage_);
    const auto some = rest.first(std::min(rest.size(), kEntriesPerBatch));
    next_damage_ += some.size();
    return {.read = [some](const SampleVisitor& visit) {
      for (const Damage& damage : some) {
        Sample sample = sample_of(damage);
        visit(sample);
      }
    }};
  }

  Batch group_batch() {
    const std::uint32_t first = next_group_;
    for (std::size_t entries = 0; entries < kEntriesPerBatch && next_group_ < contents_.join.group_count();) {
      entries += 1 + contents_.join.group(next_group_++).size();
    }
    return {.read = [this, first, end = next_group_](const SampleVisitor& visit) {
      std::vector<Object> room;  // Objects are large, so it is kept from one image to the next.
      for (std::uint32_t group = first; group < end; ++group) {
        if (group + 2 < end) prefetch_rows(contents_.join.group(group + 2));
        if (group + 1 < end) prefetch(contents_.join.group(group + 1));
        Sample sample = read_group(group, std::move(room));
        visit(sample);
        room = std::move(sample.objects);
        room.clear();
      }
    }};
  }

  /// An image's annotations may lie anywhere in the file, and so in memory. Asked for together, they arrive
  /// several times sooner than one by one. GCC drops a call to this as having no effect, unless it is
  /// inlined.
  [[gnu::always_inline]] void prefetch(std::span<const std::uint32_t> rows) const {
    for (const std::uint32_t index : rows) {
      const Row& row = contents_.document.annotations().rows()[index];
      __builtin_prefetch(row.packed);
      __builtin_prefetch(row.packed + row.packed_size / 2);
      __builtin_prefetch(row.packed + row.packed_size - 1);
      const std::uint32_t category = contents_.join.category_of(index);
      if (category != kNoRow) __builtin_prefetch(&contents_.categories[category]);
    }
  }

  [[gnu::always_inline]] void prefetch_rows(std::span<const std::uint32_t> rows) const {
    for (const std::uint32_t index : rows)
      __builtin_prefetch(&contents_.document.annotations().rows()[index]);
  }

  Sample read_group(std::uint32_t group, std::vector<Object> room) const {
    const std::span<const std::uint32_t> rows = contents_.join.group(group);
    Sample sample{.objects = std::move(room), .outlines = &segmentations_};
    const bool is_image = group < contents_.document.images().size();
    if (is_image) {
      read_image(group, sample);
    } else {
      describe_orphans(rows, sample);
    }
    sample.objects.reserve(rows.size());
    for (const std::uint32_t row : rows) add_annotation(contents_, row, sample);
    if (!sample.problems.empty()) mark_boxless_image(sample);
    static constexpr Habit kCommon{"annotation"};
    for (Problem& problem : sample.problems) {
      if (problem.object && problem.habit == nullptr &&
          std::ranges::binary_search(common_faults_, kind_of_fault(problem)))
        problem.habit = &kCommon;
    }
    if (!is_image) return sample;
    if (sharing_ids_.contains(group)) {
      for (Object& object : sample.objects)
        object.doubt = "two images have this id, and it may belong to either";
    }
    check_image_id(contents_, group, sample);
    if (contents_.concerns.limits) check_image_limits(contents_, rows, trains_, sample);
    if (is_filtered_out(sample, wants_)) sample.loss = Loss::image;
    return sample;
  }

  void read_image(std::uint32_t index, Sample& sample) const {
    const Row& row = contents_.document.images().rows()[index];
    Fields fields(row);
    sample.line = row.line;
    sample.source = row.span();
    sample.image_folders = &image_folders_;
    sample.width = fields.number(Field::width);
    sample.height = fields.number(Field::height);
    read_image_name(fields, sample);
    if (auto problem = id_problem(contents_.document, contents_.join, Section::images, index, fields)) {
      sample.problems.push_back(std::move(*problem));
    }
    if (fields.saw_quoted_numbers()) contents_.mender.report_quotes(fields, sample.problems);
  }

  void describe_orphans(std::span<const std::uint32_t> rows, Sample& sample) const {
    const Row& first = contents_.document.annotations().rows()[rows.front()];
    const Fields fields(first);
    sample.kind = Sample::Kind::orphans;
    sample.line = first.line;
    sample.source = first.span();
    if (auto problem = unusable_id("annotation", fields, Field::image_id)) {
      if (rows.size() > 1)
        problem->message += fmt::format(" ({} lack a usable one)", counted(rows.size(), "annotation"));
      sample.problems.push_back(std::move(*problem));
    } else if (contents_.document.list(Section::images).complete()) {
      sample.problems.push_back(
          {.rule = "reference-dangling",
           .message = fmt::format("image_id {} of {} is the id of no image",
                                  shown(fields.text(Field::image_id)), counted(rows.size(), "annotation")),
           .variant = "image"});
      static constexpr Habit kUnlisted{"unlisted image"};
      const std::uint32_t unlisted = contents_.join.group_count() - contents_.document.images().size();
      if (unlisted >= kLeastForHabit && 3 * std::uint64_t{unlisted} >= contents_.join.group_count())
        sample.problems.back().habit = &kUnlisted;
    }
  }

  const Contents contents_;
  const std::vector<std::string> image_folders_;
  const ImageNames names_;
  const std::vector<FaultKind> common_faults_;
  const std::set<std::uint32_t> sharing_ids_;
  const bool trains_;
  const Loader::Wants wants_;
  bool gave_notices_ = false;
  std::size_t next_damage_ = 0;
  std::uint32_t next_group_ = 0;
  const Segmentations segmentations_{contents_.source};
};

}  // namespace

std::unique_ptr<Reader> open_reader(Dataset& dataset, const ReadContext& context) {
  auto reader = std::make_unique<CocoReader>(dataset.files.front(),
                                             dataset.split.empty() || dataset.split == "train", context);
  dataset.classes = {};
  // No class is called unused in a file whose objects are elsewhere, or could not all be read.
  const bool objects_unseen = reader->contents().join.census().objects == 0 ||
                              !reader->contents().document.list(Section::annotations).complete();
  for (const Category& category : reader->contents().categories) {
    if (!category.has_name) continue;
    dataset.classes.file = dataset.files.front();
    dataset.classes.classes.push_back(category.declared);
    if (objects_unseen) dataset.classes.classes.back().may_be_unused = true;
  }
  return reader;
}

}  // namespace dsvalidate::coco
