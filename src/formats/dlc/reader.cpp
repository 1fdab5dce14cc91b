#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/dlc/project.h"
#include "formats/dlc/table.h"
#include "formats/layout.h"
#include "fs/remote_file_system.h"
#include "image/probe.h"

namespace dsvalidate::dlc {
namespace {

// What can be wrong with a label file as a whole, and with the folder that it lies in.

std::optional<Problem> check_name(const Project& project, const Location& location, const std::string& file) {
  if (!location.in_project) return std::nullopt;
  const bool known = project.has_usable_config();
  const std::string expected = known ? project.config->label_stem() : "CollectedData_SCORER";
  const std::string_view stem = original_stem(file);
  // With no config this may be another tool's project, whose one table lies anywhere.
  const bool right = known ? stem == expected : stem.starts_with("CollectedData");
  if (right && (!known || !location.video.empty())) return std::nullopt;
  std::string video = location.video;
  if (video.empty())
    video = known && project.config->videos.size() == 1 ? project.config->videos[0] : "VIDEO";
  return Problem{
      .rule = "dlc-file-name",
      .message = fmt::format("DeepLabCut does not read this file: it looks only for labeled-data/{}/{}.h5",
                             video, expected)};
}

/// Whether DeepLabCut will find the file: its name, its place, its .h5 and its video's entry in the config.
std::vector<Problem> check_location(const Project& project, const Location& location, const std::string& file,
                                    bool has_h5) {
  if (auto problem = check_name(project, location, file)) return {std::move(*problem)};
  if (location.video.empty()) return {};
  std::vector<Problem> problems;
  if (!has_h5 && original_stem(file).starts_with("CollectedData_")) {
    problems.push_back({.rule = "dlc-h5-missing",
                        .message = fmt::format(
                            "there is no {}.h5 beside it, and DeepLabCut reads only that; back up the CSV "
                            "and run deeplabcut.convertcsv2h5(\"config.yaml\") before you open the "
                            "labelling window",
                            path::stem(file))});
  }
  if (!project.accounted_videos.empty() && !project.accounted_videos.contains(location.video)) {
    problems.push_back(
        {.rule = "dlc-folder-unused",
         .message = fmt::format("no video under video_sets in config.yaml is called {}, so this folder is "
                                "left out of training; add the video with deeplabcut.add_new_videos",
                                in_quotes(location.video))});
  }
  return problems;
}

/// Whether the rows are named by something else than images, as by frame numbers.
bool lacks_frame_paths(const Table& table) {
  return !table.rows.empty() && std::ranges::all_of(table.rows, [](const Row& row) {
    return row.path.find_first_not_of("0123456789.") == std::string::npos;
  });
}

/// Its header, against itself and against the config.
std::vector<Problem> check_header(const Project& project, const Table& table, const Header& header) {
  std::vector<Problem> problems;
  if (!header.fault.empty()) problems.push_back({.rule = "file-malformed", .message = header.fault});
  if (header.likelihoods) {
    const bool per_video = lacks_frame_paths(table);
    problems.push_back(
        {.rule = "dlc-predictions",
         .message =
             per_video
                 ? "this is a network's predictions for a video, with likelihood columns, and not "
                   "labels; to make labels of some, run deeplabcut.extract_outlier_frames and refine them"
                 : "it has likelihood columns, as a network's predictions do, and labels may hold only x "
                   "and y; delete those columns from the CSV and run deeplabcut.convertcsv2h5, or upgrade "
                   "DeepLabCut",
         .variant = per_video ? "video" : "columns"});
    if (per_video) return problems;
  }
  if (!project.has_usable_config()) return problems;
  if (const auto found = departures(*project.config, table, header); !found.messages.empty()) {
    problems.push_back({.rule = "dlc-config-mismatch",
                        .message = join(found.messages, "; "),
                        .variant = found.skipped ? "skipped"
                                   : found.stops ? "stops"
                                                 : "lost"});
  }
  return problems;
}

/// The kind of name that the rows have, and the folder that they name.
std::optional<Problem> check_frame_paths(const Location& location, const Table& table) {
  const std::string expected =
      fmt::format("{}/{}", kLabeledData, location.video.empty() ? "VIDEO" : location.video);
  if (lacks_frame_paths(table)) {
    return Problem{.rule = "file-malformed",
                   .message = fmt::format(
                       "the rows start with numbers, such as {}, and each must start with the path of "
                       "its image, such as {}/img001.png",
                       in_quotes(table.rows[0].path), expected)};
  }
  const auto here = [&](const Row& row) { return path::name(path::parent(row.path)) == location.video; };
  if (location.video.empty() || table.rows.empty() || std::ranges::any_of(table.rows, here))
    return std::nullopt;
  return Problem{
      .rule = "dlc-file-name",
      .message = fmt::format("the file lies in {}, but its rows send DeepLabCut to {} for the frames; if the "
                             "folder was renamed, give it its old name back",
                             in_quotes(expected), in_quotes(path::parent(table.rows[0].path)))};
}

/// The frame-unlisted problem for the images among `entries` that no table has a row for.
std::optional<Problem> check_unlisted(const std::string& video, const std::vector<FolderEntry>& entries,
                                      const std::vector<const Table*>& tables) {
  std::unordered_set<std::string_view> listed;
  for (const Table* table : tables) {
    for (const Row& row : table->rows) listed.insert(path::name(row.path));
  }
  std::vector<std::string> names;
  for (const FolderEntry& entry : entries) {
    if (entry.kind == FileKind::file && !listed.contains(entry.name) && layout::is_image_name(entry.name)) {
      names.push_back(entry.name);
    }
  }
  if (names.empty()) return std::nullopt;
  return Problem{.rule = "frame-unlisted",
                 .message = fmt::format("the folder {} has {} with no row of labels ({}); label them with "
                                        "deeplabcut.label_frames if they are meant for training",
                                        in_quotes(video), counted(names.size(), "frame"), some_of(names))};
}

/// The image's size, or no bound at all when it cannot be had.
Size bounds_of(FileSystem& fs, const std::string& image) {
  const ImageInfo info = is_file(fs, image) ? probe_image(*fs.open(image)) : ImageInfo{};
  constexpr double kUnknown = std::numeric_limits<double>::infinity();
  return info.has_size() ? info.stored_size() : Size{kUnknown, kUnknown};
}

/// The rule that a point breaks, if any.
RuleId rule_for(const Value& x, const Value& y, Size bounds) {
  if (is_empty(x) && is_empty(y)) return {};
  if (std::isinf(x.number) || std::isinf(y.number)) return "keypoint-not-finite";
  if (is_empty(x) || is_empty(y)) return "keypoint-half-labelled";
  const bool inside = x.number > 0 && y.number > 0 && x.number < bounds.width && y.number < bounds.height;
  return inside ? RuleId() : RuleId("keypoint-out-of-bounds");
}

/// A notice for each frame in which the .h5 has a bad point that the CSV has not. The checks see only the
/// CSV, and DeepLabCut only the .h5.
std::vector<Sample> bad_points_in_h5(FileSystem& fs, const LabelPair& pair, const Location& location) {
  const Table& h5 = pair.h5->table;
  const Table& csv = pair.csv->table;
  const Matching matching(h5, csv);
  const Header header = read_header(h5);
  std::vector<Sample> notices;
  for (std::size_t row = 0; row < h5.rows.size(); ++row) {
    Sample notice{
        .kind = Sample::Kind::notice, .file = *pair.files.h5, .record = row, .image = h5.rows[row].path};
    std::optional<Size> bounds;
    for (const Animal& animal : header.animals) {
      for (const Animal::Point& point : animal.points) {
        const Value& x = h5.at(row, point.x);
        const Value& y = h5.at(row, point.y);
        if (agree(x, matching.cell_in(csv, row, point.x)) && agree(y, matching.cell_in(csv, row, point.y)))
          continue;
        if (!bounds) bounds = bounds_of(fs, path::join(location.root, notice.image));
        const RuleId rule = rule_for(x, y, *bounds);
        if (rule.empty()) continue;
        notice.problems.push_back(
            {.rule = rule,
             .message = fmt::format("in the .h5 alone, {} has x {} and y {}; settle the difference "
                                    "from the CSV first, with --sync-from",
                                    in_quotes(h5.columns[point.x].point_name()), cell_text(x), cell_text(y)),
             .effect = Effect::silently_wrong,
             .consequence = "DeepLabCut leaves the point out of the training dataset, and does not say so"});
      }
    }
    if (!notice.problems.empty()) notices.push_back(std::move(notice));
  }
  return notices;
}

/// What the samples of one pair point into.
struct Shared {
  Header header;
  std::vector<std::string> image_folders;
};

void notify(const SampleVisitor& visit, std::uint32_t file, std::uint64_t line,
            std::vector<Problem> problems) {
  if (problems.empty()) return;
  Sample notice{.kind = Sample::Kind::notice, .file = file, .line = line, .problems = std::move(problems)};
  visit(notice);
}

void notify_of(const SampleVisitor& visit, std::uint32_t file, std::optional<Problem> problem) {
  if (problem) notify(visit, file, 0, {std::move(*problem)});
}

/// Makes the samples of one CSV and its .h5.
class PairReader {
 public:
  PairReader(const Dataset& dataset, const ReadContext& context, const Project& project, PairFiles files,
             hdf5::Extractor& extractor, Shared& shared, const SampleVisitor& visit)
      : dataset_(dataset),
        fs_(context.fs),
        project_(project),
        pair_(dataset, context, files, extractor),
        location_(fs_, dataset.files[files.first()]),
        shared_(shared),
        visit_(visit) {}

