#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "checks/geometry.h"
#include "model/loader.h"

namespace dsvalidate {

namespace stored {
class State;
}

struct ImageIndex;

/// What a loader leaves out of one sample.
struct Losses {
  Loss whole = Loss::none;
  std::span<const std::uint32_t> objects;  ///< Sorted.
  std::optional<std::uint64_t> max_boxes;
  bool by_error = false;  ///< The trainer calls a problem of it an error, whether or not that is reported.
};

/// One sample, as a fold is given it.
struct Seen {
  const Sample& sample;
  const Canvas& canvas;
  const Storage& storage;
  const Loader& loader;
  std::uint64_t row = 0;  ///< The sample's in the ImageIndex; for one that has none, the next one's.
  Losses losses;

  bool has_row() const { return sample.kind == Sample::Kind::image || sample.kind == Sample::Kind::orphans; }
};

/// Where a stored state stands in its dataset.
struct Origin {
  std::uint32_t file = 0;
  const ImageIndex& index;  ///< Of that file.
};

/// Merges two lists of counts of one length.
template <typename Counts>
void add_each(Counts& ours, const Counts& theirs) {
  for (std::size_t i = 0; i < ours.size(); ++i) ours[i] += theirs[i];
}

/// A stored value that no release writes.
struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The dataset-wide state of a family of rules. Merging the states of consecutive stretches gives that of the
/// whole, wherever the cuts were; `rows_before` is how many rows the index had before the later one's. What
/// it concludes is asked for in lint/conclusions.cpp.
template <typename State>
concept Fold = requires(State state, const State& later, const Seen& seen, std::uint64_t rows_before,
                        stored::State& message, const Origin& origin) {
  state.add(seen);
  state.merge(later, rows_before);
  later.store(message);
  state.load(message, origin);
};

}  // namespace dsvalidate
