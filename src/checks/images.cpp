#include "checks/images.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "base/text.h"
#include "checks/arrangement.h"
#include "checks/augmented.h"
#include "checks/checks.h"
#include "image/headers.h"
#include "image/probe.h"
#include "syntax/text_file.h"

namespace dsvalidate {
namespace {

Problem size_invalid(const Sample& sample) {
  const bool absent =
      sample.width.state == Value::State::missing && sample.height.state == Value::State::missing;
  std::string message = absent ? "no image size is declared"
                               : fmt::format("the declared width is {} and the height is {}",
                                             value_text(sample.width), value_text(sample.height));
  if (sample.probed && sample.probed->has_size()) {
    message += fmt::format("; the image is {}", size_text(sample.probed->shown_size()));
  }
  return {.rule = "image-size-invalid",
          .message = message,
          .variant = absent ? "absent" : "value",
          .repair = Repair::fix_sizes};
}

void check_format(const ImageInfo& image, const Loader& loader, Problems& problems) {
  const bool other_codec =
      image.lookalike.find("HEIC") != std::string::npos || image.lookalike.find("AVIF") != std::string::npos;
  if (image.format == ImageFormat::unknown && !other_codec) {
    problems.push_back({.rule = "image-corrupt",
                        .message = image.lookalike.empty()
                                       ? "the bytes are not an image of any known format"
                                       : fmt::format("the image is {}, not a picture", image.lookalike)});
    return;
  }
  if (image.format == ImageFormat::jpeg || image.format == ImageFormat::png ||
      image.format == ImageFormat::bmp)
    return;
  Problem problem{
      .rule = "image-format",
      .message = fmt::format("the image is really {}, which TensorFlow's detectors cannot read; encode "
                             "it again as JPEG or PNG",
                             other_codec ? std::string_view(image.lookalike) : name_of(image.format)),
      .variant = image.format == ImageFormat::gif ? "gif" : "other"};
  if (other_codec) problem.variant = "other.codec";
  if (!loader.strict_codecs) problem.severity = Severity::warning;
  problems.push_back(std::move(problem));
}

/// TensorFlow's BMP decoder is far stricter than viewers are: it does not even allow spare bytes at the end.
void check_embedded_bmp(std::string_view bytes, Problems& problems) {
  const image::BmpLayout layout = image::bmp_layout(bytes);
  const std::uint64_t expected = layout.pixels + layout.row_bytes * layout.height;
  std::string oddity;
  if (layout.bits != 8 && layout.bits != 24 && layout.bits != 32) {
    oddity = fmt::format("has {} a pixel", counted(layout.bits, "bit"));
  } else if (layout.palette_entry_bytes == 3) {
    oddity = "has an OS/2 header";
  } else if (bytes.size() != expected) {
    oddity = layout.compressed ? "is compressed"
                               : fmt::format("has {} where its header gives {}",
                                             counted(bytes.size(), "byte"), counted(expected, "byte"));
  }
  if (oddity.empty()) return;
  problems.push_back(
      {.rule = "image-format",
       .message = fmt::format("the BMP {}, so TensorFlow refuses it; encode it again as JPEG or PNG", oddity),
       .variant = "other"});
}

void check_damage(const ImageInfo& image, Problems& problems) {
  if (image.format == ImageFormat::unknown) return;
  if (!image.damage.empty()) {
    problems.push_back({.rule = "image-corrupt",
                        .message = fmt::format("the {} is damaged: {}", name_of(image.format), image.damage),
                        .variant = image.format == ImageFormat::jpeg && image.has_size() ? "jpeg" : ""});
  } else if (!image.warning.empty()) {
    problems.push_back(
        {.rule = "image-corrupt",
         .message = fmt::format("the {} decoder warns: {}", name_of(image.format), image.warning),
         .variant = "warning",
         .severity = Severity::warning,
         .effect = Effect::silently_wrong,
         .consequence = "it decodes, but part of the picture may be wrong"});
  }
}

Problem size_mismatch(const ImageInfo& image, const Size& declared) {
  const bool exchanged = Size{declared.height, declared.width} == image.stored_size();
  return {.rule = "image-size-mismatch",
          .message = fmt::format("the declared size is {}, but the image is {}{}", size_text(declared),
                                 size_text(image.stored_size()),
                                 exchanged ? ": width and height are exchanged" : ""),
          .repair = Repair::fix_sizes};
}

Problem exif_rotated(const ImageInfo& image, const Canvas& canvas) {
  std::string message = fmt::format("the image has EXIF orientation {}", image.orientation);
  std::string_view declared;
  if (image.stored_size() != image.shown_size()) {
    message += fmt::format(": it is stored as {} and shown as {}", size_text(image.stored_size()),
                           size_text(image.shown_size()));
    if (canvas.declared == image.stored_size()) declared = "stored";
    if (canvas.declared == image.shown_size()) declared = "shown";
  }
  if (!declared.empty()) message += fmt::format("; the {} size is declared", declared);
  return {.rule = "image-exif-rotated", .message = message, .variant = declared};
}

void check_presence(const Sample& sample, const CheckContext& context, Problems& problems) {
  if (context.storage.embeds_images) {
    // A frame may lie in a video, which is not opened.
    if (sample.embedded_image.empty() && !context.storage.video_frames) {
      problems.push_back({.rule = "image-missing", .message = "the record holds no image bytes"});
    }
  } else if (context.images_sought && sample.image_file.empty() && sample.embedded_image.empty()) {
    // text-encoding gives the cause, unless the name is that of a label file.
    if (!is_utf8(sample.image) && !context.loader.unlisted_images_train) return;
    std::string message = sample.image.empty()
                              ? "no image file is named"
                              : fmt::format("no image file {} was found", in_quotes(sample.image));
    const std::string_view remedy = context.loader.missing_image_remedy;
    if (!remedy.empty()) message.append("; ").append(remedy);
    problems.push_back({.rule = "image-missing", .message = message});
  }
}

}  // namespace

void check_image(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                 Problems& problems) {
  if (canvas.size_invalid) problems.push_back(size_invalid(sample));
  check_presence(sample, context, problems);
  if (!sample.probed) return;
  check_format(*sample.probed, context.loader, problems);
  check_damage(*sample.probed, problems);
  if (sample.probed->deep_grey) {
    static constexpr Habit kDeep{"image"};
    problems.push_back({.rule = "image-depth",
                        .message = "the image is grey with 16 bits a pixel; scale it to 8 bits",
                        .habit = context.storage.records ? nullptr : &kDeep});
  }
  if (context.loader.strict_codecs && !sample.embedded_image.empty() &&
      sample.probed->format == ImageFormat::bmp && sample.probed->damage.empty())
    check_embedded_bmp(sample.embedded_image, problems);
  if (canvas.size_mismatch) problems.push_back(size_mismatch(*sample.probed, *canvas.declared));
  if (canvas.rotated) problems.push_back(exif_rotated(*sample.probed, canvas));
}

namespace {

bool has_extent(const Object& object, const Storage& storage) {
  if (object.bounds() == nullptr) return is_seen(object, storage);
  const Rect corners = corners_of(*object.bounds(), storage.convention);
  return is_finite(*object.bounds()) && corners.width() != 0 && corners.height() != 0;
}

std::uint64_t content_of(const Sample& sample) {
  if (!sample.probed || !sample.probed->has_size()) return 0;
  const std::string_view bytes = sample.embedded_image;
  if (bytes.empty()) return sample.probed->key | 1;
  // Length, slices and a checksum of every byte: an embedded image need not be read again to be sure.
  const std::uint64_t whole =
      sample.embedded_crc ? *sample.embedded_crc : XXH3_64bits(bytes.data(), bytes.size());
  return XXH3_64bits_withSeed(&whole, sizeof whole, sample.probed->key) | 1;
}

}  // namespace

std::uint32_t ImageIndex::split_bits(const std::vector<std::string>& names) {
  constexpr std::size_t kMostSplits = 32;
  std::uint32_t bits = 0;
  for (const std::string& name : names) {
    const auto at = static_cast<std::size_t>(std::ranges::find(split_names, name) - split_names.begin());
    if (at == kMostSplits) continue;
    if (at == split_names.size()) split_names.push_back(name);
    bits |= 1U << at;
  }
  return bits;
}

std::uint64_t ImageIndex::add(const Sample& sample, SampleKey key, const Storage& storage,
                              const std::vector<std::string>& dataset_splits) {
  rows.push_back({.key = key,
                  .record = sample.record.value_or(kNoRecord),
                  .content = content_of(sample),
                  .perceptual = sample.probed ? sample.probed->perceptual_hash.value_or(0) : 0,
                  .text = texts.size(),
                  .name_length = static_cast<std::uint32_t>(sample.image.size()),
                  .path_length = static_cast<std::uint32_t>(sample.image_file.size()),
                  .file = sample.file,
                  .line = static_cast<std::uint32_t>(sample.line),
                  .splits = split_bits(sample.splits.empty() ? dataset_splits : sample.splits),
                  .objects = static_cast<std::uint32_t>(std::ranges::count_if(
                      sample.objects, [&](const Object& object) { return has_extent(object, storage); }))});
  if (rows.back().perceptual != 0) rows.back().saved_as = SavedAs::of(*sample.probed);
  texts += sample.image;
  texts += sample.image_file;
  if (exported_name(sample.image)) {
    const std::string packed = Arrangement::packed(sample, storage);
    rows.back().arrangement_length = static_cast<std::uint32_t>(packed.size());
    texts += packed;
  }
  return rows.size() - 1;
}

void ImageIndex::merge(const ImageIndex& later) {
  split_bits(later.split_names);
  const bool same_bits = std::ranges::mismatch(later.split_names, split_names).in1 == later.split_names.end();
  for (Row row : later.rows) {
    row.text += texts.size();
    if (!same_bits) row.splits = split_bits(later.splits(row));
    rows.push_back(row);
  }
  texts += later.texts;
}

std::vector<std::string> ImageIndex::splits(const Row& row) const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < split_names.size(); ++i) {
    if ((row.splits >> i & 1U) != 0) names.push_back(split_names[i]);
  }
  return names;
}

}  // namespace dsvalidate
