#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/folders.h"
#include "formats/text_samples.h"
#include "formats/voc/annotation.h"
#include "fs/file_system.h"
#include "syntax/text_file.h"
#include "syntax/xml.h"

/// The lists under ImageSets/, which name annotations by their stems.
namespace dsvalidate::voc {

/// Every list of the dataset whose Annotations folder lies in `root`.
std::vector<std::string> image_set_files(FileSystem& fs, const std::string& root);

/// The id on a line of a list, without any folder or extension.
std::string_view id_on(std::string_view line);

/// The same for a line of a per-class list, which ends in -1, 0 or 1. Empty for any other line.
std::string_view flagged_id_on(std::string_view line);

struct Listed {
  std::string id;
  std::uint64_t line = 0;
};

std::vector<Listed> read_image_set(FileSystem& fs, const std::string& path);

/// In a folder dataset, the files that end in .txt are its ImageSets lists.
std::unique_ptr<Reader> open_reader(const Dataset& dataset, FileSystem& fs);

std::vector<std::string> image_set_files(FileSystem& fs, const std::string& root) {
  const std::string sets = folders::find(folders::glance(fs, root), "ImageSets", FileKind::folder);
  if (sets.empty()) return {};
  Folder folder = folders::list(fs, sets);
  const std::string main = folders::find(folder, "Main", FileKind::folder);
  if (!main.empty()) folder = folders::list(fs, main);
  std::vector<std::string> files;
  for (const FolderEntry& entry : folder.entries) {
    if (entry.kind == FileKind::file && folders::has_extension(entry.name, ".txt")) {
      files.push_back(path::join(folder.path, entry.name));
    }
  }
  return files;
}

std::string_view id_on(std::string_view line) {
  line = trim(line);
  line.remove_prefix(line.find_last_of("/\\") + 1);
  return folders::is_image_name(line) || folders::has_extension(line, ".xml") ? path::stem(line) : line;
}

std::string_view flagged_id_on(std::string_view line) {
  line = trim(line);
  const std::size_t gap = line.find_last_of(" \t");
  if (gap == std::string_view::npos) return {};
  const std::string_view flag = line.substr(gap + 1);
  return flag == "-1" || flag == "0" || flag == "1" ? id_on(line.substr(0, gap)) : "";
}

std::vector<Listed> read_image_set(FileSystem& fs, const std::string& path) {
  const TextFile file = read_text(fs, path);
  std::vector<Listed> listed;
  for (TextLine line; next_line(file.text, line);) {
    const std::string_view id = id_on(line.text);
    if (!id.empty()) listed.push_back({std::string(id), line.number});
  }
  return listed;
}

namespace {

/// What the annotations in one folder share.
struct Home {
  std::string split;
  std::vector<std::string> image_folders;
};

struct Annotation {
  std::uint32_t file = 0;
  const Home* home = nullptr;
};

class VocReader : public TextSampleReader {
 public:
  VocReader(const Dataset& dataset, FileSystem& fs) : TextSampleReader(dataset, fs) {
    for (std::uint32_t file = 0; file < dataset.files.size(); ++file) {
      if (is_folder() && folders::has_extension(dataset.files[file], ".txt")) {
        lists_.push_back(file);
      } else {
        annotations_.push_back({file, &home_of(path::parent(dataset.files[file]))});
      }
    }
    if (is_folder()) read_splits();
  }

 private:
  bool is_folder() const { return dataset().layout == Dataset::Layout::folder; }
  std::string_view id_of(std::uint32_t file) const { return path::stem(dataset().files[file]); }

  const Home& home_of(const std::string& folder) {
    const auto [at, added] = homes_.try_emplace(folder);
    if (added) {
      Home& home = at->second;
      home.split = folders::split_mentioned(folders::name_of(fs(), folder));
      home.image_folders = folders::image_folders_near(fs(), folder, home.split);
    }
    return at->second;
  }

  void read_splits() {
    std::vector<std::string> lists;
    lists.reserve(lists_.size());
    for (const std::uint32_t file : lists_) lists.push_back(dataset().files[file]);
    // When the user names Annotations/ itself, the lists lie outside the dataset.
    if (lists.empty() && folders::is_label_folder_name(folders::name_of(fs(), dataset().root))) {
      lists = image_set_files(fs(), path::parent(dataset().root));
    }
    if (lists.empty()) return;
    for (const Annotation& annotation : annotations_) splits_.try_emplace(id_of(annotation.file));
    for (std::size_t i = 0; i < lists.size(); ++i) {
      const std::string split = folders::split_named(path::stem(lists[i]));
      if (split.empty()) continue;
      const std::vector<Listed> unknown = assign(split, read_image_set(fs(), lists[i]));
      // A benchmark's test set is listed, and its labels are withheld.
      if (!unknown.empty() && split != "test" && !lists_.empty()) report_unknown(lists_[i], unknown);
    }
  }

