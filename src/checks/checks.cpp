#include "checks/checks.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace dsvalidate {

ClassTable::ClassTable(ClassList list) : list_(std::move(list)) {
  for (const Class& entry : list_.classes) {
    const std::int64_t id = entry.id.value_or(0);
    ids_.insert(id);
    largest_id_ = std::max(largest_id_, id);
    for (const std::string& text : {entry.name, entry.display_name}) {
      if (text.empty()) continue;
      const auto [known, added] = by_text_.try_emplace(text, id);
      known->second = std::max(known->second, id);
      if (added) names_.push_back(text);
    }
  }
  std::ranges::stable_sort(names_, [](const std::string& a, const std::string& b) {
    return std::ranges::lexicographical_compare(a, b, {}, ascii::lower, ascii::lower);
  });
}

std::optional<std::int64_t> ClassTable::id_of(const std::string& text) const {
  const auto found = by_text_.find(text);
  if (found == by_text_.end()) return std::nullopt;
  return found->second;
}

void check_sample(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                  Problems& problems) {
  if (sample.kind == Sample::Kind::image) check_image(sample, canvas, context, problems);
  check_boxes(sample, canvas, context, problems);
  check_shapes(sample, canvas, context.storage, problems);
  check_model_limits(sample, canvas, context, problems);
  check_keypoints(sample, canvas, context, problems);
  check_labels(sample, context, problems);
  if (context.loader.verifies) check_verified(sample, canvas, context, problems);
  if (problems.size() > 1) std::ranges::stable_sort(problems, {}, &Problem::object);
}

}  // namespace dsvalidate