  void read() {
    for (const LabelPair::Fault& fault : pair_.faults) {
      notify(visit_, fault.file, fault.line, {{.rule = "file-malformed", .message = fault.cause}});
    }
    if (!pair_.readable()) return;
    const Table& table = pair_.source();
    shared_ = {.header = read_header(table), .image_folders = {location_.root}};
    if (project_.has_usable_config()) add_bones(*project_.config, shared_.header);
    has_paths_ = !lacks_frame_paths(table);
    report_files();
    // Predictions for a whole video are no labels, and must not be judged or changed as if they were.
    if (shared_.header.likelihoods && !has_paths_) return;
    notify_of(visit_, pair_.source_file(), check_frame_paths(location_, table));
    const bool differ = report_twin();
    list_folder();
    if (!differ || !pair_.from_h5) report_damage();  // Else the CSV is about to get the rows of the .h5.
    for (std::size_t row = 0; row < table.rows.size(); ++row) read_row(row);
  }

 private:
  void report_files() {
    const std::uint32_t file = pair_.source_file();
    std::vector<Problem> of_place =
        check_location(project_, location_, dataset_.files[file], pair_.files.h5.has_value());
    std::vector<Problem> in_header = check_header(project_, pair_.source(), shared_.header);
    if (!of_place.empty() || std::ranges::count(in_header, "skipped", &Problem::variant) > 0)
      loss_ = Loss::image;
    notify(visit_, file, 0, std::move(of_place));
    const auto predictions = std::ranges::find(in_header, RuleId("dlc-predictions"), &Problem::rule);
    if (predictions != in_header.end() && pair_.both()) {
      predictions->message +=
          fmt::format(". The {} beside it {}", pair_.from_h5 ? "CSV" : ".h5",
                      read_header(pair_.twin()).likelihoods ? "has them too" : "has none");
    }
    notify(visit_, file, pair_.from_h5 ? 0 : pair_.csv->header_line, std::move(in_header));
    if (!pair_.csv) return;
    Sample notice{.kind = Sample::Kind::notice, .file = *pair_.files.csv};
    if (!pair_.csv->quirks.empty()) notice.problems.push_back(saved_otherwise(*pair_.csv));
    check_encoding(pair_.csv->file.encoding,
                   {.name = "DeepLabCut's convertcsv2h5",
                    .skips_mark = true,
                    .severity = Severity::warning,
                    .consequence = "training reads the .h5, which cannot be made again from this CSV"},
                   notice.problems);
    if (!notice.problems.empty()) visit_(notice);
  }

