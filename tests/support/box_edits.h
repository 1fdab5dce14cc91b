#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "model/edit.h"
#include "model/sample.h"

namespace dsvalidate::test {

using Numbers = std::array<double, 4>;

inline Numbers numbers_of(const Object& object) {
  const Box& box = object.box.value();
  return {box[0].number, box[1].number, box[2].number, box[3].number};
}

/// Exchanges an object's two values on the x axis.
inline SetBox swap_x(const Sample& sample, std::uint32_t object) {
  Box box = sample.objects.at(object).box.value();
  std::swap(box[0], box[2]);
  return {object, box};
}

inline SetBox set_value(const Sample& sample, std::uint32_t object, std::size_t slot, Value value) {
  Box box = sample.objects.at(object).box.value();
  box.at(slot) = value;
  return {object, box};
}

}  // namespace dsvalidate::test
