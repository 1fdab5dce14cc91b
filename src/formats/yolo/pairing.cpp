#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/yolo/inventory.h"

namespace dsvalidate::yolo {
namespace {

bool is_label(const FolderEntry& entry) {
  return entry.kind == FileKind::file && layout::has_extension(entry.name, ".txt");
}

bool is_image(const FolderEntry& entry) {
  return entry.kind == FileKind::file && layout::is_image_name(entry.name);
}

/// The name of the image with that stem, in any letter case if none has it exactly.
std::string_view image_with(Pairing::Listing& listing, std::string_view stem) {
  if (const auto at = listing.images.find(stem); at != listing.images.end()) return at->second;
  if (listing.images.empty()) return {};
  if (listing.images_in_lower_case.empty()) {
    for (const FolderEntry& entry : listing.folder.entries) {
      if (!is_image(entry)) continue;
      listing.images_in_lower_case.try_emplace(to_lower(path::stem(entry.name)), entry.name);
    }
  }
  const auto at = listing.images_in_lower_case.find(to_lower(stem));
  return at == listing.images_in_lower_case.end() ? "" : at->second;
}

/// Whether most labelled images have another tool's file too. An image that has only that one then had its
/// classes left out on purpose.
bool were_converted(const Pairing::Listing& labels, const Pairing::Listing& others) {
  constexpr std::size_t kSampled = 15;
  std::size_t seen = 0;
  std::size_t both = 0;
  for (auto label = labels.labels.begin(); label != labels.labels.end() && seen < kSampled; ++label, ++seen)
    both += others.unread.count(label->first);
  return 2 * both > seen;
}

/// The file that seems meant to label an image which has no label file.
std::string unread_labels(const Pairing::Listing& labels, const Pairing::Listing& images,
                          std::string_view stem) {
  for (const Pairing::Listing* listing : {&labels, &images}) {
    const auto at = listing->unread.find(stem);
    if (at == listing->unread.end()) continue;
    if (at->second.ends_with(".txt") || !were_converted(labels, *listing))
      return path::join(listing->folder.path, at->second);
  }
  const auto beside = images.labels.find(stem);
  return beside == images.labels.end() ? "" : path::join(images.folder.path, beside->second);
}

}  // namespace

bool Pairing::Listing::holds_labels() const {
  return std::ranges::any_of(labels, [](const auto& label) { return !is_unlikely_label_name(label.second); });
}

bool is_listed_image(std::string_view name) {
  return layout::is_image_name(name) && !layout::has_extension(name, ".gif") &&
         !layout::has_extension(name, ".jfif");
}

bool is_unlikely_label_name(std::string_view name) {
  constexpr std::array<std::string_view, 11> kNames{
      "classes", "labels", "names", "notes", "requirements", "predefined_classes",
      "train",   "val",    "valid", "test",  "trainval"};
  const std::string_view stem = path::stem(name);
  return std::ranges::any_of(kNames,
                             [&](std::string_view known) { return equal_ignoring_case(stem, known); }) ||
         equal_ignoring_case(stem.substr(0, 6), "readme") ||
         equal_ignoring_case(stem.substr(0, 7), "license");
}

Pairing::Listing& Pairing::listing(const std::string& folder) {
  if (const auto at = listings_.find(folder); at != listings_.end()) return at->second;
  // A folder of labels that cannot be read must stop the run, and not pass as empty.
  return remember(!folder.empty() && is_folder(*fs_, folder) ? layout::list(*fs_, folder)
                                                             : Folder{folder, {}});
}

Pairing::Listing& Pairing::remember(Folder folder) {
  const auto [at, added] = listings_.try_emplace(folder.path);
  Listing& listing = at->second;
  if (!added) return listing;
  listing.folder = std::move(folder);
  const auto labels = static_cast<std::size_t>(std::ranges::count_if(listing.folder.entries, is_label));
  listing.labels.reserve(labels);
  listing.images.reserve(listing.folder.entries.size() - labels);
  for (const FolderEntry& entry : listing.folder.entries) {
    // Of several files with one stem, one that the trainer opens counts.
    if (is_label(entry)) {
      std::string_view& name = listing.labels[path::stem(entry.name)];
      if (name.empty() || entry.name.ends_with(".txt")) name = entry.name;
    } else if (is_image(entry)) {
      std::string_view& name = listing.images[path::stem(entry.name)];
      if (name.empty() || !is_listed_image(name)) name = entry.name;
    } else if (entry.kind == FileKind::file ? entry.name.ends_with(".xml") || entry.name.ends_with(".json")
                                            : entry.kind == FileKind::other && entry.name.ends_with(".txt")) {
      listing.unread[path::stem(entry.name)] = entry.name;
    }
  }
  return listing;
}

std::string Pairing::counterpart(const std::string& folder, std::string_view from, std::string_view to) {
  constexpr int kLevels = 6;
  std::string at = folder;
  std::string below;
  for (int level = 0; level < kLevels; ++level) {
    const std::string name = layout::name_of(*fs_, at);
    if (name.empty()) break;
    at = path::parent(at);
    if (equal_ignoring_case(name, from)) {
      std::string other = layout::find(layout::glance(*fs_, at), to, FileKind::folder);
      if (other.empty()) other = path::join(at, to);
      return below.empty() ? other : path::join(other, below);
    }
    below = below.empty() ? name : path::join(name, below);
  }
  return {};
}

std::string Pairing::labels_counterpart(const std::string& folder) {
  const std::string found = counterpart(folder, "images", "labels");
  return found.empty() ? counterpart(folder, "JPEGImages", "labels") : found;
}

std::string Pairing::labels_for(const std::string& folder) {
  const auto [at, added] = labels_for_.try_emplace(folder);
  if (added) {
    const std::string other = labels_counterpart(folder);
    const bool beside = other.empty() || (!listing(other).holds_labels() && listing(folder).holds_labels());
    at->second = beside ? folder : other;
  }
  return at->second;
}

std::string Pairing::images_for(const std::string& folder) {
  for (const std::string_view name : {"images", "JPEGImages"}) {
    std::string other = counterpart(folder, "labels", name);
    if (!listing(other).images.empty()) return other;
  }
  return listing(folder).images.empty() ? "" : folder;
}

Entry Pairing::label_entry(Listing& labels, Listing& images, std::string_view name) {
  const std::string_view stem = path::stem(name);
  std::string_view image = image_with(images, stem);
  if (image.empty() && layout::is_image_name(stem)) image = image_with(images, path::stem(stem));
  Entry entry{.label = path::join(labels.folder.path, name),
              .image = std::string(image.empty() ? stem : image)};
  if (labels.image_folders.empty()) {
    const std::string& folder = labels.folder.path;
    labels.image_folders =
        images.images.empty()
            ? layout::image_folders_near(*fs_, folder, layout::split_mentioned(layout::name_of(*fs_, folder)))
            : std::vector{images.folder.path};
  }
  entry.image_folders = &labels.image_folders;
  if (!image.empty()) {
    entry.image_file = path::join(images.folder.path, image);
    if (path::stem(image) == stem && name.ends_with(".txt")) return entry;
    const std::string wanted = std::string(path::stem(image)) + ".txt";
    const auto rival = labels.labels.find(path::stem(image));
    entry.stray = rival != labels.labels.end() && rival->second != name;
    // A file system may ignore letter case.
    entry.misnamed = entry.stray || !is_file(*fs_, path::join(labels.folder.path, wanted));
  } else if (is_unlikely_label_name(name)) {
    entry.doubt = Entry::Doubt::much;
  } else if (!images.images.empty()) {
    entry.doubt = Entry::Doubt::some;
  }
  return entry;
}

std::size_t Pairing::add(Entry entry, const std::string& split) {
  const std::string_view file = entry.label.empty() ? entry.image_file : entry.label;
  const auto [at, added] = index_.emplace(file, entries_.size());
  if (added) entries_.push_back(std::move(entry));
  if (!split.empty()) entries_[at->second].splits.push_back(split);
  return at->second;
}

std::vector<std::size_t> Pairing::add_folder(const std::string& labels, const std::string& images,
                                             const std::string& split) {
  Listing& label_files = listing(labels);
  Listing& image_files = listing(images);
  std::vector<std::size_t> added;
  std::unordered_set<std::string> respelled;
  if (entries_.empty()) {
    entries_.reserve(label_files.labels.size());
    index_.reserve(label_files.labels.size());
  }
  std::ptrdiff_t paired = 0;
  for (const FolderEntry& file : label_files.folder.entries) {
    if (!is_label(file)) continue;
    Entry entry = label_entry(label_files, image_files, file.name);
    if (!entry.image_file.empty() && path::stem(entry.image) != path::stem(file.name)) {
      respelled.insert(entry.image);
    } else if (!entry.image_file.empty() && file.name.ends_with(".txt")) {
      ++paired;
    }
    added.push_back(add(std::move(entry), split));
  }
  if (paired == std::ranges::count_if(image_files.folder.entries, is_image)) return added;
  for (const FolderEntry& file : image_files.folder.entries) {
    if (!is_image(file) || respelled.contains(file.name)) continue;
    const auto label = label_files.labels.find(path::stem(file.name));
    if (label == label_files.labels.end()) {
      added.push_back(add({.image_file = path::join(images, file.name),
                           .image = file.name,
                           .unread = unread_labels(label_files, image_files, path::stem(file.name))},
                          split));
    } else if (image_files.images.at(label->first) != file.name && is_listed_image(file.name)) {
      entries_[add(label_entry(label_files, image_files, label->second), split)].twin = file.name;
    }
  }
  return added;
}

std::size_t Pairing::add_image(const std::string& images, std::string_view name, const std::string& split) {
  Listing& image_files = listing(images);
  Listing& label_files = listing(labels_for(images));
  const std::string_view stem = layout::is_image_name(name) ? path::stem(name) : name;
  auto at = label_files.labels.find(stem);
  if (at == label_files.labels.end()) at = label_files.labels.find(name);
  if (at != label_files.labels.end()) {
    Entry entry = label_entry(label_files, image_files, at->second);
    entry.doubt = Entry::Doubt::none;
    return add(std::move(entry), split);
  }
  const std::string_view found = image_with(image_files, stem);
  if (image_files.image_folders.empty()) image_files.image_folders = {images};
  const std::size_t index = add({.image_file = path::join(images, found.empty() ? name : found),
                                 .image = std::string(name),
                                 .image_folders = &image_files.image_folders,
                                 .unread = unread_labels(label_files, image_files, stem)},
                                split);
  if (found.empty()) entries_[index].image_file.clear();
  return index;
}

void Pairing::add_label(const std::string& file) {
  const std::string folder = path::parent(file);
  std::vector<std::string>& image_folders = remember({folder, {}}).image_folders;
  const std::string images = counterpart(folder, "labels", "images");
  image_folders = !images.empty() && is_folder(*fs_, images) ? std::vector{images, folder}
                                                             : layout::image_folders_near(*fs_, folder, "");
  add({.label = file, .image = std::string(path::stem(file)), .image_folders = &image_folders}, "");
}

}  // namespace dsvalidate::yolo
