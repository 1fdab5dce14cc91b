#include "model/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "base/embedded.h"
#include "base/text.h"
#include "dsvalidate/rules.h"

namespace dsvalidate {
namespace {

/// A page opens with "key: value" lines between two "---" lines.
Rule parse_page(std::string_view id, std::string_view text) {
  constexpr std::string_view kFence = "\n---\n";
  const std::size_t end = text.find(kFence);
  const auto field = [&](std::string_view key) {
    const std::string prefix = fmt::format("\n{}: ", key);
    const std::size_t at = text.substr(0, end).find(prefix);
    if (end == std::string_view::npos || at == std::string_view::npos) {
      throw std::logic_error(fmt::format("rules/{}.md has no {} in its header", id, key));
    }
    std::string_view value = text.substr(at + prefix.size());
    value = value.substr(0, value.find('\n'));
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  };
  return {.id = id,
          .severity = severity_named(field("severity")).value(),
          .effect = effect_named(field("effect")).value(),
          .needs_model = text.substr(0, end).find("\nneeds-model: true") != std::string_view::npos,
          .summary = field("summary"),
          .consequence = field("consequence"),
          .page = text.substr(text.find_first_not_of('\n', end + kFence.size()))};
}

std::vector<Rule> load_rules() {
  constexpr std::string_view kFolder = "rules/";
  constexpr std::string_view kExtension = ".md";
  std::vector<Rule> all;
  for (auto [id, content] : embedded_files()) {
    if (!id.starts_with(kFolder) || !id.ends_with(kExtension)) continue;
    id.remove_prefix(kFolder.size());
    id.remove_suffix(kExtension.size());
    if (id.find('/') == std::string_view::npos) all.push_back(parse_page(id, content));
  }
  std::ranges::sort(all, {}, &Rule::id);
  return all;
}

}  // namespace

std::span<const Rule> rules() {
  static const std::vector<Rule> all = load_rules();
  return all;
}

const Rule* find_rule(std::string_view id) {
  const auto all = rules();
  const auto found = std::ranges::lower_bound(all, id, {}, &Rule::id);
  return found != all.end() && found->id == id ? &*found : nullptr;
}

std::string fix_flags(const std::set<std::string>& fixes) {
  constexpr std::array<std::string_view, 6> kOrder{"--fix-sizes", "--normalize",       "--swap-coords",
                                                   "--clip",      "--clear-keypoints", "--relabel"};
  std::vector<std::string> flags(fixes.begin(), fixes.end());
  std::ranges::stable_sort(flags, {},
                           [&](const std::string& flag) { return std::ranges::find(kOrder, flag); });
  return join(flags, " ");
}

}  // namespace dsvalidate
