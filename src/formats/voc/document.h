#pragma once

#include <tinyxml2.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "formats/voc/markup.h"

namespace dsvalidate::voc {

using Element = tinyxml2::XMLElement;

/// A parsed XML text, whose elements know where they start.
class Document {
 public:
  /// `text` must outlive it. `path` is for the message when a limit is passed.
  Document(std::string_view text, const std::string& path);

  /// Null after a fatal fault.
  const Element* root() const { return root_; }
  const Fault& fault() const { return fault_; }
  std::string_view text() const { return text_; }

  /// Of the element's '<'. tinyxml2 parses a copy of the text in place, so its names lie as far apart as the
  /// tags do.
  std::size_t offset_of(const Element& element) const {
    return root_offset_ + static_cast<std::size_t>(element.Name() - root_->Name());
  }
  Content content(const Element& element) const { return content_of(text_, offset_of(element)); }

 private:
  std::string_view text_;
  tinyxml2::XMLDocument xml_{false};
  const Element* root_ = nullptr;
  std::size_t root_offset_ = 0;
  Fault fault_;
};

}  // namespace dsvalidate::voc
