#include "report/rule_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "dsvalidate/rules.h"
#include "report/json_document.h"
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
  Json document{{"schema", kSchema}};
  for (const Rule& rule : rules()) {
    document["rules"].push_back({{"id", rule.id},
                                 {"severity", name_of(rule.severity)},
                                 {"effect", name_of(rule.effect)},
                                 {"needs_model", rule.needs_model},
                                 {"summary", rule.summary}});
  }
  return dump(document, 1) + "\n";
}

}  // namespace dsvalidate
