#include "formats/yolo/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/text_samples.h"

namespace dsvalidate::yolo {
namespace {

bool is_absolute(std::string_view written) { return written.starts_with('/') || path::has_drive(written); }

/// Finds the folders and lists that a data.yaml names, and adds what they hold.
class ConfigSurveyor {
 public:
  /// `home` is the config's folder.
  ConfigSurveyor(FileSystem& fs, std::string home, Survey& survey)
      : fs_(fs),
        home_(std::move(home)),
        real_home_(fs.real_path(home_)),
        survey_(survey),
        pairing_(*survey.pairing) {}

  void run() {
    const std::string base = path::forward_slashes(survey_.config.base);
    for (const Source& source : survey_.config.sources) {
      const std::string own = path::forward_slashes(source.path);
      const std::string written = is_absolute(own) ? own : path::join(base, own);
      const std::string found = locate(written, home_);
      if (found.empty()) {
        report(source, fmt::format("{} is {}, which does not exist, there or under this file's folder",
                                   source.key, in_quotes(written)));
        continue;
      }
      if (is_absolute(written) && !exists(path::normal(path::under_wsl(written)))) remark_on_stale_paths();
      add_source(source, found);
    }
  }

  /// The folders and lists that a copy of the dataset needs.
  const std::set<std::string>& places() const { return places_; }

 private:
  void report(const Source& source, std::string message) {
    // Training never opens the test split, and exporters name one whether or not it exists.
    const bool is_test = layout::split_named(source.key) == "test";
    survey_.config.problems.push_back(
        {.rule = "config-path-missing",
         .message = std::move(message),
         .line = source.line,
         .severity = is_test ? std::optional(Severity::warning) : std::nullopt});
  }

  /// Labels are often checked without their images.
  bool exists(const std::string& candidate) {
    try {
      if (fs_.info(candidate)) return true;
      const std::string labels = pairing_.labels_counterpart(candidate);
      return !labels.empty() && is_folder(fs_, labels);
    } catch (const IoError&) {
      return false;  // Someone else's home folder, say.
    }
  }

  /// A path under the config's folder is spelled from there, however it was written.
  std::string respelled(const std::string& found) const {
    const std::string whole = path::normal(found.starts_with('/') || home_.starts_with('/')
                                               ? found
                                               : path::join(real_home_, path::relative(found, home_)));
    if (!path::within(whole, real_home_)) return found;
    return path::normal(path::join(home_, path::relative(whole, real_home_)));
  }

  /// As written from `from`, then ever shorter ends of it under the config's folder. Empty for nothing.
  std::string locate(const std::string& written, const std::string& from) {
    const auto at = [&](const std::string& folder, std::string_view rest) {
      std::string candidate = path::normal(path::join(folder, rest));
      return exists(candidate) ? candidate : "";
    };
    std::string found = at(from, path::under_wsl(written));
    const std::string whole = path::normal(written);
    for (std::string_view rest = whole; found.empty();) {
      if (!rest.starts_with('/') && !rest.starts_with("..")) found = at(home_, rest);
      const std::size_t slash = rest.find('/');
      // Without its split's name, valid/images would find another split's images.
      if (slash == std::string_view::npos ||
          (slash == rest.rfind('/') && !layout::split_named(rest.substr(0, slash)).empty())) {
        break;
      }
      rest.remove_prefix(slash + 1);
    }
    // YOLOv5 keeps configs in data/, and their paths start from the folder above.
    if (found.empty()) found = at(path::parent(home_), written);
    return found.empty() ? found : respelled(found);
  }

  void remark_on_stale_paths() {
    add_once(
        survey_.remarks,
        "Paths in the config or its lists do not exist on this machine. They were found under the config's "
        "own folder, where a trainer will not look: correct them before training here.");
  }

  void add_source(const Source& source, const std::string& found) {
    const std::string split = layout::split_named(source.key);
    if (is_file(fs_, found)) {
      add_list(found, split);
    } else {
      add_tree(found, split);
    }
    const auto is_labelled = [&](const Entry& entry) {
      return !entry.label.empty() && entry.doubt != Entry::Doubt::much &&
             std::ranges::find(entry.splits, split) != entry.splits.end();
    };
    if (split != "test" && std::ranges::none_of(survey_.entries(), is_labelled)) {
      report(source, fmt::format("{} is {}, which leads to no label file; trainers look for them by changing "
                                 "images to labels in each image's path",
                                 source.key, in_quotes(source.path)));
    }
  }

