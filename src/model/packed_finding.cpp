#include "model/packed_finding.h"

#include <type_traits>

namespace dsvalidate {
namespace {

template <typename F, typename Visit>
void for_each_field(F& f, const Visit& visit) {
  const auto all = [&](auto&... fields) { (visit(fields), ...); };
  all(f.file, f.record, f.line, f.offset, f.image, f.object, f.label, f.annotation, f.individual, f.point,
      f.keypoint, f.rule, f.severity, f.effect, f.message, f.consequence, f.fix, f.dataset, f.fingerprint,
      f.best_iou);
}

template <typename T>
void put(std::string& bytes, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    put(bytes, static_cast<std::uint32_t>(value.size()));
    bytes += value;
  } else if constexpr (std::is_scalar_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else {
    put(bytes, value.has_value());
    if (value) put(bytes, *value);
  }
}

template <typename T>
void take(std::string_view& bytes, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::uint32_t size = 0;
    take(bytes, size);
    value = bytes.substr(0, size);
    bytes.remove_prefix(size);
  } else if constexpr (std::is_scalar_v<T>) {
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
  } else {
    bool present = false;
    take(bytes, present);
    value.reset();
    if (present) take(bytes, value.emplace());
  }
}

}  // namespace

void pack(const Finding& finding, std::string& bytes) {
  for_each_field(finding, [&](const auto& field) { put(bytes, field); });
}

void unpack(std::string_view& bytes, Finding& finding) {
  for_each_field(finding, [&](auto& field) { take(bytes, field); });
}

}  // namespace dsvalidate
