#include <doctest/doctest.h>

#include "base/text.h"
#include "coco_text.h"

namespace dsvalidate::test {
namespace {

template <typename Edits>
std::string rewritten(std::string_view text, const Edits& edits) {
  const TempFolder folder;
  const Dataset dataset = coco_format().from_file(local_file_system(), folder.write("a.json", text));
  const Rewritten files = rewrite(coco_format(), dataset, edits);
  return files.empty() ? std::string(text) : files.at(0).value();
}

/// Moves the first box's x to its y, and computes a width of 2.50.
std::vector<Edit> edit_box(const Sample& sample, std::size_t) {
  if (sample.objects.empty()) return {};
  const Box& box = *sample.objects[0].box;
  return {SetValue{box[1], box[0]}, SetValue{box[2], Value::computed(2.5, 2)}};
}

std::string with_box(const std::string& box) {
  return coco_text(coco_annotation(1, "\"by\": \"\xE9\", \"bbox\": " + box));
}

std::string utf16(std::string_view latin1) {
  std::string bytes = "\xFF\xFE";
  for (const char c : latin1) bytes += {c, '\0'};
  return bytes;
}

TEST_CASE("coco: a box edit keeps spelling, quotes, spacing and encoding") {
  const std::string before = with_box("[1e1 ,2,\r\n-3, 4.00]");
  const std::string after = with_box("[1e1 ,1e1,\r\n2.50, 4.00]");
  CHECK(rewritten(before, Editor(edit_box)) == after);
  CHECK(rewritten("\xEF\xBB\xBF" + before, Editor(edit_box)) == "\xEF\xBB\xBF" + after);
  CHECK(rewritten(utf16(before), Editor(edit_box)) == utf16(after));
  CHECK(rewritten(with_box(R"([".5", 2, "3", 4])"), Editor(edit_box)) ==
        with_box(R"([".5", 0.5, "2.50", 4])"));
}

TEST_CASE("coco: any set of drops leaves the list that would have been written") {
  const auto text_of = [](const std::vector<std::string>& entries) {
    return coco_text(entries.empty() ? "\n" : "\n  " + join(entries, ",\n  ") + "\n");
  };
  for (unsigned dropped = 1; dropped < 16; ++dropped) {
    std::vector<std::string> all;
    std::vector<std::string> kept;
    std::vector<Edit> edits;
    for (std::uint32_t i = 0; i < 4; ++i) {
      all.push_back(coco_annotation(static_cast<int>(i) + 1));
      if ((dropped >> i & 1) != 0) edits.emplace_back(DropObject{i});
      if ((dropped >> i & 1) == 0) kept.push_back(all.back());
    }
    CHECK(rewritten(text_of(all), EditsBySample{{0, edits}}) == text_of(kept));
  }
}

TEST_CASE("coco: dropping a sample takes its annotations, wherever they are") {
  const std::string other = R"({"id": 2, "file_name": "b.jpg"})";
  const std::string kept = coco_annotation(2, R"("image_id": 2)");
  const std::string text = coco_text(
      join(std::vector<std::string>{coco_annotation(1), "null", "7", kept,
                                    coco_annotation(3, R"("image_id": 9)"), coco_annotation(4, "oops"),
                                    R"({"id": 5, "image_id": 1, "caption": "A dog."})"},
           ", "),
      std::string(kCocoImage) + ", " + other);
  const Editor drop_others = [](const Sample& sample, std::size_t) {
    if (sample.kind == Sample::Kind::notice || sample.image == "b.jpg") return std::vector<Edit>{};
    return std::vector<Edit>{DropSample{}};
  };
  CHECK(rewritten(text, drop_others) == coco_text(kept, other));
}

TEST_CASE("coco: clearing points writes zeros and the new total") {
  const auto with_points = [](const std::string& points, const std::string& total) {
    return coco_text(coco_annotation(1, "\"num_keypoints\": " + total + ", \"keypoints\": " + points));
  };
  const EditsBySample edits{{0, {ClearPoint{0, 0}, ClearPoint{0, 2}}}};
  CHECK(rewritten(with_points(R"([NaN, null, 2, 5, 6, 1, "NaN", 0.0, 1])", "3"), edits) ==
        with_points("[0, 0, 0, 5, 6, 1, 0, 0.0, 0]", "1"));
  CHECK(rewritten(with_points("[0.5, 0.25, 2]", "1"),
                  EditsBySample{{0, {SetPoint{0, 0, Value::computed(30), Value::computed(12.5, 1)}}}}) ==
        with_points("[30, 12.5, 2]", "1"));
}

TEST_CASE("coco: a size is set, or added in the image's own spacing") {
  const EditsBySample edits{{0, {SetSize{Value::computed(64), Value::computed(48)}}}};
  CHECK(rewritten(coco_text("", R"({"id":1,"height":null,"file_name":"a"})"), edits) ==
        coco_text("", R"({"id":1,"height":48,"file_name":"a","width":64})"));
  CHECK(rewritten(coco_text("", "{\n\t\"id\": 1,\n\t\"file_name\": \"a\"\n}"), edits) ==
        coco_text("", "{\n\t\"id\": 1,\n\t\"file_name\": \"a\",\n\t\"width\": 64,\n\t\"height\": 48\n}"));
}

TEST_CASE("coco: a new class id changes only the annotation") {
  const std::string annotation = R"({"id": 1, "image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4]})";
  CHECK(rewritten(coco_text(annotation), EditsBySample{{0, {SetClassId{0, 90}}}}) ==
        coco_text(R"({"id": 1, "image_id": 1, "category_id": 90, "bbox": [1, 2, 3, 4]})"));
}

}  // namespace
}  // namespace dsvalidate::test
