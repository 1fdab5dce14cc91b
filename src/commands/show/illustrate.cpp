#include <algorithm>
#include <atomic>
#include <map>
#include <tuple>

#include "commands/show/scene.h"
#include "commands/show/show.h"
#include "fix/plan.h"
#include "lint/findings.h"
#include "lint/run.h"
#include "model/rules.h"

namespace dsvalidate {
namespace {

constexpr int kThumbnailSide = 320;
constexpr std::string_view kNormalize = "--normalize";

struct Order {
  const Finding* finding = nullptr;
  Illustration* result = nullptr;
  /// Set as batches commit, so that of samples which share a name the first is shown, and few are drawn.
  std::atomic<bool> taken = false;
};

/// What the batches of one dataset share.
struct DrawPass {
  const Job& job;
  FileSystem& fs;
  std::multimap<std::string_view, Order> orders;  ///< By image name.
  std::optional<FixPlan> normalize;
  const CheckContext* context = nullptr;
};

bool is_about(const Finding& finding, const Sample& sample, const Dataset& dataset) {
  if (finding.record != sample.record) return false;
  const Place place = place_in(dataset, sample, finding.object);
  // Two frames may share a name, and then only the row tells them apart.
  if (dataset.storage.video_frames && finding.line && place.line != finding.line) return false;
  return place.file == finding.file && place.annotation == finding.annotation;
}

Illustration draw(const Finding& finding, const Sample& sample, SampleKey key, const DrawPass& pass) {
  const auto scene = [&](const Sample& shown, std::span<const Finding> marks) {
    const Canvas canvas = canvas_of(shown, pass.job.dataset.storage);
    return scene_of({pass.fs, pass.job, finding.dataset, shown, canvas, marks, *pass.context}, marks);
  };
  const Scene before = scene(sample, {&finding, 1});
  const bool by_cause = pass.normalize && finding.rule.starts_with("box-");
  if (by_cause || !finding.fix.empty()) {
    const FixPlan plan = by_cause ? *pass.normalize : FixPlan{.repairs = repairs_for(finding)};
    const SampleFix fix = fix_sample(sample, key, plan, *pass.context);
    if (!fix.edits.empty() && fix.fixed.kind == sample.kind) {
      Illustration result;
      std::tie(result.before, result.after) = draw_thumbnails(before, scene(fix.fixed, {}), kThumbnailSide);
      result.fix = by_cause ? kNormalize : finding.fix;
      return result;
    }
  }
  return {.before = draw_thumbnail(before, kThumbnailSide)};
}

class DrawBatch final : public BatchHandler {
 public:
  explicit DrawBatch(DrawPass& pass) : pass_(pass) {}

  void add(Sample& sample, SampleKey key) override {
    if (sample.objects.empty() && !sample.probed) return;
    const auto [first, last] = pass_.orders.equal_range(sample.image);
    for (auto entry = first; entry != last; ++entry) {
      Order& order = entry->second;
      if (order.taken || drawn_.contains(&order) || !is_about(*order.finding, sample, pass_.job.dataset))
        continue;
      drawn_[&order] = draw(*order.finding, sample, key, pass_);
    }
  }

  void commit() override {
    for (auto& [order, illustration] : drawn_) {
      if (!order->taken.exchange(true)) *order->result = std::move(illustration);
    }
  }

 private:
  DrawPass& pass_;
  std::map<Order*, Illustration> drawn_;
};

/// Empty when the cause cannot be undone.
std::optional<FixPlan> normalize_plan(Job& job, std::size_t number, Environment& environment) {
  const DatasetState state =
      lint_dataset(job, number, environment, RuleSettings(environment.options), {}, {});
  FixPlan plan = plan_from({.normalize = true}, job, state, environment.options);
  if (!plan.undo) return std::nullopt;
  return plan;
}

void draw_dataset(Job& job, std::size_t number, Environment& environment, std::span<const Finding> findings,
                  std::span<Illustration> results) {
  DrawPass pass{.job = job, .fs = environment.fs};
  bool has_cause = false;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    if (finding.dataset != number) continue;
    has_cause = has_cause || finding.fix == kNormalize;
    if (finding.image.empty() && !finding.record && !finding.object) continue;
    if (finding.rule == RuleId("image-missing")) continue;  // A blank frame would add nothing.
    Order& order = pass.orders.emplace(std::piecewise_construct, std::tie(finding.image), std::tie())->second;
    order.finding = &finding;
    order.result = &results[i];
  }
  if (pass.orders.empty()) return;
  std::vector<std::string>& files = job.dataset.files;
  const bool records = job.dataset.storage.records;
  if (records)
    std::erase_if(files, [&](const std::string& file) { return file == "-" || !is_file(pass.fs, file); });
  if (has_cause) pass.normalize = normalize_plan(job, number, environment);
  if (records) {
    std::erase_if(files, [&](const std::string& file) {
      return std::ranges::none_of(pass.orders,
                                  [&](const auto& entry) { return entry.second.finding->file == file; });
    });
  }
  Scan scan(job, environment);
  pass.context = &scan.context();
  scan.run([&] { return std::make_unique<DrawBatch>(pass); });
}

}  // namespace

std::vector<Illustration> illustrate(Workload workload, Options options, std::span<const Finding> findings) {
  std::vector<Illustration> results(findings.size());
  FileSystem& fs = local_file_system();
  options.image_check = std::min(options.image_check, ImageCheck::header);
  options.progress = nullptr;
  Environment environment(fs, options, workload);
  for (std::size_t i = 0; i < workload.jobs.size(); ++i) {
    draw_dataset(workload.jobs[i], i, environment, findings, results);
  }
  return results;
}

}  // namespace dsvalidate
