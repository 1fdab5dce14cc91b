#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/value.h"

/// What tinyxml2 does not tell about XML text: where things end, and some of the ways to be ill-formed.
namespace dsvalidate::voc {

/// From a '<' to its '>'.
struct Markup {
  enum class Kind { start_tag, end_tag, empty_tag, comment, cdata, instruction, doctype, unclosed, none };

  Kind kind = Kind::none;
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The first at or after `from`. Past the last comes `none`, at the end of the text.
Markup next_markup(std::string_view text, std::size_t from);

/// The name in a start tag or an empty tag.
std::string_view tag_name(std::string_view text, const Markup& tag);

/// The name of the first element. Empty when there is none.
std::string_view root_name(std::string_view text);

/// The end tag of the element that starts at `begin`; for an empty tag, that tag.
Markup end_tag_of(std::string_view text, std::size_t begin);

/// An element's text up to its first child, without comments, and with references and CDATA resolved.
struct Content {
  std::string text;
  Span span;  ///< What to replace to give it another text. Inside the CDATA section, where one holds it all.
};

Content content_of(std::string_view text, std::size_t begin);

struct Fault {
  std::string message;
  std::size_t offset = 0;
  bool fatal = true;  ///< False when Python's parser refuses the file, but its meaning is plain.
};

struct Outline {
  std::size_t root = 0;       ///< Where the root element starts.
  std::vector<Span> foreign;  ///< Instructions and the DOCTYPE, which tinyxml2 misreads.
  Fault fault;                ///< The first, or the first fatal one. No message for none.
};

/// Throws Error, naming `path`, when elements nest too deeply.
Outline outline_of(std::string_view text, const std::string& path);

}  // namespace dsvalidate::voc
