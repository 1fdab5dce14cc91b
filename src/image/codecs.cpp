#include "image/codecs.h"

#include <png.h>
#include <webp/decode.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "base/limits.h"
#include "dsvalidate/error.h"
#include "image/headers.h"

// These need <cstdio>, and this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace dsvalidate::image {
namespace {

/// JPEG's weights, so that a picture has the same greys in every format.
std::uint8_t luma(unsigned red, unsigned green, unsigned blue) {
  return static_cast<std::uint8_t>((77 * red + 150 * green + 29 * blue + 128) >> 8);
}

/// Passes on a row of red, green and blue bytes, first making it grey in place if that was asked for.
void add_rgb_row(std::span<std::uint8_t> row, const RowRequest& request, RowSink& sink) {
  if (!request.colour) {
    const std::size_t width = row.size() / 3;
    for (std::size_t x = 0; x < width; ++x) row[x] = luma(row[3 * x], row[3 * x + 1], row[3 * x + 2]);
    row = row.first(width);
  }
  sink.add_row(row);
}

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

/// A progressive image is held whole, at two bytes a sample.
constexpr long kMemoryBytes = 640L << 20;
/// Each scan is a pass over the whole picture, and can be a few bytes long. Encoders write about ten.
constexpr int kMostScans = 200;

/// Collects libjpeg's complaints. Its errors jump out of the library, to the latest attempt().
struct Complaints {
  using Text = std::array<char, JMSG_LENGTH_MAX>;

  jpeg_error_mgr manager{};
  std::jmp_buf escape{};
  Text error{};
  Text warning{};

  template <typename Codec>
  void watch(Codec& codec) {
    codec.err = jpeg_std_error(&manager);
    codec.client_data = this;
    manager.error_exit = fail;
    manager.emit_message = warn;
  }

  /// `steps` may hold nothing that has a destructor.
  template <typename Steps>
  bool attempt(const Steps& steps) {
    if (setjmp(escape) != 0) return false;
    steps();
    return true;
  }

  static Complaints& of(j_common_ptr codec) { return *static_cast<Complaints*>(codec->client_data); }

  [[noreturn]] static void fail(j_common_ptr codec) {
    codec->err->format_message(codec, of(codec).error.data());
    std::longjmp(of(codec).escape, 1);
  }

  static void warn(j_common_ptr codec, int level) {
    if (level >= 0) return;  // Tracing.
    // libjpeg would paint the rest grey, but trainers refuse an image that ends early.
    if (codec->err->msg_code == JWRN_JPEG_EOF) fail(codec);
    if (of(codec).warning[0] == '\0') codec->err->format_message(codec, of(codec).warning.data());
  }

  static void limit_scans(j_common_ptr codec) {
    if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number <= kMostScans) return;
    std::snprintf(of(codec).error.data(), JMSG_LENGTH_MAX, "More than %d scans", kMostScans);
    std::longjmp(of(codec).escape, 1);
  }
};

class JpegDecoder {
 public:
  JpegDecoder() { complaints_.watch(codec_); }
  ~JpegDecoder() { jpeg_destroy_decompress(&codec_); }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;

  void run(std::string_view bytes, const RowRequest& request, RowSink& sink, ImageInfo& info) {
    const bool decoded = complaints_.attempt([&] {
      open(bytes, request);
      read_rows(request, sink);
      jpeg_finish_decompress(&codec_);
    });
    info.warning = complaints_.warning.data();
    if (decoded) return;
    info.damage = complaints_.manager.msg_code == JERR_NO_BACKING_STORE
                      ? "it is too large to decode as a progressive JPEG"
                      : std::string("libjpeg refuses it: ") + complaints_.error.data();
  }

 private:
  bool has_inks() const { return codec_.num_components == 4; }

  void open(std::string_view bytes, const RowRequest& request) {
    jpeg_create_decompress(&codec_);
    codec_.mem->max_memory_to_use = kMemoryBytes;
    codec_.progress = &progress_;
    jpeg_mem_src(&codec_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&codec_, TRUE);
    // Small and grey, every coefficient is still parsed, which is where damage shows. Only the transforms
    // and the colour conversion are spared.
    codec_.out_color_space = has_inks() ? JCS_CMYK : request.colour ? JCS_RGB : JCS_GRAYSCALE;
    codec_.do_block_smoothing = FALSE;
    const unsigned side = std::min(codec_.image_width, codec_.image_height);
    codec_.scale_num = 1;
    codec_.scale_denom = 8;
    while (codec_.scale_denom > 1 && side / codec_.scale_denom < request.least_side) codec_.scale_denom /= 2;
    jpeg_start_decompress(&codec_);
  }

  void read_rows(const RowRequest& request, RowSink& sink) {
    const double shrink = codec_.scale_denom;
    sink.start(codec_.output_width, codec_.output_height,
               {codec_.image_width / shrink, codec_.image_height / shrink});
    row_.resize(std::size_t{codec_.output_width} * codec_.output_components);
    while (codec_.output_scanline < codec_.output_height) {
      JSAMPROW row = row_.data();
      jpeg_read_scanlines(&codec_, &row, 1);
      if (has_inks()) {
        add_rgb_row(inks_to_rgb(), request, sink);
      } else {
        sink.add_row(row_);
      }
    }
  }

  std::span<std::uint8_t> inks_to_rgb() {
    const unsigned flip = codec_.saw_Adobe_marker != 0 ? 0 : 255;  // Adobe stores inks inverted.
    const std::size_t width = codec_.output_width;
    for (std::size_t x = 0; x < width; ++x) {
      const unsigned white = row_[4 * x + 3] ^ flip;
      for (std::size_t c = 0; c < 3; ++c) {
        row_[3 * x + c] = static_cast<std::uint8_t>((row_[4 * x + c] ^ flip) * white / 255);
      }
    }
    return std::span(row_).first(3 * width);
  }

