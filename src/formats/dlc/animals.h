#pragma once

#include <string>
#include <vector>

#include "formats/dlc/table.h"
#include "model/sample.h"

namespace dsvalidate::dlc {

/// The individual under which DeepLabCut files the unique body parts.
inline constexpr std::string_view kSingle = "single";

/// The columns of one individual.
struct Animal {
  struct Point {
    std::size_t x = 0;
    std::size_t y = 0;
  };

  std::string name;  ///< Empty in single-animal data.
  KeypointSchema schema;
  std::vector<Point> points;  ///< One for each of the schema's names.
};

/// What a table's header means.
struct Header {
  std::vector<Animal> animals;
  bool likelihoods = false;
  std::string fault;  ///< Why some columns belong to no point, or have no name. Mostly empty.
};

/// Pairs x and y columns by name, in the order in which individuals and body parts first appear.
Header read_header(const Table& table);

}  // namespace dsvalidate::dlc
