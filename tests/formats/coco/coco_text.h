#pragma once

#include <string>
#include <string_view>

#include "formats/format.h"
#include "support/files.h"
#include "support/formats.h"

namespace dsvalidate::test {

inline constexpr std::string_view kCocoImage =
    R"({"id": 1, "file_name": "a.jpg", "width": 60, "height": 50})";
inline constexpr std::string_view kCocoCategory = R"({"id": 3, "name": "dog"})";

/// A healthy annotation. `more` are further members, which override those of the same name.
inline std::string coco_annotation(int id, std::string_view more = {}) {
  return R"({"id": )" + std::to_string(id) +
         R"(, "image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4], "area": 12, "iscrowd": 0)" +
         (more.empty() ? "" : ", ") + std::string(more) + "}";
}

/// Each list starts on a new line: images on 1, categories on 2, annotations on 3.
inline std::string coco_text(std::string_view annotations, std::string_view images = kCocoImage,
                             std::string_view categories = kCocoCategory) {
  return "{\"images\": [" + std::string(images) + "],\n\"categories\": [" + std::string(categories) +
         "],\n\"annotations\": [" + std::string(annotations) + "]}";
}

inline Loaded load_coco(std::string_view text) {
  const TempFolder folder;
  return load_file(coco_format(), folder.write("a.json", text));
}

inline Rules coco_rules(std::string_view text) { return rules_of(load_coco(text).samples); }

}  // namespace dsvalidate::test
