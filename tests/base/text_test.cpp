#include "base/text.h"

#include <doctest/doctest.h>

#include <ostream>

namespace dsvalidate {
namespace {

TEST_CASE("text is trimmed, folded, split and joined") {
  CHECK(trim(" \t\r\na b\n") == "a b");
  CHECK(to_lower("AZÉ[") == "azÉ[");
  CHECK(equal_ignoring_case("XMin", "xmiN"));
  CHECK_FALSE(equal_ignoring_case("x", "xm"));
  CHECK(split(",a,", ',') == std::vector<std::string_view>{"", "a", ""});
  CHECK(join(std::vector<std::string>{"", "a", "b"}, ", ") == ", a, b");
}

TEST_CASE("a code point is encoded as the compiler does, on each side of a change in length") {
  std::string text;
  for (const char32_t code : std::u32string_view(U"\x7F\u0080\u07FF\u0800\uFFFF\U00010000\U0010FFFF")) {
    append_utf8(text, code);
  }
  CHECK(text == "\x7F\u0080\u07FF\u0800\uFFFF\U00010000\U0010FFFF");
}

TEST_CASE("only well-formed UTF-8 has a length") {
  for (const std::string_view good : {"a", "\u0080", "\u0800", "\uD7FF", "\U00010000", "\U0010FFFF"}) {
    CHECK(utf8_sequence_length(good) == good.size());
  }
  for (const char* bad : {"", "\x80", "\xC1\xBF", "\xE0\x9F\xBF", "\xED\xA0\x80", "\xF0\x8F\xBF\xBF",
                          "\xF4\x90\x80\x80", "\xE7\x8C", "\xC3x"}) {
    CHECK(utf8_sequence_length(bad) == 0);
  }
}

TEST_CASE("messages cut long text between characters, and count in words") {
  CHECK(in_quotes("dog") == "\"dog\"");
  CHECK(in_quotes(std::string(119, 'a') + "猫") == '"' + std::string(119, 'a') + "...\"");
  CHECK(counted(1, "box", "boxes") == "1 box");
  CHECK(counted(0, "image") == "0 images");
  CHECK(counted(999, "image") == "999 images");
  CHECK(counted(1234567, "box", "boxes") == "1,234,567 boxes");
}

TEST_CASE("a near miss gets a suggestion, and a far one none") {
  const std::vector<std::string> names{"car", "person", "x"};
  CHECK(did_you_mean("persn", names) == "; did you mean \"person\"?");
  CHECK(nearest(" CRA", names) == "car");
  CHECK(nearest("y", names).empty());
  CHECK(did_you_mean("bicycle", names).empty());
}

}  // namespace
}  // namespace dsvalidate
