#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/path.h"
#include "base/text.h"
#include "formats/coco/contents.h"
#include "formats/layout.h"
#include "fs/file_system.h"
#include "syntax/json.h"
#include "syntax/text_file.h"

namespace dsvalidate::coco {

enum class Content {
  unrelated,
  dataset,
  results,  ///< A bare list of detections.
  broken,   ///< Empty, or no JSON within its first bytes: only its name or its neighbours can tell.
};

/// Tells from the first 4 KiB, and reads on only while all that it has seen could be COCO.
Content content_of(const ReadableFile& file);

namespace {

using json::Scanner;
using json::SyntaxError;
using json::unescape;
using Names = std::initializer_list<std::string_view>;

constexpr std::uint64_t kFirstLook = 4 << 10;
constexpr std::uint64_t kShortLook = 64 << 10;
constexpr std::uint64_t kLongestLook = 64 << 20;
constexpr std::array<std::string_view, 7> kTopLevelNames{"info",        "licenses", "categories", "images",
                                                         "annotations", "videos",   "type"};

/// One look at the start of a text, up to its first syntax error.
class Look {
 public:
  explicit Look(const std::string& text) : scanner_(text.c_str()) {
    constexpr std::size_t kLongestToken = 16;
    try {
      read_root();
    } catch (const SyntaxError&) {
      failed_ = true;
      ran_out_ = static_cast<std::size_t>(scanner_.position() - text.c_str()) + kLongestToken >= text.size();
    }
    // Damage before the first entry must not hide a dataset.
    const auto mentions = [&](std::string_view name) { return text.find(name) != std::string::npos; };
    if (failed_ && !ran_out_ && !is_list_ && saw_coco_name_ && mentions("\"images\"") &&
        mentions("\"file_name\"")) {
      sure_ = true;
    }
  }

  /// Whether more of the file, beyond `size` bytes, could change the answer.
  bool wants_more(std::uint64_t size) const {
    if (sure_ || !ran_out_) return false;
    return size < kShortLook ? saw_coco_name_ || is_list_ : in_coco_member_ && size < kLongestLook;
  }

  Content content(bool whole_file) const {
    if (sure_) return is_list_ ? Content::results : Content::dataset;
    if (lists_ == 3) return Content::dataset;
    return failed_ && (whole_file || !ran_out_) ? Content::broken : Content::unrelated;
  }

 private:
  void read_root() {
    is_list_ = scanner_.peek() == '[';
    if (is_list_) return read_entries({"image_id"}, {"category_id"});
    if (scanner_.peek() != '{') {
      scanner_.skip();
      return;
    }
    scanner_.each_member([&](std::string_view key) { read_member(unescape(key)); });
  }

  void read_member(const std::string& name) {
    in_coco_member_ = std::ranges::find(kTopLevelNames, name) != kTopLevelNames.end();
    saw_coco_name_ = saw_coco_name_ || in_coco_member_;
    const bool is_list = scanner_.peek() == '[';
    if (is_list && (name == "images" || name == "annotations" || name == "categories")) ++lists_;
    if (is_list && name == "images") {
      read_entries({"file_name", "coco_url"}, {"id", "width"});
    } else if (is_list && name == "annotations") {
      read_entries({"image_id"},
                   {"category_id", "bbox", "segmentation", "keypoints", "caption", "segments_info"});
    } else {
      scanner_.skip();
    }
  }

  /// An entry with one of the `first` names and one of the `second` is a sure sign.
  void read_entries(Names first, Names second) {
    scanner_.each_item([&] {
      if (scanner_.peek() != '{') {
        scanner_.skip();
        return;
      }
      bool has_first = false;
      bool has_second = false;
      scanner_.each_member([&](std::string_view key) {
        has_first = has_first || std::ranges::find(first, key) != first.end();
        has_second = has_second || std::ranges::find(second, key) != second.end();
        sure_ = sure_ || (has_first && has_second);
        scanner_.skip();
      });
    });
  }

  Scanner scanner_;
  int lists_ = 0;
  bool is_list_ = false;
  bool sure_ = false;
  bool saw_coco_name_ = false;
  bool in_coco_member_ = false;
  bool failed_ = false;
  bool ran_out_ = false;
};

}  // namespace

Content content_of(const ReadableFile& file) {
  for (std::uint64_t size = kFirstLook;; size *= 4) {
    const std::string text = decode_head(read_range(file, 0, std::min(size, file.size())));
    const Look look(text);
    if (size >= file.size() || !look.wants_more(size)) return look.content(size >= file.size());
  }
}

}  // namespace dsvalidate::coco

namespace dsvalidate {
namespace {

using coco::Content;

constexpr Storage kCocoStorage{.format = "coco",
                               .convention = Convention::corner_size,
                               .needs_size = true,
                               .editable = {.size = true,
                                            .class_ids = true,
                                            .clears_points = true,
                                            .polygons = true,
                                            .class_list = ClassSyntax::categories}};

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
  std::string_view name() const override { return kCocoStorage.format; }

  bool recognises(FileSystem& fs, const std::string& path, std::string_view head) const override {
    const std::string text = decode_head(head);
    if (!trim(text).starts_with('{') && !trim(text).starts_with('[')) return false;
    const Content content = coco::content_of(*fs.open(path));
    return content == Content::dataset || content == Content::results;
  }

  bool suggested_by_name(const std::string& path) const override { return path::extension(path) == ".json"; }

  Dataset from_file(FileSystem& fs, const std::string& path) const override {
    return {.path = path,
            .storage = kCocoStorage,
            .root = path::parent(path),
            .files = {path},
            .split = layout::split_of(fs, path)};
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
      const std::string name = to_lower(file);
      return name.ends_with(".coco.json") || name.starts_with("instances_") ||
             name.starts_with("person_keypoints_") || (has_healthy && !layout::split_mentioned(name).empty());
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
