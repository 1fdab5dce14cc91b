#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_file.h"
#include "model/edit.h"
#include "model/sample.h"

/// One label file.
namespace dsvalidate::yolo {

/// A config's kpt_shape.
struct PoseShape {
  std::size_t points = 0;
  std::size_t values = 0;  ///< For each point: 2, or 3 with a visibility flag.
};

/// How much a text, or its start, looks like labels.
enum class Likeness {
  none,
  numbers,    ///< Some row has a label's shape, as any table of numbers might.
  fractions,  ///< Most rows do, with coordinates from 0 to 1.
};

Likeness likeness_of(std::string_view text);

/// Fills in the objects. Without `shape`, each row's length and flags tell a pose from a polygon.
void read_rows(const TextFile& file, const std::string& path, const std::optional<PoseShape>& shape,
               Sample& sample);

/// The changes to `text` that make the edits to the sample that was read from it.
std::vector<Splice> row_splices(std::string_view text, const Sample& sample, std::span<const Edit> edits);

}  // namespace dsvalidate::yolo
