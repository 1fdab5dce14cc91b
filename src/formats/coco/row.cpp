#include "formats/coco/row.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate::coco {
namespace {

constexpr std::string_view kTrue = "true";
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Rect kNoExtent{kInfinity, kInfinity, -kInfinity, -kInfinity};

/// NaN for what is no number.
double read_number(Scanner& scanner) {
  if (json::is_digit(*scanner.position())) return scanner.number();
  return starts_number(scanner.peek()) ? scanner.number() : scanner.value(scanner.position(), 0).number;
}

struct Ring {
  std::uint64_t count = 0;  ///< Of its values.
  bool finite = true;
  double area = 0;

  bool sound() const { return count % 2 == 0 && count >= 6; }
};

/// Sums up a polygon from its numbers, which may come in any portions.
class RingSum {
 public:
  explicit RingSum(const Rect& extent) : extent_(extent) {}

  [[gnu::noinline]] void add(std::span<const double> numbers) {
    if (count_ % 2 != 0 && !numbers.empty()) {
      add_corner(x_, numbers[0]);
      numbers = numbers.subspan(1);
    }
    RingSum sum = *this;  // Only a copy can stay in registers.
    for (; numbers.size() >= 2; numbers = numbers.subspan(2)) sum.add_corner(numbers[0], numbers[1]);
    *this = sum;
    if (!numbers.empty()) {
      x_ = numbers[0];
      count_ |= 1U;
    }
  }

  Ring ring(bool finite) const { return {count_, finite, std::abs(area_) / 2}; }
  const Rect& extent() const { return extent_; }

 private:
  void add_corner(double x, double y) {
    if (count_ < 2) first_ = {x, y};
    count_ = (count_ | 1U) + 1;
    extent_ = hull(extent_, {x, y, x, y});
    // Counted from the first corner, the closing edge adds no area.
    const std::array next{x - first_[0], y - first_[1]};
    area_ += last_[0] * next[1] - next[0] * last_[1];
    last_ = next;
  }

  Rect extent_;
  std::uint64_t count_ = 0;
  double x_ = 0;
  double area_ = 0;
  std::array<double, 2> first_{};
  std::array<double, 2> last_{};
};

/// Widens `extent` to hold the polygon.
[[gnu::flatten]] Ring read_polygon(Scanner& scanner, Rect& extent) {
  RingSum sum(extent);
  bool finite = true;
  std::array<double, 64> numbers;
  scanner.each_item([&] {
    const std::size_t count = scanner.short_numbers(std::span(numbers).first(numbers.size() - 1));
    numbers[count] = read_number(scanner);
    finite = finite && std::isfinite(numbers[count]);
    sum.add(std::span(numbers).first(count + 1));
  });
  extent = sum.extent();
  return sum.ring(finite);
}

std::string fault_of(const Ring& ring) {
  if (!ring.finite) return "holds a value that is not a finite number";
  return fmt::format("has {}, {}", counted(ring.count, "value"),
                     ring.count % 2 != 0 ? "which do not pair up as x and y" : "and three corners take 6");
}

/// Of a list that has a polygon which is not sound.
MaskForm form_of(std::uint64_t first, bool any_sound, bool any_odd) {
  constexpr std::uint64_t kBox = 4;
  if (!any_sound)
    return first == kBox ? MaskForm::two_points : first < kBox ? MaskForm::too_short : MaskForm::odd;
  return first <= kBox ? MaskForm::short_first : any_odd ? MaskForm::odd_part : MaskForm::short_later;
}

Segmentation read_polygons(Scanner& scanner) {
  Segmentation result;
  Rect extent = kNoExtent;
  std::uint64_t count = 0;
  std::uint64_t lists = 0;
  std::uint64_t values = 0;
  std::uint64_t in_first = 0;
  bool any_sound = false;
  bool any_odd = false;
  bool finite = true;
  scanner.each_item([&] {
    const char first = scanner.peek();
    if (first == '[') {
      const Ring ring = read_polygon(scanner, extent);
      if (lists++ == 0) in_first = ring.count;
      values += ring.count;
      any_sound = any_sound || ring.sound();
      any_odd = any_odd || (ring.count % 2 != 0 && ring.count > 6);
      finite = finite && ring.finite;
      if (ring.finite && ring.sound()) {
        result.mask.area += ring.area;
      } else if (result.fault.empty()) {
        result.fault = fmt::format("polygon {} {}", count, fault_of(ring));
      }
    } else {
      scanner.skip();
      if (result.fault.empty()) {
        result.fault = fmt::format("segmentation holds {} where a polygon belongs: write [[x, y, x, y, ...]]",
                                   kind_of(first));
      }
    }
    ++count;
  });
  // Exporters of plain boxes write [] or [[]].
  if (lists == count && values == 0) return {.form = count == 0 ? MaskForm::empty : MaskForm::placeholder};
  if (result.fault.empty()) {
    result.form = MaskForm::polygons;
    result.mask.usable = true;
    result.mask.extent = extent;
  } else if (lists < count || !finite) {
    result.form = lists == 0 ? MaskForm::flat : MaskForm::other;
  } else {
    result.form = form_of(in_first, any_sound, any_odd);
  }
  return result;
}

/// pycocotools keeps sides and runs in 32 bits.
bool is_count(double number) {
  return number >= 0 && number <= std::numeric_limits<std::uint32_t>::max() && number == std::floor(number);
}

/// Follows runs that go down each column in turn, starting with background.
class Runs {
 public:
  explicit Runs(std::uint64_t height, std::vector<std::uint32_t>* kept = nullptr)
      : height_(height), kept_(kept) {}

