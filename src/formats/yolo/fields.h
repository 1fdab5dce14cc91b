#pragma once

#include <vector>

#include "formats/text_samples.h"
#include "model/value.h"

namespace dsvalidate::yolo {

/// What the commas in a row are. No trainer reads a row that has any.
enum class Commas { none, decimal, separators };

/// Parses the fields of a row into `values`, whose memory is reused.
Commas read_fields(const TextLine& line, std::vector<Value>& values);

/// Whether a value can be a class's number, right or wrong. Trainers read it as a float, so "2.0" is one.
bool is_whole(const Value& value);

}  // namespace dsvalidate::yolo
