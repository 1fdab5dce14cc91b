#include "trainers/logs/keywords.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "model/text.h"

namespace dsvalidate::logs {
namespace {

/// Of four bytes. Setting bit 5 of each makes upper and lower case alike.
std::uint16_t hash_at(std::string_view text, std::size_t at) {
  std::uint32_t word = 0;
  std::memcpy(&word, text.data() + at, sizeof word);
  return static_cast<std::uint16_t>((word | 0x20202020U) * 0x9E3779B1U >> 16);
}

}  // namespace

void KeywordSearch::add(std::string_view phrase, std::size_t owner) {
  if (phrase.size() < kShortest) throw std::logic_error("too short to search for: " + std::string(phrase));
  const std::uint16_t hash = hash_at(phrase, 0);
  starts_.set(hash);
  keywords_.insert(std::ranges::upper_bound(keywords_, hash, {}, &Keyword::hash),
                   {hash, std::string(phrase), owner});
}

void KeywordSearch::find(std::string_view text, std::vector<Hit>& hits) const {
  hits.clear();
  for (std::size_t at = 0; at + kShortest <= text.size(); ++at) {
    const std::uint16_t hash = hash_at(text, at);
    if (!starts_[hash]) continue;
    for (auto keyword = std::ranges::lower_bound(keywords_, hash, {}, &Keyword::hash);
         keyword != keywords_.end() && keyword->hash == hash; ++keyword) {
      if (equal_ignoring_case(text.substr(at, keyword->phrase.size()), keyword->phrase)) {
        hits.push_back({keyword->owner, at});
      }
    }
  }
}

}  // namespace dsvalidate::logs
