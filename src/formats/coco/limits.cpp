// Valid COCO that only some loaders cannot take. The presets say which.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/coco/contents.h"

namespace dsvalidate::coco {
namespace {

Problem limit(std::string_view variant, const Habit& habit, std::optional<std::uint32_t> object = {}) {
  return {.rule = "loader-limit", .variant = variant, .object = object, .habit = &habit};
}

bool has_flagged_point(const Object& object) {
  return std::ranges::any_of(object.keypoints,
                             [](const Keypoint& point) { return point.visibility.number > 0; });
}

bool has_class_one(const Contents& contents) {
  for (std::size_t row = 0; row < contents.categories.size(); ++row) {
    if (contents.categories[row].declared.id == 1 && contents.join.census().by_category[row] > 0) return true;
  }
  return false;
}

void check_pose_limits(const Contents& contents, const Fields& fields, std::uint32_t index, Sample& sample) {
  static constexpr Habit kOtherClass{"pose", "category_id is not 1 for {}"};
  static constexpr Habit kNoTotal{"annotation", "num_keypoints is missing in {}"};
  static constexpr Habit kHidden{"annotation",
                                 "a point that is not labelled lies outside the image, in {}: write 0, 0, 0"};
  const Object& object = sample.objects[index];
  if (object.class_id != 1) sample.problems.push_back(limit("other-class", kOtherClass, index));
  if (!fields.has(Field::num_keypoints)) {
    Problem& problem = sample.problems.emplace_back(limit("num-keypoints", kNoTotal, index));
    const auto count = std::ranges::count_if(object.keypoints, [](const Keypoint& point) {
      return point.visibility.number > 0 && point.x.finite() && point.y.finite();
    });
    if (auto mend = contents.mender.set(fields, Field::num_keypoints, std::to_string(count))) {
      problem.repair = Repair::fix_fields;
      problem.mends = {std::move(*mend)};
    }
  }
  const auto is_hidden_outside = [&](const Keypoint& point) {
    return point.visibility.number == 0 &&
           (point.x.number < 0 || point.y.number < 0 || point.x.number >= sample.width.number ||
            point.y.number >= sample.height.number);
  };
  if (std::ranges::any_of(object.keypoints, is_hidden_outside))
    sample.problems.push_back(limit("hidden-point", kHidden, index));
}

}  // namespace

void check_image_limits(const Contents& contents, std::span<const std::uint32_t> rows, bool trains,
                        Sample& sample) {
  static constexpr Habit kBackground{"image", "there is no annotation for {}"};
  static constexpr Habit kSmall{"image", "a side is under 32 px in {}"};
  static constexpr Habit kRuns{"annotation", "the mask is run lengths, and not of a crowd, in {}"};
  static constexpr Habit kRagged{"image", "the objects differ in their number of keypoints, in {}"};
  constexpr double kLeastSide = 32;
  // split-empty tells of a file that has no object at all.
  if (rows.empty() && contents.join.census().objects > 0)
    sample.problems.push_back(limit("background", kBackground));
  if (trains && !rows.empty() && std::min(sample.width.number, sample.height.number) < kLeastSide)
    sample.problems.push_back(limit("small-image", kSmall));
  std::optional<std::size_t> points;
  bool ragged = false;
  std::uint32_t next = 0;
  for (const std::uint32_t row : rows) {
    const Fields fields(contents.document.annotations().rows()[row]);
    if (!is_object(fields)) continue;
    const std::uint32_t index = next++;
    const Object& object = sample.objects[index];
    if (!object.keypoints.empty()) check_pose_limits(contents, fields, index, sample);
    if (object.crowd) continue;
    if (fields.mask_form() == MaskForm::runs) sample.problems.push_back(limit("run-lengths", kRuns, index));
    ragged = ragged || points.value_or(object.keypoints.size()) != object.keypoints.size();
    points = object.keypoints.size();
  }
  if (ragged) sample.problems.push_back(limit("ragged-points", kRagged));
}

void check_file_limits(const Contents& contents, std::vector<Problem>& problems) {
  const Document& document = contents.document;
  const Census& census = contents.join.census();
  if (census.objects == 0 || document.results || document.malformed) return;
  const auto report = [&](bool applies, std::string_view variant, std::string message) {
    if (applies)
      problems.push_back(
          {.rule = "loader-limit", .message = std::move(message), .variant = variant, .cases = 1});
  };
  report(!document.has_info, "info", R"(the file has no "info")");
  report(std::ranges::any_of(document.list(Section::categories).table.rows(),
                             [](const Row& row) { return Fields(row).text(Field::supercategory).empty(); }),
         "supercategory", R"(a category has no "supercategory")");
  report(contents.last_class_id > std::ssize(contents.categories), "class-gap",
         fmt::format("the ids of the {} run up to {}",
                     counted(contents.categories.size(), "category", "categories"), contents.last_class_id));
  report(census.with(Field::keypoints) > 0 && !contents.categories.empty() && !has_class_one(contents),
         "no-class-one", "no annotation has category_id 1");
}

bool is_filtered_out(const Sample& sample, Loader::Wants wants) {
  const std::vector<Object>& objects = sample.objects;
  if (wants == Loader::Wants::nothing) return false;
  if (wants == Loader::Wants::annotation) {
    return std::ranges::none_of(objects, [](const Object& object) { return object.label.has_value(); });
  }
  if (wants == Loader::Wants::labelled_point) return std::ranges::none_of(objects, has_flagged_point);
  // An annotation without a sound polygon is gone before the images are filtered.
  const auto is_gone = [](const Problem& problem) {
    return problem.rule == "mask-invalid" &&
           (problem.variant.starts_with("placeholder") || problem.variant == "odd" ||
            problem.variant == "two-points" || problem.variant == "too-short");
  };
  return std::ranges::count(objects, false, &Object::crowd) <=
         std::ranges::count_if(sample.problems, is_gone);
}

}  // namespace dsvalidate::coco
