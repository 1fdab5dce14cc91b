#pragma once

#include <string>
#include <vector>

#include "io/file_system.h"

/// What the name and place of a COCO file say.
namespace dsvalidate::coco {

/// "train", "val" or "test", from the file's name or else its folder's. Empty when neither tells.
std::string split_of(const std::string& file);

/// Whether COCO's own files, or an exporter's, have names like this one.
bool has_coco_name(const std::string& file);

/// The folders, of those in which people keep a COCO file's images, that exist. The likeliest is first.
std::vector<std::string> image_folders_of(FileSystem& fs, const std::string& file);

}  // namespace dsvalidate::coco
