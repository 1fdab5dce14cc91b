#include "image/finder.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/path.h"
#include "base/text.h"

namespace dsvalidate {
namespace {

constexpr std::array<std::string_view, 11> kImageExtensions = {
    ".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".jfif", ".heic", ".avif"};
/// How many of a stale path's last parts are tried.
constexpr std::size_t kMostTrailingParts = 8;
constexpr std::size_t kLongestPath = 4096;

enum class Strictness {
  exact,  ///< The name itself, or the name with an image extension where it has none.
  loose,  ///< Also in another letter case, or with another image extension.
};

std::string_view without_image_extension(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return name;
  const auto is_it = [&](std::string_view known) { return equal_ignoring_case(name.substr(dot), known); };
  return std::ranges::any_of(kImageExtensions, is_it) ? name.substr(0, dot) : name;
}

/// One folder's entries.
class Listing {
 public:
  Listing(FileSystem& fs, const std::string& folder) {
    try {
      entries_ = fs.list(folder);
    } catch (const IoError& error) {
      // A folder may let us in without letting us list it.
      unlistable_ = error.code() == EACCES;
    }
    holds_images_ = std::ranges::any_of(entries_, [](const FolderEntry& entry) {
      return without_image_extension(entry.name).size() < entry.name.size();
    });
    all_have_extensions_ = std::ranges::all_of(entries_, [](const FolderEntry& entry) {
      return entry.kind != FileKind::file || entry.name.find('.') != std::string::npos;
    });
  }

  bool unlistable() const { return unlistable_; }

  /// For a folder that cannot be listed: the path of the file, as written or with an image's extension.
  std::string ask_for(FileSystem& fs, const std::string& folder, std::string_view name) const {
    const std::string file = path::join(folder, name);
    std::string found = is_file(fs, file) ? file : "";
    for (const std::string_view extension : kImageExtensions) {
      if (!found.empty() || without_image_extension(name) != name) break;
      if (std::string longer = file + std::string(extension); is_file(fs, longer)) found = std::move(longer);
    }
    ++(found.empty() ? misses_ : hits_);
    return found;
  }

  /// Whether many names were asked for, all in vain.
  bool is_barren() const {
    constexpr std::uint64_t kMany = 8;
    return unlistable_ && hits_ == 0 && misses_ >= kMany;
  }

  /// The name of the entry that `name` means, or nothing.
  std::string_view find(std::string_view name, FileKind kind, Strictness match) const {
    const std::string_view stem = without_image_extension(name);
    // Labels are often checked alone, and then every name misses in every folder that is tried.
    if (kind == FileKind::file && !holds_images_ &&
        (stem.size() < name.size() || (all_have_extensions_ && name.find('.') == std::string_view::npos)))
      return {};
    const auto same = std::ranges::lower_bound(entries_, name, {}, &FolderEntry::name);
    if (same != entries_.end() && same->name == name && same->kind == kind) return same->name;
    if (match == Strictness::loose) {
      if (const auto found = find_lower(to_lower(name), kind); !found.empty()) return found;
    }
    if (kind == FileKind::folder || !holds_images_ || (match == Strictness::exact && stem != name)) return {};
    const std::string lower_stem = to_lower(stem);
    for (const std::string_view extension : kImageExtensions) {
      const std::string_view found = find_lower(std::string(lower_stem).append(extension), kind);
      if (!found.empty() && (match == Strictness::loose || found.starts_with(stem))) return found;
    }
    return {};
  }

 private:
  std::string_view find_lower(const std::string& lower, FileKind kind) const {
    // Most datasets name their images exactly, and never pay for this index.
    std::call_once(indexed_, [this] {
      for (const FolderEntry& entry : entries_) by_lower_name_.try_emplace(to_lower(entry.name), &entry);
    });
    const auto found = by_lower_name_.find(lower);
    if (found == by_lower_name_.end() || found->second->kind != kind) return {};
    return found->second->name;
  }

  std::vector<FolderEntry> entries_;
  bool unlistable_ = false;
  bool holds_images_ = false;
  bool all_have_extensions_ = false;
  mutable std::atomic<std::uint64_t> hits_ = 0;
  mutable std::atomic<std::uint64_t> misses_ = 0;
  mutable std::once_flag indexed_;
  mutable std::unordered_map<std::string, const FolderEntry*> by_lower_name_;
};

/// "b/c.jpg", then "c.jpg", for "/a/b/c.jpg".
std::vector<std::string_view> trailing_parts(std::string_view name) {
  std::vector<std::string_view> parts;
  for (std::size_t slash = name.rfind('/'); slash != std::string_view::npos;
       slash = name.rfind('/', slash - 1)) {
    parts.push_back(name.substr(slash + 1));
    if (slash == 0 || parts.size() == kMostTrailingParts) break;
  }
  std::ranges::reverse(parts);
  return parts;
}

}  // namespace

class ImageFinder::Listings {
 public:
  explicit Listings(FileSystem& fs) : fs_(fs) {}

