#include <algorithm>
#include <cstring>

#include "image/codecs.h"
#include "image/panel.h"
#include "image/probe.h"

namespace dsvalidate::image {
namespace {

/// Keeps only every so many rows and columns of a picture that is larger than any panel needs.
class Collector : public RowSink {
 public:
  void start(std::uint32_t width, std::uint32_t height, Size /*covered*/) override {
    constexpr std::uint32_t kLongestSide = 5000;
    step_ = std::max(width, height) / kLongestSide + 1;
    picture_ = cv::Mat(static_cast<int>((height + step_ - 1) / step_),
                       static_cast<int>((width + step_ - 1) / step_), CV_8UC3, cv::Scalar::all(128));
  }

  void add_row(std::span<const std::uint8_t> row) override {
    const std::size_t y = rows_++;
    if (y % step_ != 0) return;
    std::uint8_t* kept = picture_.ptr(static_cast<int>(y / step_));
    for (std::size_t at = 0; at < row.size(); at += 3 * step_, kept += 3) std::memcpy(kept, &row[at], 3);
  }

  /// What a damaged image gave before it broke off is worth seeing too. The rest stays grey.
  cv::Mat picture() const { return rows_ > 0 ? picture_ : cv::Mat(); }

 private:
  cv::Mat picture_;
  std::size_t step_ = 1;
  std::size_t rows_ = 0;
};

}  // namespace

cv::Mat load_backdrop(const Scene& scene, int least_side) {
  ImageInfo info = probe_image(scene.image);
  Collector collector;
  decode_rows(scene.image, {.colour = true, .least_side = static_cast<std::uint32_t>(least_side)}, collector,
              info);
  cv::Mat picture = collector.picture();
  if (picture.empty() || !scene.apply_orientation) return picture;
  const Turn turn = turn_of(info.orientation);
  if (turn.mirror_x) cv::flip(picture, picture, 1);
  if (turn.mirror_y) cv::flip(picture, picture, 0);
  return turn.transpose ? cv::Mat(picture.t()) : picture;
}

}  // namespace dsvalidate::image
