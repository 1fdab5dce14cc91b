// Tells from some label files what task a dataset is for, and holds its config against them.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "formats/text_objects.h"
#include "formats/yolo/inventory.h"

namespace dsvalidate::yolo {
namespace {

/// What some label files hold.
struct Census {
  struct Length {
    std::uint64_t rows = 0;
    std::uint64_t poses = 0;     ///< Those that are evidently a box and points with flags.
    std::uint64_t with_two = 0;  ///< Of those, the ones with a flag of 2, which is no coordinate.
  };

  std::map<std::size_t, Length> lengths;  ///< By how many numbers follow the class.
  std::set<std::int64_t> ids;
  std::uint64_t rows = 0;
  std::vector<std::string> files;  ///< Those that have a row.
  std::uint64_t outline_files = 0;
  std::uint64_t joined = 0;  ///< Rows that may be several boxes.
  std::uint64_t plainly_joined = 0;

  void add(std::string_view text, const std::string& path) {
    bool has_row = false;
    bool has_outline = false;
    for (RowScanner scanner(text, path); scanner.next();) {
      const std::span<const Value> values = scanner.values().subspan(1);
      if (values.size() < kBoxValues || std::ranges::none_of(values, &Value::present)) continue;
      has_row = true;
      has_outline = has_outline || values.size() >= kTriangleValues;
      ++rows;
      const Joined boxes = joined_boxes(values);
      joined += boxes != Joined::no ? 1 : 0;
      plainly_joined += boxes == Joined::plainly ? 1 : 0;
      if (is_whole_number(scanner.values()[0]))
        ids.insert(static_cast<std::int64_t>(scanner.values()[0].number));
      Length& length = lengths[values.size()];
      ++length.rows;
      if (!evident_pose(values)) continue;
      ++length.poses;
      length.with_two += std::ranges::count(values, 2, &Value::number) > 0 ? 1 : 0;
    }
    if (has_row) files.push_back(path);
    outline_files += has_outline ? 1 : 0;
  }

  /// The length of most rows, if there is one.
  std::optional<std::size_t> usual_length() const {
    const auto most =
        std::ranges::find_if(lengths, [&](const auto& each) { return each.second.rows * 2 > rows; });
    return most == lengths.end() ? std::nullopt : std::optional(most->first);
  }

  /// Whether each file is one row, which is one box or nearly always several. Where the spelling does not
  /// show it, their number must vary, since quadrilaterals in the middle of an image make sound boxes too.
  bool has_joined_rows() const {
    constexpr std::uint64_t kLeastJoined = 6;
    if (rows != files.size() || joined < kLeastJoined || joined * 10 < outline_files * 9) return false;
    return plainly_joined * 2 > joined || std::ranges::all_of(lengths, [&](const auto& each) {
             return each.first == kBoxValues || each.second.rows * 4 <= rows * 3;
           });
  }

  /// Whether half of the outlines or more have four corners, or there is none.
  bool mostly_four_corners() const {
    std::uint64_t outlines = 0;
    for (const auto& [numbers, length] : lengths) outlines += numbers >= kTriangleValues ? length.rows : 0;
    return 2 * (lengths.contains(kCornerValues) ? lengths.at(kCornerValues).rows : 0) >= outlines;
  }

  /// The shape of most rows, if they are a box and points with flags.
  std::optional<PoseShape> usual_pose() const {
    for (const auto& [numbers, length] : lengths) {
      // Flags may be confidences. No polygon has an odd count of numbers.
      const bool odd =
          numbers % 2 == 1 && numbers % 3 == 1 && length.rows >= 3 && length.rows * 10 >= rows * 9;
      if (length.poses * 2 >= rows || odd) return PoseShape{(numbers - kBoxValues) / 3, 3};
    }
    return std::nullopt;
  }
};

/// Of about `most` label files, spread evenly.
Census take_census(FileSystem& fs, const Inventory& inventory, std::size_t most) {
  std::vector<const std::string*> files;
  for (const Entry& entry : inventory.entries()) {
    if (!entry.label.empty() && entry.doubt != Entry::Doubt::much) files.push_back(&entry.label);
  }
  const std::size_t step = files.size() / most + 1;
  Census census;
  for (std::size_t i = 0; i < files.size(); ++i) {
    // Where many files are empty, the next one that is not stands in.
    if (census.files.size() > i / step) continue;
    try {
      census.add(read_text(fs, *files[i]).text, *files[i]);
    } catch (const Error&) {
      // Ignored: the file may be excluded, and otherwise reading it stops the run.
    }
  }
  return census;
}

class DialectJudge {
 public:
  DialectJudge(FileSystem& fs, Inventory& inventory)
      : fs_(fs),
        inventory_(inventory),
        config_(inventory.config),
        sample_(take_census(fs, inventory, kSampled)) {}

