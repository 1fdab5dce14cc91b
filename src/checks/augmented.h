#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

/// Roboflow's augmented copies of one photo. They share the photo's name, and so do other photos: a project
/// merges uploads, each with its 1.jpg.
namespace dsvalidate {

/// The parts of PHOTO_jpg.rf.HASH.jpg.
struct ExportedName {
  std::string_view photo;
  std::string_view hash;  ///< Of the first export, where one was uploaded and exported again.
};

/// Empty for a name that Roboflow did not make.
std::optional<ExportedName> exported_name(std::string_view image);

struct ExportedImage {
  ExportedName name;
  std::uint32_t split = 0;       ///< The same number for the same split.
  std::string_view arrangement;  ///< Packed.
  std::uint32_t objects = 0;
};

/// Two images, by their places in the list.
struct AugmentedCopy {
  std::uint32_t copy = 0;
  std::uint32_t first = 0;  ///< An earlier one, of another split.
  bool boxes_agree = false;
  bool sure = false;  ///< Enough to drop it.
};

std::vector<AugmentedCopy> find_augmented(std::span<const ExportedImage> images);

}  // namespace dsvalidate
