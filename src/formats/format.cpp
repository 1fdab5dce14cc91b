#include "formats/format.h"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "base/text.h"
#include "formats/samples.h"
#include "formats/tfrecord/format.h"

namespace dsvalidate {

std::unique_ptr<WritableFile> Output::move(std::uint32_t /*file*/, const std::string& /*place*/) {
  throw std::logic_error("a file was to be moved in an output that has no folder");
}

std::span<const Format* const> formats() {
  // Those that take whole projects come before those that take single files out of them. One that
  // has a file for each image takes all with its extension, so it comes after the others that use that.
  static const std::array all{
      &sleap_format(),       &dlc_format(),          &yolo_format(),     &cvat_format(),    &voc_format(),
      &coco_format(),        &label_studio_format(), &labelme_format(),  &kitti_format(),   &dota_format(),
      &huggingface_format(), &box_csv_format(),      &tfrecord_format(), &samples_format(),
  };
  return all;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format* format : formats()) names.emplace_back(format->name());
  return names;
}

const Format& format_named(std::string_view name) {
  for (const Format* format : formats()) {
    if (format->name() == name) return *format;
  }
  throw Error(
      fmt::format("{} is not an input format; those are {}", in_quotes(name), join(format_names(), ", ")));
}

}  // namespace dsvalidate
