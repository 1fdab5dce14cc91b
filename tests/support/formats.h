#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ostream>  // doctest prints strings through it
#include <string>
#include <vector>

#include "formats/format.h"

/// Drives a Format as the engine does, without the engine.
namespace dsvalidate::test {

struct ReadOptions {
  FileSystem* fs = &local_file_system();
  std::string sync_from;
};

/// Every sample of a dataset, with all that the samples point into.
struct Loaded {
  std::unique_ptr<Dataset> dataset;  ///< As the reader left it.
  std::unique_ptr<ReadContext> context;
  std::unique_ptr<Reader> reader;
  std::vector<std::unique_ptr<std::string>> images;
  std::vector<Sample> samples;
};

Loaded load(const Format& format, Dataset dataset, const ReadOptions& options = {});
/// The dataset of a file that the user named.
Loaded load_file(const Format& format, const std::string& path, const ReadOptions& options = {});

struct Found {
  std::vector<Dataset> datasets;
  std::vector<std::string> left;  ///< The names in the folder that the format did not take.
};

/// Offers the format one folder, without its hidden entries and fixed copies. Enters no subfolder.
Found search(const Format& format, const std::string& folder);

using Rules = std::vector<std::string>;

/// The rule of each problem, in order.
Rules rules_of(const Sample& sample);
Rules rules_of(const std::vector<Sample>& samples);

/// By index into Dataset::files: the new bytes, or nothing for a file that is removed. Files that stay as
/// they are have no entry.
using Rewritten = std::map<std::uint32_t, std::optional<std::string>>;

/// Gives the edits for a sample. `index` counts samples of every kind, as in Loaded::samples.
using Editor = std::function<std::vector<Edit>(const Sample& sample, std::size_t index)>;
using EditsBySample = std::map<std::size_t, std::vector<Edit>>;

/// Reads the dataset afresh and runs its rewriter in memory. Throws if that leaves a file unclosed.
Rewritten rewrite(const Format& format, Dataset dataset, const Editor& editor,
                  const ReadOptions& options = {});
Rewritten rewrite(const Format& format, Dataset dataset, const EditsBySample& edits,
                  const ReadOptions& options = {});

}  // namespace dsvalidate::test
