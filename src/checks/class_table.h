#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/dataset.h"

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

}  // namespace dsvalidate