  /// Returns those that no annotation has as its id.
  std::vector<Listed> assign(const std::string& split, std::vector<Listed> listed) {
    std::erase_if(listed, [&](const Listed& entry) {
      const auto at = splits_.find(entry.id);
      if (at == splits_.end()) return false;
      if (std::ranges::find(at->second, split) == at->second.end()) at->second.push_back(split);
      return true;
    });
    return listed;
  }

  void report_unknown(std::uint32_t list, const std::vector<Listed>& unknown) {
    // Only a warning: a converter that walks Annotations/ never reads the list.
    Problem problem{.rule = "reference-dangling",
                    .message = fmt::format("the list has {} with no XML file, starting with {}",
                                           counted(unknown.size(), "id"), in_quotes(unknown[0].id)),
                    .line = unknown[0].line,
                    .severity = Severity::warning};
    notices_.push_back({.kind = Sample::Kind::notice, .file = list, .problems = {std::move(problem)}});
  }

  std::size_t size() const override { return annotations_.size() + notices_.size(); }

  bool read(std::size_t index, Sample& sample) const override {
    if (index >= annotations_.size()) {
      sample = notices_[index - annotations_.size()];
      return true;
    }
    const auto [file, home] = annotations_[index];
    sample.file = file;
    const TextFile text = read_text(file);
    if (!looks_like_annotation(text.text) && is_other_xml(text.text)) {
      pass_over(root_name(text.text), sample);
      return true;
    }
    read_annotation(text, dataset().files[file], sample);
    sample.image_folders = &home->image_folders;
    if (const auto at = splits_.find(id_of(file)); at != splits_.end()) sample.splits = at->second;
    if (sample.splits.empty() && !home->split.empty()) sample.splits = {home->split};
    return true;
  }

  /// A file that has lost its start, and so begins with one of VOC's own elements, is damaged instead.
  static bool is_other_xml(std::string_view text) {
    const std::string_view root = root_name(text);
    return trim(text).starts_with('<') && !root.empty() &&
           (root == "annotation" || text.find("</annotation>") == std::string_view::npos);
  }

  void pass_over(std::string_view root, Sample& sample) const {
    sample.kind = Sample::Kind::notice;
    if (is_folder()) {
      sample.remarks.emplace_back(
          "An XML file among the annotations is not Pascal VOC, and was passed over.");
    } else {
      sample.problems.push_back(
          {.rule = "file-malformed",
           .message = fmt::format("this is not Pascal VOC: its root, {}, has no <object> with a <bndbox>",
                                  in_quotes(root)),
           .line = 1});
    }
  }

  std::vector<Splice> splices(std::string_view text, const Sample& sample,
                              std::span<const Edit> edits) const override {
    return annotation_splices(text, dataset().files[sample.file], sample, edits);
  }

  void unlist(std::span<const Sample> dropped, Output& output) const override {
    // An id stays listed while a file of that stem remains, as one may in another subfolder.
    std::unordered_map<std::string_view, std::size_t> remaining;
    for (const Annotation& annotation : annotations_) ++remaining[id_of(annotation.file)];
    for (const Sample& sample : dropped) --remaining[id_of(sample.file)];
    const auto is_dropped = [&](const TextLine& line) {
      auto at = remaining.find(id_on(line.text));
      if (at == remaining.end()) at = remaining.find(flagged_id_on(line.text));
      return at != remaining.end() && at->second == 0;
    };
    for (const std::uint32_t list : lists_) drop_lines(fs(), dataset(), list, output, is_dropped);
  }

  std::map<std::string, Home> homes_;
  std::vector<Annotation> annotations_;
  std::vector<std::uint32_t> lists_;
  std::unordered_map<std::string_view, std::vector<std::string>> splits_;  ///< By id.
  std::vector<Sample> notices_;
};

}  // namespace

std::unique_ptr<Reader> open_reader(const Dataset& dataset, FileSystem& fs) {
  return std::make_unique<VocReader>(dataset, fs);
}

}  // namespace dsvalidate::voc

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
