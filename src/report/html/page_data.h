#pragma once

#include <string>
#include <vector>

#include "dsvalidate/lint.h"
#include "model/statistics.h"
#include "report/html/selection.h"

namespace dsvalidate::html {

/// The JSON that the page's script reads. It holds no '<', so nothing in it can end its script element.
std::string page_data(const std::vector<RuleGroup>& groups, const Statistics& statistics,
                      const Summary& summary);

}  // namespace dsvalidate::html
