#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lint/scan.h"
#include "model/geometry.h"
#include "trainers/anchors.h"

namespace dsvalidate {

/// A valid box, with the size of its image where that is known.
struct SizedBox {
  Rect fractions;
  std::optional<Size> image;
};

/// Looks for generator settings under which more of `boxes` reach `threshold`, with at most twice the anchors
/// on an image of size `usual`. The resizer and the network stay as they are. The result is the best that was
/// found, which may be no better than the model's own, and each of its numbers survives being written to a
/// config. `model` must have anchors for `usual` and for each box. The time grows with the boxes, so give a
/// sample.
AnchorSettings search_anchors(const AnchorModel& model, std::span<const SizedBox> boxes, double threshold,
                              std::optional<Size> usual);

/// What tables call an object's class: its text, or else the name of its id.
std::string class_name(const Object& object, const Job& job);

struct SurveyedBox {
  enum class State : std::uint8_t { usable, invalid, unsized };

  SizedBox box;
  std::uint32_t label = 0;  ///< Its number in SurveyedDataset::labels.
  State state = State::usable;
};

struct SurveyedDataset {
  std::shared_ptr<const Trainer> trainer;  ///< Null for none.
  std::vector<SurveyedBox> boxes;          ///< In the dataset's order.
  std::map<std::string, std::uint32_t> labels;
  std::map<std::pair<double, double>, std::uint64_t> image_sizes;  ///< How many images have each.
};

/// Keeps every box, so that anchors which are not known yet can be tried on it.
class BoxSurvey : public Survey {
 public:
  std::unique_ptr<Survey> fork() const override { return std::make_unique<BoxSurvey>(); }
  void add(const SampleView& view) override;
  void merge(Survey& part) override;

  std::map<std::size_t, SurveyedDataset> datasets;  ///< By index into Summary::datasets.
};

}  // namespace dsvalidate
