#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "checks/image_index.h"
#include "model/dataset.h"

namespace dsvalidate {

/// One dataset's part in the search for copies.
struct ImagesOfDataset {
  const Dataset* dataset = nullptr;
  const ImageIndex* index = nullptr;
};

/// Hashes every byte of each of some image files.
using FileHasher = std::function<std::vector<std::uint64_t>(const std::vector<std::string>& paths)>;

/// image-duplicate and split-leak: one problem for each later copy, among datasets of one format. Only the
/// files whose cheap keys collide are hashed.
void check_copies(std::span<const ImagesOfDataset> datasets, const FileHasher& hash_files,
                  const std::function<void(const LateProblem&)>& report);

}  // namespace dsvalidate
