#include "formats/voc/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/folders.h"
#include "formats/voc/annotation.h"
#include "formats/voc/image_sets.h"
#include "formats/voc/reader.h"
#include "io/path.h"
#include "io/text_file.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

constexpr Traits kTraits{.format = "voc", .needs_size = true};

bool is_xml(const FolderEntry& entry) {
  return entry.kind == FileKind::file && folders::has_extension(entry.name, ".xml");
}

/// All the XML files of each folder that has an annotation among them. Usually one file a folder is opened.
std::vector<std::string> annotations_in(FileSystem& fs, std::span<const Folder> tree) {
  std::vector<std::string> found;
  for (const Folder& folder : tree) {
    const bool has_annotation = std::ranges::any_of(folder.entries, [&](const FolderEntry& entry) {
      return is_xml(entry) &&
             voc::looks_like_annotation(folders::head_of(fs, path::join(folder.path, entry.name)));
    });
    if (!has_annotation) continue;
    for (const FolderEntry& entry : folder.entries) {
      if (is_xml(entry)) found.push_back(path::join(folder.path, entry.name));
    }
  }
  return found;
}

Dataset folder_dataset(const std::string& root, std::vector<std::string> files) {
  return {.path = root,
          .traits = kTraits,
          .layout = Dataset::Layout::folder,
          .root = root,
          .files = std::move(files)};
}

/// The annotations under `top`, unless taking that whole tree would hide another format's files.
std::vector<std::string> annotations_under(FileSystem& fs, Folder top) {
  const std::vector<Folder> tree = folders::tree(fs, std::move(top));
  return folders::may_hold_other_datasets(tree, ".xml") ? std::vector<std::string>()
                                                        : annotations_in(fs, tree);
}

/// Takes the Annotations/ layout out of the folder that holds it.
std::vector<std::string> take_layout(FileSystem& fs, Folder& folder) {
  std::string annotations = folders::find(folder, "Annotations", FileKind::folder);
  for (const std::string_view other : {"Annotation", "xmls", "xml"}) {
    if (annotations.empty()) annotations = folders::find(folder, other, FileKind::folder);
  }
  if (annotations.empty()) return {};
  std::vector<std::string> files = annotations_under(fs, folders::list(fs, annotations));
  if (files.empty()) return {};
  std::erase_if(folder.entries, [&](const FolderEntry& entry) {
    return entry.name == path::name(annotations) || equal_ignoring_case(entry.name, "ImageSets");
  });
  for (std::string& list : voc::image_set_files(fs, folder.path)) files.push_back(std::move(list));
  return files;
}

/// Takes the folder's own XML files, with those of its subfolders if it is Annotations/ itself.
std::vector<std::string> take_flat(FileSystem& fs, Folder& folder) {
  const auto is_subfolder = [](const FolderEntry& entry) { return entry.kind == FileKind::folder; };
  if (std::ranges::any_of(folder.entries, is_subfolder) &&
      equal_ignoring_case(folders::name_of(fs, folder.path), "Annotations")) {
    std::vector<std::string> files = annotations_under(fs, folder);
    if (!files.empty()) {
      std::erase_if(folder.entries,
                    [&](const FolderEntry& entry) { return is_xml(entry) || is_subfolder(entry); });
      return files;
    }
  }
  std::vector<std::string> files = annotations_in(fs, {&folder, 1});
  if (!files.empty()) std::erase_if(folder.entries, is_xml);
  return files;
}

class VocFormat : public Format {
 public:
  std::string_view name() const override { return kTraits.format; }

  bool recognises(FileSystem& /*fs*/, const std::string& /*path*/, std::string_view head) const override {
    return voc::looks_like_annotation(decode_head(head));
  }

  bool suggested_by_name(const std::string& path) const override {
    return folders::has_extension(path, ".xml");
  }

  Dataset from_file(FileSystem& /*fs*/, const std::string& path) const override {
    return {.path = path, .traits = kTraits, .files = {path}};
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<std::string> files = take_layout(fs, folder);
    // One dataset for both, since each would be copied to the same place.
    std::vector<std::string> flat = take_flat(fs, folder);
    files.insert(files.begin(), std::make_move_iterator(flat.begin()), std::make_move_iterator(flat.end()));
    std::vector<Dataset> found;
    if (files.empty()) return found;
    found.push_back(folder_dataset(folder.path, std::move(files)));
    found[0].split = folders::split_mentioned(folders::name_of(fs, folder.path));
    return found;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return voc::open_reader(dataset, context.fs);
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    constexpr std::string_view kDerived = "any CSV, TFRecord or cache that was made from these annotations";
    if (output.empty()) return fmt::format("Make again {}.", kDerived);
    return fmt::format("Use {} in place of {}, and make again {}.", output, dataset.path, kDerived);
  }
};

}  // namespace

const Format& voc_format() {
  static const VocFormat format;
  return format;
}

}  // namespace dsvalidate
