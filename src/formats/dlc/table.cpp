#include "formats/dlc/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "dsvalidate/error.h"
#include "model/text.h"

namespace dsvalidate::dlc {

std::string Column::point_name() const { return individual.empty() ? bodypart : individual + " " + bodypart; }

void Table::add_row(std::string stored_path, std::uint64_t line, Span span) {
  if (stored_path.find('\\') != std::string::npos) {
    backslashes = true;
    std::ranges::replace(stored_path, '\\', '/');
  }
  rows.push_back({std::move(stored_path), line, span});
  cells.resize(cells.size() + columns.size());
}

std::string Table::stored_path(std::string path) const {
  if (backslashes) std::ranges::replace(path, '/', '\\');
  return path;
}

void check_table_size(const std::string& path, std::uint64_t rows, std::uint64_t columns) {
  constexpr std::uint64_t kCells = 16'000'000;
  constexpr std::uint64_t kRows = 1'000'000;
  constexpr std::uint64_t kColumns = 100'000;
  if (rows <= kRows && columns <= kColumns && rows * columns <= kCells) return;
  throw Error(fmt::format("{}: past the limit of {}, {} or {} in one label file", path, counted(kRows, "row"),
                          counted(kColumns, "column"), counted(kCells, "cell")));
}

bool Revision::changes_rows() const {
  return !inserted.empty() || std::find(dropped.begin(), dropped.end(), true) != dropped.end();
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kShown); ++i) {
    text.append(i == 0 ? "" : ", ").append(in_quotes(names[i]));
  }
  if (names.size() > kShown) text += fmt::format(" and {} more", names.size() - kShown);
  return text;
}

}  // namespace dsvalidate::dlc
