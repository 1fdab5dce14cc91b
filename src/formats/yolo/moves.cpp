// Decides which label files a fix may put where Ultralytics looks for them.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "base/path.h"
#include "base/text.h"
#include "formats/yolo/inventory.h"

namespace dsvalidate::yolo {
namespace {

class MovePlanner {
 public:
  MovePlanner(FileSystem& fs, Inventory& inventory, std::span<const std::string> files)
      : fs_(fs),
        inventory_(inventory),
        entries_(inventory.pairing->entries()),
        files_(files.begin(), files.end()) {
    for (const Entry& entry : entries_) {
      if (!entry.image_file.empty()) images_by_stem_[stem_key(entry)].insert(entry.image_file);
      if (!entry.label.empty() && fs.is_link(entry.label)) linked_.insert(fs.real_path(entry.label));
    }
  }

  void run() {
    gather_misplaced();
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const Entry& entry = entries_[index];
      if (entry.misnamed && !entry.stray && !moves_.contains(index))
        renames_[index] = place_in(path::parent(entry.label), entry);
    }
    for (const auto& [index, move] : moves_) ++claims_[move.place];
    for (const auto& [index, place] : renames_) ++claims_[place];
    plan_folders();
    for (const auto& [index, place] : renames_) {
      Entry& entry = entries_[index];
      entry.why_it_stays = obstacle(entry, place);
      if (entry.why_it_stays.empty()) entry.place = place;
    }
  }

 private:
  struct Move {
    std::string place;
    std::size_t problem = 0;
    std::size_t askers = 0;  ///< How many of the times that its image is loaded want it there.
  };

  static std::string stem_key(const Entry& entry) {
    return path::join(path::parent(entry.image_file), to_lower(path::stem(entry.image_file)));
  }

  static std::string place_in(const std::string& folder, const Entry& entry) {
    return path::join(folder, entry.image_file.empty() ? std::string(path::name(entry.label))
                                                       : std::string(path::stem(entry.image_file)) + ".txt");
  }

  void gather_misplaced() {
    for (const Misplaced& group : inventory_.misplaced) {
      for (const auto& [index, folder] : group.folder_of_entry) {
        const std::string place = place_in(folder, entries_[index]);
        Move& move = moves_.try_emplace(index, Move{place, group.problem}).first->second;
        move.askers += move.place == place ? 1 : 0;
        folders_.try_emplace(path::parent(entries_[index].label), Move{folder, group.problem});
      }
    }
    // Labels whose images are missing go with their neighbours, or they would no longer be seen.
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const Entry& entry = entries_[index];
      if (entry.label.empty() || !entry.image_file.empty() || entry.doubt == Entry::Doubt::much) continue;
      if (const auto folder = folders_.find(path::parent(entry.label)); folder != folders_.end())
        moves_[index] = {place_in(folder->second.place, entry), folder->second.problem, entry.splits.size()};
    }
  }

  /// All move or none does: once the right folder has a label file, those left behind pass for no labels.
  void plan_folders() {
    std::vector<Problem>& problems = inventory_.config.problems;
    if (const std::string reason = why_folders_stay(); !reason.empty()) {
      for (const Misplaced& group : inventory_.misplaced)
        problems[group.problem].message += "; no fix moves them, since " + reason;
      return;
    }
    for (const auto& [index, move] : moves_) {
      entries_[index].misnamed = false;  // The move gives it the right name too.
      problems[move.problem].mends.push_back(
          {.text = move.place, .field = kPlaceField, .before = entries_[index].label});
      problems[move.problem].repair = Repair::fix_paths;
    }
    // Two splits may name the same images, and the moves of the first then serve both.
    for (const Misplaced& group : inventory_.misplaced) {
      Problem& problem = problems[group.problem];
      if (!problem.mends.empty()) continue;
      problem.mends = problems[moves_.at(group.folder_of_entry[0].first).problem].mends;
      problem.repair = Repair::fix_paths;
    }
  }

