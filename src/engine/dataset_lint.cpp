#include "engine/dataset_lint.h"

#include "engine/findings.h"
#include "fixes/guards.h"
#include "model/packed_finding.h"

namespace dsvalidate {
namespace {

/// What the batches of one dataset share.
struct Pass {
  const Job& job;
  std::size_t number;
  FileSystem& fs;
  const CheckContext& context;
  const RuleSettings& settings;
  const LintHooks& hooks;
  const PackedSink& findings;
  DatasetState state;
};

class LintBatch final : public BatchHandler {
 public:
  explicit LintBatch(Pass& pass)
      : pass_(pass), survey_(pass.hooks.survey != nullptr ? pass.hooks.survey->fork() : nullptr) {}

  void add(Sample& sample, SampleKey key) override {
    if (pass_.hooks.transform) pass_.hooks.transform(pass_.number, sample, key, pass_.context);
    const Frame frame = frame_of(sample, pass_.context.traits);
    state_.add(sample, key, frame, pass_.context.traits, pass_.job.splits);
    if (!pass_.findings) return;
    problems_ = sample.problems;
    check_sample(sample, frame, pass_.context, problems_);
    findings_.clear();
    for (const Problem& problem : problems_) {
      const auto verdict =
          pass_.settings.judge(problem, pass_.job.trainer.get(), pass_.context.traits.format);
      if (!verdict) continue;
      Finding finding = finding_in_sample(problem, *verdict, pass_.job.dataset, sample);
      finding.dataset = pass_.number;
      finding.fix = fix_for(problem, sample, frame, pass_.context);
      pack(finding, packed_);
      if (survey_) findings_.push_back(std::move(finding));
    }
    if (survey_) survey_->add({pass_.fs, pass_.job, pass_.number, sample, frame, findings_});
  }

  void commit() override {
    pass_.state.merge(state_);
    if (!packed_.empty()) pass_.findings(packed_);
    if (survey_) pass_.hooks.survey->merge(*survey_);
  }

 private:
  Pass& pass_;
  std::unique_ptr<Survey> survey_;
  DatasetState state_;
  std::string packed_;
  Problems problems_;
  std::vector<Finding> findings_;
};

}  // namespace

DatasetState lint_dataset(Job& job, std::size_t number, Environment& environment,
                          const RuleSettings& settings, const LintHooks& hooks, const PackedSink& findings) {
  Scan scan(job, environment);
  scan.context().check_anchors = settings.is_on("box-no-anchor");
  Pass pass{job, number, environment.fs, scan.context(), settings, hooks, findings, {}};
  scan.run([&] { return std::make_unique<LintBatch>(pass); });
  return std::move(pass.state);
}

}  // namespace dsvalidate
