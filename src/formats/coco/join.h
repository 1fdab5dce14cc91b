#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "formats/coco/document.h"

namespace dsvalidate::coco {

inline constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();

/// The whole number that an id is spelled as: 7, 7.0 or "7", but not "007".
std::optional<std::int64_t> whole_id(std::string_view value);

/// Whether a member's text is a number or a string, which can be an id.
bool is_id(std::string_view value);

/// Gives equal ids equal keys, and different ids different ones.
class IdKeys {
 public:
  /// Empty unless is_id(value).
  std::optional<std::int64_t> key(std::string_view value);

 private:
  std::unordered_map<std::string, std::int64_t> others_;
};

/// Rows by key. A sorted list, since ids mostly come in order and no file can make it slow.
class IdIndex {
 public:
  using Entry = std::pair<std::int64_t, std::uint32_t>;

  IdIndex() = default;
  explicit IdIndex(std::vector<Entry> entries);

  /// The first row with this key, or kNoRow.
  std::uint32_t find(std::int64_t key) const;
  /// For each row whose key an earlier one has, the first such row.
  std::unordered_map<std::uint32_t, std::uint32_t> repeats() const;
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

/// Whether an annotation is an object, and not a caption or a list of panoptic segments.
bool is_object(const Fields& annotation);

/// What is true of the annotations as a whole.
struct Census {
  std::uint64_t objects = 0;
  std::uint64_t captions = 0;
  std::uint64_t panoptic = 0;
  std::uint64_t mistyped_images = 0;  ///< References that match an id only if quotes are ignored.
  std::uint64_t mistyped_categories = 0;
  std::uint64_t quoted_images = 0;      ///< Images whose id is a string.
  std::uint64_t quoted_categories = 0;  ///< Annotations whose category_id is one.
  std::uint64_t unknown_categories = 0;
  std::vector<std::uint64_t> by_category;  ///< Annotations, by row of the categories.
  std::array<std::uint64_t, kFieldCount> objects_with{};

  std::uint64_t with(Field field) const { return objects_with[static_cast<std::size_t>(field)]; }
  /// Such a gap is one mistake of the exporter's, and is reported once.
  bool all_lack(Field field) const { return objects > 1 && with(field) == 0; }
  /// Whether the file is one of masks, or of poses. An export of boxes may hold a few.
  bool mostly_has(Field field) const { return with(field) > 0 && 2 * with(field) >= objects; }
};

/// The document's ids, looked up. Annotations are in groups: one for each image, in the images' order, and
/// then one for each image_id that no image has.
class Join {
 public:
  explicit Join(const Document& document);

  const Census& census() const { return census_; }
  std::uint32_t group_count() const { return static_cast<std::uint32_t>(group_starts_.size() - 1); }
  /// Rows of annotations, in file order.
  std::span<const std::uint32_t> group(std::uint32_t index) const {
    return std::span(grouped_).subspan(group_starts_[index], group_starts_[index + 1] - group_starts_[index]);
  }
  /// A row of categories, or kNoRow.
  std::uint32_t category_of(std::uint32_t annotation) const { return categories_[annotation]; }
  /// The earlier row of the same list with this row's id, or kNoRow.
  std::uint32_t earlier_with_id(Section section, std::uint32_t row) const;
  /// An id that nothing else has or is given, for an annotation whose own is taken, 0 or unusable.
  std::int64_t new_annotation_id(std::uint32_t row) const;
  /// Likewise for an image. Empty where two images share an id, which leaves their annotations in doubt.
  std::optional<std::int64_t> new_image_id(std::uint32_t row) const;

 private:
  void plan_new_ids(const IdIndex& ids);
  void count(const Fields& annotation);
  void sort_into_groups(const std::vector<std::uint32_t>& groups, std::uint32_t count);

  Census census_;
  std::vector<std::uint32_t> group_starts_;
  std::vector<std::uint32_t> grouped_;
  std::vector<std::uint32_t> categories_;
  std::array<std::unordered_map<std::uint32_t, std::uint32_t>, kSectionNames.size()> repeats_;
  std::vector<std::uint32_t> renumbered_;  // The sorted rows of the annotations that need an id.
  std::int64_t last_annotation_id_ = 0;
  std::int64_t last_image_id_ = 0;
};

}  // namespace dsvalidate::coco
