// Follows the paths of a data.yaml, and tells where the trainer would not.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/yolo/locator.h"
#include "formats/yolo/paths.h"

namespace dsvalidate::yolo {
namespace {

/// Finds the folders and lists that a data.yaml names, and adds what they hold.
class ConfigSurveyor {
 public:
  /// `home` is the config's folder.
  ConfigSurveyor(FileSystem& fs, const std::string& home, Inventory& inventory)
      : fs_(fs),
        home_(home),
        inventory_(inventory),
        config_(inventory.config),
        pairing_(*inventory.pairing),
        locator_(fs, home, inventory) {}

  void run() {
    if (!config_.root.is_map()) return;
    const YamlNode* base = config_.given("path");
    written_base_ = base == nullptr ? "" : base->text;
    base_ = base_of(fs_, written_base_, locator_.real_home());
    if (can_reach(fs_, base_.folder) && path::within(fs_.real_path(base_.folder), locator_.real_home()))
      base_.folder = fs_.real_path(base_.folder);
    for (const Source& source : config_.sources) targets_.push_back({source, find(source)});
    const bool base_lost = base != nullptr && check_base(*base);
    for (const Target& target : targets_) {
      if (!base_lost || !target.found.empty()) check_source(target);
    }
    for (const std::string_view split : {"train", "val"}) {
      if (std::ranges::none_of(config_.sources, [&](const Source& source) { return source.split == split; }))
        supply(split);
    }
    std::vector<std::string> lists;
    for (const Target& target : targets_) {
      if (path::is_url(target.found) && is_file(fs_, target.found)) lists.push_back(target.found);
    }
    find_listed_files(fs_, lists, locator_, pairing_);
    for (const Target& target : targets_) add(target);
    for (const std::string split : {"train", "val", "test"}) check_split(split);
  }

  const std::set<std::string>& places() const { return locator_.places(); }

 private:
  struct Target {
    Source source;
    std::string found;  ///< What is meant. Empty for nothing.
  };

  void report(const Source& source, std::string message, std::vector<Mend> mends = {},
              std::string_view variant = kStops) {
    reported_.insert(source.split);
    // Training never opens the test split, and exporters name one whether or not it exists.
    const bool is_test = source.split == "test";
    config_.problems.push_back(config_problem("config-path-missing", std::move(message), source.path.line,
                                              std::move(mends), is_test ? "test" : variant));
    if (is_test) config_.problems.back().severity = Severity::warning;
  }

  std::string find(const Source& source) {
    std::string found = resolve(fs_, base_, source);
    if (found.empty()) {
      const std::string own = path::forward_slashes(source.path.text);
      found = locator_.locate(
          path::has_drive(own) ? own : path::join(path::forward_slashes(written_base_), own), home_);
    }
    if (found.empty()) return found;
    found = locator_.respelled(found);
    // The labels were named in the place of their images.
    if (!is_folder(fs_, found) || !pairing_.listing(found).images.empty()) return found;
    const std::string images = pairing_.images_for(found);
    return images.empty() ? found : images;
  }

  bool leads_right(const Base& base, const Target& target) const {
    const std::string theirs = resolve(fs_, base, target.source);
    return !theirs.empty() && can_reach(fs_, target.found) &&
           fs_.real_path(theirs) == fs_.real_path(target.found);
  }

  /// Whether `path` is to blame. The sources are then held against what it should be.
  bool check_base(const YamlNode& node) {
    const Target* first = nullptr;
    for (const Target& target : targets_) {
      const std::string& own = target.source.path.text;
      if (target.source.split == "test" || own.starts_with('/') || path::has_drive(own)) continue;
      if (!resolve(fs_, base_, target.source).empty()) return false;
      if (first == nullptr || first->found.empty()) first = &target;
    }
    if (first == nullptr) return false;
    const bool is_there = can_reach(fs_, base_.folder);
    const bool has_data = !first->found.empty() && can_reach(fs_, first->found);
    if (is_there &&
        (!has_data || path::within(locator_.absolute(first->found), path::normal(base_.folder))) &&
        !has_home(*first))
      return false;
    std::string message = fmt::format("path is {}, which {}", in_quotes(node.text),
                                      is_there ? "does not hold the splits" : "does not exist here");
    if (!node.text.starts_with('/') && !base_.on_windows)
      message +=
          "; Ultralytics takes it from the working folder or its datasets folder, and never from this file's";
    base_ = {locator_.real_home()};
    std::vector<Mend> mends;
    if (has_data) {
      const std::string whole = locator_.absolute(first->found);
      const std::string own = '/' + path::normal(path::forward_slashes(first->source.path.text));
      if (whole.ends_with(own)) base_ = {whole.substr(0, whole.size() - own.size())};
      // Without it, the paths start from the config's folder, wherever that is moved.
      mends = base_.folder == locator_.real_home() ? config_.remove(node, "path")
                                                   : config_.set(node, "path", yaml_scalar(base_.folder));
      message += fmt::format("; the data is in {}", locator_.respelled(base_.folder));
    }
    config_.problems.push_back(config_problem("config-path-missing", message, node.line, std::move(mends)));
    for (const Target& target : targets_) {
      if (!has_data) reported_.insert(target.source.split);
    }
    return !has_data;
  }

