#include "formats/coco/format.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/coco/detect.h"
#include "formats/coco/layout.h"
#include "formats/coco/reader.h"
#include "io/path.h"
#include "io/text_file.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

using coco::Content;

constexpr Traits kTraits{.format = "coco", .convention = Convention::corner_size, .needs_size = true};

Content content_in_folder(FileSystem& fs, const std::string& path) {
  try {
    return coco::content_of(*fs.open(path));
  } catch (const IoError&) {
    // If its name or its neighbours make it ours, opening it will say what is wrong.
    return Content::broken;
  }
}

class CocoFormat : public Format {
 public:
  std::string_view name() const override { return kTraits.format; }

  bool recognises(FileSystem& fs, const std::string& path, std::string_view head) const override {
    const std::string text = decode_head(head);
    if (!trim(text).starts_with('{') && !trim(text).starts_with('[')) return false;
    const Content content = coco::content_of(*fs.open(path));
    return content == Content::dataset || content == Content::results;
  }

  bool suggested_by_name(const std::string& path) const override { return path::extension(path) == ".json"; }

  Dataset from_file(FileSystem&, const std::string& path) const override {
    return {.path = path,
            .traits = kTraits,
            .root = path::parent(path),
            .files = {path},
            .split = coco::split_of(path)};
  }

  std::vector<Dataset> search(FileSystem& fs, Folder& folder) const override {
    std::vector<Content> contents;
    for (const FolderEntry& entry : folder.entries) {
      const bool is_json = entry.kind == FileKind::file && suggested_by_name(entry.name);
      contents.push_back(is_json ? content_in_folder(fs, path::join(folder.path, entry.name))
                                 : Content::unrelated);
    }
    const bool has_healthy = std::ranges::find(contents, Content::dataset) != contents.end();
    const auto is_kin = [&](const std::string& file) {
      return coco::has_coco_name(file) || (has_healthy && !coco::split_of(file).empty());
    };
    std::vector<Dataset> datasets;
    std::vector<FolderEntry> left;
    for (std::size_t i = 0; i < contents.size(); ++i) {
      FolderEntry& entry = folder.entries[i];
      if (contents[i] == Content::dataset || (contents[i] == Content::broken && is_kin(entry.name))) {
        datasets.push_back(from_file(fs, path::join(folder.path, entry.name)));
      } else {
        left.push_back(std::move(entry));
      }
    }
    folder.entries = std::move(left);
    return datasets;
  }

  std::unique_ptr<Reader> open(Dataset& dataset, const ReadContext& context) const override {
    return coco::open_reader(dataset, context);
  }

  std::string next_step(const Dataset& dataset, const std::string& output) const override {
    if (output.empty())
      return fmt::format("Convert {} again if you made TFRecords or YOLO labels from it.", dataset.path);
    return fmt::format("Point your trainer's annotation file at {}. The images stay where they are.", output);
  }
};

}  // namespace

const Format& coco_format() {
  static const CocoFormat format;
  return format;
}

}  // namespace dsvalidate
