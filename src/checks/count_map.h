#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace dsvalidate {

/// A sorted map for what is counted once an object, under keys that come in no order. A walk down the
/// tree would cost as much as the object's checks, so of() remembers where it found each key.
template <typename Key, typename Count>
class CountMap : public std::map<Key, Count> {
  using Map = std::map<Key, Count>;

 public:
  /// As operator[].
  Count& of(const Key& key) {
    constexpr std::size_t kLeastSlots = 512;
    auto& slots = known_.slots;
    if (4 * Map::size() >= slots.size())
      slots.assign(std::max(kLeastSlots, std::bit_ceil(8 * Map::size())), nullptr);
    // Numbers are their own hashes, and may share their low bits.
    for (std::size_t at = std::hash<Key>()(key) * 0x9E3779B97F4A7C15U >> 32;; ++at) {
      auto*& slot = slots[at & (slots.size() - 1)];
      if (slot == nullptr) slot = &*Map::try_emplace(key).first;
      if (slot->first == key) return slot->second;
    }
  }

 private:
  using Map::clear, Map::erase, Map::extract, Map::swap;

  /// A copy starts out empty, since these point into the original.
  struct Known {
    Known() = default;
    Known(const Known& /*other*/) {}
    Known(Known&&) noexcept = default;
    Known& operator=(Known other) noexcept {
      slots = std::move(other.slots);
      return *this;
    }
    ~Known() = default;

    std::vector<typename Map::value_type*> slots;
  };

  Known known_;
};

}  // namespace dsvalidate
