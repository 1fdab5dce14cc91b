#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_format.h"
#include "formats/text_objects.h"
#include "formats/text_rows.h"

namespace dsvalidate::dota {
namespace {

constexpr std::size_t kNumbers = 8;

/// x1 y1 x2 y2 x3 y3 x4 y4 class difficult, where the last may be absent.
bool has_corners(const TextRow& row) { return row.has_numbers(0, kNumbers); }

bool is_header(std::string_view line) {
  const std::string name = to_lower(trim(line.substr(0, line.find(':'))));
  return line.find(':') != std::string_view::npos &&
         (name == "imagesource" || name == "gsd" || name == "acquisition dates");
}

bool is_numeric(const TextLine& line, const TextRow& row) {
  return row.has_numbers(0, 2) || holds_numbers(line.text, 4);
}

Match match(const std::string& path, std::string_view text) {
  // Other tables have eight numbers and a word too, such as ICDAR's, with commas.
  const bool expected = to_lower(path::name(path::parent(path))).starts_with("labeltxt");
  return match_rows(text, [&](const TextLine& line) {
    if (is_header(line.text)) return Match::sure;
    const TextRow row = row_on(line, has_corners);
    const Match least = is_numeric(line, row) ? Match::unsure : Match::other;
    if (!has_corners(row) || row.fields.size() == kNumbers) return least;
    const bool usual =
        row.oddity.empty() && row.fields.size() <= kNumbers + 2 && !row.values[kNumbers].present();
    return expected || usual ? Match::sure : least;
  });
}

/// Every row is an object, whatever is wrong with it, so that a fix can drop that line alone.
void read_row(const TextLine& line, const TextRow& row, Sample& sample) {
  const auto report = [&](RuleId rule, std::string message, std::string_view variant = {}) {
    report_on_object(sample, rule, std::move(message), variant).evidence = line.text;
  };
  Object& object = sample.objects.emplace_back();
  object.source = line.span;
  object.junk = !is_numeric(line, row);
  if (!has_corners(row)) {
    return report("file-malformed",
                  fmt::format("{} does not start with the 8 numbers of four corners", in_quotes(line.text)));
  }
  if (row.fields.size() == kNumbers) {
    report("field-missing", "the row has no class", "labels");
  } else if (row.fields.size() > kNumbers + 2) {
    object.doubt = "the row has too many fields, so its first numbers may be no corners";
    report("file-malformed",
           fmt::format("the row has {} fields, and takes 9 or 10; a class may hold no space",
                       row.fields.size()));
  } else {
    object.label = row.fields[kNumbers];
    object.class_source = row.values[kNumbers].span();
    const std::string_view difficult = row.fields.size() > kNumbers + 1 ? row.fields.back() : "0";
    if (!std::ranges::all_of(difficult.substr(difficult.starts_with('-') ? 1 : 0), ascii::is_digit)) {
      report("field-type",
             fmt::format("the last field is {}, and must be a whole number; a class may hold no space",
                         in_quotes(difficult)));
    }
  }
  object.set_outline(RotatedBox{paired_up(std::span(row.values).first(kNumbers))});
  if (object.doubt.empty()) report_if_crossed(sample);
}

void read(const LabelFile& file, Sample& sample) {
  read_text_rows(file, {.title = "DOTA", .fits = has_corners, .read = read_row, .is_header = is_header},
                 sample);
}

}  // namespace
}  // namespace dsvalidate::dota

const dsvalidate::Format& dsvalidate::dota_format() {
  static const TextDriver format(
      {.storage = {.format = "dota", .editable = {.class_names = Editable::Names::words}},
       .title = "DOTA",
       .extensions = {".txt"},
       .match = dota::match,
       .text_loader = [](const Encoding&) { return TextLoader{.name = "DOTA's devkit"}; },
       .derived = "any tiles or converted labels that were made from these",
       .read = dota::read,
       .splicer = make_splicer<Splicer>,
       .folders = {"labelTxt"}});
  return format;
}
