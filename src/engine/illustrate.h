#pragma once

#include <span>
#include <vector>

#include "dsvalidate/lint.h"
#include "model/illustration.h"

namespace dsvalidate {

/// Draws a few findings of a lint that was run with `options`, by reading their datasets once more. There is
/// one result for each. It is empty where the finding is not about one sample, or the input was a stream.
/// A whole-dataset cause among them lets its dataset's boxes be shown after --normalize.
std::vector<Illustration> illustrate(Options options, std::span<const Finding> findings);

}  // namespace dsvalidate