  std::uint64_t pixels() const { return pixels_; }
  std::uint64_t covered() const { return covered_; }
  const Rect& extent() const { return extent_; }

  bool add(double length) {
    if (!is_count(length)) return false;
    if (kept_ != nullptr) kept_->push_back(static_cast<std::uint32_t>(length));
    const std::uint64_t first = pixels_;
    pixels_ += static_cast<std::uint64_t>(length);
    if (foreground_ && pixels_ > first && height_ > 0) cover(first, pixels_ - 1);
    foreground_ = !foreground_;
    return true;
  }

 private:
  void cover(std::uint64_t first, std::uint64_t last) {
    const std::uint64_t left = first / height_;
    const std::uint64_t right = last / height_;
    covered_ += last - first + 1;
    extent_.xmin = std::min(extent_.xmin, static_cast<double>(left));
    extent_.xmax = static_cast<double>(right + 1);
    extent_.ymin = std::min(extent_.ymin, static_cast<double>(left == right ? first % height_ : 0));
    extent_.ymax = std::max(extent_.ymax, static_cast<double>(left == right ? last % height_ + 1 : height_));
  }

  std::uint64_t height_;
  std::vector<std::uint32_t>* kept_;
  std::uint64_t pixels_ = 0;
  std::uint64_t covered_ = 0;
  bool foreground_ = false;
  Rect extent_ = kNoExtent;
};

/// Each character, less '0', holds five bits of a signed number, lowest first, and a sixth that says more
/// follow. From the fourth run on, the number is the difference from the run two before.
bool add_compressed(std::string_view text, Runs& runs) {
  constexpr int kMostBits = 35;
  std::array<std::int64_t, 2> earlier{};
  std::uint64_t count = 0;
  std::int64_t number = 0;
  int bits = 0;
  for (const char c : text) {
    const std::int64_t group = c - '0';
    if (group < 0 || group > 0x3F || bits >= kMostBits) return false;
    number |= (group & 0x1F) << bits;
    bits += 5;
    if ((group & 0x20) != 0) continue;
    if ((group & 0x10) != 0) number -= std::int64_t{1} << bits;
    if (count > 2) number += earlier[count % 2];
    if (!runs.add(static_cast<double>(number))) return false;
    earlier[count++ % 2] = number;
    number = 0;
    bits = 0;
  }
  return bits == 0;
}

/// Returns what is wrong with the counts.
std::string add_counts(std::string_view counts, Runs& runs) {
  if (counts.starts_with('"')) {
    if (add_compressed(text_of(counts), runs)) return {};
    return "the mask's counts are not a compressed run-length string";
  }
  if (!counts.starts_with('[')) return "the mask has no counts, as a list or a string";
  Scanner scanner = Scanner::over(counts);
  bool valid = true;
  scanner.each_item([&] { valid = runs.add(read_number(scanner)) && valid; });
  return valid ? "" : "the mask's counts hold a value that is not a whole number from 0";
}

std::optional<Size> read_mask_size(std::string_view text) {
  if (!text.starts_with('[')) return std::nullopt;
  std::vector<double> sides;
  Scanner scanner = Scanner::over(text);
  scanner.each_item([&] { sides.push_back(read_number(scanner)); });
  if (sides.size() != 2 || !std::ranges::all_of(sides, is_count)) return std::nullopt;
  return Size{.width = sides[1], .height = sides[0]};
}

Segmentation read_run_lengths(Scanner& scanner) {
  std::string_view counts;
  std::string_view size_text;
  bool empty = true;
  scanner.each_member([&](std::string_view key) {
    const std::string name = unescape(key);
    const std::string_view value = scanner.skip();
    if (name == "counts") counts = value;
    if (name == "size") size_text = value;
    empty = false;
  });
  if (empty) return {.form = MaskForm::null};
  const std::optional<Size> size = read_mask_size(size_text);
  if (!size) return {.form = MaskForm::bad_runs, .fault = "the mask has no size of the form [height, width]"};
  const auto height = static_cast<std::uint64_t>(size->height);
  const auto width = static_cast<std::uint64_t>(size->width);
  Runs runs(height);
  Segmentation result{.mask = {.size = size}, .fault = add_counts(counts, runs)};
  if (result.fault.empty() && runs.pixels() != width * height) {
    result.fault =
        fmt::format("the mask's runs add up to {}, but its size of {}x{} has {}",
                    counted(runs.pixels(), "pixel"), width, height, counted(width * height, "pixel"));
  }
  result.mask.usable = result.fault.empty() && runs.extent() != kNoExtent;
  result.form = result.fault.empty() ? MaskForm::runs : MaskForm::bad_runs;
  if (result.mask.usable) {
    result.mask.extent = runs.extent();
    result.mask.area = static_cast<double>(runs.covered());
  }
  return result;
}

// A packed member is its Field in one byte, its offset in the object and its length as varints, then its
// text. Field::none ends a row. So a control character follows each text, as Scanner needs.

constexpr std::array<std::string_view, kFieldCount> kNames{"",          "id",
                                                           "image_id",  "category_id",
                                                           "bbox",      "area",
                                                           "iscrowd",   "segmentation",
                                                           "keypoints", "num_keypoints",
                                                           "file_name", "width",
                                                           "height",    "coco_url",
                                                           "name",      "supercategory",
                                                           "skeleton",  "rotation",
                                                           "caption",   "segments_info",
                                                           ""};
static_assert(kFieldCount < ' ');

/// The first byte of a packed segmentation. Its form follows, then the parts that it announces, and then
/// any fault's digest and text.
enum MaskBits : std::uint8_t { kUsable = 1, kExtent = 2, kSize = 4, kQuoted = 8, kArea = 16 };

constexpr std::size_t slot_of(std::string_view name) {
  return (name.size() * 1 + static_cast<unsigned char>(name.front()) +
          static_cast<unsigned char>(name.back()) * std::size_t{4}) %
         128;
}

/// Each name has a slot to itself.
constexpr auto kFieldBySlot = [] {
  std::array<Field, 128> fields{};
  for (std::size_t i = 1; i < static_cast<std::size_t>(Field::rest); ++i) {
    Field& slot = fields.at(slot_of(kNames[i]));
    if (slot != Field::none) throw Error("two names share a slot");
    slot = static_cast<Field>(i);
  }
  return fields;
}();

Field field_spelled(std::string_view name) {
  const Field field = name.empty() ? Field::none : kFieldBySlot[slot_of(name)];
  return kNames[static_cast<std::size_t>(field)] == name ? field : Field::none;
}

Field field_named(std::string_view key) {
  const Field field = field_spelled(key);
  if (field != Field::none || key.find('\\') == std::string_view::npos) return field;
  return field_spelled(unescape(key));
}

char* put_varint(char* packed, std::size_t number) {
  for (; number >= 0x80; number >>= 7) *packed++ = static_cast<char>(number | 0x80);
  *packed = static_cast<char>(number);
  return packed + 1;
}

std::uint32_t take_varint(const char*& packed) {
  std::uint32_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*packed++);
    number |= (byte & 0x7FU) << shift;
    if (byte < 0x80) return number;
  }
}

