#include "model/finding.h"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <type_traits>

#include "base/text.h"
#include "dsvalidate/error.h"
#include "dsvalidate/finding.h"
#include "dsvalidate/options.h"
#include "model/value.h"

namespace dsvalidate {
namespace {

constexpr std::array<std::string_view, 3> kSeverities{"note", "warning", "error"};
constexpr std::array<std::string_view, 4> kEffects{"nan-loss", "crash", "silently-wrong", "advice"};

template <typename Enum, std::size_t N>
std::optional<Enum> named(const std::array<std::string_view, N>& names, std::string_view name) {
  for (std::size_t i = 0; i < N; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Severity severity) { return kSeverities.at(static_cast<std::size_t>(severity)); }
std::string_view name_of(Effect effect) { return kEffects.at(static_cast<std::size_t>(effect)); }
std::optional<Severity> severity_named(std::string_view name) { return named<Severity>(kSeverities, name); }
std::optional<Effect> effect_named(std::string_view name) { return named<Effect>(kEffects, name); }

MinSize MinSize::parse(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  std::string_view digits = lower;
  const bool pixels = digits.ends_with("px");
  const bool percent = digits.ends_with('%');
  digits.remove_suffix((pixels ? 2 : 0) + (percent ? 1 : 0));
  const Value value = parse_value(digits, 0);
  if (!value.finite() || value.number < 0 || (percent && value.number > 100)) {
    throw Error(fmt::format("{} is not a size: write a share of the image, as 0.02 or 2%, or pixels, as 16px",
                            in_quotes(text)));
  }
  if (!pixels && !percent && value.number >= 1) {
    throw Error(fmt::format("the size {0} needs a unit: write {0}px or {0}%", digits));
  }
  return {.value = percent ? value.number / 100 : value.number, .in_pixels = pixels};
}

std::string MinSize::text() const {
  return in_pixels ? fmt::format("{:g}px", value) : fmt::format("{:g}%", value * 100);
}

namespace {

template <typename F, typename Visit>
void for_each_field(F& f, const Visit& visit) {
  const auto all = [&](auto&... fields) { (visit(fields), ...); };
  all(f.file, f.record, f.line, f.offset, f.image, f.object, f.label, f.annotation, f.individual, f.point,
      f.keypoint, f.rule, f.severity, f.effect, f.message, f.consequence, f.fix, f.dataset, f.fingerprint,
      f.best_iou, f.detail, f.cases);
}

/// Gives `write` each run of bytes in turn.
template <typename T, typename Write>
void put(const Write& write, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    put(write, static_cast<std::uint32_t>(value.size()));
    write(value.data(), value.size());
  } else if constexpr (std::is_scalar_v<T>) {
    write(&value, sizeof value);
  } else {
    put(write, value.has_value());
    if (value) put(write, *value);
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

[[gnu::flatten]] void pack(const Finding& finding, std::string& bytes) {
  std::size_t end = bytes.size();
  std::size_t room = end;
  const auto measure = [&](const void* /*data*/, std::size_t size) { room += size; };
  for_each_field(finding, [&](const auto& field) { put(measure, field); });
  bytes.resize(room);
  const auto copy = [&](const void* data, std::size_t size) {
    std::memcpy(bytes.data() + end, data, size);
    end += size;
  };
  for_each_field(finding, [&](const auto& field) { put(copy, field); });
}

[[gnu::flatten]] void unpack(std::string_view& bytes, Finding& finding) {
  for_each_field(finding, [&](auto& field) { take(bytes, field); });
}

}  // namespace dsvalidate
