#include "formats/yolo/inventory.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"

namespace dsvalidate::yolo {
namespace {

bool may_be_label(const FolderEntry& entry) {
  return entry.kind == FileKind::file && layout::has_extension(entry.name, ".txt") &&
         !is_unlikely_label_name(entry.name);
}

void add_label_folder(FileSystem& fs, Folder folder, Inventory& inventory) {
  const std::string path = folder.path;
  inventory.pairing->remember(std::move(folder));
  const std::string images = inventory.pairing->images_for(path);
  for (const std::size_t index : inventory.pairing->add_folder(path, images, layout::split_of(fs, path))) {
    Entry& entry = inventory.pairing->entries()[index];
    if (!images.empty() && entry.image_file.empty()) entry.loss = Loss::image;
  }
  inventory.label_folders.push_back(path);
}

/// Adds all under a labels/ folder, unless taking that whole tree would hide another format's files.
bool add_label_tree(FileSystem& fs, Folder top, Inventory& inventory) {
  std::vector<Folder> tree = layout::tree(fs, std::move(top));
  if (layout::may_hold_other_datasets(tree, ".txt")) return false;
  std::erase_if(tree,
                [](const Folder& folder) { return std::ranges::none_of(folder.entries, may_be_label); });
  if (std::ranges::none_of(tree, [&](const Folder& folder) { return holds_label_files(fs, folder, true); })) {
    return false;
  }
  for (Folder& folder : tree) add_label_folder(fs, std::move(folder), inventory);
  return true;
}

/// Classes that are declared for more than this dataset need not all occur in it.
void excuse_unused(ClassList& list) {
  for (Class& one : list.classes) one.may_be_unused = true;
}

}  // namespace

bool holds_label_files(FileSystem& fs, const Folder& folder, bool expected) {
  // A folder of other text must cost little. Where labels are expected, many may be empty.
  constexpr int kMostOpened = 20;
  if (std::ranges::none_of(folder.entries, may_be_label)) return false;
  expected = expected || !layout::find(folder, "classes.txt", FileKind::file).empty();
  std::unordered_set<std::string_view> images;
  for (const FolderEntry& entry : folder.entries) {
    if (!expected && layout::is_image_name(entry.name)) images.insert(path::stem(entry.name));
  }
  int opened = 0;
  return std::ranges::any_of(folder.entries, [&](const FolderEntry& entry) {
    if (!may_be_label(entry)) return false;
    const bool likely = expected || images.contains(path::stem(entry.name));
    if (!likely && ++opened > kMostOpened) return false;
    const Likeness likeness = likeness_of(layout::head_of(fs, path::join(folder.path, entry.name)));
    return likeness >= (likely ? Likeness::numbers : Likeness::fractions);
  });
}

Inventory survey_folder(FileSystem& fs, const Folder& folder) {
  Inventory inventory(fs);
  inventory.root = folder.path;
  const std::string name = layout::name_of(fs, folder.path);
  if (!equal_ignoring_case(name, "labels") || !add_label_tree(fs, folder, inventory)) {
    const std::string labels = layout::find(folder, "labels", FileKind::folder);
    if (!labels.empty()) add_label_tree(fs, layout::list(fs, labels), inventory);
    const bool expected = layout::is_label_folder_name(name) ||
                          equal_ignoring_case(path::name(path::parent(folder.path)), "labels");
    if (holds_label_files(fs, folder, expected)) add_label_folder(fs, folder, inventory);
  }
  if (inventory.label_folders.empty()) return inventory;
  inventory.config = config_near(fs, inventory.pairing->listing(inventory.label_folders[0]).folder);
  const std::string& names = inventory.config.classes.file;
  if (!names.empty() && !path::within(names, folder.path)) excuse_unused(inventory.config.classes);
  return inventory;
}

Inventory survey_label_file(FileSystem& fs, const std::string& path) {
  Inventory inventory(fs);
  inventory.pairing->add_label(path);
  inventory.config = config_near(fs, layout::glance(fs, path::parent(path)));
  excuse_unused(inventory.config.classes);
  return inventory;
}

}  // namespace dsvalidate::yolo
