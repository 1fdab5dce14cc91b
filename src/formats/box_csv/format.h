#pragma once

#include "formats/format.h"

namespace dsvalidate {

/// The table with a row for each box: filename, width, height, class, xmin, ymin, xmax, ymax.
const Format& box_csv_format();

}  // namespace dsvalidate
