#include "formats/layout.h"

#include <algorithm>
#include <cerrno>
#include <initializer_list>
#include <set>
#include <tuple>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "syntax/text_file.h"

namespace dsvalidate::layout {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, Names names) {
  return std::ranges::any_of(names, [&](std::string_view known) { return equal_ignoring_case(name, known); });
}

/// The runs of letters in `name`.
std::vector<std::string_view> words_of(std::string_view name) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t start = at;
    while (at < name.size() && ascii::is_letter(name[at])) ++at;
    if (at > start) words.push_back(name.substr(start, at - start));
  }
  return words;
}

bool mentions(std::string_view name, Names names) {
  return std::ranges::any_of(words_of(name), [&](std::string_view word) { return is_one_of(word, names); });
}

std::string split_of_word(std::string_view word) {
  if (is_one_of(word, {"train", "training"})) return "train";
  if (is_one_of(word, {"val", "valid", "validation", "eval"})) return "val";
  return is_one_of(word, {"test", "testing"}) ? "test" : "";
}

bool is_image_folder_name(std::string_view name) {
  return !is_label_folder_name(name) && mentions(name, {"images", "image", "img", "imgs", "jpegimages",
                                                        "pngimages", "jpg", "jpeg", "photos", "pictures"});
}

bool holds_images(const Folder& folder) {
  return std::ranges::any_of(folder.entries, [](const FolderEntry& entry) {
    return entry.kind == FileKind::file && is_image_name(entry.name);
  });
}

/// The subfolders whose names promise images, and no other split's.
std::vector<std::string> image_folders_in(const Folder& folder, const std::string& split) {
  std::vector<std::string> found;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind != FileKind::folder || !is_image_folder_name(entry.name)) continue;
    const std::string its_split = split_mentioned(entry.name);
    if (!its_split.empty() && !split.empty() && its_split != split) continue;
    const bool usual = is_one_of(entry.name, {"images", "jpegimages"});
    found.insert(usual ? found.begin() : found.end(), path::join(folder.path, entry.name));
  }
  return found;
}

/// The subfolders named for `split`, or for any split when it is empty.
std::vector<std::string> split_folders_in(const Folder& folder, const std::string& split) {
  std::vector<std::string> found;
  for (const FolderEntry& entry : folder.entries) {
    const std::string its_split = entry.kind == FileKind::folder ? split_named(entry.name) : "";
    if (!its_split.empty() && (split.empty() || its_split == split)) {
      found.push_back(path::join(folder.path, entry.name));
    }
  }
  return found;
}

/// The nearest label folder at or above `folder`, with the way back down; or `folder` itself.
std::pair<std::string, std::string> outermost_label_folder(FileSystem& fs, const std::string& folder) {
  constexpr int kLevels = 3;
  std::pair<std::string, std::string> found{folder, ""};
  std::string at = folder;
  std::string below;
  for (int level = 0; level < kLevels; ++level) {
    const std::string name = name_of(fs, at);
    // In annotations/xmls, the second name is no part of an image's path.
    if (is_label_folder_name(name)) {
      found = {at, below};
    } else {
      below = below.empty() ? name : path::join(name, below);
    }
    at = path::parent(at);
  }
  return found;
}

/// A folder's own size grows with its entries: this much is some hundreds of them.
bool is_crowded(FileSystem& fs, const std::string& folder) {
  constexpr std::uint64_t kRoomyBytes = 16 << 10;
  return fs.info(folder).value_or(FileInfo{}).size > kRoomyBytes;
}

Folder usual_entries(FileSystem& fs, const std::string& folder) {
  Folder result{folder, {}};
  for (const char* name : {"ImageSets", "Images", "JPEGImages", "classes.txt", "data.yaml", "dataset.yaml",
                           "images", "img", "labels", "obj.names", "test", "train", "val", "valid"}) {
    if (const auto info = fs.info(path::join(folder, name))) result.entries.push_back({name, info->kind});
  }
  return result;
}

