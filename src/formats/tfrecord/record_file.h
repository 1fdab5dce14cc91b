#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/format.h"
#include "formats/tfrecord/framing.h"
#include "fs/compression.h"

namespace dsvalidate::tfrecord {

/// The path that stands for standard input.
inline constexpr std::string_view kStandardInput = "-";

inline constexpr std::uint64_t kBatchBytes = 1 << 20;

struct Stretch;

/// Cuts one file into batches. Those of a plain file read their own bytes; those of a compressed file or of
/// standard input carry them.
class RecordFile {
 public:
  /// `index` is the file's place in its dataset.
  RecordFile(FileSystem& fs, const std::string& path, std::uint32_t index);

  /// A batch may outlive this.
  std::optional<Batch> next_batch();

 private:
  void open_stream(std::unique_ptr<ByteStream> stored);
  void add_record(const Slot& slot, Stretch& stretch);
  void add_damage(const Slot& slot, Stretch& stretch);
  void add_ending(Stretch& stretch);
  std::optional<StreamFault> fault() const;
  std::uint64_t input_used() const;

  std::string path_;
  std::uint32_t index_;
  std::shared_ptr<const ReadableFile> file_;  // Null for standard input.
  Compression compression_ = Compression::none;
  std::unique_ptr<ByteStream> stream_;          // Null for a plain file.
  const Decompressor* decompressor_ = nullptr;  // stream_, where it is one.
  std::unique_ptr<Window> window_;
  std::optional<Scanner> scanner_;
  std::string head_;
  std::uint64_t next_record_ = 0;
  bool seen_record_ = false;
  bool fault_reported_ = false;
  bool ended_ = false;
  std::uint64_t input_reported_ = 0;
};

/// The arguments outlive the rewriter.
std::unique_ptr<Rewriter> open_rewriter(FileSystem& fs, const Dataset& dataset, Output& output);

}  // namespace dsvalidate::tfrecord
