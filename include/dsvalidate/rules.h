#pragma once

#include <span>
#include <string_view>

#include "dsvalidate/finding.h"

namespace dsvalidate {

/// One rule, as its page under rules/ defines it. The views are valid for the life of the program.
struct Rule {
  std::string_view id;
  Severity severity = Severity::error;  ///< With no model named.
  Effect effect = Effect::advice;       ///< Likewise.
  bool needs_model = false;      ///< One trainer's limit: it fires only when a model that has it is named.
  std::string_view summary;      ///< One line: what it finds.
  std::string_view consequence;  ///< One line: what trainers do with it.
  std::string_view page;         ///< Markdown.
};

/// Every rule, sorted by id.
std::span<const Rule> rules();

/// Null for an unknown id.
const Rule* find_rule(std::string_view id);

}  // namespace dsvalidate
