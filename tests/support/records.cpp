#include "support/records.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <random>
#include <stdexcept>

namespace dsvalidate::test {
namespace {

std::string varint(std::uint64_t number) {
  std::string bytes;
  do {
    bytes += static_cast<char>((number & 127) | (number > 127 ? 128 : 0));
    number >>= 7;
  } while (number != 0);
  return bytes;
}

std::string fixed(std::uint64_t number, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

std::string checksum(std::string_view bytes) {
  return fixed(std::rotr(reference_crc32c(bytes), 15) + 0xa282ead8U, 4);
}

z_stream reading(std::string_view bytes) {
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  return stream;
}

/// Runs deflate or inflate for as long as it gets on. Returns its last status.
int drain(z_stream& stream, int (*step)(z_stream*, int), int flush, std::string& output) {
  std::array<char, 1 << 16> buffer{};
  int status = Z_OK;
  while (status == Z_OK) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    status = step(&stream, flush);
    output.append(buffer.data(), buffer.size() - stream.avail_out);
  }
  return status;
}

std::string deflated(std::string_view bytes, int window_bits) {
  z_stream stream = reading(bytes);
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::runtime_error("zlib did not start");
  }
  std::string output;
  drain(stream, deflate, Z_FINISH, output);
  deflateEnd(&stream);
  return output;
}

}  // namespace

ExampleBuilder& ExampleBuilder::bytes(std::string_view key, const std::vector<std::string>& values) {
  std::string list;
  for (const std::string& value : values) list += proto_field(1, value);
  return raw(key, proto_field(1, list));
}

ExampleBuilder& ExampleBuilder::floats(std::string_view key, const std::vector<float>& values) {
  std::string list;
  for (const float value : values)
    list += (packed_ ? "" : "\x0d") + fixed(std::bit_cast<std::uint32_t>(value), 4);
  return raw(key, proto_field(2, packed_ && !list.empty() ? proto_field(1, list) : list));
}

ExampleBuilder& ExampleBuilder::ints(std::string_view key, const std::vector<std::int64_t>& values) {
  std::string list;
  for (const std::int64_t value : values)
    list += (packed_ ? "" : "\x08") + varint(static_cast<std::uint64_t>(value));
  return raw(key, proto_field(3, packed_ && !list.empty() ? proto_field(1, list) : list));
}

ExampleBuilder& ExampleBuilder::raw(std::string_view key, std::string feature) {
  const auto known = std::ranges::find_if(features_, [&](const auto& entry) { return entry.first == key; });
  if (known == features_.end()) {
    features_.emplace_back(key, std::move(feature));
  } else {
    known->second = std::move(feature);
  }
  return *this;
}

ExampleBuilder& ExampleBuilder::without(std::string_view key) {
  std::erase_if(features_, [&](const auto& entry) { return entry.first == key; });
  return *this;
}

ExampleBuilder& ExampleBuilder::unpacked() {
  packed_ = false;
  return *this;
}

ExampleBuilder& ExampleBuilder::image(const std::string& name, const std::string& encoded, std::int64_t width,
                                      std::int64_t height) {
  bytes("image/filename", {name}).bytes("image/encoded", {encoded});
  return ints("image/width", {width}).ints("image/height", {height});
}

ExampleBuilder& ExampleBuilder::boxes(const std::vector<RecordBox>& objects) {
  const auto column = [&]<typename T>(T RecordBox::* member) {
    std::vector<T> values(objects.size());
    std::ranges::transform(objects, values.begin(), [&](const RecordBox& box) { return box.*member; });
    return values;
  };
  floats("image/object/bbox/xmin", column(&RecordBox::xmin));
  floats("image/object/bbox/ymin", column(&RecordBox::ymin));
  floats("image/object/bbox/xmax", column(&RecordBox::xmax));
  floats("image/object/bbox/ymax", column(&RecordBox::ymax));
  bytes("image/object/class/text", column(&RecordBox::text));
  return ints("image/object/class/label", column(&RecordBox::id));
}

std::string ExampleBuilder::payload() const {
  std::string entries;
  for (const auto& [key, value] : features_)
    entries += proto_field(1, proto_field(1, key) + proto_field(2, value));
  return proto_field(1, entries);
}

std::string ExampleBuilder::record() const { return record_of(payload()); }

std::string proto_field(int number, std::string_view content) {
  return (varint(static_cast<std::uint64_t>(number) * 8 + 2) + varint(content.size())).append(content);
}

std::uint32_t reference_crc32c(std::string_view bytes) {
  std::uint32_t crc = 0xffffffff;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82f63b78);
  }
  return ~crc;
}

std::string record_header(std::uint64_t length) { return fixed(length, 8) + checksum(fixed(length, 8)); }

std::string record_of(std::string_view payload) {
  return record_header(payload.size()).append(payload) + checksum(payload);
}

std::string gzip_of(std::string_view bytes) { return deflated(bytes, MAX_WBITS + 16); }

std::string zlib_of(std::string_view bytes) { return deflated(bytes, MAX_WBITS); }

Inflated inflated(std::string_view compressed) {
  z_stream stream = reading(compressed);
  if (inflateInit2(&stream, MAX_WBITS + 32) != Z_OK) throw std::runtime_error("zlib did not start");
  Inflated result;
  result.whole = drain(stream, inflate, Z_NO_FLUSH, result.bytes) == Z_STREAM_END && stream.avail_in == 0;
  inflateEnd(&stream);
  return result;
}

std::string noise(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

}  // namespace dsvalidate::test
