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
std::string edited(const std::string& bytes, std::string_view declared = {}) {
  const TextFile file = decode_text(bytes, declared);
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
      const TextFile file = decode_text(bytes, "UTF-8");
      CHECK(file.text == "12,é猫😀,12\r\nname,12");
      CHECK(file.error.empty());
      CHECK(file.encoding.name == family + (big_endian ? "BE" : "LE"));
      CHECK(file.encoding.bom == bom);
      CHECK(edited(bytes) == stored(after + (bom ? 0 : 1), big_endian));
      CHECK(decode_head(bytes.substr(0, bytes.size() - 1)) == "12,é猫😀,12\r\nname,1");
    }
  }
}

TEST_CASE("UTF-16 and UTF-32 are read and edited, with or without a mark") {
  check_wide("UTF-16", u"\uFEFF12,é猫😀,12\r\nname,12", u"\uFEFF3.5,é猫😀,3.5\r\nname,3.5");
  check_wide("UTF-32", U"\uFEFF12,é猫😀,12\r\nname,12", U"\uFEFF3.5,é猫😀,3.5\r\nname,3.5");
}

TEST_CASE("UTF-8 keeps its mark, or its lack of one") {
  CHECK(decode_text("").encoding.plain_utf8());
  CHECK(decode_text("é,12").encoding.plain_utf8());
  CHECK(decode_text("é,12", "utf-16").text == "é,12");
  CHECK(decode_text("\xEF\xBB\xBFé,12", "GBK").text == "é,12");
  CHECK(edited("\xEF\xBB\xBFé,12") == "\xEF\xBB\xBFé,3.5");
  CHECK(edited("é,12") == "é,3.5");
}

TEST_CASE("a byte that is not UTF-8 is found wherever it lies") {
  for (std::size_t at = 0; at < 100; ++at) {
    const std::string before = std::string(at, 'x') + "猫";
    const TextFile file = decode_text(before + "\xE9" + std::string(40, 'x'), "utf8");
    CHECK(file.text == before);
    CHECK(file.error == "the bytes at offset " + std::to_string(at + 3) + " are not UTF-8");
  }
}

TEST_CASE("a declared encoding is believed") {
  CHECK(decode_text("\xC3\xA8", "gb2312").text == "猫");
  CHECK(decode_text("\xC3\xA8", "latin-1").text == "Ã¨");
  CHECK(decode_text("\x94\x4C\\", "Shift_JIS").text == "猫\\");
  CHECK(decode_text("\xEA\xEE\xF2", "windows-1251").text == "кот");
  CHECK_FALSE(decode_text("\xC3\xA8", "GBK").encoding.guessed);
  CHECK(edited("\xC3\xA8,12,\xB9\xB7", "GBK") == "\xC3\xA8,3.5,\xB9\xB7");
  CHECK(decode_text("a", "klingon").error == "the encoding \"KLINGON\" is unknown");
}

TEST_CASE("undeclared legacy bytes get a guess that keeps them all") {
  CHECK(decode_text("caf\xE9 \x80").text == "café €");
  CHECK(decode_text("caf\xE9").encoding.guessed);
  CHECK(decode_text("Gr\xF6\xDF"
                    "e")
            .text == "Größe");
  CHECK(decode_text("a.jpg,\xD0\xD0\xC8\xCB").text == "a.jpg,行人");
  std::string every;
  for (int byte = 1; byte < 256; ++byte) every += static_cast<char>(byte ^ 1);
  CHECK(decode_text(every).error.empty());
  CHECK(edited(every + ",12") == every + ",3.5");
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
  CHECK(edited(before) == after);
}

TEST_CASE("a character that the encoding lacks is an error that names the file") {
  CHECK_THROWS_WITH_AS(splice_file("a.xml", "abc", {.name = "ISO-8859-1"}, {{{1, 1}, "猫"}}),
                       doctest::Contains("a.xml"), Error);
}

TEST_CASE("an edit after which the file would pass for another encoding is refused") {
  // As when PowerShell's >> adds a line in UTF-16 to a plain file.
  const std::string plain = std::string(99, '1') + "\n";
  const std::string wide = stored(u"0 1 2 3\n", false);
  REQUIRE(decode_text(plain + wide).encoding.plain_utf8());
  CHECK(splice_file("a.txt", plain + wide, {}, {{{0, 2}, ""}}) == plain.substr(2) + wide);
  CHECK_THROWS_WITH_AS(splice_file("a.txt", plain + wide, {}, {{{0, 100}, ""}}),
                       doctest::Contains("a.txt: it has zero bytes"), Error);
  CHECK(splice_file("a.txt", wide, {.name = "UTF-16LE"}, {{{0, 8}, ""}}).empty());
}

TEST_CASE("a head may end inside a character") {
  CHECK(decode_head("é\xE7\x8C") == "é");
  CHECK(decode_head("\xEF\xBB\xBF<a>") == "<a>");
  CHECK(decode_head("\xE9,x") == "é,x");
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
