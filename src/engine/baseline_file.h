#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dsvalidate/finding.h"
#include "dsvalidate/rules.h"
#include "io/file_system.h"

/// The baseline on disk. Teams commit it, so every later release must read what this one writes.
namespace dsvalidate {

struct BaselineEntry {
  std::uint64_t fingerprint = 0;
  std::uint64_t count = 1;
  const Rule* rule = nullptr;    ///< Null for one that this release lacks.
  bool breaks_training = false;  ///< It did when it was accepted.
};

/// In the file's order. A file that is missing, damaged or of a later version is an Error.
std::vector<BaselineEntry> read_baseline(FileSystem& fs, const std::string& file);

class BaselineWriter {
 public:
  /// Refuses a file that holds something other than a baseline.
  BaselineWriter(FileSystem& fs, std::string file);

  void add(const Finding& finding, bool breaks_training);
  /// Whole or not at all.
  void write() const;

 private:
  FileSystem& fs_;
  std::string file_;
  std::map<std::string, std::uint64_t> counts_;  // By the entry's text, up to where its count goes.
};

}  // namespace dsvalidate
