#include "formats/coco/join.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

#include "syntax/json.h"

namespace dsvalidate::coco {
namespace {

/// Whole numbers below this are their own keys. Other ids are numbered from it.
constexpr std::int64_t kFirstOtherKey = std::int64_t{1} << 62;

std::optional<std::int64_t> plain_integer(std::string_view text) {
  constexpr std::size_t kSafeDigits = 18;
  std::int64_t number = 0;
  std::size_t at = 0;
  for (; at < std::min(text.size(), kSafeDigits) && ascii::is_digit(text[at]); ++at)
    number = number * 10 + (text[at] - '0');
  if (at == text.size() && at > 0 && text[0] != '0') return number;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  if (text.starts_with("-0") || (text.size() > 1 && text[0] == '0')) return std::nullopt;
  return number;
}

/// The images or the categories, as annotations refer to them.
class Targets {
 public:
  Targets(const Table& table, IdKeys& keys) : keys_(keys) {
    std::vector<IdIndex::Entry> entries;
    for (std::uint32_t row = 0; row < table.size(); ++row) {
      const std::string_view id = Fields(table.rows()[row]).text(Field::id);
      quoted_.push_back(id.starts_with('"'));
      if (const auto key = keys.key(id)) entries.emplace_back(*key, row);
    }
    index_ = IdIndex(std::move(entries));
    tabulate();
  }

  const IdIndex& index() const { return index_; }
  std::uint64_t mistyped() const { return mistyped_; }
  std::uint64_t quoted() const {
    return static_cast<std::uint64_t>(std::count(quoted_.begin(), quoted_.end(), true));
  }

  std::uint32_t find(std::string_view reference) {
    // Neighbours mostly refer to the same row.
    if (reference != last_reference_) {
      const auto key = keys_.key(reference);
      last_reference_ = reference;
      last_row_ = key ? row_of(*key) : kNoRow;
    }
    if (last_row_ != kNoRow && quoted_[last_row_] != reference.starts_with('"')) ++mistyped_;
    return last_row_;
  }

 private:
  /// Ids are mostly small numbers, and then one read of a table does the work of a search.
  void tabulate() {
    constexpr std::int64_t kMostSlotsPerId = 16;
    const std::vector<IdIndex::Entry>& entries = index_.entries();
    if (entries.empty() || entries.front().first < 0) return;
    if (entries.back().first >= kMostSlotsPerId * std::ssize(entries)) return;
    rows_by_id_.assign(static_cast<std::size_t>(entries.back().first) + 1, kNoRow);
    for (const auto& [id, row] : entries) {
      std::uint32_t& first = rows_by_id_[static_cast<std::size_t>(id)];
      if (first == kNoRow) first = row;
    }
  }

  std::uint32_t row_of(std::int64_t key) const {
    const auto slot = static_cast<std::size_t>(key);
    return slot < rows_by_id_.size() ? rows_by_id_[slot] : index_.find(key);
  }

  IdKeys& keys_;
  IdIndex index_;
  std::vector<std::uint32_t> rows_by_id_;
  std::vector<bool> quoted_;
  std::uint64_t mistyped_ = 0;
  std::string_view last_reference_;
  std::uint32_t last_row_ = kNoRow;
};

/// Of those that are whole numbers, and at least 0.
std::int64_t last_id(const IdIndex& index) {
  const auto& entries = index.entries();
  const auto end = std::ranges::lower_bound(entries, kFirstOtherKey, {}, &IdIndex::Entry::first);
  return end == entries.begin() ? 0 : std::max<std::int64_t>(std::prev(end)->first, 0);
}

/// Gives each unknown image_id a group from `next` on. Returns the number of groups.
std::uint32_t group_orphans(const IdIndex& orphans, std::vector<std::uint32_t>& groups, std::uint32_t next) {
  const std::vector<IdIndex::Entry>& entries = orphans.entries();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i == 0 || entries[i].first != entries[i - 1].first) ++next;
    groups[entries[i].second] = next - 1;
  }
  return next;
}

}  // namespace

bool is_id(std::string_view value) { return !value.empty() && (value[0] == '"' || starts_number(value[0])); }

std::optional<std::int64_t> whole_id(std::string_view value) {
  constexpr double kLargestExact = 0x1p53;
  if (!is_id(value)) return std::nullopt;
  if (value[0] == '"') return plain_integer(value.substr(1, value.size() - 2));
  if (const auto integer = plain_integer(value)) return integer;
  const double number = parse_value(value, 0).number;
  if (std::abs(number) <= kLargestExact && number == std::floor(number))
    return static_cast<std::int64_t>(number);
  return std::nullopt;
}

std::optional<std::int64_t> IdKeys::key(std::string_view value) {
  if (!is_id(value)) return std::nullopt;
  if (const auto whole = whole_id(value); whole && *whole < kFirstOtherKey) return whole;
  return others_.try_emplace(text_of(value), kFirstOtherKey + std::ssize(others_)).first->second;
}

IdIndex::IdIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  if (!std::ranges::is_sorted(entries_)) std::ranges::sort(entries_);
}

