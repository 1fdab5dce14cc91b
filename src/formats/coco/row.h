#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/sample.h"
#include "syntax/json.h"

namespace dsvalidate::coco {

using json::kind_of, json::Scanner, json::starts_number, json::text_of, json::unescape;

/// How a segmentation is written, as far as loaders tell ways apart. A polygon is sound with an even number
/// of values, six or more.
enum class MaskForm : std::uint8_t {
  absent,
  null,
  empty,        ///< []
  placeholder,  ///< [[]]
  polygons,
  runs,
  flat,         ///< Numbers where polygons belong.
  two_points,   ///< No polygon is sound, and the first has four values.
  too_short,    ///< Likewise with fewer.
  odd,          ///< Likewise with more.
  short_first,  ///< The first has four values at most, and a later one is sound.
  short_later,
  odd_part,  ///< Beside a sound one.
  bad_runs,
  other,
};

/// All that is kept of an annotation's polygons or run lengths.
struct Segmentation {
  Mask mask;
  MaskForm form = MaskForm::absent;
  std::string fault;  ///< The first thing wrong with it, as a message. Empty for none.
  bool quoted_numbers = false;
  std::optional<std::uint64_t> digest;  ///< Of its text, once it is packed with a fault.
};

/// Consumes the value of a "segmentation" member, whatever it is.
Segmentation read_segmentation(Scanner& scanner);

/// What the value of a "counts" member holds, compressed or not, up to any fault.
std::vector<std::uint32_t> run_lengths_of(std::string_view counts);

// What is kept of an image, an annotation or a category between reading the file and making samples: the
// text of the members that are checked, packed end to end, and a summary in place of any mask.

enum class Field : std::uint8_t {
  none,
  id,
  image_id,
  category_id,
  bbox,
  area,
  iscrowd,
  segmentation,
  keypoints,
  num_keypoints,
  file_name,
  width,
  height,
  coco_url,
  name,
  supercategory,
  skeleton,
  rotation,  ///< Kept only where an angle under any of its names is not 0.
  caption,
  segments_info,
  rest,  ///< Of an annotation: a hash of the members that are not kept.
};

inline constexpr std::size_t kFieldCount = static_cast<std::size_t>(Field::rest) + 1;

std::string_view name_of(Field field);

struct Row {
  std::uint64_t offset = 0;
  std::uint64_t line = 0;
  const char* packed = nullptr;  ///< Set once the row is in a Table.
  std::uint32_t length = 0;
  std::uint32_t packed_size = 0;

  Span span() const { return {offset, length}; }
};

/// Which list an object belongs in, going by its members alone.
enum class Likeness { unknown, image, annotation, named };

/// Consumes an object, and appends its packed form.
Likeness pack_object(Scanner& scanner, std::string& packed);

/// Neighbours in one list, with their packed forms end to end.
struct RowRun {
  std::vector<Row> rows;
  std::string packed;
};

/// The objects of one list, in file order.
class Table {
 public:
  /// `first_line` is added to each row's line.
  void append(RowRun run, std::uint64_t first_line);
  const std::deque<Row>& rows() const { return rows_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(rows_.size()); }

 private:
  std::deque<Row> rows_;
  std::deque<std::string> blocks_;
};

/// A row unpacked. Of members with one name the last counts, as in Python.
class Fields {
 public:
  explicit Fields(const Row& row);

  /// Valid JSON that a Scanner can read. Empty for an absent member.
  std::string_view text(Field field) const { return texts_[index(field)]; }
  /// Neither absent nor null.
  bool has(Field field) const { return !text(field).empty() && text(field) != "null"; }
  bool is_list(Field field) const { return text(field).starts_with('['); }
  std::uint64_t offset(Field field) const { return row_.offset + offsets_[index(field)]; }
  Span row() const { return row_; }

  Value number(Field field);
  /// Calls `visit(value)` for each item of a list.
  template <typename Visit>
  void each_number(Field field, const Visit& visit) {
    const char* const origin = text(field).data();
    Scanner scanner(origin);
    scanner.each_item([&] { visit(scanner.value(origin, offset(field))); });
    quoted_numbers_ = quoted_numbers_ || scanner.saw_quoted_number();
  }
  Segmentation segmentation();
  MaskForm mask_form() const {
    return text(Field::segmentation).empty() ? MaskForm::absent
                                             : static_cast<MaskForm>(text(Field::segmentation)[1]);
  }
  /// Whether any number read so far stood in quotes.
  bool saw_quoted_numbers() const { return quoted_numbers_; }

 private:
  static std::size_t index(Field field) { return static_cast<std::size_t>(field); }

  Span row_;
  std::array<std::string_view, kFieldCount> texts_;
  std::array<std::uint32_t, kFieldCount> offsets_{};
  bool quoted_numbers_ = false;
};

}  // namespace dsvalidate::coco
