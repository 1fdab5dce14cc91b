#include "engine/dataset_fix.h"

#include <utility>

namespace dsvalidate {
namespace {

/// What the batches of one dataset share while it is rewritten.
struct Rewrite {
  const Dataset& dataset;
  const FixPlan& plan;
  const CheckContext& context;
  Rewriter* rewriter;  // Null in a dry run.
  const ChangeSink& changed;
  FixCounts counts;
};

class FixBatch final : public BatchHandler {
 public:
  explicit FixBatch(Rewrite& rewrite) : rewrite_(rewrite) {}

  void add(Sample& sample, SampleKey key) override {
    count_classes(sample, before_);
    SampleFix fix = fix_sample(sample, key, rewrite_.plan, rewrite_.context);
    if (fix.edits.empty() && fix.refusals.empty()) return;
    sample.embedded_image = {};
    fix.fixed = {.kind = fix.fixed.kind};
    fixes_.emplace_back(std::move(sample), std::move(fix));
  }

  void commit() override {
    add_counts(rewrite_.counts.before, before_);
    for (const auto& [sample, fix] : fixes_) {
      rewrite_.counts.add(rewrite_.dataset, sample, fix, rewrite_.changed);
      if (rewrite_.rewriter != nullptr && !fix.edits.empty()) rewrite_.rewriter->apply(sample, fix.edits);
    }
  }

 private:
  Rewrite& rewrite_;
  ClassCounts before_;
  std::vector<std::pair<Sample, SampleFix>> fixes_;
};

}  // namespace

FixCounts fix_dataset(Job& job, Environment& environment, const FixPlan& plan, Output* output,
                      const ChangeSink& changed) {
  Scan scan(job, environment);
  const std::unique_ptr<Rewriter> rewriter = output != nullptr ? scan.reader().rewriter(*output) : nullptr;
  Rewrite shared{job.dataset, plan, scan.context(), rewriter.get(), changed, {}};
  scan.run([&] { return std::make_unique<FixBatch>(shared); });
  if (rewriter) rewriter->finish();
  return std::move(shared.counts);
}

}  // namespace dsvalidate
