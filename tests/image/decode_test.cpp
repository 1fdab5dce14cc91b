#include <doctest/doctest.h>

#include <random>
#include <vector>

#include "image/pictures.h"
#include "image/probe.h"
#include "image/similar.h"

namespace dsvalidate::test {
namespace {

bool looks_like_baseline(const std::string& name) {
  const auto first = decode_image(picture("baseline.jpg")).perceptual_hash;
  const auto second = decode_image(picture(name)).perceptual_hash;
  return first && second && find_similar(std::vector{*first, *second}).size() == 1;
}

TEST_CASE("healthy images decode without a word") {
  for (const PictureFile& file : kPictureFiles) {
    CAPTURE(std::string(file.name));
    const ImageInfo info = decode_image(picture(file.name));
    CHECK(info.damage == "");
    CHECK(info.warning == "");
  }
}

TEST_CASE("a picture is recognised in another format, size or orientation") {
  for (const PictureFile& file : kPictureFiles) {
    CAPTURE(std::string(file.name));
    if (file.format != ImageFormat::gif && file.format != ImageFormat::tiff)
      CHECK(looks_like_baseline(file.name));
  }
  for (int orientation = 2; orientation <= 8; ++orientation) {
    CAPTURE(orientation);
    CHECK(looks_like_baseline("turned-" + std::to_string(orientation) + ".jpg"));
  }
  CHECK(looks_like_baseline("enlarged.jpg"));
  CHECK_FALSE(looks_like_baseline("other.jpg"));
}

TEST_CASE("a blank picture has no hash") { CHECK_FALSE(decode_image(picture("blank.png")).perceptual_hash); }

TEST_CASE("a JPEG with a hole passes the probe, and the decoder warns") {
  std::string jpeg = picture("enlarged.jpg");
  jpeg.erase(jpeg.size() / 2, jpeg.size() / 4);
  CHECK(probe_image(jpeg).damage == "");
  CHECK(decode_image(jpeg).warning.starts_with("Corrupt JPEG data"));
}

TEST_CASE("a JPEG without its quantisation tables is refused") {
  std::string jpeg = picture("grey.jpg");
  jpeg[jpeg.find("\xFF\xDB") + 1] = '\xFE';
  CHECK(decode_image(jpeg).damage.starts_with("libjpeg refuses it: Quantization table"));
}

TEST_CASE("damage inside other formats shows only when decoding") {
  for (const std::string name : {"rgba.png", "interlaced.png", "lossless.webp", "picture.gif"}) {
    CAPTURE(name);
    std::string bytes = picture(name);
    const std::size_t at = name.ends_with("gif") ? 13 + 768 : name.ends_with("webp") ? 25 : bytes.size() / 2;
    bytes.replace(at, 40, 40, '\xFF');
    CHECK(probe_image(bytes).damage == "");
    const ImageInfo info = decode_image(bytes);
    CHECK(info.damage != "");
    CHECK_FALSE(info.perceptual_hash);
  }
}

TEST_CASE("an image past the pixel limit is not decoded") {
  CHECK(decode_image(claiming(picture("baseline.jpg"), "\xF0\x01\xF0\x01")).damage.starts_with("it claims"));
}

TEST_CASE("a progressive JPEG may not repeat scans without end") {
  std::string jpeg = picture("progressive.jpg");
  const std::size_t last_scan = jpeg.rfind("\xFF\xDA");
  const std::string scan = jpeg.substr(last_scan, jpeg.size() - 2 - last_scan);
  for (int i = 0; i < 300; ++i) jpeg.insert(last_scan, scan);
  CHECK(decode_image(jpeg).damage == "libjpeg refuses it: More than 200 scans");
}

TEST_CASE("whatever bytes are changed, decoding agrees with the probe") {
  std::mt19937 random(5);
  for (const PictureFile& file : kPictureFiles) {
    const std::string whole = picture(file.name);
    for (int round = 0; round < 60; ++round) {
      std::string bytes = whole;
      bytes[random() % (round % 2 == 0 ? 64 : bytes.size())] = static_cast<char>(random());
      const ImageInfo header = probe_image(bytes);
      const ImageInfo decoded = decode_image(bytes);
      CHECK(decoded.key == header.key);
      CHECK((header.damage.empty() || header.damage == decoded.damage));
    }
  }
}

}  // namespace
}  // namespace dsvalidate::test
