#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_format.h"
#include "formats/text_samples.h"

namespace dsvalidate::dota {
namespace {

constexpr std::size_t kNumbers = 8;

/// x1 y1 x2 y2 x3 y3 x4 y4 class difficult, where the last may be absent.
struct Row {
  std::vector<std::string_view> fields;
  std::vector<Value> numbers;  ///< The fields from the start that are numbers, and no more than eight.
  std::string_view oddity;     ///< How it is saved, where no loader can read that.

  bool has_corners() const { return numbers.size() == kNumbers; }
};

Row split_row(const TextLine& line, std::string_view separators, char decimal_mark, std::string_view oddity) {
  Row row{.oddity = oddity};
  for (std::size_t at = line.text.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = line.text.find_first_of(separators, at);
    row.fields.push_back(line.text.substr(at, end - at));
    if (row.numbers.size() + 1 == row.fields.size() && !row.has_corners()) {
      const Value value = parse_value(row.fields.back(), line.span.offset + at, decimal_mark);
      if (value.present()) row.numbers.push_back(value);
    }
    at = line.text.find_first_not_of(separators, end);
  }
  return row;
}

Row row_on(const TextLine& line) {
  Row plain = split_row(line, " \t", '.', {});
  if (plain.has_corners() || line.text.find_first_of(",;") == std::string_view::npos) return plain;
  if (line.text.find(", ") == std::string_view::npos) {
    const bool semicolons = line.text.find(';') != std::string_view::npos;
    Row row = split_row(line, " \t;", ',', semicolons ? "semicolons for spaces" : "decimal commas");
    if (row.has_corners()) return row;
  }
  Row row = split_row(line, " \t,", '.', "commas for spaces");
  return row.has_corners() ? row : plain;
}

bool is_header(std::string_view line) {
  const std::string name = to_lower(trim(line.substr(0, line.find(':'))));
  return line.find(':') != std::string_view::npos &&
         (name == "imagesource" || name == "gsd" || name == "acquisition dates");
}

Match match(const std::string& path, std::string_view text) {
  constexpr std::uint64_t kEnoughLines = 20;
  // Other tables have eight numbers and a word too, such as ICDAR's, with commas.
  const bool expected = to_lower(path::name(path::parent(path))).starts_with("labeltxt");
  bool numeric = trim(text).empty();
  for (TextLine line; line.number < kEnoughLines && next_line(text, line);) {
    if (is_header(line.text)) return Match::sure;
    const Row row = row_on(line);
    numeric = numeric || row.numbers.size() > 1 || holds_numbers(line.text, 4);
    if (!row.has_corners() || row.fields.size() == kNumbers) continue;
    const bool usual = row.oddity.empty() && row.fields.size() <= kNumbers + 2 &&
                       !parse_value(row.fields[kNumbers], 0).present();
    if (expected || usual) return Match::sure;
  }
  return numeric ? Match::unsure : Match::other;
}

/// Every row is an object, whatever is wrong with it, so that a fix can drop that line alone.
void read_row(const TextLine& line, const Row& row, Sample& sample) {
  const auto index = static_cast<std::uint32_t>(sample.objects.size());
  const auto report = [&](RuleId rule, std::string message, std::string_view variant = {}) {
    sample.problems.push_back({.rule = rule,
                               .message = std::move(message),
                               .variant = variant,
                               .object = index,
                               .evidence = std::string(line.text)});
  };
  Object& object = sample.objects.emplace_back();
  object.source = line.span;
  if (!row.has_corners()) {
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
    const std::string_view difficult = row.fields.size() > kNumbers + 1 ? row.fields.back() : "0";
    if (!std::ranges::all_of(difficult.substr(difficult.starts_with('-') ? 1 : 0), ascii::is_digit)) {
      report("field-type",
             fmt::format("the last field is {}, and must be a whole number; a class may hold no space",
                         in_quotes(difficult)));
    }
  }
  RotatedBox box;
  for (std::size_t i = 0; i < kNumbers; i += 2) box.vertices.push_back({row.numbers[i], row.numbers[i + 1]});
  if (!std::ranges::all_of(box.vertices, &Vertex::finite))
    return report("mask-invalid", "a corner is not a finite number");
  object.set_outline(std::move(box));
}

void read(const LabelFile& file, Sample& sample) {
  sample.image = path::stem(file.path);
  bool said = false;
  for (TextLine line; next_line(file.text, line);) {
    if (trim(line.text).empty() || is_header(line.text)) continue;
    require_short(line, file.path);
    const Row row = row_on(line);
    if (!row.oddity.empty() && !std::exchange(said, true)) {
      sample.problems.push_back(file.malformed(
          fmt::format("the rows have {}, which DOTA's loaders cannot read", row.oddity), line.span.offset));
    }
    read_row(line, row, sample);
  }
}

}  // namespace
}  // namespace dsvalidate::dota

const dsvalidate::Format& dsvalidate::dota_format() {
  static const TextDriver format(
      {.storage = {.format = "dota"},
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