/// Its text is the `parts`, end to end.
void put_member(std::string& packed, Field field, std::size_t offset,
                std::same_as<std::string_view> auto... parts) {
  // One append costs as much as filling this, so all that is short goes through it.
  std::array<char, 128> bytes;
  const std::size_t length = (parts.size() + ...);
  bytes[0] = static_cast<char>(field);
  char* end = put_varint(put_varint(&bytes[1], offset), length);
  const bool fits = std::cmp_less_equal(length, bytes.data() + bytes.size() - end);
  if (fits) ((end = std::copy(parts.begin(), parts.end(), end)), ...);
  packed.append(bytes.data(), static_cast<std::size_t>(end - bytes.data()));
  if (!fits) (packed.append(parts), ...);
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

void put_segmentation(std::string& packed, std::size_t offset, Scanner& scanner) {
  const char* const start = scanner.position();
  Segmentation segmentation = read_segmentation(scanner);
  if (!segmentation.fault.empty()) {
    std::string text(start, scanner.position());
    std::erase_if(text, is_space);
    segmentation.digest = XXH3_64bits(text.data(), text.size());
  }
  const std::string_view digest = bytes_of(segmentation.digest);
  const Mask& mask = segmentation.mask;
  const std::string_view extent = bytes_of(mask.extent);
  const std::string_view size = bytes_of(mask.size);
  const std::optional<double> known_area = mask.area > 0 ? std::optional(mask.area) : std::nullopt;
  const std::string_view area = bytes_of(known_area);
  const std::array head{
      static_cast<char>((mask.usable ? kUsable : 0) | (mask.extent ? kExtent : 0) | (mask.size ? kSize : 0) |
                        (segmentation.quoted_numbers ? kQuoted : 0) | (known_area ? kArea : 0)),
      static_cast<char>(segmentation.form)};
  put_member(packed, Field::segmentation, offset, std::string_view(head.data(), head.size()), area, extent,
             size, digest, std::string_view(segmentation.fault));
}

bool may_hold_angle(std::string_view key) {
  return key == "attributes" || key == "rotation" || key == "angle" || key == "theta";
}

/// Consumes the value of such a member. CVAT writes "attributes": {"rotation": 90.0}.
bool read_is_rotated(Scanner& scanner, std::string_view key) {
  if (key != "attributes" || scanner.peek() != '{') {
    const Value angle = scanner.value(scanner.position(), 0);
    return key != "attributes" && (angle.garbled || (angle.finite() && angle.number != 0));
  }
  bool rotated = false;
  scanner.each_member([&](std::string_view inner) {
    if (may_hold_angle(inner)) {
      rotated |= read_is_rotated(scanner, inner);
    } else {
      scanner.skip();
    }
  });
  return rotated;
}

}  // namespace

