#include "formats/coco/ids.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/coco/json.h"

namespace dsvalidate::coco {
namespace {

/// Whole numbers below this are their own keys. Other ids are numbered from it.
constexpr std::int64_t kFirstOtherKey = std::int64_t{1} << 62;

std::optional<std::int64_t> plain_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  if (text.starts_with("-0") || (text.size() > 1 && text[0] == '0')) return std::nullopt;
  return number;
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

}  // namespace dsvalidate::coco
