#include "formats/box_csv/header.h"

#include <algorithm>
#include <vector>

#include "model/text.h"

namespace dsvalidate::box_csv {
namespace {

/// What each column may be called, without case or punctuation. An earlier name wins.
constexpr std::array<std::string_view, kColumns> kSpellings{
    "filename imagename imagefile imagepath filepath imgname imgpath file image img path frame imageid",
    "width imagewidth imgwidth",
    "height imageheight imgheight",
    "class classname label category categoryname name classid",
    "xmin x1",
    "ymin y1",
    "xmax x2",
    "ymax y2"};

std::string plain(std::string_view name) {
  std::string result = to_lower(trim(name));
  std::erase_if(result, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return result;
}

std::optional<std::size_t> cell_named(const std::vector<std::string>& names, std::string_view spellings) {
  for (const std::string_view spelling : split(spellings, ' ')) {
    const auto at = std::ranges::find(names, spelling);
    if (at != names.end()) return static_cast<std::size_t>(at - names.begin());
  }
  return std::nullopt;
}

}  // namespace

std::optional<Header> header_from(const CsvRow& row) {
  std::vector<std::string> names;
  names.reserve(row.cells.size());
  for (const CsvCell& cell : row.cells) names.push_back(plain(cell.raw));
  Header header{.cells = names.size(), .line = row.line};
  int corners = 0;
  for (std::size_t column = 0; column < kColumns; ++column) {
    const auto cell = header.cell_of[column] = cell_named(names, kSpellings[column]);
    if (!cell) continue;
    header.renamed = header.renamed || row.cells[*cell].raw != kColumnNames[column];
    if (column >= kXmin) ++corners;
  }
  // Open Images has the same corners, but as fractions.
  const bool open_images = cell_named(names, "labelname") && cell_named(names, "imageid");
  if (!header.has(kFilename) || corners < 3 || open_images) return std::nullopt;
  return header;
}

std::optional<Header> find_header(CsvReader& reader) {
  constexpr int kMostTitleRows = 20;
  CsvRow row;
  for (int titles = 0; titles <= kMostTitleRows && reader.next(row); titles += row.blank() ? 0 : 1) {
    if (auto header = header_from(row)) {
      header->titled = titles > 0;
      return header;
    }
  }
  return std::nullopt;
}

}  // namespace dsvalidate::box_csv
