#include "model/value.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <ostream>
#include <random>

namespace dsvalidate {
namespace {

double number(std::string_view token) { return parse_value(token, 0).number; }

int decimals(std::string_view token) { return parse_value(token, 0).decimals; }

TEST_CASE("numbers are read as Python's float() reads them") {
  CHECK(number("+1.5") == 1.5);
  CHECK(number("-.5") == -0.5);
  CHECK(number("5.") == 5);
  CHECK(number("007") == 7);
  CHECK(number("1E+2") == 100);
  CHECK(number("1e-999") == 0);
  CHECK(number("1e999") == HUGE_VAL);
  CHECK(number("-Infinity") == -HUGE_VAL);
  CHECK(parse_value("NaN", 0).present());
  CHECK_FALSE(parse_value("NaN", 0).finite());
  CHECK(parse_value("1,5", 0, ',').number == 1.5);
  CHECK(parse_value(" \t", 0).state == Value::State::missing);
  for (const char* token : {"+", "-", ".", "+-1", "++1", "1e", "0x10", "1,5", "1 2", "12px", "nan(1)"}) {
    CHECK(parse_value(token, 0).state == Value::State::unparsable);
  }
}

TEST_CASE("decimals of any length are rounded as strtod rounds them") {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    std::string token(2 + random() % 18, '0');
    for (char& c : token) c = static_cast<char>('0' + random() % 10);
    const std::size_t point = random() % token.size();
    token[point] = '.';
    REQUIRE(number(token) == std::strtod(token.c_str(), nullptr));
    REQUIRE(decimals(token) == static_cast<int>(token.size() - 1 - point));
  }
}

TEST_CASE("a value knows its place and its decimals") {
  CHECK(parse_value("  +1.50\r", 10).span() == Span{12, 5});
  CHECK(decimals("12") == 0);
  CHECK(decimals("1.50") == 2);
  CHECK(decimals("125e-2") == 2);
  CHECK(decimals("1.25e5") == 0);
}

TEST_CASE("a moved value keeps its spelling, and a computed one gets its decimals") {
  CHECK(spell(parse_value("+1.50", 2), "x=+1.50;") == "+1.50");
  CHECK(spell(Value::computed(640, 2), "", ',') == "640,00");
  CHECK(spell(Value::computed(-0.0), "") == "0");
  CHECK(spell(Value::computed(-1e-17, 2), "") == "0.00");
  CHECK(spell(Value::computed(-0.25, 2), "") == "-0.25");
  CHECK(unchanged(parse_value("1.0", 0), Value::computed(1)));
  CHECK(unchanged(parse_value("nan", 0), parse_value("NaN", 0)));
  CHECK_FALSE(unchanged(parse_value("nan", 0), Value()));
}

}  // namespace
}  // namespace dsvalidate
