#include <doctest/doctest.h>

#include "formats/format.h"
#include "support/box_edits.h"
#include "support/files.h"
#include "support/formats.h"

namespace dsvalidate::test {
namespace {

const std::string kHeader = "filename,width,height,class,xmin,ymin,xmax,ymax\n";

std::vector<Sample> read(const std::string& csv) {
  const TempFolder folder;
  return load_file(box_csv_format(), folder.write("a.csv", csv)).samples;
}

std::string edited(const std::string& csv, const EditsBySample& edits) {
  const TempFolder folder;
  const Dataset dataset = box_csv_format().from_file(local_file_system(), folder.write("a.csv", csv));
  return rewrite(box_csv_format(), dataset, edits).at(0).value();
}

TEST_CASE("a box CSV gathers an image's rows wherever they are") {
  const auto samples = read(kHeader +
                            "a.jpg,64,48,cat,1,2,3,4\nb.jpg,9,9,\"x, \"\"y\"\"\",5,6,7,8\n\n,,,,,,,\n"
                            "a.jpg,64.0,48,dog ,\"2\",3,4.5,5");
  REQUIRE(samples.size() == 2);
  CHECK(rules_of(samples).empty());
  CHECK(samples[0].image == "a.jpg");
  CHECK(samples[0].height.number == 48);
  REQUIRE(samples[0].objects.size() == 2);
  CHECK(samples[0].objects[1].line == 6);
  CHECK(samples[0].objects[1].label == "dog ");
  CHECK(numbers_of(samples[0].objects[1]) == Numbers{2, 3, 4.5, 5});
  CHECK(samples[1].objects.at(0).label == "x, \"y\"");
}

TEST_CASE("a box CSV is read, and fixed, as a spreadsheet saves it") {
  const std::string top = "\xEF\xBB\xBFMy labels;;\r\n\r\n;X_Max;Class;YMAX;File Name;xmin;ymin;note\r\n";
  const std::string csv = top + "0;1,5;cat;4;a.jpg;30;2;ok\r\n";
  const auto samples = read(csv);
  REQUIRE(samples.size() == 2);
  CHECK(rules_of(samples) == Rules{"text-syntax", "text-syntax"});
  CHECK(numbers_of(samples[1].objects.at(0)) == Numbers{30, 2, 1.5, 4});
  CHECK(edited(csv, {{1, swap_x(samples[1], 0)}}) == top + "0;30;cat;4;a.jpg;1,5;2;ok\r\n");
  CHECK(edited(csv, {{1, {set_value(samples[1], 0, 1, Value::computed(0.25, 2))}}}) ==
        top + "0;1,5;cat;4;a.jpg;30;0,25;ok\r\n");
}

TEST_CASE("a decimal comma that moves between commas takes quotes with it") {
  const std::string csv = kHeader + "a.jpg,64,48,cat,\"30,5\",\"2,5\",10,\"4,5\"\n";
  CHECK(edited(csv, {{1, swap_x(read(csv).at(1), 0)}}) ==
        kHeader + "a.jpg,64,48,cat,\"10\",\"2,5\",\"30,5\",\"4,5\"\n");
}

TEST_CASE("a bad row of a box CSV is damage, and can be dropped alone") {
  const std::string good = "a.jpg,64,48,cat,1,2,3,4\n";
  for (const std::string& bad :
       std::vector<std::string>{"a.jpg,64,48,cat,1\n", "a,b.jpg,64,48,cat,1,2,3,4\n",
                                "\"a.jpg,64,48,cat,1,2,3,4\n", kHeader, ",64,48,cat,1,2,3,4\n"}) {
    CAPTURE(bad);
    const std::string csv = std::string(kHeader).append(good).append(bad).append(good);
    const auto samples = read(csv);
    REQUIRE(samples.size() == 2);
    CHECK(samples[0].objects.size() == 2);
    CHECK(samples[1].kind == Sample::Kind::damage);
    CHECK(samples[1].line == 3);
    CHECK(rules_of(samples) == Rules{bad[0] == ',' ? "field-missing" : "file-malformed"});
    CHECK(edited(csv, {{1, {DropSample{}}}}) == std::string(kHeader).append(good).append(good));
  }
}

TEST_CASE("a bad row that still holds a box is not to be dropped") {
  for (const char* row : {",64,48,cat,1,2,3,4", "a.jpg;64;48;cat;1;2;3;4", "a.jpg,cat,1,2,3,4",
                          "\"a.jpg,64,48,cat,1,2,3,4", "filename,class,ymin,xmin,ymax,xmax"}) {
    CAPTURE(row);
    CHECK_FALSE(read(kHeader + "a.jpg,64,48,cat,1,2,3,4\n" + row).at(1).drop_blocker.empty());
  }
  CHECK(read(kHeader + "a.jpg,64,48,cat,1,2").at(0).drop_blocker.empty());
  CHECK(read(kHeader + kHeader).at(0).drop_blocker.empty());
}

TEST_CASE("a frame or a folder tells images of one name apart") {
  const auto rows_under = [](const std::string& column) {
    return read(column +
                ",filename,class,xmin,ymin,xmax,ymax\n1,a,c,1,2,3,4\n2,a,c,1,2,3,4\n1,a,c,5,6,7,8\n");
  };
  for (const char* column : {"frame", "Frame No", "timestamp_ms", "camera", "folder", "path"}) {
    CAPTURE(column);
    const auto samples = rows_under(column);
    REQUIRE(samples.size() == 2);
    CHECK(samples[0].objects.size() == 2);
  }
  CHECK(rows_under("folder").at(1).image_aliases == std::vector<std::string>{"2/a"});
  CHECK(rows_under("id").size() == 1);
}

TEST_CASE("each box has the size on its own row, and is in doubt if its name has two") {
  const auto samples =
      read(kHeader + "a.jpg,64,48,c,1,2,3,4\na.jpg,99,80,c,1,2,90,70\na.jpg,64,48,c,2,2,3,4\n");
  REQUIRE(samples.size() == 2);
  CHECK(samples[0].objects.size() == 2);
  CHECK(samples[1].width.number == 99);
  CHECK(samples[1].problems.size() == 1);
  CHECK_FALSE(samples[0].objects[0].doubt.empty());
}

TEST_CASE("a box with an angle is in doubt") {
  const auto objects =
      read("filename,class,xmin,ymin,xmax,ymax,Angle\na,c,1,2,3,4,0\na,c,1,2,3,4,-1.5\na,c,1,2,3,4\n")
          .at(0)
          .objects;
  CHECK(objects.at(0).doubt.empty());
  CHECK_FALSE(objects.at(1).doubt.empty());
  CHECK(objects.at(2).doubt.empty());
}

TEST_CASE("a box CSV says what its header lacks") {
  CHECK(read("").empty());
  CHECK(rules_of(read("a.jpg,1,2,3,4,cat\n")) == Rules{"file-malformed"});
  CHECK(rules_of(read("filename,class,xmin,ymin,xmax\na.jpg,cat,1,2,3\n")) == Rules{"field-missing"});
  CHECK(rules_of(read("filename,class,xmin,ymin,xmax,ymax\na.jpg,cat,1,2,3,4\n")).empty());
}

TEST_CASE("the rows of an image must agree on its size, and all get a new one") {
  const std::string csv = kHeader + "a.jpg,64,48,c,1,2,3,4\nb.jpg,9,9,c,1,2,3,4\na.jpg,,0,c,1,2,3,5\n";
  const auto samples = read(csv);
  REQUIRE(rules_of(samples) == Rules{"image-size-mismatch"});
  CHECK(samples[0].problems[0].line == 4);
  const SetSize size{Value::computed(64), Value::computed(50)};
  CHECK(edited(csv, {{0, {size}}}) ==
        kHeader + "a.jpg,64,50,c,1,2,3,4\nb.jpg,9,9,c,1,2,3,4\na.jpg,64,50,c,1,2,3,5\n");
  CHECK(edited(csv, {{0, {size, DropObject{0}}}}) ==
        kHeader + "b.jpg,9,9,c,1,2,3,4\na.jpg,64,50,c,1,2,3,5\n");
  CHECK(edited(csv, {{0, {DropSample{}}}}) == kHeader + "b.jpg,9,9,c,1,2,3,4\n");
}

TEST_CASE("a header with min and max exchanged is named as the cause") {
  const std::string header = "filename,width,height,class,xmax,ymax,xmin,ymin\n";
  const auto exchanged = read(header + "a.jpg,64,48,c,1,2,3,4\nb.jpg,64,48,c,5,6,7,8\n");
  CHECK(exchanged.at(0).problems.at(0).message.find("only the header's line") != std::string::npos);
  CHECK(read(header + "a.jpg,64,48,c,3,4,1,2\nb.jpg,64,48,c,7,8,5,6\n").at(0).problems.empty());
}

TEST_CASE("a search takes only box tables, and finds their split's images") {
  const TempFolder folder;
  folder.write("data/test_labels.CSV", kHeader + "a.jpg,64,48,c,1,2,3,4\n");
  folder.write("data/results.csv", "epoch,loss\n1,0.5\n");
  for (const char* name : {"images/test/a.jpg", "images/train/a.jpg"}) folder.write(name, "");
  const Found found = search(box_csv_format(), folder / "data");
  REQUIRE(found.datasets.size() == 1);
  CHECK(found.left == std::vector<std::string>{"results.csv"});
  CHECK(found.datasets[0].split == "test");
  const Loaded loaded = load(box_csv_format(), found.datasets[0]);
  CHECK(loaded.samples.at(0).image_folders->at(0) == folder / "images/test");
}

}  // namespace
}  // namespace dsvalidate::test
