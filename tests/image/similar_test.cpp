#include "image/similar.h"

#include <doctest/doctest.h>

#include <bit>
#include <random>

namespace dsvalidate {
namespace {

using Pairs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

Pairs by_comparing_all(const std::vector<std::uint64_t>& hashes) {
  Pairs pairs;
  for (std::uint32_t later = 0; later < hashes.size(); ++later) {
    std::uint32_t earlier = 0;
    while (std::popcount(hashes[earlier] ^ hashes[later]) > 2) ++earlier;
    if (earlier < later) pairs.emplace_back(later, earlier);
  }
  return pairs;
}

TEST_CASE("hashes match up to two bits apart") {
  CHECK(find_similar({}).empty());
  CHECK(find_similar(std::vector<std::uint64_t>{0b000, 0b111}).empty());
  CHECK(find_similar(std::vector<std::uint64_t>{0b000, ~0ULL, 0b101, 0b101}) == Pairs{{2, 0}, {3, 0}});
}

TEST_CASE("look-alikes that were saved alike are frames, not copies") {
  const auto saved = [](ImageFormat format, std::uint32_t width, std::uint64_t bytes) {
    return SavedAs::of({.format = format, .width = width, .height = 480, .bytes = bytes});
  };
  const std::vector all{saved(ImageFormat::jpeg, 640, 50000), saved(ImageFormat::jpeg, 640, 51000),
                        saved(ImageFormat::jpeg, 640, 40000), saved(ImageFormat::jpeg, 480, 50000),
                        saved(ImageFormat::png, 640, 50000)};
  CHECK(find_similar(std::vector<std::uint64_t>(all.size(), 7), all) == Pairs{{2, 0}, {3, 0}, {4, 0}});
}

TEST_CASE("the search finds what comparing all pairs finds") {
  std::mt19937_64 random(3);
  std::vector<std::uint64_t> hashes{random()};
  while (hashes.size() < 1500) {
    std::uint64_t hash = random() % 4 == 0 ? random() : hashes[random() % hashes.size()];
    for (auto flips = random() % 5; flips > 0; --flips) hash ^= 1ULL << random() % 64;
    hashes.push_back(hash);
  }
  const Pairs expected = by_comparing_all(hashes);
  REQUIRE(expected.size() > 500);
  CHECK(find_similar(hashes) == expected);
}

}  // namespace
}  // namespace dsvalidate
