#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/dataset.h"
#include "model/sample.h"

namespace dsvalidate {

/// Where an image's largest boxes lie. Augmentation changes every byte of a picture, and keeps most of this.
struct Arrangement {
  /// In fractions of the image's sides.
  struct Item {
    std::uint16_t kind = 0;  ///< A hash of the class.
    double x = 0;            ///< Of the centre, from the image's.
    double y = 0;
    double width = 0;
    double height = 0;
  };

  double aspect = 1;          ///< The image's width over its height.
  std::uint32_t objects = 0;  ///< Of the whole image.
  std::vector<Item> items;    ///< The largest first.

  /// At most 82 bytes, which partial results store. None for an image without boxes.
  static std::string packed(const Sample& sample, const Storage& storage);
  static Arrangement unpacked(std::string_view bytes, std::uint32_t objects);
};

/// How well a flip, a quarter turn, a small crop and a small rotation make one arrangement of another.
struct Agreement {
  /// Two unrelated photos agree so well about once in 2 to this power. 0 for no agreement.
  double bits = 0;
  bool whole = false;  ///< No object of either is left over.
};

Agreement agreement(const Arrangement& a, const Arrangement& b);

}  // namespace dsvalidate