  Complaints complaints_;
  jpeg_decompress_struct codec_{};
  jpeg_progress_mgr progress_{.progress_monitor = Complaints::limit_scans};
  std::vector<std::uint8_t> row_;
};

class PngDecoder {
 public:
  PngDecoder(std::string_view bytes, ImageInfo& info)
      : rest_(bytes),
        info_(info),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, warn)),
        header_(png_create_info_struct(png_)) {}
  ~PngDecoder() { png_destroy_read_struct(&png_, &header_, nullptr); }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;

  /// libpng's errors jump back here, so nothing below may hold a local that has a destructor.
  void run(const RowRequest& request, RowSink& sink) {
    if (header_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) return;
    open(request);
    read_rows(sink);
    png_read_end(png_, nullptr);
  }

 private:
  static PngDecoder& of(png_structp png) { return *static_cast<PngDecoder*>(png_get_error_ptr(png)); }

  [[noreturn]] static void fail(png_structp png, png_const_charp message) {
    of(png).info_.damage.assign("libpng refuses it: ").append(message);
    png_longjmp(png, 1);
  }

  static void warn(png_structp png, png_const_charp message) {
    // Complaints about the other chunks concern colour profiles and comments, which no trainer reads.
    const bool about_pixels = std::string_view(message).starts_with("IDAT");
    if (about_pixels && of(png).info_.warning.empty()) of(png).info_.warning = message;
  }

  static void read(png_structp png, png_bytep buffer, std::size_t count) {
    std::string_view& rest = of(png).rest_;
    if (count > rest.size()) png_error(png, "the data ends early");
    std::memcpy(buffer, rest.data(), count);
    rest.remove_prefix(count);
  }

  void open(const RowRequest& request) {
    png_set_read_fn(png_, this, read);
    // Skips all optional chunks: compressed text can be a bomb, and gamma would change the greys.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png_, header_);
    png_set_expand(png_);
    png_set_strip_16(png_);
    png_set_strip_alpha(png_);
    if (request.colour) {
      png_set_gray_to_rgb(png_);
    } else {
      png_set_rgb_to_gray_fixed(png_, PNG_ERROR_ACTION_NONE, 29900, 58700);
    }
    passes_ = png_set_interlace_handling(png_);
    png_read_update_info(png_, header_);
  }

  void read_rows(RowSink& sink) {
    const std::uint32_t width = png_get_image_width(png_, header_);
    const std::uint32_t height = png_get_image_height(png_, header_);
    const std::size_t row_bytes = png_get_rowbytes(png_, header_);
    // An interlaced picture is only whole after its last pass, so all its rows must be kept.
    const std::size_t kept_rows = passes_ > 1 ? height : 1;
    if (row_bytes * kept_rows / kMostInflation > rest_.size()) png_error(png_, "not enough image data");
    rows_.resize(row_bytes * kept_rows);
    sink.start(width, height, {static_cast<double>(width), static_cast<double>(height)});
    for (int pass = 1; pass <= passes_; ++pass) {
      for (std::size_t y = 0; y < height; ++y) {
        const std::span<std::uint8_t> row = std::span(rows_).subspan(y % kept_rows * row_bytes, row_bytes);
        png_read_row(png_, row.data(), nullptr);
        if (pass == passes_) sink.add_row(row);
      }
    }
  }

  /// Deflate's greatest ratio, times that from one bit to three bytes.
  static constexpr std::size_t kMostInflation = 1032 * 24;

  std::string_view rest_;
  ImageInfo& info_;
  png_structp png_;
  png_infop header_;
  int passes_ = 1;
  std::vector<std::uint8_t> rows_;
};

}  // namespace

void decode_rows(std::string_view bytes, const RowRequest& request, RowSink& sink, ImageInfo& info) {
  if (!info.has_size() || std::uint64_t{info.width} * info.height > limits::kImagePixels) return;
  if (info.format == ImageFormat::jpeg) JpegDecoder().run(bytes, request, sink, info);
  if (info.format == ImageFormat::png) PngDecoder(bytes, info).run(request, sink);
  if (info.format == ImageFormat::webp) decode_webp(bytes, request, sink, info);
  if (info.format == ImageFormat::bmp) decode_bmp(bytes, request, sink, info);
}

std::string encode_jpeg(const RgbView& picture, int quality) {
  Complaints complaints;
  jpeg_compress_struct codec{};
  complaints.watch(codec);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  const bool encoded = complaints.attempt([&] {
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &buffer, &size);
    codec.image_width = picture.width;
    codec.image_height = picture.height;
    codec.input_components = 3;
    codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, quality, TRUE);
    codec.optimize_coding = TRUE;
    // Thin coloured lines need colour at full resolution.
    codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&codec, TRUE);
    for (std::size_t y = 0; y < picture.height; ++y) {
      auto* row = const_cast<std::uint8_t*>(&picture.bytes[y * picture.width * 3]);
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  jpeg_destroy_compress(&codec);
  if (!encoded) throw Error(std::string("cannot encode a JPEG: ") + complaints.error.data());
  std::string bytes(reinterpret_cast<const char*>(buffer), size);
  std::free(buffer);
  return bytes;
}

std::string encode_png(const RgbView& picture) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = picture.width,
                .height = picture.height,
                .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, picture.bytes.data(), 0, nullptr) == 0) {
    throw Error(std::string("cannot encode a PNG: ") + png.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace dsvalidate::image
