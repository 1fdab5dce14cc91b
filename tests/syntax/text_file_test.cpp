#include "syntax/text_file.h"

#include <doctest/doctest.h>

#include <ostream>
#include <stdexcept>

#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

using namespace std::string_literals;

/// The compiler's own UTF-16 or UTF-32, as bytes.
template <typename Unit>
std::string stored(const Unit* text, bool big_endian) {
  std::string bytes;
  for (; *text != 0; ++text) {
    for (std::size_t i = 0; i < sizeof(Unit); ++i) {
      bytes += static_cast<char>(*text >> (8 * (big_endian ? sizeof(Unit) - 1 - i : i)));
    }
  }
  return bytes;
}

/// The file with each "12" of its text made "3.5".
std::string edited(const std::string& bytes, std::string_view given = {}) {
  const TextFile file = decode_text(bytes, given);
  std::vector<Splice> splices;
  for (auto at = file.text.find("12"); at != std::string::npos; at = file.text.find("12", at + 1)) {
    splices.insert(splices.begin(), {{at, 2}, "3.5"});
  }
  return splice_file("a.csv", bytes, file.encoding, splices);
}

template <typename Unit>
void check_wide(const std::string& family, const Unit* before, const Unit* after) {
  for (const bool big_endian : {false, true}) {
    for (const bool bom : {false, true}) {
      const std::string bytes = stored(before + (bom ? 0 : 1), big_endian);
      const std::string name = family + (big_endian ? "BE" : "LE");
      const std::string given = bom ? "GBK" : name;
      const TextFile file = decode_text(bytes, given);
      CHECK(file.text == "12,é猫😀,12\r\nname,12");
      CHECK(file.error.empty());
      CHECK(file.encoding.name == name);
      CHECK(file.encoding.bom == bom);
      CHECK(edited(bytes, given) == stored(after + (bom ? 0 : 1), big_endian));
      if (bom) CHECK(decode_head(bytes.substr(0, bytes.size() - 1)) == "12,é猫😀,12\r\nname,1");
    }
  }
}

std::string declaring(const std::string& name) { return "<?xml version='1.0' encoding='" + name + "'?>"; }

/// The message of the file's one problem, or nothing.
std::string complaint(const std::string& bytes, std::string_view given = {}, bool skips_mark = false) {
  std::vector<Problem> problems;
  check_encoding(decode_text(bytes, given).encoding, {.name = "X", .skips_mark = skips_mark}, problems);
  REQUIRE(problems.size() <= 1);
  return problems.empty() ? "" : problems[0].message;
}

TEST_CASE("UTF-16 and UTF-32 are read and edited, by their mark or as given") {
  check_wide("UTF-16", u"\uFEFF12,é猫😀,12\r\nname,12", u"\uFEFF3.5,é猫😀,3.5\r\nname,3.5");
  check_wide("UTF-32", U"\uFEFF12,é猫😀,12\r\nname,12", U"\uFEFF3.5,é猫😀,3.5\r\nname,3.5");
}

TEST_CASE("UTF-16 that nothing states is not read, but its format can be told") {
  for (const bool big_endian : {false, true}) {
    const std::string bytes = stored(u"0 1 2\n", big_endian);
    CHECK(decode_text(bytes).text.empty());
    CHECK(decode_text(bytes).error.ends_with("--encoding"));
    CHECK(decode_head(bytes) == "0 1 2\n");
  }
}

TEST_CASE("UTF-8 keeps its mark, or its lack of one") {
  CHECK(decode_text("\xEF\xBB\xBFé,12", "GBK").text == "é,12");
  CHECK(edited("\xEF\xBB\xBFé,12") == "\xEF\xBB\xBFé,3.5");
  CHECK(edited("é,12") == "é,3.5");
}

TEST_CASE("a byte that is not UTF-8 is found wherever it lies, and passes through") {
  for (std::size_t at = 0; at < 100; ++at) {
    const std::string bytes = std::string(at, '\n') + "猫\xE9" + std::string(40, '\n');
    CHECK(decode_text(bytes).text == bytes);
    CHECK(decode_text(bytes).encoding.fault_line == at + 1);
  }
  std::string every;
  for (int byte = 1; byte < 256; ++byte) every += static_cast<char>(byte ^ 1);
  CHECK(edited(every + ",12") == every + ",3.5");
  CHECK(edited(every + ",12", "gbk") == every + ",3.5");
}

