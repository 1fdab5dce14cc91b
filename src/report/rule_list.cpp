#include "report/rule_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "dsvalidate/rules.h"
#include "report/wording.h"

namespace dsvalidate {

std::string rule_list_text(bool colour) {
  const Style style(colour);
  const std::size_t width =
      std::ranges::max(rules(), {}, [](const Rule& rule) { return rule.id.size(); }).id.size();
  std::string text;
  for (const Rule& rule : rules()) {
    text += fmt::format("{:<{}}  {}  {:<14}  {}\n", rule.id, width,
                        style.of(rule.severity, fmt::format("{:<7}", name_of(rule.severity))),
                        name_of(rule.effect), rule.summary);
  }
  return text;
}

std::string rule_list_json() {
  nlohmann::ordered_json document{{"schema", 1}};
  for (const Rule& rule : rules()) {
    document["rules"].push_back({{"id", rule.id},
                                 {"severity", name_of(rule.severity)},
                                 {"effect", name_of(rule.effect)},
                                 {"needs_model", rule.needs_model},
                                 {"summary", rule.summary}});
  }
  return document.dump(1) + "\n";
}

}  // namespace dsvalidate
