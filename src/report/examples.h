#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "dsvalidate/finding.h"
#include "io/spool.h"

namespace dsvalidate {

/// The findings that a report will show: of each rule the most severe, and among those the first. Memory
/// stays flat with or without a cap.
class Examples {
 public:
  /// 0 keeps all.
  explicit Examples(std::uint64_t per_rule) : per_rule_(per_rule) {}

  void add(const Finding& finding);
  /// Gives them up, in the order they came.
  void drain(const std::function<void(const Finding&)>& take);

 private:
  using Rank = std::pair<int, std::uint64_t>;  // Less is better: severity negated, then arrival.

  std::uint64_t per_rule_;
  std::uint64_t arrived_ = 0;
  std::map<std::string, std::map<Rank, Finding>> kept_;
  Spool all_;
  std::string packed_;
};

}  // namespace dsvalidate