  /// Returns whether the two copies differ.
  bool report_twin() {
    if (!pair_.both()) return false;
    std::optional<Problem> mismatch = compare_copies(pair_.csv->table, pair_.h5->table);
    if (!mismatch) return false;
    notify_of(visit_, *pair_.files.csv, std::move(mismatch));
    if (pair_.from_h5) return true;
    // What training reads is the .h5, so its own faults count even though the CSV is the one being read.
    const Table& h5 = pair_.h5->table;
    if (!same_columns(h5, pair_.csv->table))
      notify(visit_, *pair_.files.h5, 0, check_header(project_, h5, read_header(h5)));
    for (Sample& notice : bad_points_in_h5(fs_, pair_, location_)) visit_(notice);
    return true;
  }

  void list_folder() {
    if (location_.video.empty() || !has_paths_) return;
    if (path::is_url(location_.folder) && is_unlistable(fs_, location_.folder)) return;
    entries_ = layout::list(fs_, location_.folder).entries;
    own_prefix_ = fmt::format("{}/{}/", kLabeledData, location_.video);
    std::vector<const Table*> tables{&pair_.source()};
    if (pair_.both()) tables.push_back(&pair_.twin());
    notify_of(visit_, pair_.source_file(), check_unlisted(location_.video, entries_, tables));
  }

