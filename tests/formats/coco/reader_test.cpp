#include <doctest/doctest.h>

#include <algorithm>

#include "coco_text.h"

namespace dsvalidate::test {
namespace {

constexpr std::string_view kPose =
    R"({"id": 3, "name": "dog", "keypoints": ["nose", "tail"], "skeleton": [[1, 2]]})";

Rules rules_with(std::string_view members) {
  return coco_rules(coco_text(coco_annotation(1, members), kCocoImage, kPose));
}

Mask mask_of(const std::string& segmentation) {
  const Loaded loaded = load_coco(coco_text(coco_annotation(1, "\"segmentation\": " + segmentation)));
  CHECK(rules_of(loaded.samples).empty());
  return loaded.samples.at(0).objects.at(0).mask;
}

TEST_CASE("coco: lists join in any order, by number or string ids") {
  const std::string text = R"({"annotations": [
    {"id": "x", "image_id": "b", "category_id": 3.0, "b\u0062ox": [1.50, 2e1, NaN, null], "area": 1, "iscrowd": true},
    {"id": "y", "image_id": "a", "category_id": 3, "bbox": [0], "bbox": [5, 6, 7, 8], "area": 1, "iscrowd": 0}],
    "categories": [{"id": 3, "name": "caf\u00e9 \ud83d\ude00"}],
    "images": [{"id": "a", "file_name": "d\\a.jpg", "width": 60, "height": 50}, {"id": "b", "file_name": "b.jpg"}]})";
  const Loaded loaded = load_coco(text);
  CHECK(rules_of(loaded.samples) == Rules{"field-type", "field-type"});  // Some loaders want numbers.
  REQUIRE(loaded.samples.size() == 2);
  CHECK(loaded.samples[0].image == "d\\a.jpg");
  CHECK(loaded.samples[0].line == 5);
  CHECK(loaded.samples[0].width.number == 60);
  CHECK(corners_of(*loaded.samples[0].objects.at(0).box, loaded.dataset->storage.convention) ==
        Rect{5, 6, 12, 14});
  const Object& object = loaded.samples[1].objects.at(0);
  CHECK(object.id == "x");
  CHECK(object.label == "café 😀");
  CHECK(object.class_id == 3);
  CHECK(object.crowd);
  CHECK(object.line == 2);
  CHECK(object.source.offset == text.find(R"({"id": "x")"));
  const Box& box = *object.box;
  CHECK(box[0].span() == Span{text.find("1.50"), 4});
  CHECK(box[0].decimals == 2);
  CHECK(box[1].number == 20);
  CHECK((box[2].present() && !box[2].finite()));
  CHECK(box[3].state == Value::State::missing);
}

TEST_CASE("coco: each fault of an annotation has its rule") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("id": 0)", "annotation-id-zero"},
      {R"("id": null)", "field-missing"},
      {R"("id": [1])", "field-type"},
      {R"("image_id": 2)", "reference-dangling"},
      {R"("image_id": null)", "field-missing"},
      {R"("image_id": "1")", "field-type"},
      {R"("category_id": 4)", "reference-dangling"},
      {R"("category_id": null)", "field-missing"},
      {R"("bbox": [])", "field-missing"},
      {R"("bbox": "1 2 3 4")", "field-type"},
      {R"("bbox": [1, 2, 3, 4, 5])", "list-length-mismatch"},
      {R"("area": 0)", "area-invalid"},
      {R"("area": NaN)", "area-invalid"},
      {R"("area": null)", "area-invalid"},
      {R"("iscrowd": 2)", "iscrowd-invalid"},
      {R"("keypoints": [1, 2, 2, 1, 2])", "keypoint-count"},
      {R"("keypoints": [1, 2, 2])", "keypoint-count"},
      {R"("keypoints": {})", "field-type"},
      {R"("segmentation": [[]])", "mask-invalid"},
      {R"("segmentation": [[1, 2, 3, 4]])", "mask-invalid"},
      {R"("segmentation": [[1, 2, 3, 4, 5, 6, 7]])", "mask-invalid"},
      {R"("segmentation": [[1, 2, 3, 4, 5, NaN]])", "mask-invalid"},
      {R"("segmentation": [1, 2, 3, 4, 5, 6])", "mask-invalid"},
      {R"("segmentation": {"size": [2, 2], "counts": [1, 2]})", "mask-invalid"},
      {R"("segmentation": {"size": [2, 2], "counts": [5, -1]})", "mask-invalid"},
      {R"("segmentation": {"size": [2, 2], "counts": "b'4'"})", "mask-invalid"},
      {R"("segmentation": {"counts": [4]})", "mask-invalid"}};
  for (const auto& fault : cases) {
    CAPTURE(fault.first);
    CHECK(rules_with(fault.first) == Rules{fault.second});
  }
}

