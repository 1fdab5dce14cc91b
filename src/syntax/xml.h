#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/value.h"
#include "syntax/text_file.h"

/// XML as Python's ElementTree reads it, and with its parser, expat. Everything knows its bytes.
namespace dsvalidate::xml {

/// Character data, with references and CDATA resolved and without comments.
struct Text {
  std::string text;
  Span span;  ///< What to replace to give it another text. Inside the CDATA section, where one holds it all.

  Value number() const;
};

struct Attribute {
  std::string name;
  Text value;
};

/// It lives in its Document, followed by its descendants, and so is only used by reference.
struct Element {
  std::string_view name;   ///< Empty for one that is absent, which has nothing in it.
  Span span;               ///< With its tags.
  std::size_t inside = 0;  ///< Where its start tag ends.
  Text content;            ///< Up to its first child.
  std::vector<Attribute> attributes;
  std::size_t descendants = 0;

  explicit operator bool() const { return !name.empty(); }
  /// The first child of that name, or of any for an empty name.
  const Element& operator[](std::string_view child) const;
  std::vector<std::reference_wrapper<const Element>> children() const;
  /// All between its tags, in `text`.
  Span interior(std::string_view text) const;
  /// Null when it has none of that name.
  const Text* attribute(std::string_view named) const;
};

struct Document {
  /// In the order of the text, which they point into. After a fault there are none, unless the meaning is
  /// plain: a bare &, a -- in a comment, a misplaced declaration.
  std::vector<Element> elements;
  std::string fault;  ///< Why Python refuses it. Bytes that are not UTF-8 pass through, and are no fault.
  std::size_t fault_offset = 0;
};

/// Throws Error, naming `path`, when elements nest too deeply. Entities of a DOCTYPE are left as they stand.
Document parse(std::string_view text, const std::string& path);

/// The name of the first element in a text that may be cut off or broken. Empty when there is none.
std::string_view root_name(std::string_view text);

/// The line end and the indent before an element. Empty when something else precedes it on its line.
std::string_view lead_of(std::string_view text, Span element);

/// `text` as character data, or as an attribute's value in either kind of quotes.
std::string escaped(std::string_view text);

/// Removes an element, with the whole of its lines where it has them to itself.
Splice remove(std::string_view text, Span element);

/// Puts `content` first in an element. An empty tag is opened up, with `lead` before its new end tag.
Splice prepend(const Element& element, const std::string& content, std::string_view lead = {});

}  // namespace dsvalidate::xml