  std::string why_folders_stay() {
    std::unordered_set<std::string_view> moving;
    for (const auto& [index, move] : moves_) {
      const Entry& entry = entries_[index];
      const std::string_view why = move.askers < entry.splits.size() || serves_its_own_image(entry)
                                       ? "is also needed for another image"
                                       : obstacle(entry, move.place);
      if (!why.empty()) return fmt::format("{} {}", entry.label, why);
      moving.insert(entry.label);
    }
    for (const auto& [folder, move] : folders_) {
      for (const auto& [stem, name] : inventory_.pairing->listing(folder).labels) {
        const std::string file = path::join(folder, name);
        if (!moving.contains(file) && !is_unlikely_label_name(name))
          return fmt::format("{} is in no split, and would be left behind", file);
      }
    }
    return {};
  }

  /// Whether it is in the right place for an image of its name, which another config may use.
  bool serves_its_own_image(const Entry& entry) {
    const auto [known, added] = own_images_.try_emplace(path::parent(entry.label));
    if (added) {
      constexpr std::string_view kLabels = "/labels/";
      std::string folder = fs_.real_path(known->first) + '/';
      if (const std::size_t at = folder.rfind(kLabels); at != std::string::npos) {
        folder = path::normal(folder.replace(at, kLabels.size(), "/images/"));
        if (is_folder(fs_, folder) && fs_.real_path(folder) == folder)
          known->second = &inventory_.pairing->listing(folder);
      }
    }
    return known->second != nullptr && known->second->images.contains(path::stem(entry.label));
  }

  /// What keeps a file from `place`, to follow its name. Empty for nothing.
  std::string_view obstacle(const Entry& entry, const std::string& place) {
    if (!files_.contains(entry.label)) return "is excluded";
    if (!is_inside(entry.label)) return "lies outside the dataset's folder";
    if (!is_inside(place)) return "would leave the dataset's folder";
    if (fs_.is_link(entry.label) || (!linked_.empty() && linked_.contains(fs_.real_path(entry.label))) ||
        !is_plain(path::parent(entry.label)) || !is_plain(path::parent(place)))
      return "has a link or a file in its way";
    if (claims_.at(place) > 1 || fs_.info(place) || fs_.is_link(place))
      return "would take the place of another file";
    if (entry.misnamed && images_by_stem_.at(stem_key(entry)).size() > 1)
      return "may be meant for either of two images";
    return {};
  }

  bool is_inside(const std::string& file) const {
    return file.starts_with('/') == inventory_.root.starts_with('/') && path::within(file, inventory_.root);
  }

  /// Whether each step from the root to `folder` is a real folder, or is free to become one.
  bool is_plain(const std::string& folder) {
    if (path::normal(folder) == path::normal(inventory_.root)) return true;
    if (const auto known = plain_.find(folder); known != plain_.end()) return known->second;
    const bool plain = is_plain(path::parent(folder)) && !fs_.is_link(folder) &&
                       (!fs_.info(folder) || is_folder(fs_, folder));
    return plain_[folder] = plain;
  }

  FileSystem& fs_;
  Inventory& inventory_;
  std::vector<Entry>& entries_;
  std::unordered_set<std::string_view> files_;
  std::map<std::string, std::set<std::string_view>> images_by_stem_;
  std::set<std::string> linked_;         // The real paths of the label files that are links.
  std::map<std::size_t, Move> moves_;    // To another folder, by entry.
  std::map<std::string, Move> folders_;  // Those that they leave.
  std::map<std::size_t, std::string> renames_;
  std::map<std::string, std::size_t> claims_;
  std::map<std::string, const Pairing::Listing*> own_images_;
  std::map<std::string, bool> plain_;
};

}  // namespace

void plan_moves(FileSystem& fs, Inventory& inventory, std::span<const std::string> files) {
  if (!inventory.misplaced.empty() || std::ranges::any_of(inventory.entries(), &Entry::misnamed))
    MovePlanner(fs, inventory, files).run();
}

}  // namespace dsvalidate::yolo
