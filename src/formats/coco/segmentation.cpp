#include "formats/coco/segmentation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "model/text.h"

namespace dsvalidate::coco {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Rect kNoExtent{kInfinity, kInfinity, -kInfinity, -kInfinity};

/// NaN for what is no number.
double read_number(Scanner& scanner) {
  return starts_number(scanner.peek()) ? scanner.number() : scanner.value(scanner.position(), 0).number;
}

/// Widens `extent` to hold the polygon. Returns what is wrong with it.
[[gnu::flatten]] std::string read_polygon(Scanner& scanner, Rect& extent) {
  constexpr std::uint64_t kTriangle = 6;
  std::uint64_t count = 0;
  bool finite = true;
  Rect wider = extent;
  scanner.each_item([&] {
    const double number = read_number(scanner);
    finite = finite && std::isfinite(number);
    if (count++ % 2 == 0) {
      wider.xmin = std::min(wider.xmin, number);
      wider.xmax = std::max(wider.xmax, number);
    } else {
      wider.ymin = std::min(wider.ymin, number);
      wider.ymax = std::max(wider.ymax, number);
    }
  });
  extent = wider;
  if (!finite) return "holds a value that is not a finite number";
  if (count % 2 != 0) return fmt::format("has {}, which do not pair up as x and y", counted(count, "value"));
  if (count < kTriangle) return fmt::format("has {}, and three corners take 6", counted(count, "value"));
  return {};
}

Segmentation read_polygons(Scanner& scanner) {
  Segmentation result;
  Rect extent = kNoExtent;
  std::uint64_t count = 0;
  bool only_empty_lists = true;
  scanner.each_item([&] {
    const char first = scanner.peek();
    if (first == '[') {
      only_empty_lists = only_empty_lists && Scanner(scanner.position() + 1).peek() == ']';
      const std::string fault = read_polygon(scanner, extent);
      if (result.fault.empty() && !fault.empty()) result.fault = fmt::format("polygon {} {}", count, fault);
    } else {
      only_empty_lists = false;
      scanner.skip();
      if (result.fault.empty()) {
        result.fault = fmt::format("segmentation holds {} where a polygon belongs: write [[x, y, x, y, ...]]",
                                   kind_of(first));
      }
    }
    ++count;
  });
  // Exporters of plain boxes write [] or [[]].
  if (only_empty_lists) return {};
  if (result.fault.empty()) result.mask = {.usable = true, .extent = extent};
  return result;
}

/// pycocotools keeps sides and runs in 32 bits.
bool is_count(double number) {
  return number >= 0 && number <= std::numeric_limits<std::uint32_t>::max() && number == std::floor(number);
}

/// Follows runs that go down each column in turn, starting with background.
class Runs {
 public:
  explicit Runs(std::uint64_t height) : height_(height) {}

  std::uint64_t pixels() const { return pixels_; }
  const Rect& extent() const { return extent_; }

  bool add(double length) {
    if (!is_count(length)) return false;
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
    extent_.xmin = std::min(extent_.xmin, static_cast<double>(left));
    extent_.xmax = static_cast<double>(right + 1);
    extent_.ymin = std::min(extent_.ymin, static_cast<double>(left == right ? first % height_ : 0));
    extent_.ymax = std::max(extent_.ymax, static_cast<double>(left == right ? last % height_ + 1 : height_));
  }

  std::uint64_t height_;
  std::uint64_t pixels_ = 0;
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
  if (empty) return {};
  const std::optional<Size> size = read_mask_size(size_text);
  if (!size) return {.fault = "the mask has no size of the form [height, width]"};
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
  if (result.mask.usable) result.mask.extent = runs.extent();
  return result;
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
  if (text == "null" || text == "\"\"") return {};
  return {.fault = fmt::format("segmentation is {}, not polygons or run lengths", kind_of(first))};
}

}  // namespace dsvalidate::coco
