#pragma once

#include <string>
#include <string_view>

#include "formats/yolo/config.h"

/// Where Ultralytics looks for what a data.yaml names, when it is started in the current folder. A path that
/// starts at a Windows drive is for a trainer on Windows, whose files WSL has under /mnt.
namespace dsvalidate::yolo {

/// What the splits' paths start from.
struct Base {
  std::string folder;  ///< Absolute. It may not exist.
  bool on_windows = false;
};

/// Like FileSystem::info(), but someone else's home folder holds nothing.
bool can_reach(FileSystem& fs, const std::string& path);

/// `written` is the config's `path`, and `home` the real path of its folder.
Base base_of(FileSystem& fs, const std::string& written, const std::string& home);

/// The absolute path of the folder or list. Empty when it is not there.
std::string resolve(FileSystem& fs, const Base& base, const Source& source);

/// The folder of the image on one line of the list in `list_folder`, spelled as the trainer has it.
std::string listed_folder(std::string_view line, const std::string& list_folder);

/// Where it looks for the labels of the images in `folder`. That depends on how the folder is spelled.
std::string labels_folder_of(const std::string& folder);

}  // namespace dsvalidate::yolo
