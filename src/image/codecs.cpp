#include "image/codecs.h"

#include <webp/decode.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "image/headers.h"
#include "model/limits.h"

namespace dsvalidate::image {
namespace {

void decode_webp(std::string_view bytes, const RowRequest& request, RowSink& sink, ImageInfo& info) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  WebPDecoderConfig config;
  WebPInitDecoderConfig(&config);
  VP8StatusCode status = WebPGetFeatures(data, bytes.size(), &config.input);
  if (status == VP8_STATUS_OK && config.input.has_animation != 0) return;  // That takes another library.

  const std::uint32_t shrink = std::min(info.width, info.height) / std::max(request.least_side, 1U);
  config.output.colorspace = MODE_RGB;
  if (shrink > 1) {
    config.options.use_scaling = 1;
    config.options.scaled_width = static_cast<int>(info.width / shrink);
    config.options.scaled_height = static_cast<int>(info.height / shrink);
  }
  const std::unique_ptr<WebPDecBuffer, decltype(&WebPFreeDecBuffer)> output(&config.output,
                                                                            WebPFreeDecBuffer);
  if (status == VP8_STATUS_OK) status = WebPDecode(data, bytes.size(), &config);
  if (status != VP8_STATUS_OK) {
    info.damage = status == VP8_STATUS_NOT_ENOUGH_DATA ? "libwebp refuses it: the data ends early"
                                                       : "libwebp refuses it: the data is not valid";
    return;
  }
  const auto width = static_cast<std::uint32_t>(output->width);
  const auto height = static_cast<std::uint32_t>(output->height);
  sink.start(width, height, {static_cast<double>(width), static_cast<double>(height)});
  for (std::size_t y = 0; y < height; ++y) {
    add_rgb_row({output->u.RGBA.rgba + y * output->u.RGBA.stride, std::size_t{3} * width}, request, sink);
  }
}

/// Where the blue, green and red of a row's pixel `x` lie: in the row, or in the palette.
std::uint64_t bmp_colour_offset(std::string_view bytes, const BmpLayout& layout, std::uint64_t row,
                                std::uint64_t x) {
  const std::uint64_t bit = x * layout.bits;
  if (layout.bits > 8) return row + bit / 8;
  const unsigned index =
      byte_at(bytes, row + bit / 8) >> (8 - layout.bits - bit % 8) & ((1U << layout.bits) - 1);
  return layout.palette + std::uint64_t{index} * layout.palette_entry_bytes;
}

/// The probe has checked the length, and nothing else can be wrong with plain pixels.
void decode_bmp(std::string_view bytes, const RowRequest& request, RowSink& sink, const ImageInfo& info) {
  const BmpLayout layout = bmp_layout(bytes);
  const bool plain = layout.bits == 24 || layout.bits == 32 || (layout.bits > 0 && 8 % layout.bits == 0);
  if (layout.compressed || !plain || !info.damage.empty()) return;
  sink.start(layout.width, layout.height, info.stored_size());
  std::vector<std::uint8_t> rgb(std::size_t{3} * layout.width);
  for (std::uint64_t y = 0; y < layout.height; ++y) {
    const std::uint64_t row =
        layout.pixels + (layout.top_down ? y : layout.height - 1 - y) * layout.row_bytes;
    for (std::size_t x = 0; x < layout.width; ++x) {
      const std::uint64_t blue = bmp_colour_offset(bytes, layout, row, x);
      for (std::size_t c = 0; c < 3; ++c) rgb[3 * x + c] = byte_at(bytes, blue + 2 - c);
    }
    add_rgb_row(rgb, request, sink);
  }
}

}  // namespace

void add_rgb_row(std::span<std::uint8_t> row, const RowRequest& request, RowSink& sink) {
  if (!request.colour) {
    const std::size_t width = row.size() / 3;
    for (std::size_t x = 0; x < width; ++x) row[x] = luma(row[3 * x], row[3 * x + 1], row[3 * x + 2]);
    row = row.first(width);
  }
  sink.add_row(row);
}

void decode_rows(std::string_view bytes, const RowRequest& request, RowSink& sink, ImageInfo& info) {
  if (!info.has_size() || std::uint64_t{info.width} * info.height > limits::kImagePixels) return;
  if (info.format == ImageFormat::jpeg) decode_jpeg(bytes, request, sink, info);
  if (info.format == ImageFormat::png) decode_png(bytes, request, sink, info);
  if (info.format == ImageFormat::webp) decode_webp(bytes, request, sink, info);
  if (info.format == ImageFormat::bmp) decode_bmp(bytes, request, sink, info);
}

}  // namespace dsvalidate::image
