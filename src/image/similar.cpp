#include "image/similar.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace dsvalidate {
namespace {

/// The most bits in which the hashes of two copies differ. On real photographs, 2 finds 95% of halved or
/// re-encoded copies, and at 4 different pictures begin to match.
constexpr int kDistance = 2;
/// However those bits fall, two of this many blocks are equal. So only hashes that share two are compared.
constexpr int kBlocks = kDistance + 2;
/// Keeps the time linear when a great many hashes share two blocks and little else.
constexpr std::size_t kMostComparisons = 256;

struct Entry {
  std::uint64_t key;
  std::uint32_t index;

  auto operator<=>(const Entry&) const = default;
};

/// Interleaved, so that each block has bits of coarse and of fine structure.
std::uint64_t block_mask(int block) {
  std::uint64_t mask = 0;
  for (int bit = 0; bit < 64; ++bit) {
    if ((bit + bit / 8) % kBlocks == block) mask |= 1ULL << bit;
  }
  return mask;
}

/// Lowers `first[i]` to the first close hash among those that equal hash i under `mask`.
void match_within(std::uint64_t mask, std::span<const std::uint64_t> hashes, std::vector<Entry>& entries,
                  std::vector<std::uint32_t>& first) {
  for (Entry& entry : entries) entry.key = hashes[entry.index] & mask;
  std::sort(entries.begin(), entries.end());
  for (std::size_t later = 0, start = 0; later < entries.size(); ++later) {
    if (entries[later].key != entries[start].key) start = later;
    const std::uint32_t index = entries[later].index;
    const std::size_t end = std::min(later, start + kMostComparisons);
    for (std::size_t i = start; i < end && entries[i].index < first[index]; ++i) {
      if (std::popcount(hashes[entries[i].index] ^ hashes[index]) <= kDistance)
        first[index] = entries[i].index;
    }
  }
}

bool alike(SavedAs a, SavedAs b) {
  constexpr int kMostPercent = 5;
  return a.kind == b.kind && std::abs(a.log_length - b.log_length) <= kMostPercent;
}

}  // namespace

SavedAs SavedAs::of(const ImageInfo& image) {
  const std::uint32_t kind =
      (image.width * 40503 + image.height) * 7 + static_cast<std::uint32_t>(image.format);
  return {static_cast<std::uint16_t>(kind % 65521),
          static_cast<std::uint16_t>(100 * std::log1p(image.bytes))};
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> find_similar(std::span<const std::uint64_t> hashes,
                                                                  std::span<const SavedAs> saved) {
  std::vector<std::uint32_t> first(hashes.size());
  std::iota(first.begin(), first.end(), 0U);
  std::vector<Entry> entries;
  entries.reserve(hashes.size());
  for (const std::uint32_t index : first) entries.push_back({0, index});

  match_within(~0ULL, hashes, entries, first);
  std::erase_if(entries, [&](const Entry& entry) { return first[entry.index] != entry.index; });
  const std::vector<std::uint32_t> first_equal = first;
  for (int a = 0; a < kBlocks; ++a) {
    for (int b = 0; b < a; ++b) match_within(block_mask(a) | block_mask(b), hashes, entries, first);
  }

  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (std::uint32_t index = 0; index < first.size(); ++index) {
    const std::uint32_t earlier = first[first_equal[index]];
    if (earlier == index || (!saved.empty() && alike(saved[index], saved[earlier]))) continue;
    pairs.emplace_back(index, earlier);
  }
  return pairs;
}

}  // namespace dsvalidate