  /// Whether the source would be right without `path`.
  bool has_home(const Target& target) const {
    return !target.found.empty() && leads_right({locator_.real_home()}, target);
  }

  /// How a source should name what was found.
  std::string remedy_for(const std::string& found) const {
    const std::string whole = locator_.absolute(found);
    const std::string base = path::normal(base_.folder);
    return yaml_scalar(path::within(whole, base) ? path::relative(whole, base) : whole);
  }

  void check_source(const Target& target) {
    const auto& [source, found] = target;
    const std::string what = fmt::format("{} is {}", source.key, in_quotes(source.path.text));
    if (found.empty())
      return report(source, what + ", which does not exist, there or under this file's folder");
    if (!can_reach(fs_, found)) {
      if (!reported_.contains(source.split))
        report(source, what + ", which does not exist; only its labels were found");
      return;
    }
    if (leads_right(base_, target)) {
      const std::string real = fs_.real_path(found);
      if (is_folder(fs_, found) && real.find(']', real.find('[')) != std::string::npos)
        report(source,
               fmt::format("{}, and Ultralytics takes the brackets in {} for a pattern; rename the folder",
                           what, real));
      return;
    }
    const std::string_view why =
        !resolve(fs_, base_, source).empty() ? "which holds labels, where images belong"
        : source.path.text.find('\\') != std::string::npos && !path::has_drive(source.path.text)
            ? "and here a backslash separates nothing"
            : "which does not exist here";
    // An end of the path may have led to the images of another split.
    const bool shared = std::ranges::any_of(targets_, [&](const Target& other) {
      return !other.found.empty() && other.source.path.text != source.path.text &&
             path::within(other.found, found);
    });
    report(source, fmt::format("{}, {}; {} was checked in its place", what, why, found),
           shared ? std::vector<Mend>() : config_.set(source.path, "path", remedy_for(found)));
  }

  /// The folder or list of `split` that is named like that of another split, and lies beside it.
  std::string sibling_for(std::string_view split) const {
    for (const Target& target : targets_) {
      std::string below;
      std::string at = target.found;
      for (int level = 0; level < 2 && !at.empty(); ++level, at = path::parent(at)) {
        const std::string name(path::name(at));
        if (layout::split_named(path::stem(name)) == target.source.split) {
          for (const FolderEntry& entry : layout::glance(fs_, path::parent(at)).entries) {
            if (layout::split_named(path::stem(entry.name)) != split ||
                path::extension(entry.name) != path::extension(name))
              continue;
            std::string found = path::normal(path::join(path::join(path::parent(at), entry.name), below));
            if (can_reach(fs_, found) && std::ranges::find(targets_, found, &Target::found) == targets_.end())
              return found;
          }
        }
        below = name;
      }
    }
    return {};
  }

  /// For a split that has no path.
  void supply(std::string_view split) {
    const YamlNode* empty = config_.root.find(split);
    const Source source{std::string(split), std::string(split), {.line = empty == nullptr ? 1 : empty->line}};
    std::string message =
        fmt::format("no path is given for {}, and Ultralytics needs both train and val", split);
    std::vector<Mend> mends;
    if (const std::string found = sibling_for(split); !found.empty()) {
      message += fmt::format("; {} was checked as that", found);
      mends = empty == nullptr ? config_.add(split, remedy_for(found))
                               : config_.set(*empty, split, remedy_for(found));
      targets_.push_back({source, found});
    }
    report(source, std::move(message), std::move(mends), empty != nullptr && split == "val" ? "val" : kStops);
  }

  void add(const Target& target) {
    if (target.found.empty()) return;
    const std::size_t first = pairing_.entries().size();
    if (is_file(fs_, target.found)) {
      add_list(fs_, target.found, target.source, locator_, inventory_);
    } else {
      add_tree(target.found, target.source);
    }
    if (leads_right(base_, target) && !target.source.path.text.empty()) return;
    for (Entry& entry : std::span(pairing_.entries()).subspan(first)) entry.loss = Loss::image;
  }

  std::vector<const Pairing::Listing*> listings_under(const std::string& top) {
    std::vector<const Pairing::Listing*> found;
    if (top.empty() || !is_folder(fs_, top)) return found;
    const Folder& listed = pairing_.listing(top).folder;
    if (std::ranges::find(listed.entries, FileKind::folder, &FolderEntry::kind) == listed.entries.end())
      return {&pairing_.listing(top)};
    for (Folder& folder : layout::tree(fs_, listed)) {
      found.push_back(&pairing_.remember(std::move(folder)));
    }
    return found;
  }

  /// `reached` is false for images that lie outside the split's folder.
  std::vector<std::size_t> add_folder(const std::string& labels, const std::string& images,
                                      const std::string& split, bool reached) {
    std::vector<std::size_t> added = pairing_.add_folder(labels, images, split);
    locator_.use(labels, images);
    for (const std::size_t index : added) {
      Entry& entry = pairing_.entries()[index];
      if (!reached || entry.image_file.empty()) entry.loss = Loss::image;
    }
    return added;
  }

