#include "checks/loads.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "checks/stored.h"

namespace dsvalidate {
namespace {

constexpr std::array kLoadCounts{&Load::images, &Load::objects, &Load::backgrounds, &Load::listed_images,
                                 &Load::listed_objects};

void add_load(Load& sum, const Load& more) {
  for (const auto count : kLoadCounts) sum.*count += more.*count;
}

Load load_of(const Seen& seen) {
  const Sample& sample = seen.sample;
  const bool is_image = sample.kind == Sample::Kind::image;
  const Loss whole = is_image ? std::max(seen.losses.whole, sample.loss) : Loss::image;
  Load load{.listed_images = is_image ? 1U : 0U};
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    const Object& object = sample.objects[i];
    if (!is_seen(object, seen.storage)) continue;
    ++load.listed_objects;
    const bool lost = whole >= Loss::labels || (object.crowd && seen.loader.skips_crowds) ||
                      std::ranges::binary_search(seen.losses.objects, i);
    load.objects += lost ? 0 : 1;
  }
  load.objects = std::min(load.objects, seen.losses.max_boxes.value_or(load.objects));
  if (whole >= Loss::image) return load;
  load.images = 1;
  load.backgrounds = load.objects == 0 ? 1 : 0;
  return load;
}

}  // namespace

void Loads::add(const Seen& seen) {
  stopped = stopped || std::max(seen.losses.whole, seen.sample.loss) == Loss::all;
  if (seen.losses.by_error) {
    explained.insert(seen.sample.splits.begin(), seen.sample.splits.end());
    if (seen.sample.splits.empty()) explained.emplace();
  }
  if (!seen.has_row()) return;
  const Load one = load_of(seen);
  images += one.listed_images;
  if (seen.sample.splits.empty()) add_load(splits[{}], one);
  for (const std::string& split : seen.sample.splits) add_load(splits[split], one);
}

void Loads::merge(const Loads& later, std::uint64_t /*rows_before*/) {
  for (const auto& [split, theirs] : later.splits) add_load(splits[split], theirs);
  images += later.images;
  stopped = stopped || later.stopped;
  explained.insert(later.explained.begin(), later.explained.end());
}

void Loads::store(stored::State& out) const {
  // A record names no split of its own, so there is one at most.
  for (const auto& [split, one] : splits) {
    for (const auto count : kLoadCounts) out.add_load(one.*count);
  }
  out.set_loader_stopped(stopped);
  out.set_lost_by_error(!explained.empty());
}

void Loads::load(const stored::State& in, const Origin& /*origin*/) {
  stopped = in.loader_stopped();
  if (in.lost_by_error()) explained.emplace();
  if (in.load().empty()) return;
  std::array<std::uint64_t, kLoadCounts.size()> counts{};
  load_counts(in.load(), counts);
  for (std::size_t i = 0; i < counts.size(); ++i) splits[{}].*kLoadCounts[i] = counts[i];
  images = splits[{}].listed_images;
}

std::vector<Load> Loads::conclude(const std::vector<std::string>& dataset_splits) const {
  std::map<std::string, Load> named;
  for (const auto& [split, one] : splits) {
    if (!split.empty() || dataset_splits.empty()) {
      add_load(named[split], one);
      continue;
    }
    for (const std::string& name : dataset_splits) add_load(named[name], one);
  }
  std::vector<Load> all;
  for (auto& [split, one] : named) {
    one.split = split;
    if (stopped) one.images = one.objects = one.backgrounds = 0;
    all.push_back(std::move(one));
  }
  std::ranges::stable_partition(all, [](const Load& one) { return one.split != "test"; });
  return all;
}

void check_splits(std::span<const LoadsOfDataset> datasets, std::vector<LateProblem>& problems) {
  struct Whole {
    Load load;
    std::size_t first = 0;
    bool has_error = false;
  };
  std::map<std::pair<std::string_view, std::string>, Whole> wholes;
  for (std::size_t d = datasets.size(); d-- > 0;) {
    const Dataset& dataset = *datasets[d].dataset;
    for (const Load& load : datasets[d].loads) {
      // One image's own file, named by itself, is no split.
      if (dataset.layout == Dataset::Layout::file && load.listed_images <= 1) continue;
      // Images that no list names are in no split.
      if (load.split.empty() && datasets[d].loads.size() > 1) continue;
      Whole& whole = wholes[{dataset.storage.format, load.split}];
      add_load(whole.load, load);
      whole.first = d;
      whole.has_error =
          whole.has_error || datasets[d].explained.contains("") || datasets[d].explained.contains(load.split);
    }
  }
  for (const auto& [key, whole] : wholes) {
    const auto& [load, first, has_error] = whole;
    const std::string& split = key.second;
    const bool unlabelled = load.listed_objects == 0;
    // A test set often comes without its labels.
    if (split == "test" || load.objects > 0 || load.listed_images == 0 || has_error) continue;
    const std::string what = split.empty() ? "the dataset" : fmt::format("the {} split", split);
    problems.push_back(
        {.problem = {.rule = "split-empty",
                     .message = unlabelled ? fmt::format("{} has {} and no object", what,
                                                         counted(load.listed_images, "image"))
                                           : fmt::format("{} has {}, and the loader keeps none", what,
                                                         counted(load.listed_objects, "object")),
                     .variant = !unlabelled      ? "lost"
                                : split == "val" ? "unscored"
                                                 : "background",
                     .cases = 1},
         .dataset = first,
         .label = split});
  }
}

}  // namespace dsvalidate
