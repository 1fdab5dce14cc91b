#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lint/scan.h"
#include "model/statistics.h"

namespace dsvalidate {

/// What tables and pictures call an object's class: its text, or else the name of its id.
std::string class_name(const Object& object, const Job& job);

/// Counts images, objects, classes, box sizes and keypoints. It keeps nothing for each box.
class StatisticsSurvey final : public Survey {
 public:
  std::unique_ptr<Survey> fork() const override { return std::make_unique<StatisticsSurvey>(); }
  void add(const SampleView& view) override;
  void merge(Survey& batch) override;

  /// What has been counted so far.
  const Statistics& counts() const { return statistics_; }
  /// Takes in the counts of one of `job`'s record files, which all its splits list whole.
  void add_counted(const Job& job, Statistics counts);

  /// Gives up the counts, after the lint. With `min_iou`, it also maps the first model that has anchors.
  Statistics finish(std::optional<double> min_iou = {});

 private:
  PointCoverage& point_named(std::string_view name, std::size_t likely_index);
  /// Returns how many are labelled.
  std::uint64_t add_points(const Object& object, const Storage& storage);
  void add_declarations(const Job& job);

  Statistics statistics_;
  std::map<std::string, std::size_t, std::less<>> point_indices_;
  const Job* job_ = nullptr;  ///< That of the latest sample or batch. Valid only during the lint.
  std::vector<Class> declared_;
  std::shared_ptr<const Trainer> trainer_;
};

std::string stats_text(const Statistics& statistics, const Summary& summary, bool colour);

}  // namespace dsvalidate