TEST_CASE("coco: masks give their extent") {
  CHECK(mask_of("[[1, 2, 9, 2, 5, 7.5], [0.5, 3, 2, 3, 2, 4]]").extent == Rect{0.5, 2, 9, 7.5});
  // Pixels 4 to 6 of three rows: rows 1 and 2 of column 1, and row 0 of column 2.
  CHECK(mask_of(R"({"counts": [4, 3, 5], "size": [3, 4]})").extent == Rect{1, 0, 3, 3});
  // The strings and their boxes are from pycocotools' encode() and toBbox().
  const Mask compressed = mask_of(
      R"({"size": [50, 60], "counts": "Q;\\1607nNk000000000000000000000000000000000000000000\\>Hn>"})");
  CHECK(compressed.usable);
  CHECK(mask_of("[[1, 2, 9, 2, 5, 7.5], [0.5, 3, 2, 3, 2, 4]]").area == 22 + 0.75);
  CHECK(mask_of(R"({"counts": [4, 3, 5], "size": [3, 4]})").area == 3);
  CHECK(compressed.size == Size{60, 50});
  CHECK(compressed.extent == Rect{7, 3, 41, 47});
  CHECK(mask_of(R"({"size": [50, 4], "counts": "\\12j4"})").extent == Rect{0, 44, 1, 46});
  for (const char* empty : {"[]", "null", "{}"}) CHECK_FALSE(mask_of(empty).usable);
}

TEST_CASE("coco: keypoints take their schema from the category") {
  const Loaded loaded = load_coco(coco_text(
      coco_annotation(1, R"("keypoints": [1, 2, 2, 0, 0, null], "num_keypoints": 5)"), kCocoImage, kPose));
  const Object& object = loaded.samples.at(0).objects.at(0);
  REQUIRE(object.keypoints.size() == 2);
  CHECK(object.keypoints[0].y.number == 2);
  CHECK(object.keypoints[1].visibility.state == Value::State::unparsable);
  CHECK(object.keypoint_total.number == 5);
  CHECK(object.schema->names.at(1) == "tail");
  CHECK(object.schema->skeleton.at(0) == std::pair(0U, 1U));
  for (const std::string skeleton : {"[[0, 1]]", "[[1, 3]]", "[[1]]", "7"}) {
    const std::string category =
        R"({"id": 3, "name": "dog", "keypoints": ["a", "b"], "skeleton": )" + skeleton + "}";
    CHECK(coco_rules(coco_text("", kCocoImage, category)) == Rules{"skeleton-invalid"});
  }
}

TEST_CASE("coco: a repeated id is reported on the later entry") {
  const std::string image(kCocoImage);
  const Loaded loaded =
      load_coco(coco_text(coco_annotation(5) + "," + coco_annotation(5), image + "," + image));
  REQUIRE(rules_of(loaded.samples) == Rules{"id-duplicate", "id-duplicate"});
  CHECK(loaded.samples[0].problems.at(0).object == 1U);
  CHECK(loaded.samples[1].objects.empty());
}

TEST_CASE("coco: orphans are one sample for each unknown image") {
  const Loaded loaded = load_coco(coco_text(coco_annotation(1, R"("image_id": 8)") + "," +
                                            coco_annotation(2, R"("image_id": 9)") + "," +
                                            coco_annotation(3, R"("image_id": 8)")));
  REQUIRE(loaded.samples.size() == 3);
  CHECK(loaded.samples[1].kind == Sample::Kind::orphans);
  CHECK(loaded.samples[1].problems.at(0).message == "image_id 8 of 2 annotations is the id of no image");
  CHECK(loaded.samples[2].objects.size() == 1);
}

TEST_CASE("coco: a gap that all annotations share is a habit") {
  const std::string_view gaps = R"("area": null, "iscrowd": null)";
  const std::string two = coco_annotation(1, gaps) + "," + coco_annotation(2, gaps);
  const auto habits = [](const std::string& annotations) {
    const Loaded loaded = load_coco(coco_text(annotations));
    CHECK(rules_of(loaded.samples).size() == 4);
    return std::ranges::count_if(loaded.samples.at(0).problems,
                                 [](const Problem& problem) { return problem.habit != nullptr; });
  };
  CHECK(habits(two) == 4);
  CHECK(habits(two + "," + coco_annotation(3)) == 0);
  CHECK(coco_rules(coco_text(coco_annotation(1) + "," + coco_annotation(2), kCocoImage, "")) ==
        Rules{"field-missing"});
}

