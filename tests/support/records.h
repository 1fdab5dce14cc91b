#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Builds tf.Example records and TFRecord files. It shares no code with the reader.
namespace dsvalidate::test {

/// In fractions of the image.
struct RecordBox {
  float xmin = 0.25F;
  float ymin = 0.25F;
  float xmax = 0.75F;
  float ymax = 0.75F;
  std::string text = "cat";
  std::int64_t id = 1;
};

/// Features keep the order in which they were first set. Setting a key again replaces its value.
class ExampleBuilder {
 public:
  ExampleBuilder& bytes(std::string_view key, const std::vector<std::string>& values);
  ExampleBuilder& floats(std::string_view key, const std::vector<float>& values);
  ExampleBuilder& ints(std::string_view key, const std::vector<std::int64_t>& values);
  /// Any bytes as the Feature message. None at all make a feature with no kind.
  ExampleBuilder& raw(std::string_view key, std::string feature);
  ExampleBuilder& without(std::string_view key);
  /// Number lists that are set after this have a tag before each value.
  ExampleBuilder& unpacked();

  /// These two use the Object Detection API's keys.
  ExampleBuilder& image(const std::string& name, const std::string& encoded, std::int64_t width,
                        std::int64_t height);
  ExampleBuilder& boxes(const std::vector<RecordBox>& objects);

  /// The serialised Example.
  std::string payload() const;
  /// The same, framed. A file is any number of these, joined.
  std::string record() const;

 private:
  std::vector<std::pair<std::string, std::string>> features_;
  bool packed_ = true;
};

/// A length-delimited protobuf field.
std::string proto_field(int number, std::string_view content);

/// Bit by bit, from the polynomial.
std::uint32_t reference_crc32c(std::string_view bytes);

/// A record's first 12 bytes.
std::string record_header(std::uint64_t length);
std::string record_of(std::string_view payload);

/// One member, made by zlib.
std::string gzip_of(std::string_view bytes);
std::string zlib_of(std::string_view bytes);

struct Inflated {
  std::string bytes;
  bool whole = false;  ///< It ended where its input did, with the right checksum.
};

/// One gzip or zlib member, read by zlib.
Inflated inflated(std::string_view compressed);

/// Bytes that do not compress, and are the same for the same seed.
std::string noise(std::size_t size, unsigned seed = 1);

}  // namespace dsvalidate::test
