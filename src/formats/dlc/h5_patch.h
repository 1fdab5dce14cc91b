#pragma once

#include <string>
#include <string_view>

#include "formats/dlc/h5_labels.h"

namespace dsvalidate::dlc {

/// The .h5 file `bytes`, which `labels` was read from, with `revision` made in its own layout. An integer
/// block that cannot hold a new value becomes float64. Throws Error where the file cannot take the change.
std::string revise_h5(std::string_view bytes, const std::string& path, const H5Labels& labels,
                      const Revision& revision);

/// Throws the Error for an .h5 file that only DeepLabCut can write anew.
[[noreturn]] void refuse_h5_change(const std::string& path, std::string_view cause);

}  // namespace dsvalidate::dlc