  void use(const std::string& labels, const std::string& images) {
    if (!images.empty()) places_.insert(images);
    if (pairing_.listing(labels).labels.empty() || !used_labels_.insert(labels).second) return;
    places_.insert(labels);
    survey_.label_folders.push_back(labels);
    if (labels == images && !pairing_.labels_counterpart(images).empty()) {
      add_once(survey_.remarks,
               "The label files lie beside their images. Ultralytics looks for them under labels/ instead.");
    }
  }

  std::vector<const Pairing::Listing*> listings_under(const std::string& top) {
    std::vector<const Pairing::Listing*> found;
    if (top.empty() || !is_folder(fs_, top)) return found;
    for (Folder& folder : layout::tree(fs_, pairing_.listing(top).folder)) {
      found.push_back(&pairing_.remember(std::move(folder)));
    }
    return found;
  }

  void add_tree(const std::string& top, const std::string& split) {
    std::set<std::string> paired;
    const auto add = [&](const std::string& labels, const std::string& images) {
      paired.insert(labels);
      pairing_.add_folder(labels, images, split);
      use(labels, images);
    };
    auto listings = listings_under(top);
    for (const Pairing::Listing* images : listings) {
      if (!images->images.empty()) add(pairing_.labels_for(images->folder.path), images->folder.path);
    }
    // What is left is labels whose images are not there.
    const auto counterparts = listings_under(pairing_.labels_counterpart(top));
    listings.insert(listings.end(), counterparts.begin(), counterparts.end());
    for (const Pairing::Listing* labels : listings) {
      const std::string& folder = labels->folder.path;
      if (!paired.contains(folder) && labels->images.empty() &&
          holds_label_files(fs_, labels->folder, true)) {
        add(folder, pairing_.images_for(folder));
      }
    }
  }

  void add_list(const std::string& file, const std::string& split) {
    const TextFile text = read_text(fs_, file);
    std::vector<Problem> problems;
    if (!text.error.empty()) problems.push_back(unreadable(text));
    check_encoding(text.encoding, {.name = "Ultralytics"}, problems);
    for (Problem& problem : problems) {
      problem.message = fmt::format("in the list {}: {}", path::name(file), problem.message);
      problem.line = 0;
      survey_.config.problems.push_back(std::move(problem));
    }
    ImageList list{.file = file};
    std::map<std::string, std::string> located;
    for (TextLine line; next_line(text.text, line);) {
      const std::string written = path::forward_slashes(trim(line.text));
      if (written.empty()) continue;
      const auto [at, added] = located.try_emplace(path::parent(written));
      if (added) at->second = locate_listed(at->first, file);
      if (!is_utf8(written) && !is_file(fs_, path::join(at->second, path::name(written)))) continue;
      list.entry_on_line.emplace_back(line.number,
                                      pairing_.add_image(at->second, path::name(written), split));
    }
    places_.insert(path::parent(file));
    if (std::ranges::find(survey_.lists, file, &ImageList::file) == survey_.lists.end()) {
      survey_.lists.push_back(std::move(list));
    }
  }

  std::string locate_listed(const std::string& written, const std::string& list) {
    std::string found = locate(written, path::parent(list));
    if (found.empty()) return path::normal(path::join(path::parent(list), written));
    if (is_absolute(written) && !exists(path::under_wsl(written))) remark_on_stale_paths();
    use(pairing_.labels_for(found), found);
    return found;
  }

