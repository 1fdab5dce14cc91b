#include "engine/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/baseline_file.h"
#include "model/text.h"

namespace dsvalidate {
namespace {

bool breaks_training(const Finding& finding) {
  return finding.effect == Effect::nan_loss || finding.effect == Effect::crash;
}

void add_refusals(const BaselineSummary& counts, Summary& summary) {
  if (counts.refused == 0) return;
  summary.remarks.push_back(
      fmt::format("The baseline does not cover {} that will break training; --write-baseline with "
                  "--baseline-all accepts those too.",
                  counted(counts.refused, "finding")));
}

class StoredBaseline final : public Baseline {
 public:
  StoredBaseline(FileSystem& fs, const std::string& file, const RuleSettings& settings)
      : entries_(read_baseline(fs, file)), counts_{.file = file} {
    // A rule that does not run says nothing about its entries.
    std::erase_if(entries_, [&](const BaselineEntry& entry) {
      return entry.rule != nullptr && !settings.is_on(entry.rule->id);
    });
    std::ranges::sort(entries_, {}, &BaselineEntry::fingerprint);
    merge_equal_entries();
  }

  bool hides(const Finding& finding) override {
    const auto entry =
        std::ranges::lower_bound(entries_, finding.fingerprint, {}, &BaselineEntry::fingerprint);
    if (entry == entries_.end() || entry->fingerprint != finding.fingerprint || entry->count == 0)
      return false;
    --entry->count;
    const bool accepted = entry->breaks_training || !breaks_training(finding);
    ++(accepted ? counts_.hidden : counts_.refused);
    return accepted;
  }

  void finish(Summary& summary) override {
    for (const BaselineEntry& entry : entries_) counts_.stale += entry.count;
    std::string remark =
        fmt::format("The baseline {} hid {}", counts_.file, counted(counts_.hidden, "known finding"));
    if (counts_.stale > 0) {
      remark += fmt::format("; {} no longer, which --write-baseline would remove",
                            counted(counts_.stale, "more occurs", "more occur"));
    }
    summary.remarks.push_back(remark + ".");
    add_refusals(counts_, summary);
    summary.baseline = counts_;
  }

 private:
  /// Leaves the whole count with the first of them, which is the one that a search finds.
  void merge_equal_entries() {
    for (std::size_t i = entries_.size(); i-- > 1;) {
      BaselineEntry& before = entries_[i - 1];
      if (before.fingerprint != entries_[i].fingerprint) continue;
      before.count += std::exchange(entries_[i].count, 0);
      before.breaks_training |= entries_[i].breaks_training;
    }
  }

  std::vector<BaselineEntry> entries_;
  BaselineSummary counts_;
};

class NewBaseline final : public Baseline {
 public:
  NewBaseline(FileSystem& fs, const std::string& file, bool all)
      : writer_(fs, file), all_(all), counts_{.file = file, .written = true} {}

  bool hides(const Finding& finding) override {
    const bool accepted = all_ || !breaks_training(finding);
    if (accepted) writer_.add(finding, breaks_training(finding));
    ++(accepted ? counts_.hidden : counts_.refused);
    return accepted;
  }

  void finish(Summary& summary) override {
    writer_.write();
    summary.remarks.push_back(
        fmt::format("Wrote {} to the baseline {}.", counted(counts_.hidden, "finding"), counts_.file));
    add_refusals(counts_, summary);
    summary.baseline = counts_;
  }

 private:
  BaselineWriter writer_;
  bool all_;
  BaselineSummary counts_;
};

}  // namespace

std::unique_ptr<Baseline> open_baseline(FileSystem& fs, const Options& options,
                                        const RuleSettings& settings) {
  if (!options.write_baseline.empty())
    return std::make_unique<NewBaseline>(fs, options.write_baseline, options.baseline_all);
  if (!options.baseline.empty()) return std::make_unique<StoredBaseline>(fs, options.baseline, settings);
  return nullptr;
}

}  // namespace dsvalidate
