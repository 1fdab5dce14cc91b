#include "formats/box_csv/scattered.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace dsvalidate::box_csv {
namespace {

/// What stands before a packed run's text.
struct RunHead {
  std::uint32_t portion;
  std::uint32_t group;
  std::uint64_t offset;
  std::uint64_t line;
  std::uint64_t bytes;
};

}  // namespace

void ScatteredRun::pack(std::string& packed) const {
  const RunHead head{portion, group, start.offset, start.line, text.size()};
  packed.append(reinterpret_cast<const char*>(&head), sizeof head).append(text);
}

ScatteredRun ScatteredRun::unpack(std::string_view& packed) {
  RunHead head{};
  std::memcpy(&head, packed.data(), sizeof head);
  const std::string_view text = packed.substr(sizeof head, head.bytes);
  packed.remove_prefix(sizeof head + head.bytes);
  return {head.portion, head.group, {head.offset, head.line}, text};
}

void ScatteredRuns::expect(std::uint32_t portion, std::uint64_t bytes, std::uint64_t bucket_bytes) {
  if (first_portions_.empty() || last_bucket_bytes_ >= bucket_bytes) {
    first_portions_.push_back(portion);
    spools_.emplace_back();
    last_bucket_bytes_ = 0;
  }
  last_bucket_bytes_ += bytes;
}

void ScatteredRuns::add(std::string_view packed) {
  while (!packed.empty()) {
    const std::string_view before = packed;
    const std::uint32_t portion = ScatteredRun::unpack(packed).portion;
    const std::string_view one = before.substr(0, before.size() - packed.size());
    const auto later = std::ranges::upper_bound(first_portions_, portion);
    const auto bucket = static_cast<std::size_t>(later - first_portions_.begin()) - 1;
    if (bucket == open_bucket_) {
      open_[portion] += one;
    } else {
      spools_[bucket].append(one);
    }
  }
}

std::string ScatteredRuns::take(std::uint32_t portion) {
  if (open_bucket_ + 1 < first_portions_.size() && portion >= first_portions_[open_bucket_ + 1])
    spools_[++open_bucket_].drain([this](std::string_view packed) { add(packed); });
  return std::exchange(open_[portion], {});
}

}  // namespace dsvalidate::box_csv
