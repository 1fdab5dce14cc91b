#include "formats/coco/layout.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "formats/folders.h"
#include "io/path.h"
#include "model/text.h"

namespace dsvalidate::coco {
namespace {

constexpr std::array<std::string_view, 5> kPrefixes{"instances_", "person_keypoints_", "captions_",
                                                    "panoptic_", "image_info_"};

/// Names that the file's own image folder may have: "train2017" and "train" for instances_train2017.json.
std::vector<std::string> subset_names(const std::string& file) {
  std::string_view stem = path::stem(file);
  // A fixed copy has the images of its original.
  stem = stem.substr(0, stem.find(".fixed"));
  for (const std::string_view prefix : kPrefixes) {
    if (stem.starts_with(prefix)) stem.remove_prefix(prefix.size());
  }
  std::vector<std::string> names{std::string(stem), std::string(stem.substr(stem.rfind('_') + 1)),
                                 folders::split_mentioned(stem)};
  std::erase(names, "");
  return names;
}

}  // namespace

std::string split_of(const std::string& file) {
  std::string own = folders::split_mentioned(path::stem(file));
  if (!own.empty()) return own;
  std::string folder = path::parent(file);
  if (equal_ignoring_case(path::name(folder), "annotations")) folder = path::parent(folder);
  return folders::split_named(path::name(folder));
}

bool has_coco_name(const std::string& file) {
  const std::string name = to_lower(path::name(file));
  return name.ends_with(".coco.json") || name.starts_with(kPrefixes[0]) || name.starts_with(kPrefixes[1]);
}

std::vector<std::string> image_folders_of(FileSystem& fs, const std::string& file) {
  const std::string beside = path::parent(file);
  const std::array<std::string, 2> roots{beside, path::parent(beside)};
  std::vector<std::string> found;
  const auto consider = [&](const std::string& root, const std::string& relative) {
    std::string folder = path::normal(path::join(root, relative));
    if (std::ranges::find(found, folder) != found.end()) return;
    try {
      if (is_folder(fs, folder)) found.push_back(std::move(folder));
    } catch (const IoError&) {
      // Ignored: the user did not name this place, and need not be able to enter it.
    }
  };
  // A split's own folder comes first, since splits may use the same file names.
  for (const std::string& root : roots) {
    for (const std::string& subset : subset_names(file)) {
      for (const std::string& relative : {subset, "images/" + subset, subset + "/images"})
        consider(root, relative);
    }
    for (const char* relative : {".", "images", "Images", "data", "JPEGImages", "img", "imgs"})
      consider(root, relative);
  }
  return found;
}

}  // namespace dsvalidate::coco
