#pragma once

#include <cstdint>
#include <string>

#include "checks/dataset_state.h"
#include "dsvalidate/fix.h"
#include "fix/outcome.h"
#include "model/statistics.h"

namespace dsvalidate::stored {
class Change;
class Finding;
class Image;
class Repairs;
class Rows;
class Stamp;
class Totals;
}  // namespace dsvalidate::stored

/// Between the engine's values and their stored form. What is stored does not say where its record file
/// stands in a run: its name, its number and its splits are those that the merge gives it.
namespace dsvalidate::shards {

/// Tells whether a file has changed.
struct Stamp {
  std::uint64_t size = 0;
  std::optional<std::int64_t> modified;  ///< Empty when the file could change again and keep it.
  std::int64_t changed = 0;              ///< FileInfo::changed_ns.

  bool operator==(const Stamp&) const = default;
};

/// What trying a fix on a shard told.
struct Trial {
  bool touched = false;  ///< Some repair would be made or refused.
  ClassCounts objects_by_class;
  CauseEvidence with_real_sizes;  ///< As it would be after --fix-sizes.
};

/// All of a part but its findings and changes.
struct Totals {
  DatasetState state;
  Statistics statistics;
  Trial trial;
  FixCounts fixed;
};

void store(const Stamp& stamp, stored::Stamp& out);
Stamp load(const stored::Stamp& in);

void store(const Finding& finding, stored::Finding& out);
Finding load(const stored::Finding& in);

void store(const Change& change, stored::Change& out);
Change load(const stored::Change& in);

void store(const Repairs& repairs, stored::Repairs& out);
Repairs load(const stored::Repairs& in);

void store(const ImageIndex& index, const ImageIndex::Row& row, stored::Image& out);
/// Appends a row. `file` is the record file's number in its dataset.
void load(const stored::Image& in, std::uint32_t file, ImageIndex& index);

/// A stored::Picture, serialised.
std::string stored_picture(const ImageInfo& image);
ImageInfo load_picture(const std::string& bytes);

/// Without the index.
void store(const Totals& totals, stored::Totals& out);
/// `totals` has its index already.
void load(const stored::Totals& in, std::uint32_t file, Totals& totals);

}  // namespace dsvalidate::shards
