#pragma once

#include <string>

namespace dsvalidate {

/// Every rule with its default severity, effect and summary.
std::string rule_list_text(bool colour);
std::string rule_list_json();

}  // namespace dsvalidate
