#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/edit.h"
#include "model/sample.h"

namespace dsvalidate::test {

using Numbers = std::array<double, 4>;

inline Numbers numbers_of(const Object& object) {
  const Box& box = object.outline_box ? *object.outline_box : object.box.value();
  return {box[0].number, box[1].number, box[2].number, box[3].number};
}

/// Exchanges an object's two values on the x axis.
inline std::vector<Edit> swap_x(const Sample& sample, std::uint32_t object) {
  const Box& box = sample.objects.at(object).box.value();
  return {SetValue{box[0], box[2]}, SetValue{box[2], box[0]}};
}

inline SetValue set_value(const Sample& sample, std::uint32_t object, std::size_t slot, Value value) {
  return {sample.objects.at(object).box.value().at(slot), value};
}

}  // namespace dsvalidate::test
