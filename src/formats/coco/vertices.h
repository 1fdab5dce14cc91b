#pragma once

#include <string>

#include "formats/coco/source.h"
#include "model/edit.h"
#include "model/sample.h"

/// An annotation's polygons or run lengths in full. The scan keeps only their summary.
namespace dsvalidate::coco {

class Segmentations final : public OutlineStore {
 public:
  explicit Segmentations(const Source& source) : source_(source) {}

  /// Of a malformed one, it gives what can be drawn.
  Outline load(const Object& object) const override;
  /// For a well-formed one. It is loaded only where the summary leaves a doubt.
  bool covers_nothing(const Object& object) const;

 private:
  const Source& source_;
};

/// What stands in the place of a polygon that becomes one or more, laid out as it was.
std::string polygons_text(const SetPolygon& edit, Window& window);

}  // namespace dsvalidate::coco
