#include "formats/dlc/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/path.h"
#include "base/text.h"
#include "dsvalidate/error.h"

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

namespace {

using Matches = std::vector<std::optional<std::size_t>>;

auto key_of(const Row& row) { return std::string_view(row.path); }
auto key_of(const Column& column) {
  using View = std::string_view;
  return std::tuple<View, View, View>(column.individual, column.bodypart, column.coord);
}

template <typename Item>
Matches match(const std::vector<Item>& from, const std::vector<Item>& to) {
  Matches matches(from.size());
  // Nearly always the two run side by side.
  std::size_t same = 0;
  for (; same < std::min(from.size(), to.size()) && key_of(from[same]) == key_of(to[same]); ++same)
    matches[same] = same;
  std::multimap<decltype(key_of(from[0])), std::size_t> rest;
  for (std::size_t i = same; i < to.size(); ++i) rest.emplace(key_of(to[i]), i);
  for (std::size_t i = same; i < from.size(); ++i) {
    const auto found = rest.lower_bound(key_of(from[i]));
    if (found == rest.end() || found->first != key_of(from[i])) continue;
    matches[i] = found->second;
    rest.erase(found);
  }
  return matches;
}

std::string name_of(const Row& row) { return std::string(path::name(row.path)); }
std::string name_of(const Column& column) { return column.point_name() + " " + column.coord; }

/// The scorers of the first column on which the two disagree. Each column has a scorer cell of its own.
std::optional<std::pair<std::string_view, std::string_view>> differing_scorers(const Table& a, const Table& b,
                                                                               const Matches& columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& theirs = b.columns[columns[i].value_or(0)];
    if (a.columns[i].scorer != theirs.scorer) return {{a.columns[i].scorer, theirs.scorer}};
  }
  return std::nullopt;
}

/// How two copies differ, in words.
class Differences {
 public:
  Differences(const Table& csv, const Table& h5) {
    const Matching forward(csv, h5);
    const Matching backward(h5, csv);
    if (const auto scorers = differing_scorers(csv, h5, forward.columns))
      add_scorers(scorers->first, scorers->second);
    list_unmatched(csv.rows, forward.rows, "frame", "CSV");
    list_unmatched(h5.rows, backward.rows, "frame", ".h5");
    list_unmatched(csv.columns, forward.columns, "column", "CSV");
    list_unmatched(h5.columns, backward.columns, "column", ".h5");
    compare_cells(csv, h5, forward);
    if (parts_.empty() && csv.multi_animal != h5.multi_animal)
      parts_.push_back(fmt::format("only the {} has a row of individuals", csv.multi_animal ? "CSV" : ".h5"));
  }

  const std::vector<std::string>& parts() const { return parts_; }
  /// Whether the CSV says something that training will not see.
  bool csv_is_lost() const { return csv_is_lost_; }

 private:
  void add_scorers(std::string_view csv, std::string_view h5) {
    parts_.push_back(
        fmt::format("the scorer is {} in the CSV and {} in the .h5", in_quotes(csv), in_quotes(h5)));
    csv_is_lost_ = true;
  }

  template <typename Item>
  void list_unmatched(const std::vector<Item>& items, const Matches& matches, std::string_view noun,
                      std::string_view side) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!matches[i]) names.push_back(name_of(items[i]));
    }
    if (names.empty()) return;
    parts_.push_back(
        fmt::format("only the {} has {} ({})", side, counted(names.size(), noun), some_of(names)));
  }

  void compare_cells(const Table& csv, const Table& h5, const Matching& matching) {
    constexpr std::size_t kShown = 4;
    std::vector<std::string> examples;
    std::uint64_t count = 0;
    for (std::size_t row = 0; row < csv.rows.size(); ++row) {
      for (std::size_t column = 0; column < csv.columns.size(); ++column) {
        const Value& ours = csv.at(row, column);
        const Value theirs = matching.cell_in(h5, row, column);
        if (agree(ours, theirs)) continue;
        csv_is_lost_ = csv_is_lost_ || !is_empty(ours);
        if (!matching.rows[row] || !matching.columns[column] || ++count > kShown) continue;
        examples.push_back(fmt::format("{} {} is {} in the CSV and {} in the .h5", name_of(csv.rows[row]),
                                       name_of(csv.columns[column]), cell_text(ours), cell_text(theirs)));
      }
    }
    if (count == 0) return;
    if (count > kShown) examples.push_back(fmt::format("and {} more", count - kShown));
    parts_.push_back(
        fmt::format("{} ({})", counted(count, "cell differs", "cells differ"), join(examples, ", ")));
  }

  std::vector<std::string> parts_;
  bool csv_is_lost_ = false;
};

}  // namespace

Matching::Matching(const Table& from, const Table& to)
    : rows(match(from.rows, to.rows)), columns(match(from.columns, to.columns)) {}

Value Matching::cell_in(const Table& to, std::size_t row, std::size_t column) const {
  return rows[row] && columns[column] ? to.at(*rows[row], *columns[column]) : Value{};
}

bool agree(const Value& a, const Value& b) {
  constexpr double kPixels = 0.001;
  return a.number == b.number || std::abs(a.number - b.number) <= kPixels || (is_empty(a) && is_empty(b));
}

bool same_columns(const Table& a, const Table& b) {
  const Matches matches = match(a.columns, b.columns);
  return a.columns.size() == b.columns.size() && a.multi_animal == b.multi_animal &&
         !differing_scorers(a, b, matches) &&
         std::ranges::all_of(matches, [](const auto& column) { return column.has_value(); });
}

std::optional<Problem> compare_copies(const Table& csv, const Table& h5) {
  const Differences differences(csv, h5);
  if (differences.parts().empty()) return std::nullopt;
  Problem problem{
      .rule = "dlc-h5-mismatch",
      .message = fmt::format("the CSV and its .h5 disagree: {}; choose the one to keep with `dsvalidate fix "
                             "--sync-from h5` or `--sync-from csv`",
                             join(differences.parts(), "; "))};
  if (!differences.csv_is_lost()) {
    problem.severity = Severity::warning;
    problem.consequence =
        "DeepLabCut trains from the .h5, which has every label of the CSV; converting the CSV would lose the "
        "rest";
  }
  return problem;
}

Revision revision_towards(const Table& winner, const Table& loser) {
  const Matching matching(winner, loser);
  Revision revision(loser);
  revision.dropped.flip();
  std::size_t next = 0;
  for (std::size_t row = 0; row < winner.rows.size(); ++row) {
    const std::optional<std::size_t> theirs = matching.rows[row];
    std::vector<double> numbers(loser.columns.size());
    for (std::size_t column = 0; column < winner.columns.size(); ++column) {
      const Value& cell = winner.at(row, column);
      numbers[*matching.columns[column]] = cell.number;
      if (theirs && !agree(cell, matching.cell_in(loser, row, column))) {
        revision.cells[*theirs][*matching.columns[column]] = cell.number;
      }
    }
    if (theirs) {
      revision.dropped[*theirs] = false;
      next = *theirs + 1;
    } else {
      revision.inserted[next].push_back({winner.rows[row].path, std::move(numbers)});
    }
  }
  return revision;
}

std::string cell_text(const Value& cell) {
  if (cell.state == Value::State::unparsable) return "text";
  return is_empty(cell) ? "empty" : fmt::format("{:.8g}", cell.number);
}

}  // namespace dsvalidate::dlc
