#pragma once

#include <cstdint>

/// What one input may ask of us. Past a limit the run stops with an Error. docs/limits.md lists them.
namespace dsvalidate::limits {

inline constexpr std::uint64_t kRecordBytes = 512ULL << 20;     ///< One TFRecord record.
inline constexpr std::uint64_t kTextFileBytes = 256ULL << 20;   ///< A text file that is read whole.
inline constexpr std::uint64_t kConfigBytes = 16ULL << 20;      ///< A config, YAML file or label map.
inline constexpr std::uint64_t kLineBytes = 16ULL << 20;        ///< A CSV row or a YOLO line.
inline constexpr std::uint64_t kJsonValueBytes = 128ULL << 20;  ///< One COCO image or annotation.
inline constexpr std::uint64_t kImagePixels = 256ULL << 20;     ///< An image that is decoded.
inline constexpr int kNesting = 100;                            ///< JSON, XML, YAML, protobuf and pickle.

}  // namespace dsvalidate::limits
