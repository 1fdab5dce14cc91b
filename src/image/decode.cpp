// Decodes an image to find its damage, and hashes what it shows.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <optional>

#include "base/parallel.h"
#include "image/codecs.h"
#include "image/headers.h"
#include "image/probe.h"

namespace dsvalidate {
namespace {

constexpr std::size_t kGrid = 32;
constexpr std::size_t kWaves = 8;
/// In grey levels. Under it, the signs would be those of noise.
constexpr double kLeastContrast = 0.02;

using Line = std::array<double, kGrid>;

/// Cosines of 1 to 8 half periods. Without the constant one, plain gradients and horizons count for nothing.
const std::array<Line, kWaves>& waves() {
  static const auto table = [] {
    std::array<Line, kWaves> made{};
    for (std::size_t k = 0; k < kWaves; ++k) {
      for (std::size_t i = 0; i < kGrid; ++i) {
        made[k][i] = std::cos(std::numbers::pi * (k + 1.0) * (i + 0.5) / kGrid) / kGrid;
      }
    }
    return made;
  }();
  return table;
}

double dot(const Line& a, const Line& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

std::array<Line, kGrid> turned(const std::array<Line, kGrid>& stored, std::uint8_t orientation) {
  const auto [mirror_x, mirror_y, transpose] = image::turn_of(orientation);
  std::array<Line, kGrid> shown{};
  for (std::size_t y = 0; y < kGrid; ++y) {
    for (std::size_t x = 0; x < kGrid; ++x) {
      (transpose ? shown[x][y] : shown[y][x]) =
          stored[mirror_y ? kGrid - 1 - y : y][mirror_x ? kGrid - 1 - x : x];
    }
  }
  return shown;
}

/// The row's mean in each cell. A pixel that a border runs through is shared out.
Line cell_means(std::span<const std::uint8_t> row, double cell_width) {
  Line means{};
  const std::uint8_t* pixels = row.data();
  std::size_t x = 0;
  std::uint64_t whole = 0;
  double before = 0;
  for (std::size_t i = 0; i < kGrid; ++i) {
    const double border = cell_width * (i + 1.0);
    const std::size_t last = std::min(static_cast<std::size_t>(border), row.size() - 1);
    for (; x < last; ++x) whole += pixels[x];
    const double sum = whole + pixels[last] * (border - last);
    means[i] = (sum - before) / cell_width;
    before = sum;
  }
  return means;
}

/// Averages grey rows into a small grid as they arrive, and hashes the grid's coarse structure.
class PerceptualHasher : public image::RowSink {
 public:
  /// Below this, the blocks of a shrunken picture blur the grid's cells.
  static constexpr std::uint32_t kLeastSide = 48;

  void start(std::uint32_t /*width*/, std::uint32_t height, Size covered) override {
    cell_ = {covered.width / kGrid, covered.height / kGrid};
    height_ = height;
  }

  void add_row(std::span<const std::uint8_t> row) override {
    const Line means = cell_means(row, cell_.width);
    const double top = rows_ / cell_.height;
    const double bottom = ++rows_ / cell_.height;
    for (auto y = static_cast<std::size_t>(top); y < kGrid && y < bottom; ++y) {
      const double share = std::min(bottom, y + 1.0) - std::max<double>(top, y);
      for (std::size_t x = 0; x < kGrid; ++x) grid_[y][x] += share * means[x];
    }
  }

  /// Of the picture as a viewer turns it. Empty when it is blank or was not given whole.
  std::optional<std::uint64_t> hash(std::uint8_t orientation) const {
    if (rows_ == 0 || rows_ != height_) return std::nullopt;
    const std::array<Line, kGrid> grid = turned(grid_, orientation);
    std::uint64_t bits = 0;
    std::size_t clear_bits = 0;
    for (const Line& across : waves()) {
      Line column{};
      for (std::size_t y = 0; y < kGrid; ++y) column[y] = dot(grid[y], across);
      for (const Line& down : waves()) {
        const double weight = dot(column, down);
        bits = bits << 1 | (weight > 0 ? 1 : 0);
        if (std::abs(weight) > kLeastContrast) ++clear_bits;
      }
    }
    if (clear_bits < kWaves * kWaves / 2) return std::nullopt;
    return bits;
  }

 private:
  Size cell_;
  std::uint32_t height_ = 0;
  std::uint32_t rows_ = 0;
  std::array<Line, kGrid> grid_{};
};

}  // namespace

ImageInfo decode_image(std::string_view bytes) {
  ImageInfo info = probe_image(bytes);
  if (!info.damage.empty()) return info;
  if (info.format == ImageFormat::gif) {
    image::ByteSource source(bytes);
    info.damage = image::gif_damage(source);
    return info;
  }
  const CoreTurn turn;  // A progressive JPEG or a WebP is held whole.
  PerceptualHasher hasher;
  image::decode_rows(bytes, {.least_side = PerceptualHasher::kLeastSide}, hasher, info);
  if (info.damage.empty()) info.perceptual_hash = hasher.hash(info.orientation);
  return info;
}

}  // namespace dsvalidate
