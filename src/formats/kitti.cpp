#include <fmt/core.h>

#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"
#include "formats/text_rows.h"

namespace dsvalidate::kitti {
namespace {

/// After the class: truncation, occlusion, angle, left, top, right, bottom, and seven of the 3D box.
constexpr std::size_t kNumbers = 14;
constexpr std::size_t kBeforeBox = 3;
constexpr std::size_t kUpToBox = kBeforeBox + 4;

/// How many fields the class takes: one, unless it holds a space.
std::size_t class_fields(const TextRow& row) {
  std::size_t count = 1;
  while (count < row.values.size() && !row.values[count].present() && !row.values[count].garbled) ++count;
  return count;
}

/// A detector's results have a score as well.
bool is_whole(std::size_t numbers) { return numbers == kNumbers || numbers == kNumbers + 1; }

bool fits(const TextRow& row) {
  const std::size_t first = class_fields(row);
  return row.has_numbers(first, kNumbers) && is_whole(row.fields.size() - first);
}

bool is_numeric(const TextLine& line, const TextRow& row) { return fits(row) || holds_numbers(line.text, 4); }

Match match(const std::string& path, std::string_view text) {
  const bool expected = to_lower(path::name(path::parent(path))).starts_with("label_2");
  return match_rows(text, [&](const TextLine& line) {
    const TextRow row = row_on(line, fits);
    const Match least = is_numeric(line, row) ? Match::unsure : Match::other;
    if (row.fields.empty() || row.fields[0].ends_with(':')) return least;  // As in calib/.
    // Lists of landmarks have a name and fourteen numbers too, but no such occlusion and angle.
    const bool usual = fits(row) && !row.values[0].present() && class_fields(row) == 1 &&
                       row.values[1].number <= 2 && row.values[2].number <= 4 && row.values[3].number <= 7;
    return usual || (expected && row.has_numbers(class_fields(row), kUpToBox)) ? Match::sure : least;
  });
}

/// Every row is an object, whatever is wrong with it, so that a fix can drop that line alone.
void read_row(const TextLine& line, const TextRow& row, Sample& sample) {
  if (equal_ignoring_case(row.fields[0], "DontCare")) return;
  Object& object = sample.objects.emplace_back();
  object.source = line.span;
  object.junk = !is_numeric(line, row);
  const auto report = [&](RuleId rule, std::string message) {
    report_on_object(sample, rule, std::move(message)).evidence = line.text;
  };
  const std::size_t first = fits(row) ? class_fields(row) : 1;
  if (row.fields.size() < first + kNumbers || !is_whole(row.fields.size() - first)) {
    // Nothing tells which field is missing or spare, so neither is the box's place known.
    return report("file-malformed", fmt::format("{} has {}, and takes 15, or 16 with a score",
                                                in_quotes(line.text), counted(row.fields.size(), "field")));
  }
  const std::string_view last_word = row.fields[first - 1];
  object.label.emplace(row.fields[0].data(), last_word.data() + last_word.size());
  object.class_source = {row.values[0].offset, object.label->size()};
  if (first > 1) {
    report("file-malformed", fmt::format("the class {} holds a space, which moves every field after it",
                                         in_quotes(*object.label)));
  }
  const std::size_t left = first + kBeforeBox;
  object.box = {row.values[left], row.values[left + 1], row.values[left + 2], row.values[left + 3]};
  if (row.is_ambiguous()) object.doubt = "a comma in the row may set thousands apart";
  for (std::size_t i = first; i < row.values.size(); ++i) {
    if (row.values[i].present() || (i >= left && i < first + kUpToBox)) continue;
    return report("field-type",
                  fmt::format("field {} is {}, and must be a number", i + 1, in_quotes(row.fields[i])));
  }
}

void read(const LabelFile& file, Sample& sample) {
  read_text_rows(file, {.title = "KITTI", .fits = fits, .read = read_row}, sample);
}

}  // namespace
}  // namespace dsvalidate::kitti

const dsvalidate::Format& dsvalidate::kitti_format() {
  static const TextDriver format(
      {.storage = {.format = "kitti",
                   .sized_by_image = true,
                   .editable = {.class_names = Editable::Names::words}},
       .title = "KITTI",
       .extensions = {".txt"},
       .match = kitti::match,
       .text_loader = [](const Encoding&) { return TextLoader{.name = "KITTI's devkit"}; },
       .derived = "any TFRecord, info file or converted labels that were made from these",
       .read = kitti::read,
       .splicer = make_splicer<Splicer>,
       .folders = {"label_2", "training/label_2", "labels"},
       .test_is_apart = true});
  return format;
}