TEST_CASE("coco: its other kinds of file get a remark and no finding") {
  for (const std::string& text :
       {"{\"images\": [" + std::string(kCocoImage) + "]}",
        coco_text(R"({"id": 1, "image_id": 1, "caption": "A dog."})", kCocoImage, ""),
        coco_text(R"({"image_id": 1, "file_name": "a.png", "segments_info": [{"id": 5, "category_id": 3}]})"),
        std::string(R"([{"image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4], "score": 0.9}])")}) {
    CAPTURE(text);
    const Loaded loaded = load_coco(text);
    CHECK(rules_of(loaded.samples).empty());
    CHECK(loaded.samples.at(0).remarks.size() == 1);
  }
  CHECK(coco_rules(R"({"name": "a package"})") == Rules{"field-missing"});
}

TEST_CASE("coco: forms that Python misreads are read, and said to be so") {
  const std::string plain = coco_text(coco_annotation(1));
  for (const std::string& text :
       {"\xEF\xBB\xBF" + plain, coco_text(coco_annotation(1, "\"by\": \"Ren\xE9\"")),
        coco_text(coco_annotation(1, R"("bbox": ["1", "2", "3", "4"])"))}) {
    const Loaded loaded = load_coco(text);
    const bool quoted = text.find(R"(["1")") != std::string::npos;
    CHECK(rules_of(loaded.samples) == Rules{quoted ? "field-type" : "text-encoding"});
    CHECK(loaded.samples.back().objects.at(0).box->at(3).number == 4);
  }
}

TEST_CASE("coco: a parent or background class may be unused") {
  const Loaded loaded = load_coco(coco_text(coco_annotation(1), kCocoImage, R"(
      {"id": 0, "name": "pets", "supercategory": "none"}, {"id": 1, "name": "__background__"},
      {"id": 2, "name": "cat", "supercategory": "cat"}, {"id": 3, "name": "dog", "supercategory": "pets"})"));
  std::vector<bool> may_be_unused;
  for (const Class& declared : loaded.dataset->classes.classes)
    may_be_unused.push_back(declared.may_be_unused);
  CHECK(may_be_unused == std::vector{true, true, false, false});
}

TEST_CASE("coco: the file's name gives its split and its image folders") {
  const TempFolder folder;
  for (const char* file : {"train2017/a.jpg", "val2017/a.jpg", "images/train/a.jpg"}) folder.write(file, "");
  const Loaded loaded =
      load_file(coco_format(), folder.write("annotations/instances_train2017.json", coco_text("")));
  CHECK(loaded.dataset->split == "train");
  CHECK(*loaded.samples.at(0).image_folders == std::vector{folder / "train2017", folder / "images/train",
                                                           folder / "images", folder / "annotations",
                                                           folder.path()});
  CHECK(coco_format().from_file(local_file_system(), "set/valid/_annotations.coco.json").split == "val");
  CHECK(coco_format().from_file(local_file_system(), "my-test-project/latest.json").split.empty());
}

TEST_CASE("coco: a search takes datasets and their damaged kin, and nothing else") {
  const TempFolder folder;
  const std::string healthy = coco_text(coco_annotation(1));
  folder.write("a.JSON", healthy);
  folder.write("b.json", R"({"info": {"text": ")" + std::string(200000, 'x') + "\"}, " + healthy.substr(1));
  folder.write("c.json", R"({"info": {'year': 1}, )" + healthy.substr(1));
  folder.write("val.json", "");
  folder.write("api.json", R"({"info": {"title": "x"}, "paths": {}})");
  folder.write("notes.json", "{oops");
  folder.write("results.json", R"([{"image_id": 1, "category_id": 3, "score": 1}])");
  folder.write("test.json", R"({"images": ["a.jpg"]})");
  const Found found = search(coco_format(), folder.path());
  CHECK(found.datasets.size() == 4);
  CHECK(found.left == std::vector<std::string>{"api.json", "notes.json", "results.json", "test.json"});
}

}  // namespace
}  // namespace dsvalidate::test