TEST_CASE("a given encoding is believed, and a declared one before it") {
  CHECK(decode_text("\xC3\xA8", "gb2312").text == "猫");
  CHECK(decode_text("\xE8", "latin-1").text == "è");
  CHECK(decode_text("è", "latin-1").text == "è");
  CHECK(decode_text("猫狗", "gbk").text == "猫狗");
  CHECK(decode_text("\x94\x4C\\", "Shift_JIS").text == "猫\\");
  CHECK(decode_text(declaring("windows-1251") + "\xEA\xEE\xF2", "gbk").text.ends_with(">кот"));
  CHECK(decode_text(declaring("utf-8") + "é", "gbk").text.ends_with(">é"));
  CHECK(edited("\xC3\xA8,12,\xB9\xB7", "GBK") == "\xC3\xA8,3.5,\xB9\xB7");
  CHECK_THROWS_AS(encoding_named("klingon"), Error);
  CHECK_THROWS_AS(encoding_named("gbk//IGNORE"), Error);
}

TEST_CASE("an encoding is a problem only where it cannot be loaded") {
  CHECK(complaint("é").empty());
  CHECK(complaint("cat", "gbk").empty());
  CHECK(complaint("\xEF\xBB\xBFx", {}, true).empty());
  CHECK(complaint(declaring("ISO-8859-1") + "\xE9").empty());
  CHECK(complaint("\xEF\xBB\xBFx").starts_with("the file starts with a byte-order mark"));
  CHECK(complaint("caf\xE9").ends_with("--encoding NAME"));
  CHECK(complaint("caf\xE9", "cp1252").starts_with("the file is in CP1252, which X cannot"));
  CHECK(complaint("caf\xE9", "gbk").starts_with("the file is not in \"GBK\", which --encoding gives"));
  CHECK(complaint(declaring("GBK")).starts_with("the file is in GBK"));
  for (const std::string name : {"UTF-16", "KLINGON"}) {
    for (const std::string& text : {declaring(name), declaring(name) + " "}) {
      CHECK(decode_text(text).text == text);
      CHECK(complaint(text).starts_with("the file is not in \"" + name + "\", which it declares"));
    }
  }
}

TEST_CASE("damage in wide text has its offset, and survives an edit before it") {
  const std::string bytes = stored(u"\uFEFF12,", false) + "\x00\xDCx\0"s;
  CHECK(decode_text(bytes).text == "12,");
  CHECK(decode_text(bytes).error == "the bytes at offset 8 are not UTF-16LE");
  CHECK(edited(bytes) == stored(u"\uFEFF3.5,", false) + "\x00\xDCx\0"s);
}

TEST_CASE("a long file that grows when decoded is edited in the right places") {
  std::string before;
  std::string after;
  for (int row = 0; row < 300; ++row) {
    before += std::string(401, '\x80') + ",12\n";
    after += std::string(401, '\x80') + ",3.5\n";
  }
  CHECK(edited(before, "cp1252") == after);
}

TEST_CASE("a character that the encoding lacks is an error that names the file") {
  CHECK_THROWS_WITH_AS(splice_file("a.xml", "abc", {.name = "ISO-8859-1"}, {{{1, 1}, "猫"}}),
                       doctest::Contains("a.xml"), Error);
}

TEST_CASE("an edit that would respell another character is refused") {
  // Windows' Shift-JIS has the sign for "because" at 81E6, and again at FA5B.
  CHECK(edited("\x81\xE6,12", "cp932") == "\x81\xE6,3.5");
  CHECK_THROWS_AS(edited("\xFA\x5B,12", "cp932"), Error);
}

TEST_CASE("splices come in any order, and may not overlap") {
  CHECK(apply_splices("abcdef", {{{4, 2}, ""}, {{1, 1}, "B"}, {{1, 0}, "+"}, {{6, 0}, "!"}}) == "a+Bcd!");
  CHECK_THROWS_AS(apply_splices("abc", {{{0, 2}, ""}, {{1, 1}, ""}}), std::logic_error);
  CHECK_THROWS_AS(apply_splices("abc", {{{2, 2}, ""}}), std::logic_error);
}

TEST_CASE("LF, CRLF and CR each end one line") {
  const std::string text = "a\nb\r\nc\rd";
  const std::string lines = "112223344";
  for (std::size_t at = 0; at < lines.size(); ++at) CHECK(line_at(text, at) == lines[at] - '0');
  CHECK(line_at(text, 1000) == 4);
}

}  // namespace
}  // namespace dsvalidate