/// What a label file's own image folder may be called: "train2017" and "train" for instances_train2017.json.
std::vector<std::string> subset_names(std::string_view file) {
  // A fixed copy has the images of its original.
  std::string_view stem = path::stem(file).substr(0, path::stem(file).find(".fixed"));
  for (const std::string_view prefix :
       {"instances_", "person_keypoints_", "captions_", "panoptic_", "image_info_"}) {
    if (stem.starts_with(prefix)) stem.remove_prefix(prefix.size());
  }
  std::vector<std::string> names;
  for (const std::string& name :
       {std::string(stem), std::string(stem.substr(stem.rfind('_') + 1)), split_mentioned(stem)}) {
    add_once(names, name);
  }
  return names;
}

}  // namespace

std::string split_named(std::string_view name) {
  const auto words = words_of(name);
  return words.size() == 1 ? split_of_word(words[0]) : "";
}

std::string split_mentioned(std::string_view name) {
  std::string found;
  for (const std::string_view word : words_of(name)) {
    const std::string split = split_of_word(word);
    if (split.empty()) continue;
    if (!found.empty() && found != split) return {};
    found = split;
  }
  return found;
}

std::string split_of(FileSystem& fs, const std::string& path) {
  std::string split = split_mentioned(name_of(fs, path));
  if (!split.empty()) return split;
  const std::string folder = name_of(fs, path::parent(path));
  const bool only_labels = is_label_folder_name(folder) && words_of(folder).size() == 1;
  return split_named(only_labels ? name_of(fs, path::parent(path::parent(path))) : folder);
}

bool has_extension(std::string_view name, std::string_view extension) {
  return name.size() > extension.size() &&
         equal_ignoring_case(name.substr(name.size() - extension.size()), extension);
}

bool is_image_name(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos &&
         is_one_of(name.substr(dot + 1), {"jpg", "jpeg", "png", "bmp", "webp", "tif", "tiff", "gif", "jfif",
                                          "avif", "heic", "heif", "jp2", "jpeg2000", "mpo", "dng"});
}

bool is_label_folder_name(std::string_view name) {
  return mentions(name, {"annotations", "annotation", "annot", "annots", "anno", "annos", "ann", "anns",
                         "xml", "xmls", "labels", "label", "labeltxt"});
}

std::string name_of(FileSystem& fs, const std::string& folder) {
  const std::string_view name = path::name(folder);
  return std::string(name == "." || name == ".." ? path::name(fs.real_path(folder)) : name);
}

Folder list(FileSystem& fs, const std::string& folder) {
  Folder result{folder, fs.list(folder)};
  std::erase_if(result.entries, [](const FolderEntry& entry) {
    const std::string_view name = entry.name;
    return name.starts_with('.') || name.ends_with(".fixed") ||
           name.find(".fixed.") != std::string_view::npos;
  });
  return result;
}

Folder glance(FileSystem& fs, const std::string& folder) {
  try {
    return is_crowded(fs, folder) ? usual_entries(fs, folder) : list(fs, folder);
  } catch (const IoError& error) {
    // A bucket may let us read what it does not let us list.
    return path::is_url(folder) && error.code() == EACCES ? usual_entries(fs, folder) : Folder{folder, {}};
  }
}

std::vector<Folder> tree(FileSystem& fs, Folder top) {
  std::set<std::string> seen{fs.real_path(top.path)};
  std::vector<Folder> found;
  found.push_back(std::move(top));
  for (std::size_t i = 0; i < found.size(); ++i) {
    std::vector<std::string> subfolders;
    for (const FolderEntry& entry : found[i].entries) {
      if (entry.kind == FileKind::folder) subfolders.push_back(path::join(found[i].path, entry.name));
    }
    for (const std::string& subfolder : subfolders) {
      if (seen.insert(fs.real_path(subfolder)).second) found.push_back(list(fs, subfolder));
    }
  }
  return found;
}

std::string find(const Folder& folder, std::string_view name, FileKind kind) {
  std::string found;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind != kind || !equal_ignoring_case(entry.name, name)) continue;
    if (found.empty() || entry.name == name) found = path::join(folder.path, entry.name);
  }
  return found;
}