  FileSystem& fs_;
  std::string home_;
  std::string real_home_;
  Survey& survey_;
  Pairing& pairing_;
  std::set<std::string> places_;
  std::set<std::string> used_labels_;
};

/// Surveys with the config's folder spelled as `home`. Returns ConfigSurveyor::places().
std::set<std::string> survey_from(FileSystem& fs, const std::string& path, const std::string& home,
                                  Survey& survey) {
  survey = Survey(fs);
  survey.root = home;
  survey.config_file = path;
  survey.config = read_config(fs, path);
  ConfigSurveyor surveyor(fs, home, survey);
  surveyor.run();
  return surveyor.places();
}

}  // namespace

Survey survey_config(FileSystem& fs, const std::string& path) {
  Survey survey(fs);
  const std::string home = path::normal(path::parent(path));
  survey_from(fs, path, home, survey);
  const auto at_home = [&](const std::string& folder) { return path::within(folder, home); };
  if (std::ranges::all_of(survey.label_folders, at_home)) return survey;

  // The labels lie elsewhere, so a copy is made of the folder that holds them and their images. Only absolute
  // paths can be compared to find it.
  const std::set<std::string> places = survey_from(fs, path, fs.real_path(home), survey);
  if (!places.empty()) survey.root = *places.begin();
  for (const std::string& place : places) {
    while (!path::within(place, survey.root) && survey.root != path::parent(survey.root))
      survey.root = path::parent(survey.root);
  }
  return survey;
}

namespace {

bool may_be_label(const FolderEntry& entry) {
  return entry.kind == FileKind::file && layout::has_extension(entry.name, ".txt") &&
         !is_unlikely_label_name(entry.name);
}

void add_label_folder(FileSystem& fs, Folder folder, Survey& survey) {
  const std::string path = folder.path;
  survey.pairing->remember(std::move(folder));
  survey.pairing->add_folder(path, survey.pairing->images_for(path), layout::split_of(fs, path));
  survey.label_folders.push_back(path);
}

/// Adds all under a labels/ folder, unless taking that whole tree would hide another format's files.
bool add_label_tree(FileSystem& fs, Folder top, Survey& survey) {
  std::vector<Folder> tree = layout::tree(fs, std::move(top));
  if (layout::may_hold_other_datasets(tree, ".txt")) return false;
  std::erase_if(tree,
                [](const Folder& folder) { return std::ranges::none_of(folder.entries, may_be_label); });
  if (std::ranges::none_of(tree, [&](const Folder& folder) { return holds_label_files(fs, folder, true); })) {
    return false;
  }
  for (Folder& folder : tree) add_label_folder(fs, std::move(folder), survey);
  return true;
}

/// Classes that are declared for more than this dataset need not all occur in it.
void excuse_unused(ClassList& list) {
  for (Class& one : list.classes) one.may_be_unused = true;
}

}  // namespace

bool holds_label_files(FileSystem& fs, const Folder& folder, bool expected) {
  // A folder of other text must cost little. Where labels are expected, many may be empty.
  constexpr int kMostOpened = 20;
  if (std::ranges::none_of(folder.entries, may_be_label)) return false;
  expected = expected || !layout::find(folder, "classes.txt", FileKind::file).empty();
  std::unordered_set<std::string_view> images;
  for (const FolderEntry& entry : folder.entries) {
    if (!expected && layout::is_image_name(entry.name)) images.insert(path::stem(entry.name));
  }
  int opened = 0;
  return std::ranges::any_of(folder.entries, [&](const FolderEntry& entry) {
    if (!may_be_label(entry)) return false;
    const bool likely = expected || images.contains(path::stem(entry.name));
    if (!likely && ++opened > kMostOpened) return false;
    const Likeness likeness = likeness_of(layout::head_of(fs, path::join(folder.path, entry.name)));
    return likeness >= (likely ? Likeness::numbers : Likeness::fractions);
  });
}

Survey survey_folder(FileSystem& fs, const Folder& folder) {
  Survey survey(fs);
  survey.root = folder.path;
  const std::string name = layout::name_of(fs, folder.path);
  if (!equal_ignoring_case(name, "labels") || !add_label_tree(fs, folder, survey)) {
    const std::string labels = layout::find(folder, "labels", FileKind::folder);
    if (!labels.empty()) add_label_tree(fs, layout::list(fs, labels), survey);
    const bool expected = layout::is_label_folder_name(name) ||
                          equal_ignoring_case(path::name(path::parent(folder.path)), "labels");
    if (holds_label_files(fs, folder, expected)) add_label_folder(fs, folder, survey);
  }
  if (survey.label_folders.empty()) return survey;
  survey.config = config_near(fs, survey.pairing->listing(survey.label_folders[0]).folder);
  const std::string& names = survey.config.classes.file;
  if (!names.empty() && !path::within(names, folder.path)) excuse_unused(survey.config.classes);
  return survey;
}

Survey survey_label_file(FileSystem& fs, const std::string& path) {
  Survey survey(fs);
  survey.pairing->add_label(path);
  survey.config = config_near(fs, layout::glance(fs, path::parent(path)));
  excuse_unused(survey.config.classes);
  return survey;
}

}  // namespace dsvalidate::yolo
