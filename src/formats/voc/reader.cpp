#include "formats/voc/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "formats/folders.h"
#include "formats/text_samples.h"
#include "formats/voc/annotation.h"
#include "formats/voc/image_sets.h"
#include "formats/voc/markup.h"
#include "io/path.h"
#include "model/text.h"

namespace dsvalidate::voc {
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

  TextFile decode(std::string bytes) const override {
    const std::string declared(declared_encoding(bytes));
    return decode_text(std::move(bytes), declared);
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