bool may_hold_other_datasets(std::span<const Folder> tree, std::string_view own_extension) {
  const auto may_be_dataset = [&](const FolderEntry& entry) {
    if (entry.kind != FileKind::file || has_extension(entry.name, own_extension)) return false;
    return !is_image_name(entry.name) &&
           !is_one_of(path::stem(entry.name), {"readme", "license", "classes", "thumbs", "desktop"}) &&
           !is_one_of(path::extension(entry.name), {".md", ".py", ".zip", ".names", ".pbtxt", ".cache"});
  };
  return std::ranges::any_of(
      tree, [&](const Folder& folder) { return std::ranges::any_of(folder.entries, may_be_dataset); });
}

std::vector<std::string> image_folders_near(FileSystem& fs, const std::string& folder,
                                            const std::string& split, std::string_view file) {
  std::vector<std::string> found;
  const auto add = [&](const std::string& candidate) { add_once(found, candidate); };
  const auto add_if_there = [&](const std::string& root, const std::string& relative) {
    const std::string candidate = path::normal(path::join(root, relative));
    try {
      if (is_folder(fs, candidate)) add(candidate);
    } catch (const IoError&) {
      // Ignored: the user did not name this place, and need not be able to enter it.
    }
  };
  // A subset's own folder comes first, since subsets may use the same file names.
  const auto add_subsets_in = [&](const std::string& root) {
    for (const std::string& name : subset_names(file)) {
      for (const std::string& relative : {name, "images/" + name, name + "/images"})
        add_if_there(root, relative);
    }
  };
  const Folder own = glance(fs, folder);
  std::string labels;
  std::string below;
  std::tie(labels, below) = outermost_label_folder(fs, folder);
  const auto add_image_folders_in = [&](const Folder& holder) {
    for (const std::string& images : image_folders_in(holder, split)) {
      if (!below.empty() && is_folder(fs, path::join(images, below))) add(path::join(images, below));
      if (!split.empty() || below.empty()) {
        for (const std::string& part : split_folders_in(glance(fs, images), split)) add(part);
      }
      add(images);
    }
  };
  add_subsets_in(folder);
  const bool images_beside = holds_images(own);
  if (!split.empty()) {
    for (const std::string& part : split_folders_in(own, split)) add(part);
  }
  if (images_beside || is_crowded(fs, folder)) add(folder);
  add_image_folders_in(own);
  if (!file.empty()) add_if_there(folder, "data");
  add_subsets_in(path::parent(folder));
  // Labels that lie among their images belong to those, not to namesakes in a folder next door.
  if (!images_beside || is_label_folder_name(name_of(fs, labels))) {
    add_image_folders_in(glance(fs, path::parent(labels)));
  }
  // A name in a label file may itself lead from here into a subfolder.
  add(folder);
  for (const char* relative : {".", "images", "data"}) {
    if (!file.empty()) add_if_there(path::parent(folder), relative);
  }
  return found;
}

std::vector<std::string> image_sets(FileSystem& fs, const std::string& root) {
  const std::string sets = find(glance(fs, root), "ImageSets", FileKind::folder);
  if (sets.empty()) return {};
  const std::string main = find(list(fs, sets), "Main", FileKind::folder);
  const Folder folder = list(fs, main.empty() ? sets : main);
  std::vector<std::string> files;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind == FileKind::file && has_extension(entry.name, ".txt"))
      files.push_back(path::join(folder.path, entry.name));
  }
  return files;
}

bool is_image_set(const std::string& path) {
  if (!has_extension(path, ".txt")) return false;
  const std::string folder = path::parent(path);
  return is_one_of(path::name(folder), {"ImageSets"}) ||
         is_one_of(path::name(path::parent(folder)), {"ImageSets"});
}

std::string head_of(FileSystem& fs, const std::string& path) {
  constexpr std::uint64_t kHeadBytes = 64 << 10;
  return decode_head(read_range(*fs.open(path), 0, kHeadBytes));
}

}  // namespace dsvalidate::layout
