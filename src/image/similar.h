#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "model/sample.h"

namespace dsvalidate {

/// How an image was saved, in few bytes. Frames from one fixed camera look alike, but they are also saved
/// alike, whereas resizing or encoding again changes the size, the format or the length.
struct SavedAs {
  std::uint16_t kind = 0;        ///< A hash of the format, the width and the height.
  std::uint16_t log_length = 0;  ///< In steps of 1%.

  static SavedAs of(const ImageInfo& image);
};

/// Finds resized or re-encoded copies among ImageInfo::perceptual_hash values. Gives, in ascending order, the
/// index of each hash that is close to an earlier one, with the index of the first such. With `saved`, one
/// for each hash, it leaves out the pairs that were saved alike.
std::vector<std::pair<std::uint32_t, std::uint32_t>> find_similar(std::span<const std::uint64_t> hashes,
                                                                  std::span<const SavedAs> saved = {});

}  // namespace dsvalidate
