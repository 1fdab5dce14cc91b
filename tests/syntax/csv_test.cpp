#include "syntax/csv.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <ostream>
#include <random>

#include "base/limits.h"
#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

std::vector<CsvRow> rows_of(std::string_view text) {
  CsvReader reader(text, {}, "a.csv");
  std::vector<CsvRow> rows;
  for (CsvRow row; reader.next(row);) rows.push_back(row);
  return rows;
}

/// Each row as its line, its cells in brackets, and "!" for an error.
std::string shown(std::string_view text) {
  std::string result;
  for (const CsvRow& row : rows_of(text)) {
    result += std::to_string(row.line);
    for (const CsvCell& cell : row.cells) result += '[' + cell.text() + ']';
    if (!row.error.empty()) result += '!';
  }
  return result;
}

/// The separator, then the decimal mark, of a table whose header has a cell "x".
std::string sniffed(std::string_view text) {
  const CsvDialect dialect = csv_dialect(text, [](CsvReader& reader) {
    for (CsvRow row; reader.next(row);) {
      if (std::ranges::count(row.cells, "x", &CsvCell::raw) > 0) return true;
    }
    return false;
  });
  return {dialect.separator, dialect.decimal_mark};
}

TEST_CASE("CSV rows end in LF, CRLF, CR or nothing") {
  CHECK(shown("").empty());
  CHECK(shown("a,b\nc\r\n\rd,") == "1[a][b]2[c]3[]4[d][]");
  CHECK(shown("sep=,\r\na\n") == "2[a]");
  CHECK(rows_of(" ,\"\",\t\n")[0].blank());
  CHECK_FALSE(rows_of(",0\n")[0].blank());
}

TEST_CASE("CSV quotes hold separators, quotes and line ends") {
  CHECK(shown("\"a,b\",\"say \"\"hi\"\"\",\"\"\n") == "1[a,b][say \"hi\"][]");
  CHECK(shown("\"a\r\nb\",c\nd") == "1[a\r\nb][c]3[d]");
  CHECK(shown("a, \"b,c\" , d") == "1[a][b,c][ d]");
  CHECK(shown("12\" pizza,\"big\" dog,1") == "1[12\" pizza][\"big\" dog][1]");
}

TEST_CASE("a stray quote spoils only its own row") {
  CHECK(shown("a,\"b,c\nd,e\n") == "1[a][\"b,c]!2[d][e]");
  CHECK(shown("a,\"b\nd,\"e\"\n") == "1[a][\"b]!2[d][e]");
}

TEST_CASE("the rows of any text cover it exactly, and each cell lies where it says") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text(random() % 24, ' ');
    for (char& c : text) c = "a, \"\"\r\n"[random() % 7];
    std::uint64_t end = 0;
    for (const CsvRow& row : rows_of(text)) {
      REQUIRE(row.span.offset == end);
      end = row.span.end();
      for (const CsvCell& cell : row.cells) REQUIRE(cell.raw.data() == text.data() + cell.offset);
    }
    REQUIRE(end == text.size());
  }
}

/// All that a reader says of its rows.
std::string described(CsvReader reader) {
  std::string result;
  for (CsvRow row; reader.next(row);) {
    result +=
        fmt::format("{} {} {} {} {}\n", row.line, row.span.offset, row.span.length, row.text, row.error);
    for (const CsvCell& cell : row.cells)
      result += fmt::format("{} {} [{}]", cell.offset, cell.quoted, cell.raw);
  }
  return result;
}

/// A reader of `text` from its second byte on, which holds only what it has asked for.
CsvReader in_pieces(const std::string& text, std::size_t piece) {
  const auto fetch = [&text, held = std::make_shared<std::string>()](std::uint64_t offset,
                                                                     std::size_t count) {
    return std::string_view(*held = text.substr(offset, count));
  };
  return {fetch, piece, {.offset = 1, .line = 7}, {}, "a.csv"};
}

TEST_CASE("a text that comes in pieces gives the rows of the whole text") {
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    std::string text(1 + random() % 40, ' ');
    for (char& c : text) c = "aaa ,,\r\n\n\""[random() % 10];
    CsvReader whole({}, {}, "a.csv");
    whole.move_to(std::string_view(text).substr(1), {.offset = 1, .line = 7});
    REQUIRE(described(in_pieces(text, 1 + random() % 8)) == described(whole));
  }
}

