#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/dataset_lint.h"
#include "parts/codec.h"
#include "parts/frames.h"

/// A part is all that reading one record file gave. A file of partial results holds one or more.
namespace dsvalidate::parts {

/// Empty for a stream. Take it before reading.
std::optional<Stamp> stamp_of(FileSystem& fs, const std::string& file);

struct PartHeader {
  std::string name;  ///< Of the record file.
  std::string release;
  std::optional<Stamp> stamp;
  std::string settings;  ///< JobSettings::for_part.
};

/// Where a part is stored.
struct PartPlace {
  std::string file;
  std::uint64_t position = 0;
};

class PartWriter {
 public:
  PartWriter(FrameWriter& frames, const PartHeader& header);
  ~PartWriter();
  PartWriter(const PartWriter&) = delete;
  PartWriter& operator=(const PartWriter&) = delete;

  void add(const Change& change);
  /// Lints a job of one record file. It fills in the state and the statistics.
  void lint(Job& job, Environment& environment, LintHooks hooks, Totals& totals);
  void finish(const Totals& totals);

 private:
  struct Rows;
  void flush(int least_rows);

  FrameWriter& frames_;
  std::unique_ptr<Rows> rows_;
};

/// Lints one file of a job, as one part.
void write_part(FrameWriter& frames, const Job& job, std::size_t file, const std::string& settings,
                Environment& environment);

struct StoredPart {
  PartHeader header;
  PartPlace place;
};

/// The parts in a file, after checking every byte of it.
std::vector<StoredPart> list_parts(FileSystem& fs, const std::string& file);

/// Reads a part as that of `job`'s file number `file`. The sinks may be empty.
Totals read_part(FileSystem& fs, const PartPlace& place, const Job& job, std::uint32_t file,
                 const std::function<void(Finding&)>& findings, const ChangeSink& changes = {});

}  // namespace dsvalidate::parts
