#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "checks/augmented.h"
#include "checks/images.h"
#include "image/similar.h"

namespace dsvalidate {
namespace {

struct Entry {
  std::uint64_t content = 0;
  std::uint32_t dataset = 0;
  std::uint32_t row = 0;

  auto operator<=>(const Entry&) const = default;
};

using Position = std::pair<std::uint32_t, std::uint32_t>;  // Dataset, then row.
using Part = std::pair<std::uint32_t, std::uint32_t>;      // Dataset, then ImageIndex::Row::splits.

/// What shows that two images are one picture, the best evidence first.
enum class Likeness { bytes, boxes, pixels, some_boxes, name };

struct Copy {
  Position first;
  bool leak = false;
  Likeness likeness = Likeness::bytes;
  std::string_view least_name;  // Of all the picture's copies.
};

class CopySearch {
 public:
  CopySearch(std::span<const ImagesOfDataset> datasets, std::string_view format) : datasets_(datasets) {
    for (std::uint32_t d = 0; d < datasets.size(); ++d) {
      if (datasets[d].dataset->storage.format == format) members_.push_back(d);
    }
  }

  void find_exact(const FileHasher& hash_files) {
    std::vector<Entry> entries;
    for_each_row([&](Position at, const ImageIndex::Row& row) {
      if (row.content != 0) entries.push_back({row.content, at.first, at.second});
    });
    keep_collisions(entries);
    std::vector<std::string> paths;
    for (const Entry& entry : entries) {
      if (const auto path = path_of({entry.dataset, entry.row}); !path.empty()) paths.emplace_back(path);
    }
    if (!paths.empty()) {
      const std::vector<std::uint64_t> hashes = hash_files(paths);
      auto hash = hashes.begin();
      for (Entry& entry : entries) {
        if (!path_of({entry.dataset, entry.row}).empty()) entry.content = *hash++;
      }
      keep_collisions(entries);
    }
    std::vector<Position> group;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      group.emplace_back(entries[i].dataset, entries[i].row);
      if (i + 1 < entries.size() && entries[i + 1].content == entries[i].content) continue;
      judge(group, Likeness::bytes);
      group.clear();
    }
  }

  void find_similar_pictures() {
    std::vector<Position> positions;
    std::vector<std::uint64_t> hashes;
    std::vector<SavedAs> saved;
    for_each_row([&](Position at, const ImageIndex::Row& row) {
      // Frames from one fixed camera all look alike.
      if (row.perceptual == 0 || datasets_[at.first].dataset->storage.video_frames) return;
      positions.push_back(at);
      hashes.push_back(row.perceptual);
      saved.push_back(row.saved_as);
    });
    if (hashes.empty()) return;
    std::map<std::uint32_t, std::vector<Position>> groups;
    for (const auto& [later, first] : find_similar(hashes, saved)) {
      groups.try_emplace(first, 1, positions[first]).first->second.push_back(positions[later]);
    }
    for (auto& [first, group] : groups) judge(group, Likeness::pixels);
  }

  void find_augmented_copies() {
    std::vector<std::pair<Rank, ExportedImage>> ranked;
    std::map<std::vector<std::string>, std::uint32_t> splits;
    for_each_row([&](Position at, const ImageIndex::Row& row) {
      // An image that two splits list is a leak already.
      const auto name = std::popcount(row.splits) == 1 ? exported_name(index_of(at).name(row)) : std::nullopt;
      if (!name) return;
      const std::uint32_t split = splits.try_emplace(splits_of(at), splits.size()).first->second;
      ranked.emplace_back(rank_of(at),
                          ExportedImage{*name, split, index_of(at).arrangement(row), row.objects});
    });
    if (splits.size() < 2) return;
    std::ranges::sort(ranked, {}, [](const auto& entry) { return entry.first; });
    std::vector<ExportedImage> images;
    images.reserve(ranked.size());
    for (const auto& [rank, image] : ranked) images.push_back(image);
    for (const AugmentedCopy& found : find_augmented(images)) {
      const auto at = std::get<Position>(ranked[found.copy].first);
      const auto first = std::get<Position>(ranked[found.first].first);
      const Likeness unsure = found.boxes_agree ? Likeness::some_boxes : Likeness::name;
      const Copy copy{first, true, found.sure ? Likeness::boxes : unsure,
                      std::min(name_of(at), name_of(first))};
      Copy& known = copies_.try_emplace(at, copy).first->second;
      if (found.sure && (!known.leak || known.likeness > copy.likeness)) known = copy;
    }
  }

  void report_to(const std::function<void(const LateProblem&)>& report) const {
    const std::set<Part> few_leaks = parts_with_few_leaks();
    for_each_row([&](Position at, const ImageIndex::Row& row) {
      Problem problem;
      std::string identity;
      if (const auto copy = copies_.find(at); copy != copies_.end()) {
        problem = describe(at, copy->second);
        const Likeness likeness = copy->second.likeness;
        if (copy->second.leak && likeness <= Likeness::boxes && few_leaks.contains({at.first, row.splits}))
          problem.repair = Repair::drop;
        identity = copy->second.least_name;
        // The first copy is not reported. It stands in for the least name, so that their order is all one.
        const std::string_view own = name_of(at);
        problem.evidence = fmt::format("{} {}", own == identity ? name_of(copy->second.first) : own,
                                       likeness == Likeness::bytes ? row.content : 0);
      } else if (std::popcount(row.splits) > 1) {
        problem = {.rule = "split-leak",
                   .message = "the image is listed in " + join(splits_of(at), " and in ")};
      } else {
        return;
      }
      report({.problem = std::move(problem),
              .dataset = at.first,
              .row = at.second,
              .identity = std::move(identity)});
    });
  }

