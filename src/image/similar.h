#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace dsvalidate {

/// Finds resized or re-encoded copies among ImageInfo::perceptual_hash values. Gives, in ascending order, the
/// index of each hash that is close to an earlier one, with the index of the first such.
std::vector<std::pair<std::uint32_t, std::uint32_t>> find_similar(std::span<const std::uint64_t> hashes);

}  // namespace dsvalidate
