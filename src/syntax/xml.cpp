#include "syntax/xml.h"

#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <new>
#include <random>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate::xml {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
/// Stands in for a byte that expat would stop at.
constexpr char kMask = '_';

/// This thread's parser, ready for UTF-8. Making and salting one costs as much as reading a small file.
XML_Parser fresh_parser() {
  static const unsigned long salt = std::random_device()() | 1U;
  thread_local const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                                    XML_ParserFree);
  if (!parser || XML_ParserReset(parser.get(), "UTF-8") == XML_FALSE) throw std::bad_alloc();
  XML_SetHashSalt(parser.get(), salt);
  XML_SetDefaultHandler(parser.get(), nullptr);  // Turns the expansion of entities off.
  return parser.get();
}

class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, const std::string& path) : text_(text), path_(path) {}

  /// `parsed` is the text, or a copy with some bytes masked.
  Document build(std::string_view parsed) && {
    constexpr std::size_t kUsualElementBytes = 20;
    open_.reserve(8);
    document_.elements.reserve(std::min<std::size_t>(text_.size() / kUsualElementBytes, 1 << 10));
    XML_SetUserData(parser_, this);
    XML_SetElementHandler(parser_, call<&TreeBuilder::open>, call<&TreeBuilder::close>);
    XML_SetSkippedEntityHandler(parser_, call<&TreeBuilder::add_entity>);
    if (XML_Parse(parser_, parsed.data(), static_cast<int>(parsed.size()), 1) == XML_STATUS_OK) {
      return std::move(document_);
    }
    if (thrown_) std::rethrow_exception(thrown_);
    const std::size_t offset = std::min(position(), text_.size());
    return {.fault = describe(XML_GetErrorCode(parser_), offset), .fault_offset = offset};
  }

 private:
  /// No exception may pass through expat's frames.
  template <auto handler, typename... Arguments>
  static void call(void* data, Arguments... arguments) {
    auto& self = *static_cast<TreeBuilder*>(data);
    try {
      if (!self.thrown_) (self.*handler)(arguments...);
    } catch (...) {
      self.thrown_ = std::current_exception();
      XML_StopParser(self.parser_, XML_FALSE);
    }
  }

  std::size_t position() const { return static_cast<std::size_t>(XML_GetCurrentByteIndex(parser_)); }
  Span event() const { return {position(), static_cast<std::uint64_t>(XML_GetCurrentByteCount(parser_))}; }
  bool in_leaf() const { return !open_.empty() && open_.back() + 1 == document_.elements.size(); }

  /// Appends what expat made of the bytes at `source`, with any masks taken off.
  void append(std::string& to, std::string_view made, Span source) const {
    to += made;
    if (made.size() != source.length) return;
    for (std::size_t at = made.find(kMask); at != kNowhere; at = made.find(kMask, at + 1)) {
      to[to.size() - made.size() + at] = text_[source.offset + at];
    }
  }

  void open(const char* name, const char** attributes) {
    if (open_.size() == limits::kNesting) {
      throw Error(fmt::format("{} nests elements more than {} deep", path_, limits::kNesting));
    }
    const Span tag = event();
    if (in_leaf()) place_text(tag.offset);
    open_.push_back(document_.elements.size());
    Element& element = document_.elements.emplace_back();
    element.name = text_.substr(tag.offset + 1, std::string_view(name).size());
    element.span = tag;
    element.inside = element.content.span.offset = tag.end();
    first_word_ = kNowhere;
    std::size_t at = tag.offset;
    for (int i = 0; *attributes != nullptr && i < XML_GetSpecifiedAttributeCount(parser_); i += 2) {
      const std::size_t quote = text_.find_first_of("\"'", at + 1);
      at = text_.find(text_[quote], quote + 1);
      element.attributes.push_back({attributes[i], {.span = {quote + 1, at - quote - 1}}});
      Text& value = element.attributes.back().value;
      append(value.text, attributes[i + 1], value.span);
    }
    // Most text stands in the file as it is meant, and is then not worth a call for each of its lines.
    const bool listening = text_[tag.end() - 2] != '/' && !take_plain_text(element);
    if (std::exchange(listening_, listening) != listening)
      XML_SetCharacterDataHandler(parser_,
                                  listening ? call<&TreeBuilder::add_text, const char*, int> : nullptr);
  }

  /// False where a reference, a comment, CDATA or a line end to convert comes before the next tag.
  bool take_plain_text(Element& element) const {
    const std::string_view rest = text_.substr(element.inside);
    std::size_t end = 0;
    while (end < rest.size() && rest[end] != '<' && rest[end] != '&' && rest[end] != '\r') ++end;
    if (end + 1 >= rest.size() || rest[end] != '<' || rest[end + 1] == '!' || rest[end + 1] == '?')
      return false;
    element.content.text += rest.substr(0, end);
    if (const std::string_view words = trim(rest.substr(0, end)); !words.empty())
      element.content.span = {static_cast<std::uint64_t>(words.data() - text_.data()), words.size()};
    return true;
  }

  void close(const char* /*name*/) {
    const Span tag = event();
    if (in_leaf()) place_text(tag.offset);
    Element& element = document_.elements[open_.back()];
    if (tag.length > 0) element.span.length = tag.end() - element.span.offset;
    element.descendants = document_.elements.size() - open_.back() - 1;
    open_.pop_back();
  }

  void add_text(const char* data, int length) {
    if (!in_leaf()) return;
    const std::string_view piece(data, static_cast<std::size_t>(length));
    std::string& text = document_.elements.back().content.text;
    const std::string_view word = trim(piece);
    if (word.empty()) {
      text += piece;
      return;
    }
    const Span source = event();
    if (first_word_ == kNowhere) first_word_ = source.offset + static_cast<std::size_t>(word.data() - data);
    append(text, piece, source);
  }

  void add_entity(const char* name, int /*is_parameter*/) {
    const std::string reference = fmt::format("&{};", name);
    add_text(reference.data(), static_cast<int>(reference.size()));
  }

  /// Text in one piece is its own span. Any other takes all that lies before `end`.
  void place_text(std::size_t end) {
    if (first_word_ == kNowhere) return;
    Element& element = document_.elements.back();
    const std::string_view words = trim(element.content.text);
    std::string_view raw = text_.substr(first_word_, words.size());
    if (raw != words || raw.ends_with('&')) raw = trim(text_.substr(element.inside, end - element.inside));
    element.content.span = {static_cast<std::uint64_t>(raw.data() - text_.data()), raw.size()};
  }

  std::string describe(XML_Error error, std::size_t offset) const {
    const std::string inside = open_.empty() ? "" : in_quotes(document_.elements[open_.back()].name);
    const std::string_view rest = text_.substr(offset);
    const std::string_view before = text_.substr(0, offset);
    const std::size_t markup = before.find_last_of("&<>");
    if (trim(text_).empty()) return "the file is empty";
    if (error == XML_ERROR_TAG_MISMATCH)
      return "this end tag stands where the element " + inside + " should end";
    if (error == XML_ERROR_MISPLACED_XML_PI)
      return "the XML declaration must be the very first thing in the file";
    if (error == XML_ERROR_NO_ELEMENTS && !inside.empty())
      return "the file ends inside the element " + inside;
    if (error == XML_ERROR_UNCLOSED_TOKEN) return "the file is cut off: this is never closed";
    if (error == XML_ERROR_UNDEFINED_ENTITY ||
        (error == XML_ERROR_INVALID_TOKEN && markup != kNowhere && before[markup] == '&' &&
         before.find(';', markup) == kNowhere)) {
      return "this & starts no XML entity; write it as &amp;";
    }
    if (error == XML_ERROR_INVALID_TOKEN && !rest.empty()) {
      if (before.ends_with('<')) return "this < starts no tag; write it as &lt;";
      if (before.ends_with("--")) return "a comment may not hold --";
      if (ascii::is_control(rest[0]) && !ascii::is_space(rest[0])) {
        return fmt::format("XML allows no control character, and here is 0x{:02X}",
                           static_cast<int>(rest[0]));
      }
    }
    return fmt::format("the XML breaks off at {}: {}", in_quotes(rest.substr(0, rest.find_first_of("\r\n"))),
                       XML_ErrorString(error));
  }

  std::string_view text_;
  const std::string& path_;
  XML_Parser parser_ = fresh_parser();
  Document document_;
  std::vector<std::size_t> open_;
  std::size_t first_word_ = kNowhere;  ///< In the last element's text.
  bool listening_ = false;
  std::exception_ptr thrown_;
};

