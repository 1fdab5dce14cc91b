#include "syntax/xml.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "dsvalidate/error.h"

namespace dsvalidate::voc {
namespace {

using Kind = Markup::Kind;

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kCdataStart = "<![CDATA[";
constexpr std::string_view kCdataEnd = "]]>";

Markup closed_by(std::string_view text, std::size_t begin, Kind kind, std::size_t opener,
                 std::string_view closer) {
  const std::size_t at = text.find(closer, begin + opener);
  return at == kNowhere ? Markup{Kind::unclosed, begin, text.size()}
                        : Markup{kind, begin, at + closer.size()};
}

Markup doctype_at(std::string_view text, std::size_t begin) {
  std::size_t at = text.find_first_of("[>", begin);
  if (at != kNowhere && text[at] == '[') at = text.find(']', at);
  return at == kNowhere ? Markup{Kind::unclosed, begin, text.size()}
                        : closed_by(text, begin, Kind::doctype, at - begin, ">");
}

Markup tag_at(std::string_view text, std::size_t begin) {
  char quote = 0;
  for (std::size_t at = begin + 1; at < text.size() && text[at] != '<'; ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '>') {
      if (text[begin + 1] == '/') return {Kind::end_tag, begin, at + 1};
      return {text[at - 1] == '/' ? Kind::empty_tag : Kind::start_tag, begin, at + 1};
    }
  }
  return {Kind::unclosed, begin, text.size()};
}

bool starts_name(char c) {
  return ascii::is_letter(c) || c == '_' || c == ':' || static_cast<unsigned char>(c) >= 0x80;
}

bool is_forbidden(std::uint32_t code) { return code < ' ' && code != '\t' && code != '\n' && code != '\r'; }

struct Reference {
  std::string text;
  std::size_t length = 0;
};

/// What the "&...;" that starts `text` stands for.
std::optional<Reference> reference_at(std::string_view text) {
  constexpr std::size_t kLongest = 16;
  constexpr std::array<std::pair<std::string_view, char>, 5> kEntities{
      {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};
  const std::size_t end = text.substr(0, kLongest).find(';');
  if (end == kNowhere) return std::nullopt;
  std::string_view name = text.substr(1, end - 1);
  for (const auto& [known, character] : kEntities) {
    if (name == known) return Reference{{character}, end + 1};
  }
  if (!name.starts_with('#')) return std::nullopt;
  const bool hex = name.starts_with("#x");
  name.remove_prefix(hex ? 2 : 1);
  std::uint32_t code = 0;
  const auto parsed = std::from_chars(name.data(), name.data() + name.size(), code, hex ? 16 : 10);
  const bool is_character = !is_forbidden(code) && code <= kLastCodePoint && (code < 0xD800 || code > 0xDFFF);
  if (parsed.ptr != name.data() + name.size() || !is_character) return std::nullopt;
  Reference reference{{}, end + 1};
  append_utf8(reference.text, code);
  return reference;
}

void append_resolved(std::string_view raw, std::string& text) {
  for (std::size_t at = raw.find('&'); at != kNowhere; at = raw.find('&')) {
    const Reference reference = reference_at(raw.substr(at)).value_or(Reference{"&", 1});
    text.append(raw.substr(0, at)).append(reference.text);
    raw.remove_prefix(at + reference.length);
  }
  text += raw;
}

/// One walk over a text, which stops at the first fatal fault.
class Outliner {
 public:
  Outliner(std::string_view text, const std::string& path)
      : text_(text), path_(path), ampersand_(text.find('&')) {}

  Outline run() {
    check_characters();
    for (std::size_t at = 0; !failed();) {
      const Markup markup = next_markup(text_, at);
      if (depth_ == 0) check_outside(at, markup.begin);
      const bool is_tag = markup.kind == Kind::start_tag || markup.kind == Kind::empty_tag;
      check_references(is_tag ? markup.end : markup.begin, markup.end);
      if (!failed()) take(markup);
      if (markup.kind == Kind::none) break;
      at = markup.end;
    }
    return std::move(outline_);
  }

 private:
  bool failed() const { return outline_.fault.fatal && !outline_.fault.message.empty(); }

  void report(std::string message, std::size_t offset, bool fatal = true) {
    if (outline_.fault.message.empty() || (fatal && !failed())) {
      outline_.fault = {std::move(message), offset, fatal};
    }
  }

  void check_characters() {
    for (std::size_t at = 0; at < text_.size(); ++at) {
      const auto code = static_cast<unsigned char>(text_[at]);
      if (!is_forbidden(code)) continue;
      report(fmt::format("XML allows no control character, and here is 0x{:02X}", code), at);
      return;
    }
  }

  void check_outside(std::size_t begin, std::size_t end) {
    const std::string_view stray = trim(text_.substr(begin, end - begin));
    if (stray.empty()) return;
    report(
        fmt::format("the text {} lies {} the root element", in_quotes(stray), rooted_ ? "after" : "before"),
        static_cast<std::size_t>(stray.data() - text_.data()));
  }

  /// Checks those before `checked`, and passes over those from there to `end`.
  void check_references(std::size_t checked, std::size_t end) {
    for (; ampersand_ < end; ampersand_ = text_.find('&', ampersand_ + 1)) {
      if (ampersand_ >= checked || own_entities_ || reference_at(text_.substr(ampersand_))) continue;
      report("this & starts no XML entity; write it as &amp;", ampersand_, false);
    }
  }

  void take(const Markup& markup) {
    const std::string_view raw = text_.substr(markup.begin, markup.end - markup.begin);
    switch (markup.kind) {
      case Kind::start_tag:
      case Kind::empty_tag:
        return open(markup, raw);
      case Kind::end_tag:
        return close(markup, raw);
      case Kind::comment:
        if (raw.find("--", 4) != raw.size() - 3) report("a comment may not hold --", markup.begin, false);
        return;
      case Kind::cdata:
        if (depth_ == 0) report("a CDATA section lies outside the root element", markup.begin);
        return;
      case Kind::instruction:
      case Kind::doctype:
        return set_aside(markup, raw);
      case Kind::unclosed:
        return report("this < is never closed: the file is cut off, or it should be &lt;", markup.begin);
      case Kind::none:
        return finish();
    }
  }

  void open(const Markup& tag, std::string_view raw) {
    // tinyxml2 compares each attribute with all those before it.
    constexpr std::ptrdiff_t kMostAttributes = 1000;
    if (!starts_name(raw[1])) return report("this < starts no tag; write it as &lt;", tag.begin);
    if (raw.size() > kMostAttributes && std::ranges::count(raw, '=') > kMostAttributes) {
      throw Error(fmt::format("{} has a tag with more than {} attributes", path_, kMostAttributes));
    }
    if (depth_ == 0) {
      if (rooted_) return report("a second root element follows the first", tag.begin);
      rooted_ = true;
      outline_.root = tag.begin;
    }
    if (tag.kind == Kind::empty_tag) return;
    if (depth_ == open_.size()) {
      throw Error(fmt::format("{} nests elements more than {} deep", path_, open_.size()));
    }
    open_[depth_++] = tag_name(text_, tag);
  }

  void close(const Markup& tag, std::string_view raw) {
    if (depth_ == 0) return report(fmt::format("{} closes no element", in_quotes(raw)), tag.begin);
    const std::string_view name = open_[--depth_];
    if (raw.substr(2, name.size()) != name || trim(raw.substr(2 + name.size())) != ">") {
      report(fmt::format("{} stands where the element {} should end", in_quotes(raw), in_quotes(name)),
             tag.begin);
    }
  }

  void set_aside(const Markup& markup, std::string_view raw) {
    outline_.foreign.push_back({markup.begin, raw.size()});
    if (markup.kind == Kind::doctype) {
      if (rooted_) report("a <!...> declaration must come before the root element", markup.begin);
      own_entities_ = own_entities_ || raw.find("<!ENTITY") != kNowhere;
    } else if (markup.begin > 0 && raw.starts_with("<?xml ")) {
      report("the XML declaration must be the very first thing in the file", markup.begin, false);
    }
  }

  void finish() {
    if (depth_ > 0) {
      report(fmt::format("the file ends inside the element {}", in_quotes(open_[depth_ - 1])), text_.size());
    } else if (!rooted_) {
      report(trim(text_).empty() ? "the file is empty" : "the file holds no XML element", 0);
    }
  }

  std::string_view text_;
  const std::string& path_;
  std::size_t ampersand_;  ///< The next one that has not been looked at.
  /// tinyxml2 counts the document and a leaf's text towards the same limit.
  std::array<std::string_view, limits::kNesting - 2> open_;
  std::size_t depth_ = 0;
  bool rooted_ = false;
  bool own_entities_ = false;
  Outline outline_;
};

}  // namespace

Markup next_markup(std::string_view text, std::size_t from) {
  const std::size_t begin = text.find('<', from);
  if (begin == kNowhere) return {Kind::none, text.size(), text.size()};
  const char second = begin + 1 < text.size() ? text[begin + 1] : '\0';
  if (second == '?') return closed_by(text, begin, Kind::instruction, 2, "?>");
  if (second != '!') return tag_at(text, begin);
  const std::string_view rest = text.substr(begin);
  if (rest.starts_with("<!--")) return closed_by(text, begin, Kind::comment, 4, "-->");
  if (rest.starts_with(kCdataStart))
    return closed_by(text, begin, Kind::cdata, kCdataStart.size(), kCdataEnd);
  return doctype_at(text, begin);
}

std::string_view tag_name(std::string_view text, const Markup& tag) {
  std::size_t end = tag.begin + 1;
  while (static_cast<unsigned char>(text[end]) > ' ' && text[end] != '/' && text[end] != '>') ++end;
  return text.substr(tag.begin + 1, end - tag.begin - 1);
}

std::string_view root_name(std::string_view text) {
  for (Markup at = next_markup(text, 0); at.kind != Kind::none; at = next_markup(text, at.end)) {
    if (at.kind == Kind::start_tag || at.kind == Kind::empty_tag) return tag_name(text, at);
  }
  return {};
}

Markup end_tag_of(std::string_view text, std::size_t begin) {
  Markup at = next_markup(text, begin);
  for (int depth = at.kind == Kind::start_tag ? 1 : 0; depth > 0 && at.kind != Kind::none;) {
    at = next_markup(text, at.end);
    if (at.kind == Kind::start_tag) ++depth;
    if (at.kind == Kind::end_tag) --depth;
  }
  return at;
}

Content content_of(std::string_view text, std::size_t begin) {
  Markup at = next_markup(text, begin);
  Content content{.span = {at.end, 0}};
  if (at.kind != Kind::start_tag) return content;
  Span whole = content.span;
  int pieces = 0;
  const auto note = [&](std::string_view piece, Span outer) {
    const std::string_view kept = trim(piece);
    if (kept.empty()) return;
    content.span = {static_cast<std::uint64_t>(kept.data() - text.data()), kept.size()};
    if (pieces++ == 0) whole.offset = outer.offset;
    whole.length = outer.end() - whole.offset;
  };
  do {
    const std::size_t start = at.end;
    at = next_markup(text, start);
    append_resolved(text.substr(start, at.begin - start), content.text);
    note(text.substr(start, at.begin - start), {start, at.begin - start});
    if (at.kind == Kind::cdata) {
      const std::size_t inside = at.begin + kCdataStart.size();
      const std::string_view piece = text.substr(inside, at.end - kCdataEnd.size() - inside);
      content.text += piece;
      note(piece, {at.begin, at.end - at.begin});
    }
  } while (at.kind == Kind::cdata || at.kind == Kind::comment || at.kind == Kind::instruction);
  if (pieces > 1) content.span = whole;
  return content;
}

Outline outline_of(std::string_view text, const std::string& path) { return Outliner(text, path).run(); }

}  // namespace dsvalidate::voc
