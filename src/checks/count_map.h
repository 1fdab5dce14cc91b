#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace dsvalidate {

/// A sorted map for what is counted once an object, under a few keys that come in no order. A walk down the
/// tree would cost as much as the object's checks, so of() remembers where it found each key.
template <typename Key, typename Count>
class CountMap : public std::map<Key, Count> {
  using Map = std::map<Key, Count>;

 public:
  /// As operator[].
  Count& of(const Key& key) {
    constexpr std::size_t kSlots = 512;
    if (known_.slots.empty()) known_.slots.resize(kSlots);
    auto*& slot = known_.slots[std::hash<Key>()(key) % kSlots];
    if (slot == nullptr || slot->first != key) slot = &*Map::try_emplace(key).first;
    return slot->second;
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
