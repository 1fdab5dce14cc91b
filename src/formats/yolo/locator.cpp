#include "formats/yolo/locator.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"
#include "formats/yolo/paths.h"
#include "fs/remote_file_system.h"

namespace dsvalidate::yolo {

Locator::Locator(FileSystem& fs, std::string home, Inventory& inventory)
    : fs_(fs),
      home_(std::move(home)),
      real_home_(fs.real_path(home_)),
      inventory_(inventory),
      pairing_(*inventory.pairing) {}

/// Labels are often checked without their images.
bool Locator::exists(const std::string& candidate) {
  try {
    if (fs_.info(candidate)) return true;
    const std::string labels = pairing_.labels_counterpart(candidate);
    return !labels.empty() && is_folder(fs_, labels);
  } catch (const IoError&) {
    return false;  // Someone else's home folder, say.
  }
}

std::string Locator::absolute(const std::string& found) const {
  if (path::is_absolute(found)) return path::normal(found);
  return path::normal(path::within(found, home_) ? path::join(real_home_, path::relative(found, home_))
                                                 : path::join(fs_.real_path("."), found));
}

std::string Locator::respelled(const std::string& found) const {
  const std::string whole = absolute(found);
  return path::within(whole, real_home_) ? path::normal(path::join(home_, path::relative(whole, real_home_)))
                                         : found;
}

std::string Locator::locate(const std::string& written, const std::string& from) {
  const auto at = [&](const std::string& folder, std::string_view rest) {
    std::string candidate = path::normal(path::join(folder, rest));
    return exists(candidate) ? candidate : "";
  };
  std::string found = at(from, path::under_wsl(written));
  // Ultralytics' own configs are for data under datasets/.
  if (found.empty()) found = at(path::join(fs_.real_path("."), "datasets"), written);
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
  const std::string above = path::parent(home_);
  for (const std::string& folder : {above, path::join(home_, "datasets"), path::join(above, "datasets")}) {
    if (found.empty()) found = at(folder, written);
  }
  return found.empty() ? found : respelled(found);
}

bool Locator::pair(const std::string& folder, const std::string& spelled) {
  const std::string nearest = pairing_.labels_for(folder);
  if (const std::string wanted = labels_folder_of(spelled); can_reach(fs_, wanted)) {
    const std::string real = fs_.real_path(wanted);
    // Labels behind a link in images/ go by their real place. A copy would else put them into images/.
    const bool behind_link = nearest == folder && path::within(real, real_home_) &&
                             labels_folder_of(absolute(folder)) != absolute(folder);
    if (!behind_link && is_folder(fs_, nearest) && fs_.real_path(nearest) == real) return true;
    if (const std::string own = respelled(real); pairing_.listing(own).holds_labels()) {
      pairing_.set_labels_for(folder, own);
      return true;
    }
  }
  return !pairing_.listing(nearest).holds_labels();
}

void Locator::report_unpaired(std::span<const std::size_t> entries, const std::string& spelled,
                              const Source& source) {
  const std::string wanted = respelled(labels_folder_of(spelled));
  for (const std::size_t index : entries) {
    Entry& entry = pairing_.entries()[index];
    if (entry.label.empty() || entry.image_file.empty()) continue;
    entry.loss = std::max(entry.loss, Loss::labels);
    const auto [group, is_first] = unpaired_.try_emplace(&source, inventory_.misplaced.size());
    if (is_first) inventory_.misplaced.push_back({.problem = inventory_.config.problems.size()});
    inventory_.misplaced[group->second].folder_of_entry.emplace_back(index, wanted);
    if (!is_first) continue;
    const std::string folder = path::parent(entry.image_file);
    const bool linked = absolute(folder) != spelled && path::is_absolute(spelled);
    inventory_.config.problems.push_back(config_problem(
        "label-unpaired",
        fmt::format(
            "the labels of {} are in {}, and Ultralytics looks in {}: it {}changes the last /images/ of "
            "an image's path, in just that spelling, to /labels/",
            source.key, path::parent(entry.label), wanted, linked ? "follows the link, and then " : ""),
        source.path.line, {}, source.split == "test" ? "test" : "folder"));
  }
}

void Locator::use(const std::string& labels, const std::string& images) {
  if (!images.empty()) places_.insert(images);
  if (pairing_.listing(labels).labels.empty() || !used_labels_.insert(labels).second) return;
  places_.insert(labels);
  inventory_.label_folders.push_back(labels);
}

namespace {

/// The folder that some lines of a list name.
struct Place {
  std::string found;
  std::string spelled;  ///< By the trainer.
  bool reached = false;
  bool paired = true;
  std::string remedy;  ///< How a line should start. Empty when that would not help.
};

std::string_view folder_on(std::string_view line) { return line.substr(0, line.find_last_of("/\\") + 1); }

/// Where a line of `list` leads. `found` is empty for nowhere.
Place follow(FileSystem& fs, Locator& locator, const std::string& list, std::string_view line) {
  Place place{.spelled = listed_folder(line, path::parent(fs.real_path(list)))};
  place.reached =
      can_reach(fs, place.spelled) && (path::has_drive(line) || line.find('\\') == std::string_view::npos);
  place.found = place.reached
                    ? locator.respelled(locator.absolute(place.spelled))
                    : locator.locate(path::parent(path::forward_slashes(trim(line))), path::parent(list));
  return place;
}

/// Reads a list of images, and sums up the lines that the trainer cannot follow.
class ListReader {
 public:
  ListReader(FileSystem& fs, const std::string& file, const Source& source, Locator& locator,
             Inventory& inventory)
      : fs_(fs),
        source_(source),
        locator_(locator),
        pairing_(*inventory.pairing),
        list_{.file = file},
        home_(locator.absolute(path::parent(file))),
        real_home_(path::parent(fs.real_path(file))) {}

