#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dsvalidate::logs {

/// Finds any of a few hundred phrases in one pass, ignoring letter case. A byte of text costs one look at a
/// table of the phrases' first four bytes.
class KeywordSearch {
 public:
  static constexpr std::size_t kShortest = 4;

  struct Hit {
    std::size_t owner = 0;
    std::size_t position = 0;
  };

  /// `phrase` has at least kShortest bytes.
  void add(std::string_view phrase, std::size_t owner);

  /// Replaces `hits` with those in `text`, from left to right.
  void find(std::string_view text, std::vector<Hit>& hits) const;

 private:
  struct Keyword {
    std::uint16_t hash = 0;
    std::string phrase;
    std::size_t owner = 0;
  };

  std::bitset<1 << 16> starts_;
  std::vector<Keyword> keywords_;  ///< Sorted by hash.
};

}  // namespace dsvalidate::logs
