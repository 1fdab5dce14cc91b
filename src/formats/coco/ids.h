#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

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

}  // namespace dsvalidate::coco
