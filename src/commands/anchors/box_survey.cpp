#include <fmt/core.h>

#include <algorithm>

#include "checks/geometry.h"
#include "commands/anchors/search.h"

namespace dsvalidate {
namespace {

std::uint32_t number_of(const std::string& label, SurveyedDataset& dataset) {
  return dataset.labels.try_emplace(label, static_cast<std::uint32_t>(dataset.labels.size())).first->second;
}

SurveyedBox surveyed(const Box& box, const Frame& frame, const Traits& traits) {
  const BoxState state = state_of(box, frame, traits);
  if (!state.valid()) return {.state = SurveyedBox::State::invalid};
  const auto fractions = in_fractions(state.corners, traits.unit, frame.size);
  if (!fractions) return {.state = SurveyedBox::State::unsized};
  return {.box = {*fractions, frame.size}};
}

}  // namespace

std::string class_name(const Object& object, const Job& job) {
  if (object.label) return *object.label;
  if (!object.class_id) return "(no class)";
  const ClassList& list = job.label_map ? job.label_map->list() : job.dataset.classes;
  const auto found = std::ranges::find(list.classes, object.class_id, &Class::id);
  if (found == list.classes.end()) return fmt::format("class {}", *object.class_id);
  return found->display_name.empty() ? found->name : found->display_name;
}

void BoxSurvey::add(const SampleView& view) {
  SurveyedDataset& dataset = datasets[view.dataset];
  if (!dataset.trainer) dataset.trainer = view.job.trainer;
  if (view.sample.kind != Sample::Kind::image) return;
  if (view.frame.size) ++dataset.image_sizes[{view.frame.size->width, view.frame.size->height}];
  for (const Object& object : view.sample.objects) {
    if (!object.box) continue;
    dataset.boxes.push_back(surveyed(*object.box, view.frame, view.job.dataset.traits));
    dataset.boxes.back().label = number_of(class_name(object, view.job), dataset);
  }
}

void BoxSurvey::merge(Survey& part) {
  for (const auto& [index, from] : static_cast<BoxSurvey&>(part).datasets) {
    SurveyedDataset& into = datasets[index];
    into.trainer = from.trainer;
    for (const auto& [size, count] : from.image_sizes) into.image_sizes[size] += count;
    std::vector<std::uint32_t> numbers(from.labels.size());
    for (const auto& [label, number] : from.labels) numbers[number] = number_of(label, into);
    for (SurveyedBox box : from.boxes) {
      box.label = numbers[box.label];
      into.boxes.push_back(box);
    }
  }
}

}  // namespace dsvalidate