  void report_damage() {
    if (!pair_.csv) return;
    for (const CsvLabels::Damage& damage : pair_.csv->damage) {
      Sample sample{
          .kind = Sample::Kind::damage, .file = *pair_.files.csv, .line = damage.line, .source = damage.span};
      sample.drop_blocker = damage.drop_blocker;
      sample.problems.push_back(
          {.rule = "file-malformed",
           .message = damage.cause,
           .evidence = pair_.csv->file.text.substr(damage.span.offset, damage.span.length)});
      visit_(sample);
    }
  }

  void find_image(Sample& sample) const {
    sample.image_folders = &shared_.image_folders;
    // A folder that was copied out of its project still has its frames beside it.
    if (!location_.in_project) sample.image_aliases.emplace_back(path::name(sample.image));
    if (own_prefix_.empty() || !sample.image.starts_with(own_prefix_)) return;
    const std::string_view name = std::string_view(sample.image).substr(own_prefix_.size());
    const auto entry = std::ranges::lower_bound(
        entries_, name, {}, [](const FolderEntry& each) { return std::string_view(each.name); });
    if (entry != entries_.end() && entry->name == name && entry->kind == FileKind::file) {
      sample.image_file = path::join(location_.folder, name);
    }
  }

  void check_repeat(Sample& sample, std::size_t row) {
    const std::vector<Row>& rows = pair_.source().rows;
    const auto [first, is_new] = first_rows_.emplace(rows[row].path, row);
    if (is_new) return;
    const std::string where = pair_.from_h5 ? fmt::format("record {}", first->second)
                                            : fmt::format("line {}", rows[first->second].line);
    sample.problems.push_back(
        {.rule = "frame-duplicate",
         .message = fmt::format("this frame already has a row, at {}; keep the right one "
                                "(deeplabcut.dropduplicatesinannotatinfiles keeps the first)",
                                where)});
  }

  void read_row(std::size_t row) {
    const Table& table = pair_.source();
    Sample sample{.file = pair_.source_file(),
                  .line = table.rows[row].line,
                  .source = table.rows[row].span,
                  .image = table.rows[row].path};
    if (pair_.from_h5) sample.record = row;
    sample.loss = loss_;
    if (has_paths_) find_image(sample);
    check_repeat(sample, row);
    sample.objects.reserve(shared_.header.animals.size());
    for (const Animal& animal : shared_.header.animals) {
      Object& object = sample.objects.emplace_back();
      object.schema = &animal.schema;
      object.individual = animal.name;
      object.line = sample.line;
      object.keypoints.reserve(animal.points.size());
      for (const Animal::Point& point : animal.points) {
        object.keypoints.push_back({.x = table.at(row, point.x), .y = table.at(row, point.y)});
      }
    }
    visit_(sample);
  }

  const Dataset& dataset_;
  FileSystem& fs_;
  const Project& project_;
  const LabelPair pair_;
  const Location location_;
  Shared& shared_;
  const SampleVisitor& visit_;
  Loss loss_ = Loss::none;
  bool has_paths_ = true;
  std::vector<FolderEntry> entries_;
  std::string own_prefix_;
  std::unordered_map<std::string_view, std::size_t> first_rows_;
};

class DlcReader : public Reader {
 public:
  DlcReader(const Dataset& dataset, const ReadContext& context)
      : dataset_(dataset),
        context_(context),
        project_(context.fs, dataset),
        pairs_(pair_files(context.fs, dataset)),
        shared_(pairs_.size()) {
    if (!project_.has_usable_config()) return;
    for (const PairFiles& pair : pairs_) {
      if (has_expected_name(pair)) served_folders_.insert(path::parent(path_of(pair)));
    }
  }

