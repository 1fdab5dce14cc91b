#include <doctest/doctest.h>

#include "formats/format.h"
#include "support/box_edits.h"
#include "support/files.h"
#include "support/formats.h"

namespace dsvalidate::test {
namespace {

using Names = std::vector<std::string>;

const std::string kSize = "<size><width>64</width><height>48</height></size>";
const std::string kCorners = "<xmin>30</xmin><ymin>2</ymin><xmax>10.50</xmax><ymax>4</ymax>";

std::string object(const std::string& name = "cat", const std::string& corners = kCorners) {
  return "<object><name>" + name + "</name><bndbox>" + corners + "</bndbox></object>";
}

std::string annotation(const std::string& body = kSize + object()) {
  return "<annotation>" + body + "</annotation>";
}

std::string utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

Sample read(const std::string& xml) {
  const TempFolder folder;
  return load_file(voc_format(), folder.write("a.xml", xml)).samples.at(0);
}

std::string edited(const std::string& xml, const std::vector<Edit>& edits) {
  const TempFolder folder;
  const Dataset dataset = voc_format().from_file(local_file_system(), folder.write("a.xml", xml));
  return rewrite(voc_format(), dataset, EditsBySample{{0, edits}}).at(0).value();
}

std::string swapped(const std::string& xml) { return edited(xml, swap_x(read(xml), 0)); }

Loaded load_folder(const std::string& folder) {
  const Found found = search(voc_format(), folder);
  REQUIRE(found.datasets.size() == 1);
  return load(voc_format(), found.datasets[0]);
}

TEST_CASE("VOC reads direct children by name") {
  const Sample sample = read(annotation(
      "<filename> b.jpg </filename><path>C:\\x\\b.jpg</path>\n" + kSize +
      "\n<object><part><name>head</name><bndbox>" + kCorners +
      "</bndbox></part><name>R&amp;D &#x416;</name>"
      "<bndbox><xmin>1</xmin><xmax> 3.5 </xmax><ymin><![CDATA[2]]></ymin><ymax><!-- 9 -->4</ymax></bndbox>"
      "</object><!--" +
      object() + "-->\r" + object("dog ")));
  CHECK(rules_of(sample) == Rules{"text-syntax"});  // For the spaces around the name.
  CHECK(sample.image == "b.jpg");
  CHECK(sample.image_aliases == Names{"a", "C:\\x\\b.jpg"});
  CHECK(sample.width.number == 64);
  CHECK(sample.height.number == 48);
  REQUIRE(sample.objects.size() == 2);
  CHECK(sample.objects[0].label == "R&D Ж");
  CHECK(numbers_of(sample.objects[0]) == Numbers{1, 2, 3.5, 4});
  CHECK(sample.objects[0].line == 3);
  CHECK(sample.objects[1].label == "dog ");
  CHECK(sample.objects[1].line == 4);
}

TEST_CASE("VOC values know their bytes, whatever comes before them") {
  const std::string xml =
      "<?xml version='1.0'?>\r\n<!-- <annotation> --><?style a?><!DOCTYPE annotation [<!ENTITY e 'x'>]>\r\n"
      "<annotation verified='a>b'>\r\n<folder>&e;&lt;\r\n</folder><?note b?>" +
      object() + "</annotation>";
  const Sample sample = read(xml);
  CHECK(sample.problems.empty());
  CHECK(sample.objects.at(0).box->at(2).span() == Span{xml.find("10.50"), 5});
}

TEST_CASE("VOC names what an object lacks") {
  const Sample sample = read(annotation("<object><name>a</name></object>" + object("") +
                                        object("a", "<xmin>1</xmin><ymin>1</ymin><xmax>2</xmax>") +
                                        object("a", "<xmin/><ymin>x</ymin><xmax>2</xmax><ymax>2</ymax>")));
  REQUIRE(rules_of(sample) == Rules(3, "field-missing"));
  CHECK(sample.problems[0].variant == "boxes");
  CHECK(sample.problems[1].variant == "labels");
  CHECK(sample.problems[2].message == "<bndbox> lacks <ymax>");
  CHECK(sample.objects[3].box->at(0).state == Value::State::missing);
  CHECK(sample.objects[3].box->at(1).state == Value::State::unparsable);
  CHECK(rules_of(read(annotation("<objects>" + object() + "</objects>"))) == Rules{"field-missing"});
  CHECK(read(annotation(kSize)).problems.empty());
}

TEST_CASE("VOC reports what Python's parser refuses, on its line") {
  for (const std::string& xml :
       Names{"<annotation>\n<object>", "<annotation>\n<a></b></annotation>",
             annotation() + "\n" + annotation(), annotation() + "\njunk", annotation() + "\n</a>",
             annotation("\n<a>1 < 2</a>"), annotation("\n<a b=c/>"), annotation("\n<a b='1' b='2'/>"),
             annotation("\n\x01"), annotation("\n<!-- a")}) {
    CAPTURE(xml);
    const Sample sample = read(xml);
    CHECK(sample.kind == Sample::Kind::damage);
    REQUIRE(rules_of(sample) == Rules{"file-malformed"});
    CHECK(sample.problems[0].line == 2);
  }
}

TEST_CASE("VOC still checks the boxes of a file whose meaning is plain") {
  for (const std::string& xml : Names{annotation(object("R&D")), annotation(object("&nbsp;")),
                                      "\n<?xml version='1.0'?>" + annotation()}) {
    const Sample sample = read(xml);
    CHECK(rules_of(sample) == Rules{"file-malformed"});
    CHECK(sample.objects.size() == 1);
  }
  CHECK(read(annotation(object("<![CDATA[R&D]]><!-- & -->"))).problems.empty());
}

TEST_CASE("no shortened VOC file passes") {
  const std::string xml = annotation();
  for (std::size_t size = 0; size < xml.size(); ++size) {
    CHECK(rules_of(read(xml.substr(0, size))) == Rules{"file-malformed"});
  }
}

TEST_CASE("VOC nesting has a limit, and is read up to it") {
  const auto nested = [](int depth) {
    std::string body = "x";
    for (int i = 1; i < depth; ++i) body.insert(0, "<a>").append("</a>");
    return annotation(body);
  };
  CHECK(read(nested(100)).problems.empty());
  CHECK_THROWS_AS(read(nested(101)), Error);
}

TEST_CASE("a VOC swap moves only the digits") {
  const std::string after = "<xmin>10.50</xmin><ymin>2</ymin><xmax>30</xmax><ymax>4</ymax>";
  CHECK(swapped(annotation(object())) == annotation(object("cat", after)));
  CHECK(swapped(utf16(annotation(object()))) == utf16(annotation(object("cat", after))));
  const std::string gbk = "<?xml version='1.0' encoding='GBK'?>";
  CHECK(read(gbk + annotation(object("\xC3\xA8"))).objects.at(0).label == "猫");
  CHECK(rules_of(read(gbk + annotation())) == Rules{"text-encoding"});
  CHECK(swapped(gbk + annotation(object("\xC3\xA8"))) == gbk + annotation(object("\xC3\xA8", after)));
  const std::string y = "<ymin>1</ymin><ymax>2</ymax>";
  CHECK(swapped(annotation(object("a", y + "<xmin> &#57;0 </xmin><xmax><![CDATA[ 7]]></xmax>"))) ==
        annotation(object("a", y + "<xmin> 7 </xmin><xmax><![CDATA[ 90]]></xmax>")));
}

TEST_CASE("a dropped VOC object takes its own lines, and no others") {
  const std::string own = "\t<object>\r\n\t\t<name>a</name><!-- </object> -->\r\n\t</object> \r\n";
  CHECK(edited(annotation("\r\n" + own + own + "\t" + kSize), {DropObject{0}, DropObject{1}}) ==
        annotation("\r\n\t" + kSize));
  CHECK(edited(annotation("\n " + object("a") + object("b") + "\n"), {DropObject{0}}) ==
        annotation("\n " + object("b") + "\n"));
}

TEST_CASE("setting a VOC size adds what is missing") {
  const std::vector<Edit> set{SetSize{Value::computed(64), Value::computed(48)}};
  for (const char* size : {"<size><width>0</width><height>48</height></size>", "<size/>", "",
                           "<size><width/><height></height></size>", "<size><height>0</height></size>"}) {
    CHECK(edited(annotation(size + object()), set) == annotation());
  }
  CHECK(edited(annotation("\n  " + object() + "\n"), set) ==
        annotation("\n  <size>\n    <width>64</width>\n    <height>48</height>\n  </size>\n  " + object() +
                   "\n"));
}

TEST_CASE("a VOC search passes over other XML, and keeps broken annotations") {
  const TempFolder folder;
  folder.write("a.xml", "<project><name>x</name></project>");
  CHECK(search(voc_format(), folder.path()).datasets.empty());
  CHECK(rules_of(load_file(voc_format(), folder / "a.xml").samples) == Rules{"file-malformed"});
  folder.write("b.xml", "");
  folder.write("c.XML", annotation());
  const Loaded loaded = load_folder(folder.path());
  REQUIRE(loaded.samples.size() == 3);
  CHECK(loaded.samples[0].kind == Sample::Kind::notice);
  CHECK(loaded.samples[1].kind == Sample::Kind::damage);
  CHECK(rules_of(loaded.samples) == Rules{"file-malformed"});
}

TEST_CASE("the Annotations layout gives images and splits") {
  const TempFolder folder;
  for (const char* name : {"annotations/a.xml", "annotations/b 1.xml"}) folder.write(name, annotation());
  folder.write("JPEGImages/a.jpg", "");
  folder.write("ImageSets/Main/cat_val.txt", "a -1\nb 1  1\n");
  folder.write("ImageSets/Main/train.txt", "a\r\nb 1\r\n");
  folder.write("ImageSets/Main/trainval.txt", "a\n");
  folder.write("ImageSets/Main/val.txt", "b 1.jpg\ngone\n");
  for (const std::string& named : {folder.path(), folder / "annotations"}) {
    const Loaded loaded = load_folder(named);
    CHECK(loaded.dataset->root == named);
    CHECK(loaded.samples.at(0).image_folders->at(0) == folder / "JPEGImages");
    CHECK(loaded.samples[0].splits == Names{"train"});
    CHECK(loaded.samples.at(1).splits == Names{"train", "val"});
  }
  const Loaded loaded = load_folder(folder.path());
  CHECK(rules_of(loaded.samples) == Rules{"reference-dangling"});
  CHECK(rewrite(voc_format(), *loaded.dataset, EditsBySample{{1, {DropSample{}}}}) ==
        Rewritten{{1, std::nullopt}, {2, "a -1\n"}, {3, "a\r\n"}, {5, "gone\n"}});
}

TEST_CASE("VOC splits may be subfolders") {
  const TempFolder folder;
  for (const char* name : {"Annotations/train/a.xml", "Annotations/valid/a.xml"}) {
    folder.write(name, annotation());
  }
  for (const char* name : {"images/train/a.jpg", "images/valid/a.jpg"}) folder.write(name, "");
  const Loaded loaded = load_folder(folder.path());
  CHECK(loaded.samples.at(1).splits == Names{"val"});
  CHECK(loaded.samples[1].image_folders->at(0) == folder / "images/valid");
}

TEST_CASE("VOC leaves a folder to the search when other labels are in it") {
  const TempFolder folder;
  folder.write("annotations/a.xml", annotation());
  folder.write("annotations/train.record", "");
  CHECK(search(voc_format(), folder.path()).left == Names{"annotations"});
  CHECK(search(voc_format(), folder / "annotations").left == Names{"train.record"});
}

}  // namespace
}  // namespace dsvalidate::test
