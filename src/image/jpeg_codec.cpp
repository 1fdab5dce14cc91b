#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <vector>

// libjpeg's headers need <cstdio> first, and each other in this order.
#include <jpeglib.h>

#include <jerror.h>

#include "dsvalidate/error.h"
#include "image/codecs.h"

namespace dsvalidate::image {
namespace {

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

class Decoder {
 public:
  Decoder() { complaints_.watch(codec_); }
  ~Decoder() { jpeg_destroy_decompress(&codec_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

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

}  // namespace

void decode_jpeg(std::string_view bytes, const RowRequest& request, RowSink& sink, ImageInfo& info) {
  Decoder().run(bytes, request, sink, info);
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

}  // namespace dsvalidate::image