  Dialect run(Loader::Task task) {
    dialect_.task = task == Loader::Task::any ? evident_task() : task;
    dialect_.rows_joined = dialect_.task != Loader::Task::pose && sample_.has_joined_rows();
    dialect_.oriented =
        task == Loader::Task::obb || (task != Loader::Task::segment && sample_.mostly_four_corners());
    if (dialect_.task == Loader::Task::pose) {
      judge_pose();
      judge_flips();
    } else {
      judge_outlines();
    }
    const std::vector<Class>& classes = config_.classes.classes;
    if (!classes.empty()) dialect_.class_limit = static_cast<double>(classes.size());
    for (const Class& one : classes) {
      if (const auto [known, added] = dialect_.ids_by_name.emplace(one.name, one.id); !added)
        known->second.reset();
    }
    for (Problem& problem : config_.problems) mend_classes(problem);
    check_class_order();
    find_habits();
    return std::move(dialect_);
  }

 private:
  static constexpr std::size_t kSampled = 64;
  /// Fewer rows than this do not outvote the config.
  static constexpr std::uint64_t kLeastRows = 3;

  /// A repair of the config must hold for every row.
  const Census& all() {
    if (!all_) all_ = take_census(fs_, inventory_, std::numeric_limits<std::size_t>::max());
    return *all_;
  }

  void report(RuleId rule, std::string message, const YamlNode* at, std::string_view variant,
              std::vector<Mend> mends = {}) {
    config_.problems.push_back(
        config_problem(rule, std::move(message), at == nullptr ? 0 : at->line, std::move(mends), variant));
  }

  Loader::Task evident_task() const {
    if (config_.pose || config_.root.find("kpt_shape") != nullptr || sample_.usual_pose())
      return Loader::Task::pose;
    if (sample_.outline_files * 2 <= sample_.files.size() || sample_.has_joined_rows())
      return Loader::Task::detect;
    const bool only_corners = std::ranges::all_of(sample_.lengths, [](const auto& each) {
      return each.first < kTriangleValues || each.first == kCornerValues;
    });
    return only_corners ? Loader::Task::obb : Loader::Task::segment;
  }

  void judge_outlines() {
    if (const auto pose = sample_.usual_pose()) {
      dialect_.misfit_length = kBoxValues + pose->length();
      dialect_.misfit_pose = pose;
      report("keypoint-count",
             fmt::format("the rows have {} after their box, which only a pose model reads",
                         counted(pose->points, "keypoint")),
             nullptr, "rows");
    } else if (dialect_.task != Loader::Task::detect && !sample_.files.empty() &&
               sample_.outline_files == 0) {
      dialect_.only_boxes = true;
      report("mask-invalid",
             fmt::format("the rows are boxes, and this model needs {}",
                         dialect_.task == Loader::Task::obb ? "the four corners of each object" : "polygons"),
             nullptr, "box-file");
    }
  }

  /// Whether the rows as a whole speak against `declared`.
  bool refutes(PoseShape declared, std::size_t usual) const {
    const Census::Length& most = sample_.lengths.at(usual);
    if (most.rows < kLeastRows) return false;
    const auto fitting = sample_.lengths.find(kBoxValues + declared.length());
    if (fitting == sample_.lengths.end()) return true;
    // [3, 2] takes as many numbers as [2, 3].
    if (fitting->first == usual) return declared.values == 2 && most.with_two * 2 > most.rows;
    return fitting->second.rows * 10 <= most.rows;
  }

