#include "formats/box_csv/images.h"

#include <fmt/core.h>

#include "base/path.h"
#include "base/text.h"
#include "formats/text_objects.h"

namespace dsvalidate::box_csv {
namespace {

Problem problem_of(RowKind fault, const Header& header) {
  const auto malformed = [](std::string message) {
    return Problem{.rule = "file-malformed", .message = std::move(message)};
  };
  switch (fault) {
    case RowKind::quote:
      return malformed("a quote opens a cell and never closes");
    case RowKind::too_few_cells:
      return malformed(fmt::format("the row has fewer cells than the header's {}", header.cells));
    case RowKind::too_many_cells:
      return malformed(
          fmt::format("the row has more cells than the header's {}; a name or number that holds the "
                      "separator needs quotes",
                      header.cells));
    case RowKind::repeated_header:
      return malformed("the header comes again, as when two files are joined end to end");
    case RowKind::other_header:
      return malformed(
          "a header with other columns comes here; give the rows below it the first one's columns");
    default:
      return {.rule = "field-missing", .message = "the row has no filename", .variant = "other"};
  }
}

void add_object(const Table& table, const CsvRow& row, Sample& sample) {
  const Header& header = table.header;
  const auto index = static_cast<std::uint32_t>(sample.objects.size());
  Object& object = sample.objects.emplace_back();
  object.line = row.line;
  object.source = row.span;
  if (header.angle) {
    const Value angle = table.number(Table::cell_at(row, header.angle));
    if (angle.garbled || (angle.finite() && angle.number != 0)) object.doubt = "the box is rotated";
  }
  if (header.has_box()) {
    object.box = {table.number(row, kXmin), table.number(row, kYmin), table.number(row, kXmax),
                  table.number(row, kYmax)};
  }
  object.rest = hash_beside_box(object, row.text);
  if (!header.has(kClass)) return;
  const CsvCell& label = table.cell(row, kClass);
  if (trim(label.raw).empty()) {
    sample.problems.push_back(
        {.rule = "field-missing", .message = "the row has no class", .variant = "labels", .object = index});
    return;
  }
  object.class_source = with_quotes(label);
  if (label.quoted) {
    object.label = label.text();
  } else {
    // A space after every separator is layout. One after a name is a second spelling of it.
    object.label.emplace(label.raw.substr(label.raw.find_first_not_of(' ')));
  }
}

std::string size_in_quotes(std::string_view width, std::string_view height) {
  return in_quotes(fmt::format("{}x{}", trim(width), trim(height)));
}

}  // namespace

Sample damage_of(const Table& table, const CsvRow& row, RowKind kind) {
  Sample sample{.kind = Sample::Kind::damage, .line = row.line, .source = row.span};
  if (kind == RowKind::too_many_cells) {
    sample.drop_blocker = kRowNeedsQuotes;
  } else if (kind == RowKind::other_header) {
    sample.drop_blocker = "the rows below this header would be read by the wrong columns";
  } else if (holds_numbers(row.text, 4)) {
    sample.drop_blocker = "the row still holds a box, and only needs mending";
  }
  sample.problems.emplace_back(problem_of(kind, table.header)).evidence = trim(row.text);
  return sample;
}

void ImageBuilder::start_sample(const CsvRow& row) {
  Sample& sample = samples_.emplace_back();
  sample.line = row.line;
  sample.source = row.span;
  const CsvCell& name = table_.cell(row, kFilename);
  sample.image = CsvCell{.raw = trim(name.raw), .quoted = name.quoted}.text();
  sample.objects.swap(spare_);
  if (const CsvCell& folder = Table::cell_at(row, table_.header.folder); !folder.raw.empty())
    sample.image_aliases.push_back(path::join(std::string(trim(folder.text())), sample.image));
  if (!table_.header.has_size()) return;
  sample.width = table_.number(row, kWidth);
  sample.height = table_.number(row, kHeight);
}

Sample& ImageBuilder::sample_for(const CsvRow& row) {
  const CsvCell& width_cell = table_.cell(row, kWidth);
  const CsvCell& height_cell = table_.cell(row, kHeight);
  if (samples_.empty()) {
    start_sample(row);
    width_ = width_cell.raw;
    height_ = height_cell.raw;
    return samples_[0];
  }
  if (!table_.header.has_size() || (width_cell.raw == width_ && height_cell.raw == height_))
    return samples_[0];
  const Value width = table_.number(width_cell);
  const Value height = table_.number(height_cell);
  if (unchanged(samples_[0].width, width) && unchanged(samples_[0].height, height)) return samples_[0];
  std::size_t index = 0;
  // A size that is left out is no second photo.
  if (width.number > 0 && height.number > 0 && samples_[0].width.number > 0 &&
      samples_[0].height.number > 0) {
    index = other_sizes_.try_emplace({width.number, height.number}, samples_.size()).first->second;
    if (index == samples_.size()) start_sample(row);
  }
  if (std::exchange(sizes_agree_, false)) {
    samples_[index].problems.push_back(
        {.rule = "image-size-mismatch",
         .message =
             fmt::format("this row gives the size as {}, and line {} as {}; if they are two photos, give "
                         "each a name of its own",
                         size_in_quotes(width_cell.raw, height_cell.raw), samples_[0].line,
                         size_in_quotes(width_, height_)),
         .line = row.line});
  }
  return samples_[index];
}

void ImageBuilder::add(const CsvRow& row) { add_object(table_, row, sample_for(row)); }

void ImageBuilder::finish(const SampleVisitor& visit) {
  for (Sample& sample : samples_) {
    if (samples_.size() > 1) {
      for (Object& object : sample.objects)
        object.doubt = "rows with this image's name declare different sizes";
    }
    visit(sample);
    spare_ = std::move(sample.objects);
    spare_.clear();
  }
  samples_.clear();
  other_sizes_.clear();
  sizes_agree_ = true;
}

}  // namespace dsvalidate::box_csv
