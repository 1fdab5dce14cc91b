#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "dsvalidate/finding.h"
#include "model/geometry.h"
#include "model/rules.h"
#include "model/value.h"

namespace dsvalidate {

enum class ImageFormat { unknown, jpeg, png, gif, bmp, webp, tiff };

/// What an image's own bytes say.
struct ImageInfo {
  ImageFormat format = ImageFormat::unknown;
  /// For an unknown format, what the bytes look like if anything: "HTML text", "base64 of a JPEG".
  std::string lookalike;
  std::uint32_t width = 0;  ///< As stored. 0 when the header does not tell.
  std::uint32_t height = 0;
  std::uint8_t channels = 0;
  std::uint8_t tiff_bits = 0;  ///< For each channel.
  std::uint16_t tiff_pages = 0;
  bool trailing_bytes = false;   ///< A JPEG goes on after its end marker.
  std::uint8_t orientation = 1;  ///< EXIF's, 1 to 8.
  std::string damage;            ///< Why a decoder will refuse it. Empty when nothing is known against it.
  std::string warning;           ///< What the decoder warned of, while still giving a picture.
  std::uint64_t bytes = 0;
  /// A hash of the length and a few slices. Equal images have equal keys; the reverse is only likely.
  std::uint64_t key = 0;
  std::optional<std::uint64_t> perceptual_hash;  ///< Only after decoding, and not for a blank picture.

  bool deep_grey = false;     ///< One channel of 16 bits, in a PNG.
  bool exif_ignored = false;  ///< By the loader that it is checked for.

  bool has_size() const { return width > 0 && height > 0; }
  Size stored_size() const { return {static_cast<double>(width), static_cast<double>(height)}; }
  /// The size in a viewer, which applies the orientation.
  Size shown_size() const {
    const Size stored = stored_size();
    return orientation >= 5 ? Size{stored.height, stored.width} : stored;
  }
  Size loaded_size() const { return exif_ignored ? stored_size() : shown_size(); }
};

/// What a trainer's loader leaves out, in rising order.
enum class Loss : std::uint8_t {
  none,
  object,  ///< The one that the problem is about.
  labels,  ///< All of the image's objects. It is trained on as background.
  image,
  all,  ///< The loader yields nothing of the dataset.
};

/// One exporter's mistake that shows in many places. A dataset's problems with the same habit, rule, repair
/// and variant up to its first dot become one finding. Each still has its own mends and its own loss.
struct Habit {
  std::string_view noun;  ///< What is counted: a problem's `cases`, or else one for each but a notice's.
  std::string_view text;  ///< The message, with {} for the count. Empty cites the first case.
};

/// A defect as a reader or a check sees it, placed within its sample. The engine makes it a Finding: it adds
/// the place, and the severity and effect that the rule's page, the trainer and the user give it.
/// The views are string literals.
struct Problem {
  RuleId rule;
  /// What is wrong, with the values, and the remedy where no flag has one. Lower case, no full stop, and
  /// not the place.
  std::string message;
  /// Which kind of this rule's defect it is, where trainers tell kinds apart (see rules/models/). To one that
  /// has no outcome for "far.outside", that is "far".
  std::string_view variant;
  std::optional<std::uint32_t> object;
  std::optional<std::uint32_t> point;
  std::uint64_t line = 0;  ///< 0 takes the object's or the sample's.
  std::optional<std::uint64_t> offset;
  /// Set where this case differs from the rule's page.
  std::optional<Severity> severity;
  std::optional<Effect> effect;
  std::string_view consequence;
  std::optional<double> best_iou;
  Repair repair = Repair::none;  ///< What would clear it, if no guard objects.
  /// A baseline tells this defect from others in its place by the values in the message. Where those would
  /// not do, it takes this instead: the text of a bad row, say.
  std::string evidence;
  /// For a problem that sums up many: how many. A baseline then accepts no more, and ignores the message.
  std::uint64_t cases = 0;
  std::vector<Mend> mends;  ///< The repair itself, where is_mend() holds for it.
  const Habit* habit = nullptr;
};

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

/// In its dataset's unit.
struct Vertex {
  Value x;
  Value y;

