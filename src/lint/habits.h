#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "dsvalidate/finding.h"
#include "model/dataset.h"
#include "model/sample.h"
#include "trainers/verdict.h"

namespace dsvalidate {

/// Sums up the problems that name a Habit, so that one exporter's mistake is one finding.
class Habits {
 public:
  void add(const Problem& problem, const Verdict& verdict, const Dataset& dataset, const Sample& sample);
  void merge(const Habits& later);
  /// In the order of their first cases, each with the worst verdict on any.
  std::vector<Finding> conclude(const Dataset& dataset) const;

 private:
  struct Sum {
    Problem first;  ///< Its `cases` count them all.
    Place place;
    Verdict verdict;
  };

  Sum* sum_of(const Problem& problem);

  std::vector<Sum> sums_;
};

}  // namespace dsvalidate
