#pragma once

#include <memory>

#include "formats/format.h"
#include "formats/yolo/survey.h"

namespace dsvalidate::yolo {

/// Reads those of the survey's label files that the dataset has.
std::unique_ptr<Reader> open_reader(const Dataset& dataset, FileSystem& fs, Survey survey);

}  // namespace dsvalidate::yolo
