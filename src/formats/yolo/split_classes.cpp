#include <algorithm>

#include "base/path.h"
#include "formats/layout.h"
#include "formats/yolo/config.h"

namespace dsvalidate::yolo {

std::vector<SplitClasses> classes_of_splits(FileSystem& fs, const std::vector<std::string>& label_folders) {
  std::vector<SplitClasses> found;
  if (label_folders.size() < 2) return found;
  for (const std::string& folder : label_folders) {
    std::string split = layout::split_of(fs, folder);
    if (split.empty()) continue;
    ClassList list = config_near(fs, layout::glance(fs, folder)).classes;
    const std::string home = path::parent(list.file);
    const auto holds_another_split = [&](const std::string& other) {
      return path::within(other, home) && layout::split_of(fs, other) != split;
    };
    const auto is_known = [&](const SplitClasses& known) { return known.list.file == list.file; };
    if (list.file.empty() || std::ranges::any_of(found, is_known) ||
        std::ranges::any_of(label_folders, holds_another_split))
      continue;
    found.push_back({std::move(split), std::move(list)});
  }
  return found;
}

}  // namespace dsvalidate::yolo
