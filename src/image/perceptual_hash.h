#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "image/codecs.h"

namespace dsvalidate::image {

/// Averages grey rows into a small grid as they arrive, and hashes the grid's coarse structure.
class PerceptualHasher : public RowSink {
 public:
  static constexpr std::size_t kGrid = 32;
  /// Below this, the blocks of a shrunken picture blur the grid's cells.
  static constexpr std::uint32_t kLeastSide = 48;

  void start(std::uint32_t width, std::uint32_t height, Size covered) override;
  void add_row(std::span<const std::uint8_t> row) override;

  /// Of the picture as a viewer turns it. Empty when it is blank or was not given whole.
  std::optional<std::uint64_t> hash(std::uint8_t orientation) const;

 private:
  using Line = std::array<double, kGrid>;

  Size cell_;
  std::uint32_t height_ = 0;
  std::uint32_t rows_ = 0;
  std::array<Line, kGrid> grid_{};
};

}  // namespace dsvalidate::image
