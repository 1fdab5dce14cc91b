#pragma once

#include "formats/format.h"

namespace dsvalidate {

/// DeepLabCut: a CollectedData CSV with its .h5, or a whole project.
const Format& dlc_format();

}  // namespace dsvalidate
