#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "checks/image_index.h"
#include "dsvalidate/finding.h"
#include "engine/rule_settings.h"
#include "model/dataset.h"

namespace dsvalidate {

/// Where a sample is, or one of its objects or points.
Place place_in(const Dataset& dataset, const Sample& sample, std::optional<std::uint32_t> object = {},
               std::optional<std::uint32_t> point = {});

Finding finding_in_sample(const Problem& problem, const Verdict& verdict, const Dataset& dataset,
                          const Sample& sample);
Finding late_finding(const LateProblem& late, const Verdict& verdict, const Dataset& dataset,
                     const ImageIndex& index);

}  // namespace dsvalidate
