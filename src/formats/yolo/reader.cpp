#include "formats/yolo/reader.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "formats/text_samples.h"
#include "model/text.h"

namespace dsvalidate::yolo {
namespace {

class YoloReader : public TextSampleReader {
 public:
  YoloReader(const Dataset& dataset, FileSystem& fs, Survey survey)
      : TextSampleReader(dataset, fs), survey_(std::move(survey)), is_label_(dataset.files.size()) {
    file_index_.reserve(dataset.files.size());
    for (std::uint32_t file = 0; file < dataset.files.size(); ++file) {
      file_index_.emplace(dataset.files[file], file);
    }
    for (const Entry& entry : survey_.entries()) {
      if (const auto file = file_of(entry.label)) is_label_[*file] = true;
    }
  }

 private:
  std::optional<std::uint32_t> file_of(const std::string& path) const {
    const auto at = file_index_.find(path);
    return at == file_index_.end() ? std::nullopt : std::optional(at->second);
  }

  /// The config's notice comes before the entries.
  std::size_t size() const override { return dataset().files.empty() ? 0 : 1 + survey_.entries().size(); }

  bool read(std::size_t index, Sample& sample) const override {
    if (index == 0) {
      sample = {
          .kind = Sample::Kind::notice, .problems = survey_.config.problems, .remarks = survey_.remarks};
      return !sample.problems.empty() || !sample.remarks.empty();
    }
    const Entry& entry = survey_.entries()[index - 1];
    sample.image = entry.image;
    sample.image_file = entry.image_file;
    sample.image_folders = entry.image_folders;
    sample.splits = entry.splits;
    if (const auto file = file_of(entry.label)) return read_labels(*file, entry, sample);
    if (!entry.label.empty() && is_file(fs(), entry.label)) return false;  // The user excluded it.
    // A background image is cited in the config that leads to it, or else as itself.
    const auto cited = file_of(survey_.config_file.empty() ? entry.image_file : survey_.config_file);
    sample.file = cited.value_or(0);
    return cited && (entry.label.empty() || !entry.image_file.empty());
  }

  bool read_labels(std::uint32_t file, const Entry& entry, Sample& sample) const {
    const TextFile text = read_text(file);
    if (entry.doubt != Entry::Doubt::none && likeness_of(text.text) == Likeness::none &&
        (entry.doubt == Entry::Doubt::much || !trim(text.text).empty())) {
      if (entry.doubt == Entry::Doubt::much) return false;
      sample = {.kind = Sample::Kind::notice,
                .file = file,
                .remarks = {
                    "A text file among the labels has no image and no row of numbers, and was passed over."}};
      return true;
    }
    sample.file = file;
    read_rows(text, entry.label, survey_.config.pose, sample);
    for (Object& object : sample.objects) {
      if (!object.keypoints.empty()) object.schema = &schema_;
    }
    if (dataset().layout == Dataset::Layout::folder && !entry.label.ends_with(".txt")) {
      sample.remarks.emplace_back("On Linux, trainers find a label file only if its .txt is in lower case.");
    }
    return true;
  }

  std::vector<Splice> splices(std::string_view text, const Sample& sample,
                              std::span<const Edit> edits) const override {
    return row_splices(text, sample, edits);
  }

  bool has_own_file(const Sample& sample) const override { return is_label_[sample.file]; }

  void unlist(std::span<const Sample> dropped, Output& output) const override {
    std::set<std::string_view> labels;
    std::set<std::pair<std::string_view, std::string_view>> backgrounds;
    for (const Sample& sample : dropped) {
      if (has_own_file(sample)) {
        labels.insert(dataset().files[sample.file]);
      } else {
        backgrounds.emplace(sample.image, sample.image_file);
      }
    }
    for (const ImageList& list : survey_.lists) {
      std::set<std::uint64_t> lines;
      for (const auto& [line, index] : list.entry_on_line) {
        const Entry& entry = survey_.entries()[index];
        const bool gone = entry.label.empty() ? backgrounds.contains({entry.image, entry.image_file})
                                              : labels.contains(entry.label);
        if (gone) lines.insert(line);
      }
      if (const auto file = file_of(list.file)) {
        drop_lines(fs(), dataset(), *file, output,
                   [&](const TextLine& line) { return lines.contains(line.number); });
      }
    }
  }

  Survey survey_;
  KeypointSchema schema_;
  std::unordered_map<std::string_view, std::uint32_t> file_index_;
  std::vector<bool> is_label_;
};

}  // namespace

std::unique_ptr<Reader> open_reader(const Dataset& dataset, FileSystem& fs, Survey survey) {
  return std::make_unique<YoloReader>(dataset, fs, std::move(survey));
}

}  // namespace dsvalidate::yolo