  void judge_pose() {
    const std::optional<std::size_t> usual = sample_.usual_length();
    const std::optional<PoseShape> evident = sample_.usual_pose();
    const YamlNode* node = config_.root.find("kpt_shape");
    if (config_.pose) {
      dialect_.pose = *config_.pose;
      if (!usual || !refutes(*config_.pose, *usual)) return;
      dialect_.misfit_length = usual;
      dialect_.misfit_pose = evident;
      return report("keypoint-count",
                    fmt::format("kpt_shape [{}, {}] takes {} after each box, and the rows have {}",
                                dialect_.pose.points, dialect_.pose.values,
                                counted(dialect_.pose.length(), "number"), describe(*usual, evident)),
                    node, "rows", node == nullptr ? std::vector<Mend>() : shape_mends(node, evident));
    }
    const std::size_t numbers = usual.value_or(kBoxValues) - kBoxValues;
    const std::size_t each = numbers % 2 == 0 ? 2 : 3;
    dialect_.pose = evident.value_or(PoseShape{numbers / each, each});
    if (!evident && (config_.root.is_map() || numbers == 0)) dialect_.misfit_length = usual;
    if (node == nullptr && (config_.root.is_map() || (usual && numbers == 0))) {
      const std::string rows =
          usual ? fmt::format("; after each box, the rows have {}", describe(*usual, evident)) : "";
      report("field-missing", "a pose model needs kpt_shape in data.yaml" + rows, nullptr, kStops,
             shape_mends(nullptr, evident));
    }
  }

  static std::string describe(std::size_t length, const std::optional<PoseShape>& evident) {
    if (length == kBoxValues)
      return "no keypoints; export them again, or lint with --model ultralytics-detect";
    const std::string numbers = counted(length - kBoxValues, "number");
    return evident ? fmt::format("{}, as for kpt_shape [{}, 3]", numbers, evident->points) : numbers;
  }

  std::vector<Mend> shape_mends(const YamlNode* node, const std::optional<PoseShape>& evident) {
    const YamlNode* flips = config_.given("flip_idx");
    // Where flip_idx sides with kpt_shape, it may be the export that is wrong.
    if (!evident || !config_.root.is_map() || all().lengths.size() > 1 ||
        (flips != nullptr && !flips->items.empty() && flips->items.size() != evident->points))
      return {};
    if (node == nullptr) return config_.add("kpt_shape", fmt::format("[{}, 3]", evident->points));
    std::vector<Mend> mends;
    for (const std::size_t i : {0U, 1U}) {
      const std::string wanted = std::to_string(i == 0 ? evident->points : evident->values);
      if (node->items[i].text == wanted) continue;
      const std::vector<Mend> one = config_.set(node->items[i], "kpt_shape", wanted);
      if (one.empty()) return {};
      mends.push_back(one[0]);
    }
    return mends;
  }

  void judge_flips() {
    const YamlNode* node = config_.root.find("flip_idx");
    if (node == nullptr || (node->is_list() && node->items.empty())) return;
    if (!node->is_list()) {
      return report(
          "flip-index-invalid", "flip_idx must be a list of points, or [] for no flips", node, kStops,
          config_.given("flip_idx") == nullptr ? config_.set(*node, "flip_idx", "[]") : std::vector<Mend>());
    }
    const std::size_t count = node->items.size();
    if (dialect_.pose.points == 0) return;
    if (count != dialect_.pose.points && count != dialect_.misfit_pose.value_or(dialect_.pose).points) {
      return report("flip-index-invalid",
                    fmt::format("flip_idx has {}, and each object has {}", counted(count, "entry", "entries"),
                                counted(dialect_.pose.points, "point")),
                    node, kStops);
    }
    std::vector<bool> taken(count);
    for (const YamlNode& item : node->items) {
      const Value value = parse_value(item.text, 0);
      // Python counts a negative index from the end.
      const double index = value.number < 0 ? value.number + static_cast<double>(count) : value.number;
      if (item.quoted || !is_whole_number(value) || value.decimals > 0 || index < 0 ||
          index >= static_cast<double>(count)) {
        return report("flip-index-invalid",
                      fmt::format("flip_idx has {}, and the points are numbered from 0 to {}",
                                  in_quotes(item.text), count - 1),
                      &item, "range");
      }
      if (taken[static_cast<std::size_t>(index)])
        return report("flip-index-invalid", fmt::format("flip_idx names point {} twice", item.text), &item,
                      "repeat");
      taken[static_cast<std::size_t>(index)] = true;
    }
  }

