#include "checks/image_index.h"

#include <xxhash.h>

#include <algorithm>

namespace dsvalidate {
namespace {

std::uint64_t content_of(const Sample& sample) {
  if (!sample.probed || !sample.probed->has_size()) return 0;
  const std::string_view bytes = sample.embedded_image;
  if (bytes.empty()) return sample.probed->key | 1;
  // Length, slices and a checksum of every byte: an embedded image need not be read again to be sure.
  const std::uint64_t whole =
      sample.embedded_crc ? *sample.embedded_crc : XXH3_64bits(bytes.data(), bytes.size());
  return XXH3_64bits_withSeed(&whole, sizeof whole, sample.probed->key) | 1;
}

}  // namespace

std::uint32_t ImageIndex::split_bits(const std::vector<std::string>& names) {
  constexpr std::size_t kMostSplits = 32;
  std::uint32_t bits = 0;
  for (const std::string& name : names) {
    const auto at = static_cast<std::size_t>(std::ranges::find(split_names, name) - split_names.begin());
    if (at == kMostSplits) continue;
    if (at == split_names.size()) split_names.push_back(name);
    bits |= 1U << at;
  }
  return bits;
}

std::uint64_t ImageIndex::add(const Sample& sample, SampleKey key,
                              const std::vector<std::string>& dataset_splits) {
  rows.push_back({.key = key,
                  .record = sample.record.value_or(kNoRecord),
                  .content = content_of(sample),
                  .perceptual = sample.probed ? sample.probed->perceptual_hash.value_or(0) : 0,
                  .text = texts.size(),
                  .name_length = static_cast<std::uint32_t>(sample.image.size()),
                  .path_length = static_cast<std::uint32_t>(sample.image_file.size()),
                  .file = sample.file,
                  .line = static_cast<std::uint32_t>(sample.line),
                  .splits = split_bits(sample.splits.empty() ? dataset_splits : sample.splits)});
  if (rows.back().perceptual != 0) rows.back().saved_as = SavedAs::of(*sample.probed);
  texts += sample.image;
  texts += sample.image_file;
  return rows.size() - 1;
}

void ImageIndex::merge(const ImageIndex& later) {
  split_bits(later.split_names);
  const bool same_bits = std::ranges::mismatch(later.split_names, split_names).in1 == later.split_names.end();
  for (Row row : later.rows) {
    row.text += texts.size();
    if (!same_bits) row.splits = split_bits(later.splits(row));
    rows.push_back(row);
  }
  texts += later.texts;
}

std::vector<std::string> ImageIndex::splits(const Row& row) const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < split_names.size(); ++i) {
    if ((row.splits >> i & 1U) != 0) names.push_back(split_names[i]);
  }
  return names;
}

}  // namespace dsvalidate
