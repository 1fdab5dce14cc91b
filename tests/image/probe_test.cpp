#include "image/probe.h"

#include <doctest/doctest.h>

#include <tuple>

#include "image/pictures.h"

namespace dsvalidate::test {
namespace {

class CountingFile : public ReadableFile {
 public:
  explicit CountingFile(std::string_view bytes) : bytes_(bytes) {}
  std::uint64_t size() const override { return bytes_.size(); }
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    ++reads;
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size(), offset);
    bytes_read += count;
    return count;
  }

  mutable int reads = 0;
  mutable std::size_t bytes_read = 0;

 private:
  std::string_view bytes_;
};

/// Also holds the two overloads to the same answer.
ImageInfo probed(std::string_view bytes) {
  const auto fields = [](const ImageInfo& info) {
    return std::tie(info.format, info.lookalike, info.width, info.height, info.channels, info.orientation,
                    info.damage, info.bytes, info.key);
  };
  ImageInfo from_memory = probe_image(bytes);
  const ImageInfo from_file = probe_image(CountingFile(bytes));
  const bool same = fields(from_memory) == fields(from_file);
  CHECK(same);
  return from_memory;
}

bool is_cut(std::string_view bytes) { return probed(bytes).damage.find("cut off") != std::string::npos; }

std::string with_thumbnail(std::string jpeg) {
  const std::string body = std::string("JFXX\0\x10", 6) + picture("other.jpg");
  const std::size_t length = body.size() + 2;
  return jpeg.insert(
      2, "\xFF\xE0" + std::string{static_cast<char>(length >> 8), static_cast<char>(length)} + body);
}

TEST_CASE("the probe tells format, size and channels") {
  for (const PictureFile& file : kPictureFiles) {
    CAPTURE(std::string(file.name));
    const ImageInfo info = probed(picture(file.name));
    CHECK(info.format == file.format);
    CHECK(info.width == 61);
    CHECK(info.height == 44);
    CHECK(info.channels == file.channels);
    CHECK(info.orientation == 1);
    CHECK(info.damage == "");
  }
}

TEST_CASE("the probe reads the EXIF orientation") {
  for (const std::string name :
       {"2.jpg", "3.jpg", "4.jpg", "5.jpg", "6.jpg", "7.jpg", "8.jpg", "6.png", "6.webp"}) {
    CAPTURE(name);
    const ImageInfo info = probed(picture("turned-" + name));
    CHECK(info.orientation == name[0] - '0');
    CHECK(info.shown_size() == Size{61, 44});
  }
}

TEST_CASE("an image that is cut anywhere has damage") {
  for (const PictureFile& file : kPictureFiles) {
    const std::string bytes = picture(file.name);
    CAPTURE(std::string(file.name));
    for (std::size_t length = 18; length + 4 < bytes.size(); length += length < 200 ? 1 : 37) {
      CAPTURE(length);
      CHECK(probed(bytes.substr(0, length)).damage != "");
    }
  }
}

TEST_CASE("data appended to a whole image is healthy") {
  for (const PictureFile& file : kPictureFiles) {
    CAPTURE(std::string(file.name));
    CHECK(probed(picture(file.name) + "\r\n").damage == "");
    CHECK(probed(picture(file.name) + std::string(3 << 20, 'v')).damage == "");
  }
}

TEST_CASE("a thumbnail lends a JPEG neither its size nor its end marker") {
  const std::string jpeg = with_thumbnail(picture("enlarged.jpg"));
  CHECK(probed(jpeg).width == 523);
  CHECK(probed(jpeg).damage == "");
  CHECK(is_cut(jpeg.substr(0, jpeg.find("\xFF\xD9") + 2)));
  CHECK(is_cut(jpeg.substr(0, jpeg.rfind("\xFF\xDA") + 20)));
  CHECK(is_cut(jpeg.substr(0, jpeg.size() - 2)));
}

TEST_CASE("a download that stopped in a file of zeros is cut off") {
  CHECK(is_cut(picture("baseline.jpg").substr(0, 900) + std::string(100000, '\0')));
}

TEST_CASE("a healthy JPEG file takes two small reads") {
  std::string jpeg = picture("baseline.jpg");
  jpeg.insert(jpeg.size() - 2, std::string(1 << 20, 'x'));
  const CountingFile file(jpeg);
  CHECK(probe_image(file).damage == "");
  CHECK(file.reads == 2);
  CHECK(file.bytes_read < 8192);
}

TEST_CASE("absurd dimensions are damage") {
  const std::string jpeg = picture("baseline.jpg");
  CHECK(probed(claiming(jpeg, "\xFF\xFF\xFF\xFF")).damage.starts_with("it claims 65535x65535"));
  CHECK(probed(claiming(jpeg, {"\0\0\0\x10", 4})).damage == "it claims 16x0 pixels");
}

TEST_CASE("a changed PNG header fails its checksum") {
  std::string png = picture("rgba.png");
  png[19] ^= 1;
  CHECK(probed(png).damage == "its header is damaged");
}

TEST_CASE("what is no image is named") {
  CHECK(probed("").lookalike == "an empty file");
  CHECK(probed("\n<!DOCTYPE HTML><title>404</title>").lookalike == "HTML text");
  CHECK(probed("/9j/4AAQSkZJRgAB").lookalike == "base64 of a JPEG");
  CHECK(probed("version https://git-lfs.github.com/spec/v1\n").lookalike == "a Git LFS pointer");
  CHECK(probed({"\0\0\0\x18"
                "ftypheic",
                12})
            .lookalike == "a HEIC image");
  CHECK(probed({"\0\0\0\x1C"
                "ftypavif",
                12})
            .lookalike == "an AVIF image");
  CHECK(probed("BMW and other makes, one a line").format == ImageFormat::unknown);
  CHECK(probed("\x81\x02\x93").lookalike == "");
}

TEST_CASE("keys tell apart images of one length") {
  std::string jpeg = picture("baseline.jpg");
  const std::uint64_t jpeg_key = probed(jpeg).key;
  jpeg[jpeg.size() - 10] ^= 1;
  CHECK(probed(jpeg).key != jpeg_key);

  std::string bmp = picture("rgb.bmp");
  const std::uint64_t bmp_key = probed(bmp).key;
  bmp[bmp.size() / 2 + 9] ^= 1;
  CHECK(probed(bmp).key != bmp_key);
}

}  // namespace
}  // namespace dsvalidate::test
