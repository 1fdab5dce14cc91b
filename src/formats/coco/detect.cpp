#include "formats/coco/detect.h"

#include <algorithm>
#include <array>

#include "formats/coco/json.h"
#include "io/text_file.h"

namespace dsvalidate::coco {
namespace {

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
