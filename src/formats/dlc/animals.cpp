#include "formats/dlc/animals.h"

#include <fmt/core.h>

#include <map>
#include <optional>

#include "model/text.h"

namespace dsvalidate::dlc {
namespace {

/// pandas calls an empty header cell "Unnamed: 3_level_1", and saves that name.
bool unnamed(const std::string& name) { return name.empty() || name.starts_with("Unnamed:"); }

struct Found {
  const Column* column = nullptr;
  std::optional<std::size_t> x;
  std::optional<std::size_t> y;
};

class HeaderReader {
 public:
  Header read(const Table& table) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) add_column(table, i);
    for (const Found& point : points_) add_point(point);
    return std::move(header_);
  }

 private:
  void fault(std::string cause) {
    if (header_.fault.empty()) header_.fault = std::move(cause);
  }

  void add_column(const Table& table, std::size_t index) {
    const Column& column = table.columns[index];
    if (column.coord == "likelihood") {
      header_.likelihoods = true;
      return;
    }
    if (unnamed(column.scorer) || unnamed(column.bodypart) ||
        (table.multi_animal && unnamed(column.individual))) {
      fault(fmt::format(
          "coordinate column {} has an empty or \"Unnamed\" header cell; put its name back by hand",
          index + 1));
    }
    if (column.coord != "x" && column.coord != "y") {
      fault(fmt::format("{} has the coordinate {}, and labels may hold only x and y",
                        in_quotes(column.point_name()), in_quotes(column.coord)));
      return;
    }
    const auto [entry, is_new] = places_.try_emplace({column.individual, column.bodypart}, points_.size());
    if (is_new) points_.push_back({.column = &column});
    std::optional<std::size_t>& axis =
        column.coord == "x" ? points_[entry->second].x : points_[entry->second].y;
    if (axis) {
      fault(fmt::format("{} has two {} columns", in_quotes(column.point_name()), column.coord));
    } else {
      axis = index;
    }
  }

  void add_point(const Found& point) {
    const Column& column = *point.column;
    if (!point.x || !point.y) {
      fault(fmt::format("{} has no {} column", in_quotes(column.point_name()), point.x ? "y" : "x"));
      return;
    }
    const auto [entry, is_new] = animals_.try_emplace(column.individual, header_.animals.size());
    if (is_new)
      header_.animals.push_back(
          {.name = column.individual, .schema = {.one_body = column.individual != kSingle}});
    Animal& animal = header_.animals[entry->second];
    animal.schema.names.push_back(column.bodypart);
    animal.points.push_back({*point.x, *point.y});
  }

  Header header_;
  std::vector<Found> points_;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places_;
  std::map<std::string_view, std::size_t> animals_;
};

}  // namespace

Header read_header(const Table& table) { return HeaderReader().read(table); }

}  // namespace dsvalidate::dlc
