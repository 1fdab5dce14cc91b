#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "fix/run.h"
#include "support/faulty_file_system.h"
#include "support/records.h"

namespace dsvalidate::test {
namespace {

using Loss = FaultyFileSystem::Loss;

enum class Mode { copy, over_a_copy, in_place };

struct Scenario {
  std::string name;
  Tree files;
  std::string path;
  std::string other_path;  ///< A wider or narrower one, by which the next run may come.
  std::string rule;        ///< What the fix clears.
  std::string copy;
  Mode mode = Mode::copy;
};

std::string swapped_record(const std::string& name) {
  const std::string picture = read_bytes(source_path("tests/image/data/baseline.jpg"));
  return ExampleBuilder().bytes("image/encoded", {picture + name}).boxes({{.xmin = 0.9F}}).record();
}

std::string voc_file(std::string_view xmin) {
  return "<annotation><size><width>99</width><height>99</height></size><object><name>cat</"
         "name><bndbox><xmin>" +
         std::string(xmin) +
         "</xmin><ymin>9</ymin><xmax>50</xmax><ymax>50</ymax></bndbox></object></annotation>";
}

Tree labelled_pair() {
  Tree files;
  for (const std::string name : {"labeled-data/arena/CollectedData_demo.csv",
                                 "labeled-data/arena/CollectedData_demo.h5", "config.yaml"}) {
    files["set/" + name] = read_bytes(source_path("sample_data/dlc/broken/" + name));
  }
  return files;
}

std::vector<Scenario> scenarios() {
  const std::string labels = "set/labeled-data/arena/CollectedData_demo";
  const std::vector<Scenario> datasets{{"one file",
                                        {{"set/a.record", swapped_record("a")}},
                                        "set/a.record",
                                        "",
                                        "box-swapped",
                                        "set/a.fixed.record"},
                                       {"a shard set",
                                        {{"set/s-00000-of-00003", swapped_record("a")},
                                         {"set/s-00001-of-00003", ""},
                                         {"set/s-00002-of-00003", swapped_record("b")}},
                                        "set/s@3",
                                        "set/s-00002-of-00003",
                                        "box-swapped",
                                        "set/s.fixed"},
                                       {"a VOC folder",
                                        {{"set/Annotations/a.xml", voc_file("80")},
                                         {"set/Annotations/b.xml", voc_file("10")},
                                         {"set/Annotations/c.xml", voc_file("90")},
                                         {"set/LICENSE", "ours"}},
                                        "set",
                                        "set/Annotations/c.xml",
                                        "box-swapped",
                                        "set.fixed"},
                                       {"a CSV and its .h5", labelled_pair(), labels + ".csv", "set",
                                        "keypoint-not-finite", labels + ".fixed.csv"}};
  std::vector<Scenario> all;
  for (const Mode mode : {Mode::copy, Mode::in_place}) {
    for (const Scenario& dataset : datasets) all.emplace_back(dataset).mode = mode;
  }
  Scenario& again = all.emplace_back(datasets[2]);
  again.mode = Mode::over_a_copy;
  again.other_path = again.path;
  again.files["set.fixed/stale"] = "an earlier copy";
  return all;
}

Tree visible(Tree tree) {
  std::erase_if(tree, [](const auto& item) { return item.first.find(".dsvalidate-") != std::string::npos; });
  return tree;
}

/// A scenario on a disk of its own.
class Trial {
 public:
  explicit Trial(const Scenario& scenario) : scenario_(scenario) {
    for (const auto& [name, bytes] : scenario.files) root_.write(name, bytes);
  }

  Options options(const std::string& path) const {
    return {.paths = {root_ / path}, .image_check = ImageCheck::none, .jobs = 1};
  }

  FixOptions request(const std::string& path, Repairs repairs) const {
    return {.lint = options(path),
            .repairs = std::move(repairs),
            .in_place = scenario_.mode == Mode::in_place,
            .force = scenario_.mode == Mode::over_a_copy};
  }

