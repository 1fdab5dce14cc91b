#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"

/// The habits of naming by which people lay out labels and images on disk.
namespace dsvalidate::layout {

/// "train", "val" or "test" for a name that is just that split's, such as "Valid" or "train2017"; else empty.
std::string split_named(std::string_view name);
/// The same for a name with one such word among others: "train_labels".
std::string split_mentioned(std::string_view name);
/// The split of a file or a folder: the one that its name mentions, or else the one that it lies in, as in
/// train/a.json and train/annotations/a.json.
std::string split_of(FileSystem& fs, const std::string& path);

bool has_extension(std::string_view name, std::string_view extension);
bool is_image_name(std::string_view name);
/// "Annotations", "xmls", "labels" and the like.
bool is_label_folder_name(std::string_view name);

/// A folder's name, also when its path is "." or "..".
std::string name_of(FileSystem& fs, const std::string& folder);

/// A folder as a search sees it: without hidden entries and fixed copies.
Folder list(FileSystem& fs, const std::string& folder);
/// The same for a look around, which must not fail: what is absent or unreadable is empty. Of a crowded
/// folder it gives only the entries with usual names, since each of its thousands of files may be a dataset
/// that asks.
Folder glance(FileSystem& fs, const std::string& folder);
/// `top` and the folders under it, parents first. Each comes once, whatever links lead to it.
std::vector<Folder> tree(FileSystem& fs, Folder top);

/// The path of the entry of that name, in any letter case. Empty when there is none.
std::string find(const Folder& folder, std::string_view name, FileKind kind);

/// Whether a file there, other than those with `own_extension`, could be another format's dataset.
bool may_hold_other_datasets(std::span<const Folder> tree, std::string_view own_extension);

/// Where the images may be for labels that lie in `folder`, likeliest first. `split` may be empty. The name
/// of a `file` that holds them all is a further clue, as instances_train2017.json is to train2017/.
std::vector<std::string> image_folders_near(FileSystem& fs, const std::string& folder,
                                            const std::string& split, std::string_view file = {});

/// The lists under ImageSets/ in `root`, which name images by their stems.
std::vector<std::string> image_sets(FileSystem& fs, const std::string& root);
bool is_image_set(const std::string& path);

/// The start of a file, as UTF-8.
std::string head_of(FileSystem& fs, const std::string& path);

}  // namespace dsvalidate::layout
