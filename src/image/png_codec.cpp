#include <png.h>

#include <csetjmp>
#include <cstring>
#include <new>
#include <vector>

#include "dsvalidate/error.h"
#include "image/codecs.h"

namespace dsvalidate::image {
namespace {

class Decoder {
 public:
  Decoder(std::string_view bytes, ImageInfo& info)
      : rest_(bytes),
        info_(info),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, warn)),
        header_(png_create_info_struct(png_)) {}
  ~Decoder() { png_destroy_read_struct(&png_, &header_, nullptr); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// libpng's errors jump back here, so nothing below may hold a local that has a destructor.
  void run(const RowRequest& request, RowSink& sink) {
    if (header_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) return;
    open(request);
    read_rows(sink);
    png_read_end(png_, nullptr);
  }

 private:
  static Decoder& of(png_structp png) { return *static_cast<Decoder*>(png_get_error_ptr(png)); }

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

void decode_png(std::string_view bytes, const RowRequest& request, RowSink& sink, ImageInfo& info) {
  Decoder(bytes, info).run(request, sink);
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