 private:
  using Rank = std::tuple<bool, bool, std::int64_t, Position>;

  template <typename Visit>
  void for_each_row(const Visit& visit) const {
    for (const std::uint32_t d : members_) {
      std::uint32_t r = 0;
      for (const ImageIndex::Row& row : datasets_[d].index->rows) visit(Position{d, r++}, row);
    }
  }

  const ImageIndex& index_of(Position at) const { return *datasets_[at.first].index; }
  const ImageIndex::Row& row_of(Position at) const { return index_of(at).rows[at.second]; }
  std::string_view name_of(Position at) const { return index_of(at).name(row_of(at)); }
  std::string_view path_of(Position at) const { return index_of(at).path(row_of(at)); }
  std::vector<std::string> splits_of(Position at) const { return index_of(at).splits(row_of(at)); }

  /// Sorts, and leaves only the entries whose content another has too.
  static void keep_collisions(std::vector<Entry>& entries) {
    std::ranges::sort(entries);
    std::vector<Entry> kept;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto same = [&](std::size_t other) { return entries[other].content == entries[i].content; };
      if ((i > 0 && same(i - 1)) || (i + 1 < entries.size() && same(i + 1))) kept.push_back(entries[i]);
    }
    entries = std::move(kept);
  }

  /// The copy that is least by this is kept: a labelled one, then the one in training, then the one with
  /// the most objects, then the first.
  Rank rank_of(Position at) const {
    const std::int64_t objects = row_of(at).objects;
    return {objects == 0, std::ranges::count(splits_of(at), "train") == 0, -objects, at};
  }

  /// The parts that would keep half of their images without the leaked ones.
  std::set<Part> parts_with_few_leaks() const {
    std::map<Part, std::int64_t> margins;
    if (copies_.empty()) return {};
    for_each_row([&](Position at, const ImageIndex::Row& row) {
      const auto copy = copies_.find(at);
      margins[{at.first, row.splits}] += copy != copies_.end() && copy->second.leak ? -1 : 1;
    });
    std::set<Part> parts;
    for (const auto& [part, margin] : margins) {
      if (margin >= 0 && std::popcount(part.second) == 1) parts.insert(part);
    }
    return parts;
  }

  /// `group` holds the places of one picture.
  void judge(std::vector<Position>& group, Likeness likeness) {
    if (group.size() > 1) std::ranges::sort(group, {}, [&](Position at) { return rank_of(at); });
    const std::string_view least_name =
        name_of(std::ranges::min(group, {}, [&](Position at) { return name_of(at); }));
    std::map<std::string, Position> first_in_split;
    std::map<Part, Position> first_in_part;
    for (const Position& at : group) {
      const std::vector<std::string> splits = splits_of(at);
      const auto other_split = std::ranges::find_if(first_in_split, [&](const auto& entry) {
        return !splits.empty() && std::ranges::find(splits, entry.first) == splits.end();
      });
      const Position twin = first_in_part.try_emplace({at.first, row_of(at).splits}, at).first->second;
      // A frame that is listed twice has a rule of its own.
      const bool listed_twice =
          datasets_[at.first].dataset->storage.video_frames && path_of(twin) == path_of(at);
      if (other_split != first_in_split.end()) {
        copies_.try_emplace(at, Copy{other_split->second, true, likeness, least_name});
      } else if (twin != at && !listed_twice) {
        copies_.try_emplace(at, Copy{twin, false, likeness, least_name});
      }
      for (const std::string& split : splits) first_in_split.try_emplace(split, at);
    }
  }

  Problem describe(Position at, const Copy& copy) const {
    const ImageIndex::Row& row = row_of(copy.first);
    std::string where = file_name(*datasets_[copy.first.first].dataset, row.file);
    if (row.record != ImageIndex::kNoRecord) where = fmt::format("record {} of {}", row.record, where);
    const std::string_view name = name_of(copy.first);
    constexpr std::array kWords{"the same image as", "by its name and boxes, a copy of the same photo as",
                                "a resized or re-encoded copy of",
                                "by its name and boxes, probably a copy of the same photo as",
                                "by the id in its name, probably a copy of the same photo as"};
    std::string message = fmt::format("{} {}", kWords.at(static_cast<std::size_t>(copy.likeness)),
                                      name.empty() ? where : fmt::format("{} ({})", in_quotes(name), where));
    if (!copy.leak) return {.rule = "image-duplicate", .message = message};
    message += fmt::format(": that one is in {}, this one in {}", join(splits_of(copy.first), " and "),
                           join(splits_of(at), " and "));
    return {.rule = "split-leak",
            .message = message,
            .variant = copy.likeness > Likeness::pixels ? kUnsureLeak : ""};
  }

  std::span<const ImagesOfDataset> datasets_;
  std::vector<std::uint32_t> members_;
  std::map<Position, Copy> copies_;
};

}  // namespace

void check_copies(std::span<const ImagesOfDataset> datasets, const FileHasher& hash_files,
                  const std::function<void(const LateProblem&)>& report) {
  std::set<std::string_view> done;
  for (const ImagesOfDataset& entry : datasets) {
    if (!done.insert(entry.dataset->storage.format).second) continue;
    CopySearch search(datasets, entry.dataset->storage.format);
    search.find_exact(hash_files);
    search.find_similar_pictures();
    search.find_augmented_copies();
    search.report_to(report);
  }
}

}  // namespace dsvalidate
