#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/geometry.h"
#include "model/image_info.h"
#include "model/problem.h"
#include "model/value.h"

namespace dsvalidate {

/// In its dataset's unit. `visibility` is missing where the format or the record has no flag.
struct Keypoint {
  Value x;
  Value y;
  Value visibility;
};

/// The points that one kind of object has.
struct KeypointSchema {
  std::vector<std::string> names;                                 ///< May be empty.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> skeleton;  ///< From 0, and within `names`.
  bool one_body = true;  ///< False for landmarks that lie anywhere, such as an arena's corners.
};

/// An object's polygon, run-length or bitmap mask.
struct Mask {
  bool usable = false;         ///< There is one, and nothing is known against it.
  std::optional<Rect> extent;  ///< In the dataset's unit, where the reader can tell.
  std::optional<Size> size;    ///< The image size that a run-length mask declares.
};

struct Object {
  std::optional<Box> box;
  bool box_is_derived = false;  ///< The file holds a polygon, and the box is its extent: it takes no edit.
  bool crowd = false;
  std::optional<std::string> label;  ///< The class as text.
  std::optional<std::int64_t> class_id;
  Value weight;
  Mask mask;
  std::vector<Keypoint> keypoints;
  const KeypointSchema* schema = nullptr;  ///< Owned by the reader.
  Value keypoint_total;                    ///< The count of labelled points that the file declares.
  std::string id;                          ///< The annotation's id, as spelled.
  std::string individual;
  std::uint64_t line = 0;  ///< From 1; 0 in a binary file.
  Span source;             ///< The object's bytes, for its format's rewriter.
};

/// One image with its objects, or one stretch of a file that holds none.
struct Sample {
  enum class Kind {
    image,
    orphans,  ///< Objects whose image is not listed. They are counted and checked; no image is.
    damage,   ///< Bytes that cannot be read, and that a fix can drop.
    notice,   ///< Only carries problems about a file or the dataset. A fix cannot drop it.
  };

  Kind kind = Kind::image;
  std::uint32_t file = 0;               ///< Index into Dataset::files.
  std::optional<std::uint64_t> record;  ///< In a file of records.
  std::uint64_t line = 0;               ///< From 1; 0 for none.
  Span source;                          ///< The sample's bytes, for its format's rewriter.
  std::vector<std::string> splits;      ///< Where the dataset itself lists them; else Dataset::split holds.

  std::string image;  ///< Its name, as the dataset gives it.
  Value width;        ///< As declared.
  Value height;

  /// Where an image file is looked for: `image`, then each alias, under each folder. The reader owns the
  /// list.
  const std::vector<std::string>* image_folders = nullptr;
  std::vector<std::string> image_aliases;
  std::string image_file;  ///< Where it was found. A reader that knows may say; else the engine does.

  /// An image stored in the sample. The view ends with the reader's visit.
  std::string_view embedded_image;
  /// Its CRC32C, where the reader gets that for free. It spares hashing the image to find copies.
  std::optional<std::uint32_t> embedded_crc;
  bool raw_pixels = false;  ///< The embedded bytes are declared to be pixels, not an image file.

  std::optional<ImageInfo> probed;  ///< Set by the engine when the image was found and looked at.

  std::vector<Object> objects;
  std::string drop_blocker;       ///< Why no object can be removed from this sample. Mostly empty.
  bool ids_from_zero = false;     ///< This record's layout has no background class, whatever the traits say.
  std::vector<Problem> problems;  ///< What the reader found in the container and the structure.
  /// What the user should know that is no defect of the labels, such as that the trainer cannot read this
  /// file's encoding. Sentences that do not name the file: equal ones are reported once, with a count.
  std::vector<std::string> remarks;
};

}  // namespace dsvalidate