  /// A relative name loses its leading folders only with `shorten`, since they may be all that tells two
  /// images apart: every video has its own img001.png.
  std::string search(std::span<const std::string> folders, std::span<const std::string> names,
                     Strictness match, bool shorten) {
    for (const std::string& name : names) {
      std::string found = name.starts_with('/') ? find("/", name, match) : find_under(folders, name, match);
      if (!found.empty()) return found;
      if (!shorten && !name.starts_with('/') && !name.starts_with("../")) continue;
      for (const std::string_view part : trailing_parts(name)) {
        found = find_under(folders, part, match);
        if (!found.empty()) return found;
      }
    }
    return {};
  }

 private:
  std::string find_under(std::span<const std::string> folders, std::string_view name, Strictness match) {
    // A request for each image in each folder where it might be is too many, so barren ones come last.
    std::vector<const std::string*> later;
    for (const std::string& folder : folders) {
      if (path::is_url(folder) && listing(folder).is_barren()) {
        later.push_back(&folder);
      } else if (std::string found = find(folder, name, match); !found.empty()) {
        return found;
      }
    }
    for (const std::string* folder : later) {
      if (std::string found = find(*folder, name, match); !found.empty()) return found;
    }
    return {};
  }

  /// Goes down one listing at a time, so that folders which do not exist cost neither calls nor memory.
  std::string find(const std::string& top, std::string_view name, Strictness match) {
    if (path::is_url(top) && listing(top).unlistable()) return listing(top).ask_for(fs_, top, name);
    std::string below;
    const std::string* folder = &top;
    for (std::size_t slash = name.find('/'); slash != std::string_view::npos; slash = name.find('/')) {
      const std::string_view part = name.substr(0, slash);
      name.remove_prefix(slash + 1);
      if (part.empty() || part == ".") continue;
      const Listing& entries = listing(*folder);
      const std::string_view found =
          part == ".." || entries.unlistable() ? part : entries.find(part, FileKind::folder, match);
      if (found.empty()) return {};
      below = path::join(*folder, found);
      folder = &below;
    }
    const Listing& entries = listing(*folder);
    if (entries.unlistable() && path::is_url(*folder)) return entries.ask_for(fs_, *folder, name);
    const std::string_view found = name.empty() ? name : entries.find(name, FileKind::file, match);
    return found.empty() ? std::string() : path::join(*folder, found);
  }

  const Listing& listing(const std::string& folder) {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = listings_.find(folder); found != listings_.end()) return found->second;
    }
    const std::unique_lock lock(mutex_);
    return listings_.try_emplace(folder, fs_, folder.empty() ? "." : folder).first->second;
  }

  FileSystem& fs_;
  std::shared_mutex mutex_;
  std::unordered_map<std::string, Listing> listings_;
};

ImageFinder::ImageFinder(FileSystem& fs, std::string images_override)
    : listings_(std::make_unique<Listings>(fs)), override_(std::move(images_override)) {}

ImageFinder::~ImageFinder() = default;

std::string ImageFinder::find(const Sample& sample, bool exact_names) {
  std::vector<std::string> names{path::under_wsl(sample.image)};
  for (const std::string& alias : sample.image_aliases) names.push_back(path::under_wsl(alias));
  if (sample.first_alias_wins) std::swap(names.at(0), names.at(1));
  std::erase_if(names, [](const std::string& name) { return name.size() > kLongestPath; });

  const auto search = [&](std::span<const std::string> folders, bool overriding) {
    std::string found = listings_->search(folders, names, Strictness::exact, overriding);
    if (found.empty() && !exact_names) found = listings_->search(folders, names, Strictness::loose, true);
    return found;
  };
  if (!override_.empty()) {
    if (std::string found = search({&override_, 1}, true); !found.empty()) return found;
  }
  return sample.image_folders != nullptr ? search(*sample.image_folders, false) : search({}, false);
}

}  // namespace dsvalidate
