#pragma once

#include <string>

#include "formats/tfrecord/format.h"
#include "support/files.h"
#include "support/formats.h"
#include "support/records.h"

namespace dsvalidate::test {

inline Loaded load_records(const std::string& bytes) {
  const TempFolder folder;
  return load_file(tfrecord_format(), folder.write("a.record", bytes));
}

/// A healthy record of two objects.
inline ExampleBuilder two_boxes(const std::string& name = "a.jpg") {
  return ExampleBuilder()
      .image(name, "image bytes", 640, 480)
      .boxes({{0.125F, 0.25F, 0.5F, 0.75F, "cat", 1}, {0.5F, 0.375F, 0.625F, 1, "dog", 2}});
}

inline std::string with_bit_flipped(std::string bytes, std::size_t offset) {
  bytes.at(offset) ^= 4;
  return bytes;
}

}  // namespace dsvalidate::test
