#pragma once

#include <cstdint>
#include <string_view>

#include "formats/tfrecord/example.h"
#include "model/sample.h"

namespace dsvalidate::tfrecord {

/// Turns records into samples, reusing its memory from one to the next.
class Decoder {
 public:
  /// `record` is a whole frame that lies at `offset`. The result is an image, or damage; it points into
  /// `record` and lasts until the next call. Its file and record number are left to the caller.
  Sample& decode(std::string_view record, std::uint64_t offset);

 private:
  Example example_;
  Sample sample_;
};

}  // namespace dsvalidate::tfrecord