  void add_tree(const std::string& top, const Source& source) {
    std::set<std::string> paired;
    auto listings = listings_under(top);
    for (const Pairing::Listing* images : listings) {
      if (images->images.empty()) continue;
      const std::string& folder = images->folder.path;
      const std::string spelled = path::normal(path::join(fs_.real_path(top), path::relative(folder, top)));
      const bool is_paired = locator_.pair(folder, spelled);
      const std::string labels = pairing_.labels_for(folder);
      paired.insert(labels);
      const std::vector<std::size_t> added = add_folder(labels, folder, source.split, true);
      if (!is_paired) locator_.report_unpaired(added, spelled, source);
    }
    // What is left is labels whose images are not there.
    const auto counterparts = listings_under(pairing_.labels_counterpart(top));
    listings.insert(listings.end(), counterparts.begin(), counterparts.end());
    for (const Pairing::Listing* labels : listings) {
      const std::string& folder = labels->folder.path;
      if (!paired.contains(folder) && labels->images.empty() &&
          holds_label_files(fs_, labels->folder, true)) {
        paired.insert(folder);
        add_folder(folder, pairing_.images_for(folder), source.split, false);
      }
    }
  }

  void check_split(const std::string& split) {
    const auto target =
        std::ranges::find(targets_, split, [](const Target& one) { return one.source.split; });
    if (target == targets_.end()) return;
    std::vector<Entry*> entries;
    bool has_image = false;
    bool has_label = false;
    bool others_have_images = false;
    for (Entry& entry : pairing_.entries()) {
      if (std::ranges::find(entry.splits, split) == entry.splits.end()) {
        others_have_images = others_have_images || !entry.image_file.empty();
        continue;
      }
      entries.push_back(&entry);
      has_image = has_image || !entry.image_file.empty();
      has_label = has_label || (!entry.label.empty() && entry.doubt != Entry::Doubt::much);
    }
    // One finding tells that they are all missing.
    for (Entry* entry : entries) entry->stray = entry->stray || (!has_image && others_have_images);
    const bool list_told = std::ranges::any_of(inventory_.lists, [&](const ImageList& list) {
      return list.file == target->found && !list.problems.empty();
    });
    if (reported_.contains(split) || list_told) return;
    const std::string what = fmt::format("{} is {}", target->source.key, in_quotes(target->source.path.text));
    if (!has_image) {
      report(target->source, what + ", which leads to no image", {}, split == "val" ? "val" : kStops);
    } else if (!has_label && split != "test") {
      report(target->source,
             what +
                 ", which leads to no label file; trainers look for them by changing images to labels in "
                 "each image's path",
             {}, "unlabelled");
    } else if (split != "test") {
      check_backgrounds(*target, entries);
    }
  }

  void check_backgrounds(const Target& target, const std::vector<Entry*>& entries) {
    constexpr std::size_t kLeastImages = 10;
    const auto bare = static_cast<std::size_t>(
        std::ranges::count_if(entries, [](const Entry* entry) { return entry->label.empty(); }));
    if (bare < kLeastImages || 2 * bare <= entries.size()) return;
    config_.problems.push_back(config_problem(
        "label-unpaired",
        fmt::format("{} of the {} of {} have no label file; give each true background an empty one",
                    with_commas(bare), counted(entries.size(), "image"), target.source.split),
        target.source.path.line, {}, "most"));
  }

  FileSystem& fs_;
  std::string home_;
  Inventory& inventory_;
  Config& config_;
  Pairing& pairing_;
  Locator locator_;
  std::string written_base_;
  Base base_;
  std::deque<Target> targets_;
  std::set<std::string> reported_;  // Splits.
};

/// Surveys with the config's folder spelled as `home`. Returns ConfigSurveyor::places().
std::set<std::string> survey_from(FileSystem& fs, const std::string& path, const std::string& home,
                                  Inventory& inventory) {
  inventory = Inventory(fs);
  inventory.root = home;
  inventory.config_file = path;
  inventory.config = read_config(fs, path);
  ConfigSurveyor surveyor(fs, home, inventory);
  surveyor.run();
  return surveyor.places();
}

}  // namespace

Inventory survey_config(FileSystem& fs, const std::string& path) {
  Inventory inventory(fs);
  const std::string home = path::normal(path::parent(path));
  survey_from(fs, path, home, inventory);
  const auto at_home = [&](const std::string& folder) {
    return path::is_absolute(folder) == path::is_absolute(home) && path::within(folder, home);
  };
  if (std::ranges::all_of(inventory.label_folders, at_home)) return inventory;

  // The labels lie elsewhere, so a copy is made of the folder that holds them and their images. Only absolute
  // paths can be compared to find it.
  const std::set<std::string> places = survey_from(fs, path, fs.real_path(home), inventory);
  if (!places.empty()) inventory.root = *places.begin();
  for (const std::string& place : places) {
    while (!path::within(place, inventory.root) && inventory.root != path::parent(inventory.root))
      inventory.root = path::parent(inventory.root);
  }
  return inventory;
}

}  // namespace dsvalidate::yolo
