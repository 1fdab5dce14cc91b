#include <fmt/core.h>

#include "model/text.h"
#include "trainers/logs/candidates.h"
#include "trainers/logs/machine.h"

namespace dsvalidate::logs {
namespace {

/// Weighs the causes of a broken loss that lie in the run and not in its data.
class RunCauses {
 public:
  RunCauses(const LogFacts& log, const Quote& failure, Candidates& candidates)
      : log_(log), failure_(failure), machine_(machine_of(log)), candidates_(candidates) {}

  void add_evident() {
    if (on_gpu()) add_gpu_generation();
    add_learning_rate();
    add_mixed_precision();
    add_batch_norm();
  }

  void add_experiments(const DataEvidence& data) {
    if (!data.checked) add_unchecked_data();
    if (on_gpu() && !gpu_suspected_) add_platform();
    if (!rate_suspected_) {
      add("rate-untested", at_once() ? Weight::unlikely : Weight::open, {&failure_}).notes.push_back(shape());
    }
  }

 private:
  Candidate& add(std::string_view id, Weight weight, std::initializer_list<const Quote*> quotes) {
    return candidates_.add(inferred_cause(id), weight, quotes);
  }

  bool on_gpu() const { return !log_.has("cpu-only"); }

  /// The first loss is printed before any weight has been updated.
  bool at_once() const { return log_.curve.count() <= 1; }

  std::string shape() const {
    if (log_.curve.count() == 0) return "the log shows no finite loss before it";
    if (at_once()) return "the log shows just one finite loss before it";
    return fmt::format("{} came before it, with no clear climb at the end",
                       counted(log_.curve.count(), "finite loss", "finite losses"));
  }

  void add_gpu_generation() {
    const Fact* name = log_.find("gpu");
    const Fact* compiled_late = log_.find("gpu-compiled-late");
    const Weight partial = at_once() && !log_.has("uses-faster-rcnn") ? Weight::suspected : Weight::open;
    if (machine_.new_gpu != nullptr && machine_.old_build != nullptr) {
      Candidate& cause =
          add("gpu-newer-than-build", Weight::shown, {name, machine_.new_gpu, machine_.old_build, &failure_});
      if (log_.has("uses-deeplabcut")) cause.advice += " " + inferred_cause("deeplabcut-upgrade").advice;
    } else if (compiled_late != nullptr) {
      add("gpu-compiled-late", Weight::hinted, {compiled_late, &failure_});
    } else if (machine_.old_build != nullptr && machine_.old_gpu == nullptr && at_once()) {
      add("old-build", partial, {machine_.old_build, &failure_}).notes = {shape(), "no GPU is named"};
    } else if (machine_.new_gpu != nullptr && machine_.new_build == nullptr && at_once()) {
      add("new-gpu", partial, {machine_.new_gpu, &failure_}).notes = {shape(),
                                                                      "no framework version is named"};
    } else {
      return;
    }
    gpu_suspected_ = true;
  }

  void add_learning_rate() {
    const LossCurve& curve = log_.curve;
    if (curve.climbs() || curve.exploded()) {
      add("loss-climbed", Weight::indicated, {&log_.last_loss, &failure_})
          .notes.push_back(fmt::format("the loss climbed from {:.4g} to {:.4g}", curve.low(), curve.last()));
    } else if (log_.has("uses-openpifpaf")) {
      const Fact* checkpoint = log_.find("from-checkpoint");
      add(checkpoint != nullptr ? "openpifpaf-fine-tuning" : "openpifpaf-rate", Weight::suspected,
          {checkpoint, &failure_});
    } else {
      return;
    }
    rate_suspected_ = true;
  }

  void add_mixed_precision() {
    const Fact* enabled = log_.find("amp-on");
    const Fact* card = log_.find("gpu-without-fp16");
    if (const Fact* refused = log_.find("amp-check-failed")) {
      add("amp-check-failed", Weight::suspected, {refused, card, &failure_});
    } else if (enabled != nullptr && card != nullptr) {
      add("amp-on-this-gpu", Weight::shown, {card, enabled, &failure_});
    } else if (log_.scale.keeps_falling()) {
      add("amp-scale-falling", Weight::indicated, {&log_.last_scale, &failure_});
    } else if (enabled != nullptr && on_gpu()) {
      add("amp-on", Weight::hinted, {enabled, &failure_});
    } else if (card != nullptr && log_.has("uses-ultralytics") && !log_.has("amp-off")) {
      // It is on there unless it is turned off.
      add("amp-on-this-gpu", Weight::suspected, {card, &failure_});
    }
  }

  /// TensorFlow names whichever NaN variable it meets first, so the name counts only with the batch size.
  void add_batch_norm() {
    const Fact* variance = log_.find("moving-variance-nan");
    const Fact* batch = log_.find("batch-size");
    if (variance == nullptr || (batch != nullptr && batch->value != "1")) return;
    // Faster R-CNN freezes batch norm unless it is told not to.
    if (log_.has("uses-faster-rcnn")) return;
    add("batch-norm-of-one", batch != nullptr ? Weight::indicated : Weight::suspected, {variance, batch});
  }

  /// One bad box breaks a run without warning, whenever its turn comes.
  void add_unchecked_data() {
    if (log_.has("uses-deeplabcut")) {
      add("labels-unchecked", Weight::unlikely, {&failure_}).notes.emplace_back("no dataset was given");
    } else {
      add("data-unchecked", Weight::first_test, {&failure_}).notes = {shape(), "no dataset was given"};
    }
  }

  void add_platform() {
    const Fact* windows = log_.find("windows");
    const Fact* gpu = log_.has("gpu") ? log_.find("gpu") : log_.find("capability");
    const bool gpu_on_windows = windows != nullptr && gpu != nullptr;
    Weight weight = at_once() || gpu_on_windows ? Weight::first_test : Weight::unlikely;
    if (at_once() && gpu_on_windows) weight = Weight::hinted;
    Candidate& cause =
        add(windows != nullptr ? "windows-untested" : "platform-untested", weight, {gpu, windows, &failure_});
    cause.notes.push_back(shape());
    if (machine_.old_gpu != nullptr) {
      cause.notes.emplace_back("this GPU is of a generation that CUDA 10 builds support");
    } else if (machine_.new_gpu == nullptr) {
      cause.advice += " The log names no GPU: pass the output of `nvidia-smi -L` and `pip list` with --env.";
    }
  }

  const LogFacts& log_;
  const Quote& failure_;
  Machine machine_;
  Candidates& candidates_;
  bool gpu_suspected_ = false;
  bool rate_suspected_ = false;
};

}  // namespace

void add_run_causes(const LogFacts& log, const Quote& failure, const DataEvidence& data,
                    Candidates& candidates) {
  RunCauses causes(log, failure, candidates);
  causes.add_evident();
  if (!candidates.any_reaches(Weight::indicated)) causes.add_experiments(data);
}

}  // namespace dsvalidate::logs
