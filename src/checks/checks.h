#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "checks/geometry.h"
#include "dsvalidate/options.h"
#include "model/dataset.h"
#include "model/loader.h"
#include "model/sample.h"

namespace dsvalidate {

/// A list of classes, ready for look-ups.
class ClassTable {
 public:
  explicit ClassTable(ClassList list);

  const ClassList& list() const { return list_; }
  const std::vector<std::string>& names() const { return names_; }
  /// As TensorFlow matches text: exactly, against names and display names, with the larger id winning.
  std::optional<std::int64_t> id_of(const std::string& text) const;
  bool has_id(std::int64_t id) const { return ids_.contains(id); }
  std::int64_t largest_id() const { return largest_id_; }

 private:
  ClassList list_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, std::int64_t> by_text_;
  std::unordered_set<std::int64_t> ids_;
  std::int64_t largest_id_ = 0;
};

// Sample checks: pure functions from one sample to its problems. They know formats only through Storage.

struct Trainer;

/// What a dataset's samples are held against.
struct CheckContext {
  Storage storage;
  Loader loader;
  MinSize min_size;
  double min_iou = 0.3;
  const Trainer* trainer = nullptr;
  bool check_anchors = false;
  std::optional<std::uint64_t> max_boxes;
  const ClassTable* label_map = nullptr;
  const ClassTable* own_classes = nullptr;  ///< Those that the dataset declares.
  bool images_sought = false;               ///< Image files were looked for, so one not found is missing.
  std::uint16_t channels = 0;               ///< As Dataset::channels.
};

using Problems = std::vector<Problem>;

/// Appends what every sample check finds.
void check_sample(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                  Problems& problems);

void check_image(const Sample& sample, const Canvas& canvas, const CheckContext& context, Problems& problems);
void check_boxes(const Sample& sample, const Canvas& canvas, const CheckContext& context, Problems& problems);
void check_shapes(const Sample& sample, const Canvas& canvas, const Storage& storage, Problems& problems);
void check_model_limits(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                        Problems& problems);
void check_keypoints(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                     Problems& problems);
void check_labels(const Sample& sample, const CheckContext& context, Problems& problems);
/// For a loader that verifies. It comes last, since it tells which of the others' problems cost the image.
void check_verified(const Sample& sample, const Canvas& canvas, const CheckContext& context,
                    Problems& problems);

/// A valid box that repeats an earlier one of the same class.
struct Duplicate {
  std::uint32_t later = 0;
  std::uint32_t first = 0;
  bool many = false;  ///< It stands three times or more, as a parked car does in the frames of a video.
};

/// Whether there are few objects, and `number_of` gives no two the same. It spares most images a sort.
template <typename NumberOf>
bool all_differ(const std::vector<Object>& objects, const NumberOf& number_of) {
  std::array<double, 32> numbers{};
  if (objects.size() > numbers.size()) return false;
  int equal = 0;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    numbers[i] = number_of(objects[i]);
    equal += static_cast<int>(!std::isfinite(numbers[i]));
    for (std::size_t j = 0; j < i; ++j) equal += static_cast<int>(numbers[j] == numbers[i]);
  }
  return equal == 0;
}

/// In the order of the objects.
std::vector<Duplicate> duplicate_boxes(const Sample& sample, const Canvas& canvas, const Storage& storage);

}  // namespace dsvalidate