Segmentation read_segmentation(Scanner& scanner) {
  const char first = scanner.peek();
  if (first == '{') return read_run_lengths(scanner);
  if (first == '[') {
    Segmentation polygons = read_polygons(scanner);
    polygons.quoted_numbers = scanner.saw_quoted_number();
    return polygons;
  }
  const std::string_view text = scanner.skip();
  if (text == "null" || text == "\"\"") return {.form = MaskForm::null};
  return {.form = MaskForm::other,
          .fault = fmt::format("segmentation is {}, not polygons or run lengths", kind_of(first))};
}

std::vector<std::uint32_t> run_lengths_of(std::string_view counts) {
  std::vector<std::uint32_t> lengths;
  Runs runs(0, &lengths);
  add_counts(counts, runs);
  return lengths;
}

std::string_view name_of(Field field) { return kNames[static_cast<std::size_t>(field)]; }

Likeness pack_object(Scanner& scanner, std::string& packed) {
  const char* const start = scanner.position();
  std::array<bool, kFieldCount> seen{};
  std::uint64_t rest = 0;
  const auto saw = [&](Field field) -> bool& { return seen[static_cast<std::size_t>(field)]; };
  scanner.each_member([&](std::string_view key) {
    const Field field = field_named(key);
    const auto offset = static_cast<std::size_t>(scanner.position() - start);
    saw(field) = true;
    if (field == Field::segmentation) {
      put_segmentation(packed, offset, scanner);
      return;
    }
    if ((field == Field::none || field == Field::rotation) && may_hold_angle(key)) {
      if (read_is_rotated(scanner, key)) put_member(packed, Field::rotation, offset, kTrue);
      return;
    }
    const std::string_view text = scanner.skip();
    if (field == Field::none || field == Field::caption)
      rest = XXH3_64bits_withSeed(text.data(), text.size(), rest);
    if (field == Field::caption || field == Field::segments_info) {
      put_member(packed, field, offset, kTrue);  // Only their presence matters.
    } else if (field != Field::none && !(field == Field::coco_url && saw(Field::file_name))) {
      put_member(packed, field, offset, text);
    }
  });
  if (rest != 0 && saw(Field::image_id))
    put_member(packed, Field::rest, 0, std::string_view(reinterpret_cast<const char*>(&rest), sizeof rest));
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

Fields::Fields(const Row& row) : row_(row.span()) {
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
  Segmentation result{.mask = {.usable = (bits & kUsable) != 0},
                      .form = take_plain<MaskForm>(bytes),
                      .quoted_numbers = (bits & kQuoted) != 0};
  if ((bits & kArea) != 0) result.mask.area = take_plain<double>(bytes);
  if ((bits & kExtent) != 0) result.mask.extent = take_plain<Rect>(bytes);
  if ((bits & kSize) != 0) result.mask.size = take_plain<Size>(bytes);
  if (!bytes.empty()) result.digest = take_plain<std::uint64_t>(bytes);
  result.fault = bytes;
  quoted_numbers_ = quoted_numbers_ || result.quoted_numbers;
  return result;
}

}  // namespace dsvalidate::coco