  ImageList read() {
    const TextFile file = read_text(fs_, list_.file);
    if (!file.error.empty()) list_.problems.push_back(unreadable(file));
    check_encoding(file.encoding, {.name = "Ultralytics"}, list_.problems);
    // A mark spoils the first line, and any other encoding stops the trainer.
    const bool marked = file.encoding.bom && file.encoding.name == "UTF-8" && file.encoding.fault.empty();
    for (Problem& problem : list_.problems) problem.variant = marked ? "list" : kStops;
    // The trainer strips the text's ends, and no other line's.
    const std::string_view stripped = trim(file.text);
    for (TextLine line; next_line(file.text, line);) {
      std::string_view kept = line.text;
      if (trim(kept).empty()) continue;
      if (kept.data() < stripped.data()) kept.remove_prefix(stripped.data() - kept.data());
      kept = kept.substr(0, stripped.data() + stripped.size() - kept.data());
      read_line(line, kept);
    }
    if (marked && !list_.entry_on_line.empty())
      pairing_.entries()[list_.entry_on_line[0].second].loss = Loss::image;
    if (lost_ > 0) report_lines();
    return std::move(list_);
  }

 private:
  const Place& place_of(std::string_view line) {
    const auto [at, added] = places_.try_emplace(std::string(folder_on(line)));
    Place& place = at->second;
    if (!added) return place;
    place = follow(fs_, locator_, list_.file, line);
    if (place.found.empty()) {
      const std::string written = path::parent(path::forward_slashes(trim(line)));
      place.found = path::normal(path::join(path::parent(list_.file), written));
      return place;
    }
    const std::string whole = locator_.absolute(place.found);
    const bool below = home_ == real_home_ && path::within(whole, home_);
    const std::string remedy =
        whole == home_ && below ? "./" : (below ? "./" + path::relative(whole, home_) : whole) + '/';
    place.paired = locator_.pair(place.found, place.reached ? place.spelled : whole);
    if (place.paired || !place.reached || locator_.pair(place.found, whole)) place.remedy = remedy;
    locator_.use(pairing_.labels_for(place.found), place.found);
    return place;
  }

