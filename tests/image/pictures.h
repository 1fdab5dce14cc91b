#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/sample.h"
#include "support/files.h"

/// The files that data/make.py writes.
namespace dsvalidate::test {

inline std::string picture(const std::string& name) {
  return read_bytes(source_path("tests/image/data/" + name));
}

struct PictureFile {
  const char* name;
  ImageFormat format;
  int channels;
};

/// All hold the same 61x44 picture.
inline constexpr auto kPictureFiles = std::to_array<PictureFile>({
    {"baseline.jpg", ImageFormat::jpeg, 3},
    {"progressive.jpg", ImageFormat::jpeg, 3},
    {"grey.jpg", ImageFormat::jpeg, 1},
    {"cmyk.jpg", ImageFormat::jpeg, 4},
    {"rgba.png", ImageFormat::png, 4},
    {"palette.png", ImageFormat::png, 3},
    {"grey16.png", ImageFormat::png, 1},
    {"bad-profile.png", ImageFormat::png, 1},
    {"interlaced.png", ImageFormat::png, 1},
    {"lossy.webp", ImageFormat::webp, 3},
    {"lossless.webp", ImageFormat::webp, 3},
    {"rgb.bmp", ImageFormat::bmp, 3},
    {"grey.bmp", ImageFormat::bmp, 1},
    {"picture.gif", ImageFormat::gif, 3},
    {"plain.tif", ImageFormat::tiff, 1},
    {"big.tif", ImageFormat::tiff, 1},
});

/// A baseline JPEG whose header claims another size, given as two bytes of height and two of width.
inline std::string claiming(std::string jpeg, std::string_view size) {
  return jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, size);
}

}  // namespace dsvalidate::test