  std::optional<Batch> next_batch() override {
    if (!std::exchange(started_, true))
      return Batch{.read = [this](const SampleVisitor& visit) { read_project(visit); }};
    if (next_ == pairs_.size()) return std::nullopt;
    const std::size_t index = next_++;
    return Batch{.input_bytes = size_of(pairs_[index].csv) + size_of(pairs_[index].h5),
                 .read = [this, index](const SampleVisitor& visit) { read_pair(index, visit); }};
  }

  std::unique_ptr<Rewriter> rewriter(Output& output) override {
    return make_rewriter(dataset_, context_, pairs_, output);
  }

 private:
  const std::string& path_of(const PairFiles& pair) const { return dataset_.files[pair.first()]; }
  bool has_expected_name(const PairFiles& pair) const {
    return original_stem(path_of(pair)) == project_.config->label_stem();
  }

  std::uint64_t size_of(std::optional<std::uint32_t> file) const {
    return file ? context_.fs.info(dataset_.files[*file]).value_or(FileInfo{}).size : 0;
  }

  void read_pair(std::size_t index, const SampleVisitor& visit) {
    const PairFiles& pair = pairs_[index];
    const std::string& file = path_of(pair);
    if (served_folders_.contains(path::parent(file)) && !has_expected_name(pair)) {
      // A backup or a second scorer's copy would count each frame twice.
      notify(visit, pair.first(), 0, check_location(project_, Location(context_.fs, file), file, true));
      return;
    }
    PairReader(dataset_, context_, project_, pair, extractor_, shared_[index], visit).read();
  }

  void read_project(const SampleVisitor& visit) const {
    if (project_.config && !project_.config->fault.empty()) report_config(*project_.config, visit);
    if (!project_.config_file) return;
    if (!project_.config) {
      notify(visit, *project_.config_file, 0,
             {{.rule = "file-malformed",
               .message = "it has none of the keys of a DeepLabCut config, such as scorer"}});
    }
    report_unlabelled_folders(visit);
  }

  void report_config(const Config& config, const SampleVisitor& visit) const {
    Problem problem{.rule = "file-malformed",
                    .message = config.fault + "; the labels were not held against it"};
    if (project_.config_file) {
      notify(visit, *project_.config_file, config.fault_line, {std::move(problem)});
      return;
    }
    const std::string line = config.fault_line == 0 ? "" : fmt::format(":{}", config.fault_line);
    problem.message =
        fmt::format("its project's {}{} cannot be used: {}", config.path, line, problem.message);
    notify(visit, 0, 0, {std::move(problem)});
  }

  /// Folders of frames that have no label file at all.
  void report_unlabelled_folders(const SampleVisitor& visit) const {
    const std::string labeled_data = path::join(dataset_.root, kLabeledData);
    if (!is_folder(context_.fs, labeled_data)) return;
    std::set<std::string> labelled;
    for (const PairFiles& pair : pairs_) labelled.emplace(path::name(path::parent(path_of(pair))));
    for (const FolderEntry& entry : layout::list(context_.fs, labeled_data).entries) {
      // check_labels draws its pictures into VIDEO_labeled.
      if (entry.kind != FileKind::folder || labelled.contains(entry.name) || entry.name.ends_with("_labeled"))
        continue;
      notify_of(visit, *project_.config_file,
                check_unlisted(entry.name,
                               layout::list(context_.fs, path::join(labeled_data, entry.name)).entries, {}));
    }
  }

  const Dataset& dataset_;
  const ReadContext& context_;
  const Project project_;
  const std::vector<PairFiles> pairs_;
  std::vector<Shared> shared_;            ///< Each batch fills in its own.
  std::set<std::string> served_folders_;  ///< Those that hold the file which the config asks for.
  hdf5::Extractor extractor_;
  bool started_ = false;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_reader(const Dataset& dataset, const ReadContext& context) {
  return std::make_unique<DlcReader>(dataset, context);
}

}  // namespace dsvalidate::dlc
