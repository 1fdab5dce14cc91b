#include "formats/dlc/pickle.h"

#include <doctest/doctest.h>

#include <ostream>

#include "formats/dlc/table.h"

namespace dsvalidate::dlc {
namespace {

/// [(1, ["é鼻😀", the same again]), {7: None}], with Python 2's way of writing a long 7.
constexpr std::string_view kData =
    "(lp0\n(I1\n(lp1\nV\xe9\\u9f3b\\U0001f600\np2\nag2\natp3\na(dp4\nL7L\nNsa.";

TEST_CASE("a pickle of plain data is read") {
  const Pickle pickle(kData);
  const Pickle::Node& pair = pickle.item(pickle.root(), 0);
  CHECK(pair.kind == Pickle::Node::Kind::tuple);
  CHECK(pickle.item(pair, 0).text == "1");
  CHECK(pickle.item(pickle.item(pair, 1), 1).text == "é鼻😀");
  const Pickle::Node& dict = pickle.item(pickle.root(), 1);
  CHECK(pickle.item(dict, 0).text == "7");
  CHECK(pickle.item(dict, 1).kind == Pickle::Node::Kind::none);
  CHECK_THROWS_AS(pickle.item(dict, 2), Malformed);
}

TEST_CASE("a pickle that names code, or is cut or inconsistent, is refused") {
  for (const char* bytes :
       {"cbuiltins\nlist\n(tR.", "\x80\x04N.", "g9\n.", "Na.", "NNa.", "l.", "N(.", "V\\u12\n."}) {
    CHECK_THROWS_AS(Pickle{bytes}, Malformed);
  }
  for (std::size_t size = 0; size < kData.size(); ++size)
    CHECK_THROWS_AS(Pickle{kData.substr(0, size)}, Malformed);
}

}  // namespace
}  // namespace dsvalidate::dlc