void mask_foreign_bytes(std::string& text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = utf8_sequence_length(std::string_view(text).substr(at));
    if (length == 0) text[at] = kMask;
    at += std::max<std::size_t>(length, 1);
  }
}

/// Masks the slips that leave a file's meaning plain.
void mask_slips(std::string& text) {
  for (std::size_t at = text.find_first_of("&<"); at != kNowhere; at = text.find_first_of("&<", at + 1)) {
    const std::string_view rest = std::string_view(text).substr(at);
    const auto starts = [&](std::string_view start) { return rest.starts_with(start); };
    if (rest[0] == '&') {
      if (std::ranges::none_of(std::array{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;", "&#"}, starts)) {
        text[at] = kMask;
      }
    } else if (starts("<?xml ")) {
      text[at + 2] = kMask;
    } else if (starts("<!--") || starts("<![CDATA[")) {
      const std::size_t end = rest.find(rest[2] == '-' ? "-->" : "]]>", 4);
      if (end == kNowhere) return;
      if (rest[2] == '-') std::replace(&text[at + 4], &text[at + end], '-', kMask);
      at += end;
    }
  }
}

bool is_blank(char c) { return c == ' ' || c == '\t'; }

}  // namespace

Value Text::number() const {
  Value value = parse_value(text, 0);
  value.offset = span.offset;
  value.length = static_cast<std::uint32_t>(span.length);
  return value;
}

const Element& Element::operator[](std::string_view child) const {
  static const Element absent;
  for (const Element* at = this + 1; at <= this + descendants; at += at->descendants + 1) {
    if (child.empty() || at->name == child) return *at;
  }
  return absent;
}

std::vector<std::reference_wrapper<const Element>> Element::children() const {
  std::vector<std::reference_wrapper<const Element>> found;
  found.reserve(descendants);
  for (const Element* at = this + 1; at <= this + descendants; at += at->descendants + 1) {
    found.emplace_back(*at);
  }
  return found;
}

Span Element::interior(std::string_view text) const {
  return {inside, inside < span.end() ? text.rfind('<', span.end() - 1) - inside : 0};
}

const Text* Element::attribute(std::string_view named) const {
  const auto found = std::ranges::find(attributes, named, &Attribute::name);
  return found == attributes.end() ? nullptr : &found->value;
}

Document parse(std::string_view text, const std::string& path) {
  Document strict = TreeBuilder(text, path).build(text);
  if (strict.fault.empty()) return strict;
  std::string masked(text);
  mask_foreign_bytes(masked);
  if (masked != text) strict = TreeBuilder(text, path).build(masked);
  if (strict.fault.empty()) return strict;
  mask_slips(masked);
  Document lenient = TreeBuilder(text, path).build(masked);
  if (!lenient.fault.empty()) return lenient;
  strict.elements = std::move(lenient.elements);
  return strict;
}

std::string_view root_name(std::string_view text) {
  for (std::size_t at = text.find('<'); at < text.size() - 1; at = text.find('<', at + 1)) {
    const std::string_view rest = text.substr(at + 1);
    if (rest.starts_with("!--")) {
      at = std::min(text.find("-->", at), text.size());
    } else if (rest[0] != '!' && rest[0] != '?' && rest[0] != '/') {
      const std::size_t end = rest.find_first_of(" \t\r\n/>");
      return end == kNowhere ? "" : rest.substr(0, end);
    }
  }
  return {};
}

std::string_view lead_of(std::string_view text, Span element) {
  std::size_t start = element.offset;
  while (start > 0 && is_blank(text[start - 1])) --start;
  const std::string_view before = text.substr(0, start);
  if (!before.ends_with('\n') && !before.ends_with('\r')) return {};
  start -= before.ends_with("\r\n") ? 2 : 1;
  return text.substr(start, element.offset - start);
}

std::string escaped(std::string_view text) {
  constexpr std::string_view kMarkup = "&<>\"'";
  constexpr std::array kReferences{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
  std::string result;
  for (const char c : text) {
    const std::size_t markup = kMarkup.find(c);
    result += markup == kNowhere ? std::string(1, c) : kReferences[markup];
  }
  return result;
}

Splice remove(std::string_view text, Span element) {
  const std::string_view lead = lead_of(text, element);
  const std::size_t after = std::min(text.find_first_not_of(" \t", element.end()), text.size());
  const std::string_view rest = text.substr(after);
  if (lead.empty() || !(rest.starts_with('\n') || rest.starts_with('\r'))) return {.span = element};
  const std::size_t start = element.offset - static_cast<std::size_t>(std::ranges::count_if(lead, is_blank));
  return {.span = {start, after + (rest.starts_with("\r\n") ? 2 : 1) - start}};
}

Splice prepend(const Element& element, const std::string& content, std::string_view lead) {
  if (element.inside < element.span.end()) return {{element.inside, 0}, content};
  return {{element.inside - 2, 2}, fmt::format(">{}{}</{}>", content, lead, element.name)};
}

}  // namespace dsvalidate::xml