  bool finite() const { return x.finite() && y.finite(); }
};

Rect extent_of(std::span<const Vertex> vertices);

/// Positive for an outline that runs clockwise on the screen. Lobes that run the other way cancel.
double signed_area(std::span<const Vertex> vertices);

/// An outline whose area is no more than this share of its extent's is a line, but for rounding.
inline constexpr double kLeastFill = 1e-4;

/// False where finite vertices lie on one line, or go out and back along one path.
bool encloses_area(std::span<const Vertex> vertices);

/// Four corners in order, which need not form a rectangle. They are computed where the file gives an angle.
struct RotatedBox {
  std::vector<Vertex> vertices;
};

/// A point is inside where a ray from it crosses the outline an odd number of times, as trainers fill it.
struct Polygon {
  std::vector<Vertex> vertices;
  Span source;  ///< Its bytes, for one of several parts.
};

/// One object in several parts.
struct Polygons {
  std::vector<Polygon> parts;
};

/// Which pixels of a grid are the object's: a PNG in which they are not 0, or else run lengths.
struct Pixels {
  std::string png;
  std::vector<std::uint32_t> runs;  ///< Of background and object in turn.
  Size grid;                        ///< For the runs.
  bool by_columns = false;          ///< The runs go down each column, and not along each row.
};

struct Bitmap {
  Rect place;
  std::shared_ptr<const Pixels> pixels;  ///< Stretched over the place. May be null.
};

using Outline = std::variant<std::monostate, RotatedBox, Polygon, Polygons, Bitmap>;

/// A summary of an object's outline. It is all that COCO and TFRecord keep of theirs.
struct Mask {
  bool usable = false;         ///< There is one, and nothing is known against it.
  bool png = false;            ///< In a record, where it may also be floats.
  bool blank = false;          ///< It is well formed, and covers nothing.
  std::optional<Rect> extent;  ///< In the dataset's unit, where the reader can tell.
  std::optional<Size> size;    ///< The image size that a run-length mask declares.
  double area = 0;             ///< In square pixels. 0 where the reader does not tell.
};

struct Object {
  std::optional<Box> box;  ///< Only what the file states.
  Outline outline;
  /// The box around the outline, for an object that states none. It takes no edit.
  std::shared_ptr<const Box> outline_box;
  /// Why the numbers may not mean what they seem to, such as a rotation beside them. No repair then touches
  /// the object. A string literal, worded as the reason for that; mostly empty.
  std::string_view doubt;
  bool crowd = false;
  bool junk = false;                 ///< A row by which nobody would know its file for labels.
  std::optional<std::string> label;  ///< The class as text.
  std::optional<std::int64_t> class_id;
  Span class_source;  ///< The bytes that give the class: its id where it has one, else its text.
  Value weight;
  Value area;  ///< As the file declares it.
  Mask mask;
  std::vector<Keypoint> keypoints;
  const KeypointSchema* schema = nullptr;  ///< Owned by the reader.
  Value keypoint_total;                    ///< The count of labelled points that the file declares.
  std::string id;                          ///< The annotation's id, as spelled.
  std::string individual;
  /// A hash of what else the file says of it, such as a caption. It may cover what is above too, but not
  /// `id`.
  std::uint64_t rest = 0;
  std::uint32_t layer =
      0;                   ///< Objects of two layers, such as two people's work, are no copies of each other.
  std::uint64_t line = 0;  ///< From 1; 0 in a binary file.
  Span source;             ///< The object's bytes, for its format's rewriter.

  /// Of a polygon or a rotated box.
  std::span<const Vertex> vertices() const;
  /// Takes an outline, and sums it up in `mask` and `outline_box`. One with under three vertices, or with a
  /// number that is not finite, gets neither, and the checks report it.
  void set_outline(Outline shape, Convention convention = Convention::corners);
  /// The box that a detector learns, or null.
  const Box* bounds() const { return box ? &*box : outline_box.get(); }
};

/// Reads again the outlines that a reader only summed up. Safe from any thread.
class OutlineStore {
 public:
  virtual ~OutlineStore() = default;
  virtual Outline load(const Object& object) const = 0;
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
  bool sizes_differ = false;  ///< The file declares another size for it as well.

  /// Where an image file is looked for: `image`, then each alias, under each folder. The reader owns the
  /// list.
  const std::vector<std::string>* image_folders = nullptr;
  std::vector<std::string> image_aliases;
  bool first_alias_wins = false;  ///< Over `image`, where both lead to a file.
  std::string image_file;         ///< Where it was found. A reader that knows may say; else the engine does.

  /// An image stored in the sample. The view ends with the reader's visit.
  std::string_view embedded_image;
  std::shared_ptr<const std::string> decoded_image;  ///< Holds those bytes, where the file has them encoded.
  /// Its CRC32C, where the reader gets that for free. It spares hashing the image to find copies.
  std::optional<std::uint32_t> embedded_crc;
  bool raw_pixels = false;  ///< The embedded bytes are declared to be pixels, not an image file.

  std::optional<ImageInfo> probed;  ///< Set by the engine when the image was found and looked at.

  std::vector<Object> objects;
  const OutlineStore* outlines = nullptr;  ///< Where objects have only a Mask. The reader owns it.
  std::string drop_blocker;                ///< Why no object can be removed from this sample. Mostly empty.
  bool ids_from_zero = false;     ///< This record's layout has no background class, whatever the loader says.
  std::vector<Problem> problems;  ///< What the reader found in the container and the structure.
  /// What the loader leaves out for a cause that is reported once, elsewhere, such as a folder's name.
  Loss loss = Loss::none;
  /// What was not checked. Whatever predicts harm is a Problem instead. Sentences that do not name the file:
  /// equal ones are reported once, with a count.
  std::vector<std::string> remarks;

  /// An object's outline in full, for a repair or a picture. It may read the file.
  Outline outline_of(const Object& object) const;
};

/// An outline's polygons, or a rotated box as one. None for a bitmap.
std::vector<Polygon> parts_of(const Outline& outline);

}  // namespace dsvalidate
