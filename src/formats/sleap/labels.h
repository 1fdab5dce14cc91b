#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/sample.h"
#include "syntax/hdf5.h"

namespace dsvalidate::sleap {

using Column = std::vector<double>;

struct Video {
  std::string name;
  std::optional<Size> size;
  std::vector<std::string> images;       ///< Where it is a sequence of image files.
  std::string dataset;                   ///< Where the .slp holds its frames.
  std::map<double, std::uint64_t> rows;  ///< In that dataset, by frame number.
  bool encoded = false;                  ///< Each of those rows is an image file.
};

/// The tables of an .slp file, as stored. Nothing says yet that their numbers lead anywhere.
struct Labels {
  struct Frames {
    Column video, number, first, end;
  };
  struct Instances {
    Column type, skeleton, track, first, end;
  };
  struct Points {
    Column x, y, visible;
  };

  Frames frames;
  Instances instances;
  Points points;
  std::vector<KeypointSchema> skeletons;
  std::vector<std::string> tracks;
  std::map<double, Video> videos;   ///< By the number that frames know them by.
  std::vector<std::string> unread;  ///< The other kinds of annotation that it holds.
};

inline constexpr double kUserInstance = 0;

/// Throws Malformed, or Error for a file that needs a newer reader.
Labels read_labels(const hdf5::File& file, const std::string& path);

/// Whether it has instances, and a model made them all. Throws Malformed.
bool holds_only_predictions(const hdf5::File& file);

/// `number` as a place in a list of `size` items.
std::optional<std::size_t> index_in(double number, std::size_t size);

}  // namespace dsvalidate::sleap