  bool fix_succeeds(FileSystem& fs) const {
    try {
      fix(fs, request(scenario_.path, Repairs::safe()));
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// A fix that repairs nothing, so that all it does is recovery.
  void settle(const std::string& path) const {
    FaultyFileSystem fs;
    fix(fs, {.lint = options(path), .repairs = {}, .in_place = scenario_.mode == Mode::in_place});
  }

  bool lint_warns(const std::string& path) const {
    return std::ranges::any_of(lint(options(path), {}).remarks, [](const std::string& remark) {
      return remark.find("cut off half way") != std::string::npos;
    });
  }

  void write(const std::string& name, const std::string& bytes) const { root_.write(name, bytes); }
  /// A symbolic link stands in for a hard link that failed, so it counts as the file that it leads to.
  Tree tree() const {
    Tree all = tree_of(root_.path());
    for (auto& [name, content] : all) {
      if (content.starts_with("-> ")) content = read_bytes(root_ / name);
    }
    return all;
  }

 private:
  const Scenario& scenario_;
  TempFolder root_;
};

/// A run that meets no fault.
struct Course {
  Tree before;
  Tree after;
  std::vector<std::string> calls;
};

Course course_of(const Scenario& scenario) {
  const Trial trial(scenario);
  Course course{.before = trial.tree()};
  REQUIRE(lint(trial.options(scenario.path), {}).by_rule.contains(scenario.rule));
  FaultyFileSystem fs;
  REQUIRE(trial.fix_succeeds(fs));
  const std::string& output = scenario.mode == Mode::in_place ? scenario.path : scenario.copy;
  REQUIRE_FALSE(lint(trial.options(output), {}).by_rule.contains(scenario.rule));
  course.after = trial.tree();
  course.calls = fs.calls();
  for (const auto& [name, bytes] : scenario.files) {
    const auto same = [&kept = bytes](const auto& item) { return item.second == kept; };
    if (name.starts_with("set/")) REQUIRE(std::ranges::any_of(course.after, same));
  }
  return course;
}

void at_each_call(const std::function<void(const Scenario&, const Course&, std::size_t)>& visit) {
  for (const Scenario& scenario : scenarios()) {
    INFO(scenario.name, ", mode ", static_cast<int>(scenario.mode));
    const Course course = course_of(scenario);
    for (std::size_t call = 0; call < course.calls.size(); ++call) {
      INFO("call ", call, ": ", course.calls[call]);
      visit(scenario, course, call);
    }
  }
}

bool holds(const Tree& tree, const Tree::value_type& file) {
  return tree.contains(file.first) && tree.at(file.first) == file.second;
}

TEST_CASE("a whole fix that meets one failure changes all or nothing, and leaves no litter") {
  at_each_call([](const Scenario& scenario, const Course& course, std::size_t call) {
    const Trial trial(scenario);
    FaultyFileSystem fs;
    fs.fail_at(call);
    const bool succeeded = trial.fix_succeeds(fs);
    CHECK((trial.tree() == (succeeded ? course.after : course.before)));
    const std::string& name = course.calls[call];
    if (name == "create" || name == "append" || name == "close" || name == "rename") CHECK_FALSE(succeeded);
  });
}

TEST_CASE("after a whole fix dies at any call, lint names a mixed set and the next fix settles it") {
  std::size_t mixed_sets = 0;
  at_each_call([&](const Scenario& scenario, const Course& course, std::size_t call) {
    // These leave the disk as it is, so a death before the next call stands for them.
    if (course.calls[call] == "list" || course.calls[call] == "open") return;
    for (const bool power_cut : {false, true}) {
      const Trial trial(scenario);
      FaultyFileSystem fs;
      fs.die_at(call);
      const bool succeeded = trial.fix_succeeds(fs);
      if (power_cut) fs.cut_power(Loss::data_and_names);
      const Tree left = visible(trial.tree());
      for (const auto& file : left) CHECK((holds(course.before, file) || holds(course.after, file)));
      if (left != course.before && left != visible(course.after)) {
        ++mixed_sets;
        CHECK(trial.lint_warns(scenario.path));
        CHECK(trial.lint_warns(scenario.other_path));
        trial.settle(scenario.other_path);
      } else {
        trial.settle(scenario.path);
      }
      const Tree settled = trial.tree();
      CHECK((settled == course.after || (!succeeded && settled == course.before)));
    }
  });
  CHECK(mixed_sets > 0);
}

TEST_CASE("an input that changes at any call before the first move stops the fix") {
  at_each_call([](const Scenario& scenario, const Course& course, std::size_t call) {
    const auto first = [&](std::string_view name) {
      return static_cast<std::size_t>(std::ranges::find(course.calls, name) - course.calls.begin());
    };
    if (call < first("create") || call >= first("rename")) return;
    const Trial trial(scenario);
    const auto input = std::ranges::find_if(scenario.files, [](const auto& file) {
      return file.first.starts_with("set/") && !file.first.ends_with(".yaml");
    });
    Tree edited = course.before;
    edited[input->first] += '\n';
    FaultyFileSystem fs;
    fs.before_call = [&](const std::string&, const std::string&) {
      if (fs.calls().size() == call) trial.write(input->first, edited[input->first]);
    };
    CHECK_FALSE(trial.fix_succeeds(fs));
    CHECK((trial.tree() == edited));
  });
}

}  // namespace
}  // namespace dsvalidate::test
