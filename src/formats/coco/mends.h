#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/coco/document.h"

namespace dsvalidate::coco {

/// Takes the quotes from the number `text` at `offset`. Its digits are a mend of their own, if they need one,
/// so that another repair can still replace them. An empty `field` hides it from the user.
void unquote(std::string_view text, std::uint64_t offset, std::string_view field, std::vector<Mend>& mends);

/// Works out changes to the members of an image, an annotation or a category. Threads may share it.
class Mender {
 public:
  Mender(const Source& source, const Document& document);

  /// Replaces a member's value, or adds the member to an annotation, laid out as the file's others are. The
  /// mend's text ends in `value`. Empty for an annotation that has nothing to place it by.
  std::optional<Mend> set(const Fields& fields, Field field, const std::string& value) const;
  /// Adds a problem, with its mends, for each member that holds numbers in quotes.
  void report_quotes(const Fields& fields, std::vector<Problem>& problems) const;
  /// For a segmentation that is a flat list. If that is one sound polygon, mends it and returns its area.
  double nest_polygon(const Fields& fields, Problem& problem) const;
  /// Makes [[]] into [].
  void empty_polygons(const Fields& fields, Problem& problem) const;

 private:
  /// A row does not keep it, so it is read again.
  std::string segmentation_text(const Fields& fields) const;

  const Source& source_;
  std::string new_member_ = R"(, "": )";  // With an empty name and no value.
};

}  // namespace dsvalidate::coco
