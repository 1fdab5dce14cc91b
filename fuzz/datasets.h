#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "memory_file_system.h"

namespace dsvalidate::fuzz {

/// What a fuzzer's input stands for. The first byte of an input of the `fix` target counts in this order.
enum class Kind {
  records,
  example,
  coco,
  box_csv,
  dlc_csv,
  dlc_pair,
  yolo,
  voc,
  labelme,
  dota,
  kitti,
  cvat,
  label_studio,
  huggingface
};

inline constexpr std::size_t kKinds = static_cast<std::size_t>(Kind::huggingface) + 1;

/// A dataset from sample_data/, with its labels replaced by a fuzzer's input.
struct Specimen {
  MemoryFileSystem fs;
  std::string format;
  std::string path;
};

/// What follows a line of "====" in the input replaces the dataset's config or label map.
Specimen make_specimen(Kind kind, std::string_view input);

/// A fuzzer cannot guess checksums, so it may ask for them: "HEAD" and a two-byte length becomes a record's
/// header, and "FULL" and a length frames that many bytes. All else stays as it is.
std::string with_checksums(std::string_view input);

}  // namespace dsvalidate::fuzz
