#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/dataset.h"
#include "model/sample.h"
#include "syntax/xml.h"

/// The shapes of a CVAT export, which are alike under an <image> and a <track>.
namespace dsvalidate::cvat {

/// Empty when the element has no such attribute.
std::string_view text_of(const xml::Element& element, std::string_view attribute);
/// A decimal comma is read as a point.
Value number_of(const xml::Element& element, std::string_view attribute);

bool is_shape(const xml::Element& element);
/// False where a track's object is out of sight.
bool is_shown(const xml::Element& shape);

/// The one problem of a file whose numbers have decimal commas.
std::optional<Problem> decimal_commas_in(const std::vector<xml::Element>& elements);

/// The labels that <meta> lists, and the points of each skeleton.
class Labels {
 public:
  Labels() = default;
  Labels(const xml::Element& list, const std::vector<xml::Element>& elements);

  const std::vector<Class>& classes() const { return classes_; }
  /// Adds `shape` to the sample as an object, whatever is wrong with it, so that a fix can drop it. `owner`
  /// has the label: the track, or else the shape itself.
  void read(const xml::Element& shape, const xml::Element& owner, Sample& sample) const;

 private:
  /// In the order of <meta>.
  std::vector<const xml::Element*> points_of(const xml::Element& skeleton) const;
  void read_skeleton(const xml::Element& skeleton, Sample& sample) const;
  std::vector<std::string> point_names(const xml::Element& skeleton) const;

  std::vector<Class> classes_;
  std::map<std::string, std::size_t, std::less<>> rank_;  ///< Of each name in the list.
  std::map<std::vector<std::string>, KeypointSchema> schemas_;
};

}  // namespace dsvalidate::cvat
