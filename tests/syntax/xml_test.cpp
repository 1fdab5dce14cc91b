#include "syntax/xml.h"

#include <doctest/doctest.h>

#include <ostream>

namespace dsvalidate::test {
namespace {

TEST_CASE("XML attributes know their bytes") {
  const std::string text = "<a><b x = '1.5' note=\"R&amp;D's\"\n y=\" 7 \" z=''/><b/></a>";
  const xml::Document document = xml::parse(text, "a.xml");
  const xml::Element& b = document.elements.at(0)["b"];
  CHECK(b.span == Span{3, text.find("<b/>") - 3});
  CHECK(b.attribute("x")->number().span() == Span{text.find("1.5"), 3});
  CHECK(b.attribute("note")->text == "R&D's");
  CHECK(b.attribute("y")->number().number == 7);
  CHECK(b.attribute("y")->span == Span{text.find(" 7 "), 3});
  CHECK(b.attribute("z")->number().state == Value::State::missing);
  CHECK(b.attribute("w") == nullptr);
  CHECK(document.elements[0].children().size() == 2);
  CHECK_FALSE(b["c"]["d"]);
}

TEST_CASE("XML text keeps the bytes that expat stops at") {
  const std::string text = "<a b='caf\xE9_'>R&D_caf\xE9 &lt;</a>";
  const xml::Document document = xml::parse(text, "a.xml");
  CHECK(document.fault == "this & starts no XML entity; write it as &amp;");
  CHECK(document.elements.at(0).content.text == "R&D_caf\xE9 <");
  CHECK(document.elements[0].attribute("b")->text == "caf\xE9_");
  CHECK(xml::parse("<a>caf\xE9</a>", "a.xml").fault.empty());
}

TEST_CASE("plain text and text that expat must convert may follow each other") {
  const std::string text = "<a><b> 7 </b><c>x&amp;y</c><d/>tail<e>p\r\nq</e><f>z<g>1</g>w</f></a>";
  const xml::Document document = xml::parse(text, "a.xml");
  const xml::Element& root = document.elements.at(0);
  CHECK(root["b"].content.text == " 7 ");
  CHECK(root["b"].content.span == Span{text.find('7'), 1});
  CHECK(root["c"].content.text == "x&y");
  CHECK(root["d"].content.text.empty());
  CHECK(root["e"].content.text == "p\nq");
  CHECK(root["f"].content.text == "z");
  CHECK(root["f"]["g"].content.text == "1");
}

TEST_CASE("a number in pieces is replaced whole") {
  const std::string text = "<a> 1<!-- c -->2<![CDATA[3]]> </a>";
  const Value number = xml::parse(text, "a.xml").elements.at(0).content.number();
  CHECK(number.number == 123);
  CHECK(apply_splices(text, {{number.span(), "4"}}) == "<a> 4 </a>");
}

}  // namespace
}  // namespace dsvalidate::test
