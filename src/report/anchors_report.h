#pragma once

#include <string>

#include "trainers/coverage.h"

namespace dsvalidate {

std::string anchors_text(const AnchorCoverage& coverage, bool colour);
std::string anchors_json(const AnchorCoverage& coverage);

}  // namespace dsvalidate
