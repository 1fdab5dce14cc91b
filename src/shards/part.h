#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "fs/spool.h"
#include "lint/run.h"
#include "shards/codec.h"

namespace dsvalidate::shards {

// A file of partial results is a line with the version, then checksummed chunks.

enum class ChunkKind : char { header = 'H', rows = 'R', totals = 'T', pictures = 'P', end = 'E' };

class ChunkWriter {
 public:
  explicit ChunkWriter(Spool& bytes);

  void add(ChunkKind kind, std::string_view payload);

 private:
  Spool& bytes_;
  std::uint64_t offset_ = 0;
};

/// Writes a file, whole or not at all. An Error of `fill` is passed on as it is.
void write_chunks(FileSystem& fs, const std::string& file, const std::function<void(ChunkWriter&)>& fill);

class ChunkReader {
 public:
  /// A file of another kind, or of a later version, is an Error.
  ChunkReader(std::string file);

  /// Reads a chunk into payload(). Damage is an Error.
  ChunkKind next();
  const std::string& payload() const { return payload_; }

  std::uint64_t position() const { return position_; }
  void seek(std::uint64_t position) { position_ = position; }

  /// Says that the chunk last read is damaged.
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::string name_;
  std::unique_ptr<ReadableFile> file_;
  std::uint64_t start_ = 0;
  std::uint64_t position_ = 0;
  std::string payload_;
};

/// Whether a file starts as partial results of any version do.
bool holds_parts(FileSystem& fs, const std::string& file);

// A part is all that reading one record file gave. A file of partial results holds one or more.

/// Whether any later change to the file will show in its times. It may wait a moment for that.
bool is_settled(const FileInfo& info, const std::string& file);

/// Empty for a stream. Take it before reading.
std::optional<Stamp> stamp_of(FileSystem& fs, const std::string& file);

struct PartHeader {
  std::string name;  ///< Of the record file.
  std::string release;
  std::optional<Stamp> stamp;
  std::string settings;     ///< JobSettings::for_part.
  std::uint32_t files = 1;  ///< A cluster merges the parts of consecutive files. `name` is then the first.
};

/// Where a part is stored.
struct PartPlace {
  std::string file;
  std::uint64_t position = 0;
  std::uint32_t files = 1;  ///< As in its header.
};

class PartWriter {
 public:
  PartWriter(ChunkWriter& chunks, const PartHeader& header);
  ~PartWriter();
  PartWriter(const PartWriter&) = delete;
  PartWriter& operator=(const PartWriter&) = delete;

  void add(const Change& change);
  /// Lints a job of one record file, and ends the part with `totals`, whose state and statistics it fills in.
  void lint(Job& job, Environment& environment, LintHooks hooks, Totals& totals);

 private:
  void flush(int least_rows);

  ChunkWriter& chunks_;
  std::unique_ptr<stored::Rows> rows_;
};

/// Lints one file of a job, as one part.
void write_part(ChunkWriter& chunks, const Job& job, std::size_t file, const std::string& settings,
                Environment& environment);

struct StoredPart {
  PartHeader header;
  PartPlace place;
};

/// The parts in a file, after checking every byte of it.
std::vector<StoredPart> list_parts(const std::string& file);

/// Writes one part for those of consecutive files of `job`.
void merge_parts(ChunkWriter& chunks, const std::vector<StoredPart>& parts, const Job& job);

/// Reads a part as that of `job`'s files from number `file` on. The sinks may be empty.
Totals read_part(const PartPlace& place, const Job& job, std::uint32_t file,
                 const std::function<void(Finding&)>& findings, const ChangeSink& changes = {});

}  // namespace dsvalidate::shards