  /// A labelling tool keeps the list that the ids go by beside the labels. It may be stale, so this only
  /// warns.
  void check_class_order() {
    if (inventory_.config_file.empty() || inventory_.label_folders.empty()) return;
    const ClassList theirs =
        config_near(fs_, inventory_.pairing->listing(inventory_.label_folders[0]).folder).classes;
    const std::vector<Class>& ours = config_.classes.classes;
    const auto names_of = [](const std::vector<Class>& classes) {
      std::multiset<std::string_view> names;
      for (const Class& one : classes) names.insert(one.name);
      return names;
    };
    if (is_yaml_name(theirs.file) || names_of(ours) != names_of(theirs.classes)) return;
    const auto [named, listed] = std::ranges::mismatch(ours, theirs.classes, {}, &Class::name, &Class::name);
    if (named == ours.end()) return;
    report(
        "class-ids-differ",
        fmt::format("class {} is {} here, and {} in {}; give names the order that the labels were made with",
                    named - ours.begin(), in_quotes(named->name), in_quotes(listed->name), theirs.file),
        config_.root.find("names"), "names");
    config_.problems.back().severity = Severity::warning;
    config_.problems.back().consequence = "the model calls each class by another's name";
  }

  void find_habits() {
    constexpr std::size_t kLeastFiles = 8;
    if (sample_.files.size() < kLeastFiles) return;
    std::map<std::string_view, std::size_t> files_with;
    for (const std::string& file : sample_.files) {
      Sample sample;
      read_rows(read_text(fs_, file), file, dialect_, sample);
      std::set<std::string_view> seen;
      for (const Problem& problem : sample.problems) {
        if (problem.mends.empty() || !seen.insert(problem.rule).second) continue;
        if (++files_with[problem.rule] == sample_.files.size() / 2 + 1)
          dialect_.habits.push_back(problem.rule);
      }
    }
  }

  /// Takes the config's list of names for right where the rows use its first and last class, and no other.
  void mend_classes(Problem& problem) {
    if (problem.variant != kNamesFromOne && problem.variant != kCountDiffers) return;
    const YamlNode& names = *config_.root.find("names");
    const std::set<std::int64_t>& ids = all().ids;
    if (ids.empty() || *ids.begin() != 0 || *ids.rbegin() + 1 != std::ssize(names.items)) return;
    if (problem.variant == kCountDiffers) {
      problem.mends = config_.set(*config_.root.find("nc"), "nc", std::to_string(names.items.size()));
    } else {
      problem.mends = lowered_keys(names);
    }
    if (!problem.mends.empty()) problem.repair = Repair::fix_paths;
  }

  std::vector<Mend> lowered_keys(const YamlNode& names) const {
    std::vector<Mend> mends;
    for (const YamlNode& item : names.items) {
      const std::size_t at = config_.text.rfind(item.key + ':', item.span.offset);
      const Value key = parse_value(item.key, at);
      if (item.span.length == 0 || at == std::string::npos || !is_whole_number(key) ||
          config_.text.find_first_not_of(' ', at + item.key.size() + 1) != item.span.offset)
        return {};
      mends.push_back(
          {key.span(), std::to_string(static_cast<std::int64_t>(key.number) - 1), "class", item.key});
    }
    return mends;
  }

  FileSystem& fs_;
  const Inventory& inventory_;
  Config& config_;
  Census sample_;
  std::optional<Census> all_;
  Dialect dialect_;
};

}  // namespace

Dialect dialect_of(FileSystem& fs, Inventory& inventory, Loader::Task task) {
  return DialectJudge(fs, inventory).run(task);
}

}  // namespace dsvalidate::yolo
