#include "formats/coco/row.h"

#include <utility>

#include "dsvalidate/error.h"

// A packed member is its Field in one byte, its offset in the object and its length as varints, then its
// text. Field::none ends a row. So a control character follows each text, as Scanner needs.
namespace dsvalidate::coco {
namespace {

constexpr std::array<std::string_view, kFieldCount> kNames{"",
                                                           "id",
                                                           "image_id",
                                                           "category_id",
                                                           "bbox",
                                                           "area",
                                                           "iscrowd",
                                                           "segmentation",
                                                           "keypoints",
                                                           "num_keypoints",
                                                           "file_name",
                                                           "width",
                                                           "height",
                                                           "coco_url",
                                                           "name",
                                                           "supercategory",
                                                           "skeleton",
                                                           "caption",
                                                           "segments_info"};
static_assert(kFieldCount < ' ');

/// The first byte of a packed segmentation. The parts that it announces follow, and then the fault.
enum MaskBits : std::uint8_t { kUsable = 1, kExtent = 2, kSize = 4, kQuoted = 8 };

Field field_spelled(std::string_view name) {
  for (std::size_t i = 1; i < kFieldCount; ++i) {
    const std::string_view known = kNames[i];
    if (known.size() == name.size() && known[0] == name[0] && known == name) return static_cast<Field>(i);
  }
  return Field::none;
}

Field field_named(std::string_view key) {
  const Field field = field_spelled(key);
  if (field != Field::none || key.find('\\') == std::string_view::npos) return field;
  return field_spelled(unescape(key));
}

void put_varint(std::string& packed, std::size_t number) {
  for (; number >= 0x80; number >>= 7) packed += static_cast<char>(number | 0x80);
  packed += static_cast<char>(number);
}

std::uint32_t take_varint(const char*& packed) {
  std::uint32_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*packed++);
    number |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return number;
  }
}

void put_header(std::string& packed, Field field, std::size_t offset, std::size_t length) {
  packed += static_cast<char>(field);
  put_varint(packed, offset);
  put_varint(packed, length);
}

void put_member(std::string& packed, Field field, std::size_t offset, std::string_view text) {
  put_header(packed, field, offset, text.size());
  packed += text;
}

template <typename Plain>
std::string_view bytes_of(const std::optional<Plain>& plain) {
  return plain ? std::string_view(reinterpret_cast<const char*>(&*plain), sizeof(Plain)) : std::string_view();
}

template <typename Plain>
Plain take_plain(std::string_view& bytes) {
  Plain plain;
  bytes.copy(reinterpret_cast<char*>(&plain), sizeof plain);
  bytes.remove_prefix(sizeof plain);
  return plain;
}

void put_segmentation(std::string& packed, std::size_t offset, const Segmentation& segmentation) {
  const Mask& mask = segmentation.mask;
  const std::string_view extent = bytes_of(mask.extent);
  const std::string_view size = bytes_of(mask.size);
  put_header(packed, Field::segmentation, offset,
             1 + extent.size() + size.size() + segmentation.fault.size());
  packed += static_cast<char>((mask.usable ? kUsable : 0) | (mask.extent ? kExtent : 0) |
                              (mask.size ? kSize : 0) | (segmentation.quoted_numbers ? kQuoted : 0));
  packed.append(extent).append(size).append(segmentation.fault);
}

}  // namespace

std::string_view name_of(Field field) { return kNames[static_cast<std::size_t>(field)]; }

Likeness pack_object(Scanner& scanner, std::string& packed) {
  const char* const start = scanner.position();
  std::array<bool, kFieldCount> seen{};
  const auto saw = [&](Field field) -> bool& { return seen[static_cast<std::size_t>(field)]; };
  scanner.each_member([&](std::string_view key) {
    const Field field = field_named(key);
    const auto offset = static_cast<std::size_t>(scanner.position() - start);
    saw(field) = true;
    if (field == Field::segmentation) {
      put_segmentation(packed, offset, read_segmentation(scanner));
      return;
    }
    const std::string_view text = scanner.skip();
    if (field == Field::caption || field == Field::segments_info) {
      put_member(packed, field, offset, "true");  // Only their presence matters.
    } else if (field != Field::none && !(field == Field::coco_url && saw(Field::file_name))) {
      put_member(packed, field, offset, text);
    }
  });
  packed += static_cast<char>(Field::none);
  if (saw(Field::image_id) && (saw(Field::category_id) || !saw(Field::width))) return Likeness::annotation;
  if (saw(Field::file_name) || saw(Field::coco_url)) return Likeness::image;
  return saw(Field::name) && saw(Field::id) ? Likeness::named : Likeness::unknown;
}

void Table::append(RowRun run, std::uint64_t first_line) {
  if (run.rows.empty()) return;
  if (rows_.size() + run.rows.size() >= std::numeric_limits<std::int32_t>::max()) {
    throw Error("a COCO list has more than 2 billion entries");
  }
  const char* packed = blocks_.emplace_back(std::move(run.packed)).data();
  for (Row& row : run.rows) {
    row.line += first_line;
    row.packed = packed;
    packed += row.packed_size;
    rows_.push_back(row);
  }
}

Fields::Fields(const Row& row) : row_offset_(row.offset) {
  for (const char* packed = row.packed; *packed != static_cast<char>(Field::none);) {
    const auto field = static_cast<unsigned char>(*packed++);
    offsets_[field] = take_varint(packed);
    const std::uint32_t length = take_varint(packed);
    texts_[field] = {packed, length};
    packed += length;
  }
}

Value Fields::number(Field field) {
  if (text(field).empty()) return {};
  Scanner scanner = Scanner::over(text(field));
  const Value value = scanner.value(scanner.position(), offset(field));
  quoted_numbers_ = quoted_numbers_ || scanner.saw_quoted_number();
  return value;
}

Segmentation Fields::segmentation() {
  std::string_view bytes = text(Field::segmentation);
  if (bytes.empty()) return {};
  const auto bits = take_plain<std::uint8_t>(bytes);
  Segmentation result{.mask = {.usable = (bits & kUsable) != 0}, .quoted_numbers = (bits & kQuoted) != 0};
  if ((bits & kExtent) != 0) result.mask.extent = take_plain<Rect>(bytes);
  if ((bits & kSize) != 0) result.mask.size = take_plain<Size>(bytes);
  result.fault = bytes;
  quoted_numbers_ = quoted_numbers_ || result.quoted_numbers;
  return result;
}

}  // namespace dsvalidate::coco