std::uint32_t IdIndex::find(std::int64_t key) const {
  const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::first);
  return found != entries_.end() && found->first == key ? found->second : kNoRow;
}

std::unordered_map<std::uint32_t, std::uint32_t> IdIndex::repeats() const {
  std::unordered_map<std::uint32_t, std::uint32_t> first_rows;
  for (std::size_t i = 1, first = 0; i < entries_.size(); ++i) {
    if (entries_[i].first != entries_[first].first) {
      first = i;
    } else {
      first_rows.emplace(entries_[i].second, entries_[first].second);
    }
  }
  return first_rows;
}

bool is_object(const Fields& annotation) {
  if (!annotation.has(Field::caption) && !annotation.has(Field::segments_info)) return true;
  return annotation.has(Field::bbox) || annotation.has(Field::segmentation) ||
         annotation.has(Field::keypoints);
}

Join::Join(const Document& document) {
  constexpr std::int64_t kNoImageId = std::numeric_limits<std::int64_t>::max();
  IdKeys keys;
  Targets images(document.images(), keys);
  Targets categories(document.list(Section::categories).table, keys);
  std::vector<IdIndex::Entry> ids;
  std::vector<IdIndex::Entry> orphans;
  std::vector<std::uint32_t> groups;
  ids.reserve(document.annotations().size());
  groups.reserve(document.annotations().size());
  categories_.reserve(document.annotations().size());
  census_.by_category.resize(document.list(Section::categories).table.size());
  for (const Row& row : document.annotations().rows()) {
    const Fields fields(row);
    const auto index = static_cast<std::uint32_t>(groups.size());
    const std::string_view image_id = fields.text(Field::image_id);
    groups.push_back(images.find(image_id));
    if (groups.back() == kNoRow) orphans.emplace_back(keys.key(image_id).value_or(kNoImageId), index);
    categories_.push_back(categories.find(fields.text(Field::category_id)));
    ++(categories_.back() == kNoRow ? census_.unknown_categories : census_.by_category[categories_.back()]);
    const auto key = keys.key(fields.text(Field::id));
    if (key) ids.emplace_back(*key, index);
    if (key.value_or(0) == 0) renumbered_.push_back(index);
    count(fields);
  }
  census_.mistyped_images = images.mistyped();
  census_.mistyped_categories = categories.mistyped();
  census_.quoted_images = images.quoted();
  repeats_ = {images.index().repeats(), {}, categories.index().repeats()};
  plan_new_ids(IdIndex(std::move(ids)));
  const IdIndex unknown(std::move(orphans));
  last_image_id_ = std::max(last_id(images.index()), last_id(unknown));
  sort_into_groups(groups, group_orphans(unknown, groups, document.images().size()));
}

void Join::plan_new_ids(const IdIndex& ids) {
  auto& repeats = repeats_[static_cast<std::size_t>(Section::annotations)];
  repeats = ids.repeats();
  for (const auto& [row, first] : repeats) renumbered_.push_back(row);
  std::ranges::sort(renumbered_);
  renumbered_.erase(std::unique(renumbered_.begin(), renumbered_.end()), renumbered_.end());
  last_annotation_id_ = last_id(ids);
}

std::int64_t Join::new_annotation_id(std::uint32_t row) const {
  return last_annotation_id_ + 1 + (std::ranges::lower_bound(renumbered_, row) - renumbered_.begin());
}

std::optional<std::int64_t> Join::new_image_id(std::uint32_t row) const {
  if (!repeats_[static_cast<std::size_t>(Section::images)].empty()) return std::nullopt;
  return last_image_id_ + 1 + row;
}

void Join::count(const Fields& annotation) {
  if (!is_object(annotation)) {
    ++(annotation.has(Field::caption) ? census_.captions : census_.panoptic);
    return;
  }
  ++census_.objects;
  // These are the fields of an annotation.
  for (auto i = static_cast<std::size_t>(Field::id); i <= static_cast<std::size_t>(Field::keypoints); ++i) {
    const auto field = static_cast<Field>(i);
    const bool has = field == Field::segmentation ? annotation.mask_form() >= MaskForm::polygons
                                                  : annotation.has(field) && annotation.text(field) != "[]";
    if (has) ++census_.objects_with[i];
  }
  if (annotation.text(Field::category_id).starts_with('"')) ++census_.quoted_categories;
}

void Join::sort_into_groups(const std::vector<std::uint32_t>& groups, std::uint32_t count) {
  group_starts_.assign(std::size_t{count} + 1, 0);
  for (const std::uint32_t index : groups) ++group_starts_[index];
  std::partial_sum(group_starts_.begin(), group_starts_.end(), group_starts_.begin());
  // Filling each group from its end leaves its start behind.
  grouped_.resize(groups.size());
  for (auto row = static_cast<std::uint32_t>(groups.size()); row-- > 0;)
    grouped_[--group_starts_[groups[row]]] = row;
}

std::uint32_t Join::earlier_with_id(Section section, std::uint32_t row) const {
  const auto& repeats = repeats_[static_cast<std::size_t>(section)];
  const auto found = repeats.find(row);
  return found == repeats.end() ? kNoRow : found->second;
}

}  // namespace dsvalidate::coco
