#pragma once

#include <memory>
#include <string>

#include "formats/format.h"

namespace dsvalidate {

/// JSON Lines, with a line for each image as a training loop's loader yields it.
const Format& samples_format();

/// That format, reading what `text` holds at each open() in place of the dataset's file.
std::unique_ptr<Format> samples_held_in(const std::string& text);

}  // namespace dsvalidate
