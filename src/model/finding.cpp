#include "dsvalidate/finding.h"

#include <array>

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

}  // namespace dsvalidate