TEST_CASE("rows of any length are split at each separator") {
  std::mt19937 random(3);
  std::string text;
  std::string expected;
  for (int line = 1; line <= 300; ++line) {
    expected += std::to_string(line);
    for (auto left = 1 + random() % 30; left > 0; --left) {
      const std::string cell(1 + random() % 12, "a\xAC\x8A"[random() % 3]);
      expected += '[' + cell + ']';
      text += cell + (left > 1 ? "," : line % 2 == 0 ? "\n" : "\r\n");
    }
  }
  CHECK(shown(text) == expected);
}

TEST_CASE("cells that are not wanted still decide where their row ends") {
  const std::string text = "a,b," + std::string(200, ',') + "\r\nc,d,\"e\nf\"\ng\n";
  CsvReader reader(text, {}, "a.csv");
  std::string starts;
  for (CsvRow row; reader.next(row, 2);) {
    starts += fmt::format("{}{}", row.line, row.cells[0].raw);
    if (row.cells.size() > 1) starts += row.cells[1].raw;
  }
  CHECK(starts == "1ab2cd4g");
}

TEST_CASE("a quote that does not close within the limit of a row never does") {
  const std::string text = "\n\"a\n" + std::string(limits::kLineBytes, '\n') + "\",b\n";
  for (CsvReader reader : {in_pieces(text, 100), CsvReader(std::string_view(text).substr(1), {}, "a.csv")}) {
    CsvRow row;
    REQUIRE(reader.next(row));
    CHECK(row.text == "\"a\n");
    CHECK_FALSE(row.error.empty());
  }
}

TEST_CASE("a CSV row past a limit is refused") {
  CHECK_THROWS_WITH_AS(rows_of("a\n" + std::string(limits::kLineBytes + 1, 'x')),
                       doctest::Contains("a.csv:2"), Error);
  CHECK_THROWS_AS(rows_of(std::string(2 << 20, ',')), Error);
}

TEST_CASE("the separator is the one under which the header parses") {
  CHECK(sniffed("") == ",.");
  CHECK(sniffed("name,x,y\na,1.5,2\n") == ",.");
  CHECK(sniffed("name;x;y\na;1.5;2\n") == ";.");
  CHECK(sniffed("name\tx\ty\ndog, big\t1\t2\n") == "\t.");
  CHECK(sniffed("name|x|y\na|1|2\n") == "|.");
  CHECK(sniffed("\"name\";\"x\"\n\"a\";\"1\"\n") == ";.");
  CHECK(sniffed("name,tags,x\na,p;q;r;s;t;u,1\nb,p;q;r;s;t;u,2\n") == ",.");
  CHECK(sniffed("sep=;\na,b,c;x\n") == ";.");
}

TEST_CASE("a title does not decide the separator") {
  CHECK(sniffed("Labels, checked, final\nMay 3, 2021\n\nname;a;b;c;d\nx;1;2;3;4\n") == ";.");
  CHECK(sniffed("Labels; final\n,,,\nname,a,b,c\nx,1,2,3\n") == ",.");
}

TEST_CASE("decimal commas are told from the numbers") {
  CHECK(sniffed("name;x\na.jpg;1,5;2,5;3,5;4,5\nb.jpg;1,5;2,5;3,5;4,5\n") == ";,");
  CHECK(sniffed("name\tx\na\t1,5E-3\n") == "\t,");
  CHECK(sniffed("name,x,y\na.jpg,\"1,5\",\"120,125\"\n") == ",,");
  CHECK(sniffed("name,x,y\na.jpg,\"1,024\",768\n") == ",.");
  CHECK(sniffed("ids,x,y\n\"1,2\",0.5,0.25\n") == ",.");
  std::string late = "name;x\n";
  for (int row = 0; row < 1000; ++row) late += "a;1\n";
  CHECK(sniffed(late + "a;1,5\n") == ";,");
}

}  // namespace
}  // namespace dsvalidate