  void read_line(const TextLine& line, std::string_view kept) {
    const Place& place = place_of(kept);
    const std::string name(path::name(path::forward_slashes(trim(kept))));
    if (!is_utf8(kept) && !is_file(fs_, path::join(place.found, name))) return;
    const std::size_t index = pairing_.add_image(place.found, name, source_.split);
    list_.entry_on_line.emplace_back(line.number, index);
    Entry& entry = pairing_.entries()[index];
    if (entry.image_file.empty()) {
      entry.loss = Loss::image;
      if (place.reached) return;  // It gets image-missing.
    }
    const bool named = !entry.image_file.empty() &&
                       (path::name(entry.image_file) == name || is_file(fs_, path::join(place.found, name)));
    const bool opened = place.reached && named && kept == trim(kept);
    if (opened && (place.paired || place.remedy.empty())) {
      if (!place.paired) locator_.report_unpaired({&index, 1}, place.spelled, source_);
      return;
    }
    entry.loss = std::max(entry.loss, opened ? Loss::labels : Loss::image);
    opened_ += opened ? 1 : 0;
    if (lost_++ == 0) first_ = {.text = line.text, .number = line.number};
    if (entry.image_file.empty() || place.remedy.empty()) return;
    mends_.push_back({{line.span.offset, line.text.size()},
                      place.remedy + (named ? name : std::string(path::name(entry.image_file)))});
    if (mends_.size() > 1) return;
    mends_[0].field = "image";
    mends_[0].before = line.text;
  }

  void report_lines() {
    const bool none = opened_ == 0 && lost_ == list_.entry_on_line.size();
    const std::string message = fmt::format(
        "Ultralytics will not find the {} of {} of {}, such as {}; a path that starts with ./ is taken from "
        "the "
        "list's folder, and any other from the working folder",
        opened_ == lost_ ? "labels" : "image", with_commas(lost_),
        counted(list_.entry_on_line.size(), "line"), in_quotes(first_.text));
    const std::string_view variant = source_.split == "test" ? "test" : none ? kStops : "lines";
    list_.problems.push_back(
        config_problem("config-path-missing", message, first_.number, std::move(mends_), variant));
    list_.problems.back().cases = lost_;
  }

  FileSystem& fs_;
  const Source& source_;
  Locator& locator_;
  Pairing& pairing_;
  ImageList list_;
  std::string home_;
  std::string real_home_;
  std::map<std::string, Place> places_;
  std::uint64_t lost_ = 0;
  std::uint64_t opened_ = 0;  // Of those, how many lose only their labels.
  TextLine first_;
  std::vector<Mend> mends_;
};

}  // namespace

void find_listed_files(FileSystem& fs, const std::vector<std::string>& lists, Locator& locator,
                       Pairing& pairing) {
  std::map<std::string, std::set<std::string>> images;  // By folder.
  for (const std::string& list : lists) {
    const TextFile file = read_text(fs, list);
    std::map<std::string_view, std::string> folders;
    for (TextLine line; next_line(file.text, line);) {
      const std::string_view text = trim(line.text);
      if (text.empty()) continue;
      const auto [folder, added] = folders.try_emplace(folder_on(text));
      if (added) folder->second = follow(fs, locator, list, text).found;
      if (!folder->second.empty()) images[folder->second].emplace(text.substr(folder->first.size()));
    }
  }
  std::map<std::string, std::set<std::string>> wanted = images;
  for (const auto& [folder, names] : images) {
    const std::string counterpart = pairing.labels_counterpart(folder);
    std::set<std::string>& labels = wanted[counterpart.empty() ? folder : counterpart];
    for (const std::string& name : names) labels.insert(fmt::format("{}.txt", path::stem(name)));
  }
  for (const auto& [folder, names] : wanted) {
    if (!is_unlistable(fs, folder)) continue;
    std::vector<std::string> files;
    files.reserve(names.size());
    for (const std::string& name : names) files.push_back(path::join(folder, name));
    Folder found{folder, {}};
    for (const std::string& file : files_among(fs, std::move(files)))
      found.entries.push_back({std::string(path::name(file)), FileKind::file});
    pairing.remember(std::move(found));
  }
}

void add_list(FileSystem& fs, const std::string& file, const Source& source, Locator& locator,
              Inventory& inventory) {
  ImageList list = ListReader(fs, file, source, locator, inventory).read();
  locator.use(path::parent(file));
  if (std::ranges::find(inventory.lists, file, &ImageList::file) == inventory.lists.end())
    inventory.lists.push_back(std::move(list));
}

}  // namespace dsvalidate::yolo
