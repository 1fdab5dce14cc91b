#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text_samples.h"
#include "model/edit.h"
#include "model/sample.h"
#include "model/value.h"
#include "syntax/text_file.h"

namespace dsvalidate::yolo {

/// What the commas in a row are. No trainer reads a row that has any.
enum class Commas { none, decimal, separators };

/// Parses the fields of a row into `values`, whose memory is reused.
Commas read_fields(const TextLine& line, std::vector<Value>& values);

/// Whether a value can be a class's number, right or wrong. Trainers read it as a float, so "2.0" is one.
bool is_whole(const Value& value);

// One label file.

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

std::unique_ptr<Splicer> row_splicer(std::string_view text);

}  // namespace dsvalidate::yolo
