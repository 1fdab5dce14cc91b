#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "formats/format.h"
#include "formats/layout.h"
#include "formats/tfrecord/format.h"
#include "formats/yolo/config.h"
#include "fs/remote_file_system.h"
#include "fs/zip_archive.h"
#include "image/probe.h"
#include "lint/leftovers.h"
#include "lint/unread.h"
#include "lint/workload.h"
#include "syntax/hdf5.h"
#include "trainers/label_map.h"
#include "trainers/pipeline.h"

namespace dsvalidate {
namespace {

constexpr std::uint64_t kHeadBytes = 64 << 10;

/// Hides from every listing what a search passes over, also from the listings that formats make themselves.
class SearchView final : public FileSystemWrapper {
 public:
  SearchView(FileSystem& base, const std::vector<std::string>& exclude, std::vector<std::string>& outputs)
      : FileSystemWrapper(base), exclude_(exclude), outputs_(outputs) {}

  /// Has `unread` told of the listings at and under `top`, from now on.
  void report_to(UnreadFiles& unread, const std::string& top) {
    unread_ = &unread;
    top_ = top;
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    std::vector<FolderEntry> entries = listed(folder);
    std::erase_if(entries, [&](const FolderEntry& entry) {
      if (entry.name.starts_with('.')) return true;
      if (is_excluded(folder, entry.name)) return hid_files_ = true;
      if (!is_fix_output(entry.name)) return false;
      if (known_outputs_.insert(path::join(folder, entry.name)).second)
        outputs_.push_back(path::join(folder, entry.name));
      return true;
    });
    if (unread_ == nullptr || !path::within(folder, top_)) return entries;
    unread_->note_names(folder, entries);
    const std::size_t before = entries.size();
    unread_->take_lookalikes(*this, folder, entries);
    hid_files_ = hid_files_ || entries.size() < before;
    return entries;
  }

  /// Whether it has hidden any that a format's own listing would show.
  bool hid_files() const { return hid_files_; }

 private:
  /// Several formats and then the search itself ask for the same large folders.
  std::vector<FolderEntry> listed(const std::string& folder) {
    constexpr std::size_t kLarge = 256;
    constexpr std::size_t kKept = 8;
    const auto known = std::ranges::find(recent_, folder, &Folder::path);
    if (known != recent_.end()) return known->entries;
    std::vector<FolderEntry> entries = FileSystemWrapper::list(folder);
    if (entries.size() < kLarge) return entries;
    if (recent_.size() == kKept) recent_.erase(recent_.begin());
    recent_.push_back({folder, entries});
    return entries;
  }

  bool is_excluded(const std::string& folder, const std::string& name) {
    if (exclude_.empty()) return false;
    if (folder != resolved_.first) resolved_ = {folder, real_path(folder)};
    const std::string absolute = path::join(resolved_.second, name);
    return std::ranges::any_of(exclude_, [&](const std::string& pattern) {
      const std::string plain = path::normal(pattern);
      return glob_matches(path::is_absolute(plain) ? plain : "*/" + plain, absolute);
    });
  }

  const std::vector<std::string>& exclude_;
  std::vector<std::string>& outputs_;
  std::set<std::string> known_outputs_;
  std::pair<std::string, std::string> resolved_;
  UnreadFiles* unread_ = nullptr;
  std::string top_;
  std::vector<Folder> recent_;
  bool hid_files_ = false;
};

bool holds_no_data(std::string_view folder) {
  return folder == "node_modules" || folder == "site-packages" || folder == "__pycache__" ||
         folder == "__MACOSX" || folder == "lost+found";
}

const Format* format_of(FileSystem& fs, const std::string& file, std::string_view head) {
  // A record's checksum is the surest sign, and its binary content could look like anything to the others.
  if (tfrecord_format().recognises(fs, file, head)) return &tfrecord_format();
  for (const Format* format : formats()) {
    if (format->recognises(fs, file, head)) return format;
  }
  return nullptr;
}

bool lists_images(FileSystem& fs, const std::string& file, std::string_view head) {
  constexpr std::size_t kEnoughLines = 20;
  // VOC's lists have no extensions in them, so only their place tells.
  if (layout::is_image_set(fs.real_path(file))) return true;
  const std::string text = decode_head(head);
  std::vector<std::string_view> lines = split(trim(text), '\n');
  lines.resize(std::min(lines.size(), kEnoughLines));
  return std::ranges::all_of(
      lines, [](std::string_view line) { return trim(line).empty() || layout::is_image_name(trim(line)); });
}

class PathSearch {
 public:
  PathSearch(FileSystem& fs, const Options& options)
      : fs_(fs),
        view_(fs, options.exclude, found_.outputs),
        forced_(options.input_format.empty() ? nullptr : &format_named(options.input_format)) {}

  /// Only a store or an archive that the user names, or names a path in, is opened.
  void mount(const std::string& given) {
    if (UrlMount store = mount_url(fs_, given)) stores_.emplace(path::url_top(given), std::move(store));
    if (mounted_.contains(zip_holding(given))) return;
    ZipMount archive = mount_zip(fs_, given);
    if (!archive) return;
    mounted_.insert(zip_holding(given));
    mounted_.erase("");
    for (std::string& remark : archive->remarks()) found_.remarks.push_back(std::move(remark));
    found_.mounts.push_back(std::move(archive));
  }

  void add_path(const std::string& given) {
    mount(given);
    if (given == "-") {
      add((forced_ != nullptr && forced_->comes_from_memory() ? *forced_ : tfrecord_format())
              .from_file(fs_, given));
    } else if (given.empty()) {
      throw Error("a path is empty");
    } else if (fs_.info(given)) {
      add_existing(given, {});
    } else if (auto shards = tfrecord_shard_spec(fs_, given)) {
      add(std::move(*shards));
    } else if (is_glob(given)) {
      const std::vector<std::string> matches = expand_glob(view_, given);
      if (matches.empty()) throw Error(fmt::format("no file matches {}", given));
      for (const std::string& match : matches) {
        mount(match);
        add_existing(match, given);
      }
    } else {
      if (path::is_url(given)) fs_.open(given);  // For the store's own reason.
      // A fix that died may have been moving this very path.
      const std::vector<std::string> fixes = unfinished_fixes(fs_, homes_around(fs_, {given}));
      if (!fixes.empty()) throw Error(fmt::format("{} does not exist. {}", given, fixes[0]));
      throw IoError("read", given, ENOENT);
    }
  }

  Found finish() {
    add_record_files();
    // A reader must see what was excluded, or it would take an excluded file's image for a background.
    for (auto& found : found_.datasets) {
      if (view_.hid_files()) found.dataset.survey.reset();
    }
    for (const std::string& archive : mounted_) unread_.forget(archive);
    for (std::string& sentence : unread_.sentences()) found_.remarks.push_back(std::move(sentence));
    for (const auto& [top, store] : stores_) {
      add_once(found_.remarks, remark_on(store));
      found_.mounts.push_back(store);
    }
    return std::move(found_);
  }

 private:
  void add(Dataset dataset, const std::string& pattern = {}) {
    add_record_files();
    found_.datasets.push_back({std::move(dataset), pattern});
  }

  /// Record files that were named one after another may be shards that the shell expanded.
  void add_record_files() {
    if (record_files_.empty()) return;
    for (Dataset& dataset : group_record_files(fs_, std::exchange(record_files_, {}))) {
      found_.datasets.push_back({std::move(dataset), record_pattern_});
    }
  }

  void add_existing(const std::string& given, const std::string& pattern) {
    const FileKind kind = fs_.info(given).value_or(FileInfo{}).kind;
    if (kind == FileKind::folder) {
      std::string folder = given;
      while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
      const std::size_t before = found_.datasets.size() + found_.configs.size() + record_files_.size();
      if (forced_ == nullptr) view_.report_to(unread_, folder);
      const bool is_new = search_folder(folder);
      if (is_new && pattern.empty() &&
          found_.datasets.size() + found_.configs.size() + record_files_.size() == before) {
        throw Error(nothing_in(folder));
      }
    } else if (kind == FileKind::file) {
      add_file(given, pattern);
    } else if (pattern.empty()) {
      throw Error(fmt::format(
          "{} is neither a file nor a folder; to lint a stream of records, pipe it to \"-\"", given));
    }
  }

  std::string nothing_in(const std::string& folder) const {
    const std::string where = folder == "." ? "the current folder" : folder;
    const std::string kinds = forced_ != nullptr ? std::string(forced_->name()) : join(format_names(), ", ");
    const std::string passed =
        found_.outputs.empty()
            ? ""
            : fmt::format("; {} is a fix's output, so name it to check it", found_.outputs[0]);
    std::string message = fmt::format("no dataset found in {} (looked for {}){}", where, kinds, passed);
    for (const std::string& sentence : unread_.sentences()) message += "\n  " + sentence;
    return message;
  }

  const UnreadKind* unread_kind(const std::string& file, std::string_view head, const Format* format) const {
    // The reader of records says itself what else it was given.
    if (tfrecord_format().suggested_by_name(file)) return nullptr;
    // DeepLabCut claims any HDF5 file, and YOLO any rows of numbers.
    if (format == nullptr || (format == &dlc_format() && head.starts_with(hdf5::kSignature)))
      return unread_kind_of_named(fs_, file, head);
    return format == &yolo_format() ? unread_kind_of(file, head) : nullptr;
  }

  void add_file(const std::string& file, const std::string& pattern) {
    const std::string head = read_range(*fs_.open(file), 0, kHeadBytes);
    const Format* format = forced_ != nullptr ? forced_ : format_of(fs_, file, head);
    if (format == nullptr && (looks_like_pipeline(head) || path::extension(file) == ".config")) {
      found_.configs.push_back({file, true});
      return;
    }
    if (const UnreadKind* kind = forced_ == nullptr ? unread_kind(file, head, format) : nullptr) {
      if (!pattern.empty()) return unread_.note(file, *kind);
      throw Error(fmt::format("{} is of a kind that is not read ({}); {}", file, kind->name, kind->advice));
    }
    for (const Format* candidate : formats()) {
      if (format == nullptr && candidate->suggested_by_name(file)) format = candidate;
    }
    if (format == &tfrecord_format()) {
      if (pattern != record_pattern_) add_record_files();
      record_pattern_ = pattern;
      record_files_.push_back(file);
    } else if (format != nullptr) {
      add(format->from_file(view_, file), pattern);
    } else if (pattern.empty()) {
      const char* advice = looks_like_label_map(head) ? "it is a label map: give it with --label-map"
                                                      : "--input-format reads it as one anyway";
      throw Error(fmt::format("{} is not a dataset in any known format ({}); {}", file,
                              join(format_names(), ", "), advice));
    }
  }

  /// False for a folder that was searched before, which a symbolic link can lead back to.
  bool search_folder(const std::string& path) {
    throw_if_interrupted();
    const FileInfo info = fs_.info(path).value_or(FileInfo{});
    if (!visited_.emplace(info.device, info.inode).second) return false;
    Folder folder{path, view_.list(path)};
    for (const FolderEntry& entry : folder.entries) {
      if (forced_ != nullptr || entry.kind != FileKind::file || !entry.name.ends_with(".config")) continue;
      const std::string file = path::join(path, entry.name);
      if (looks_like_pipeline(read_range(*fs_.open(file), 0, kHeadBytes)))
        found_.configs.push_back({file, false});
    }
    for (const Format* format : formats()) {
      if (forced_ != nullptr && format != forced_) continue;
      for (Dataset& dataset : format->search(view_, folder)) add(std::move(dataset));
    }
    if (forced_ == nullptr) unread_.note_contents(fs_, folder);
    for (const FolderEntry& entry : folder.entries) {
      if (entry.kind == FileKind::folder && !holds_no_data(entry.name))
        search_folder(path::join(path, entry.name));
    }
    return true;
  }

  FileSystem& fs_;
  Found found_;
  SearchView view_;
  const Format* forced_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> visited_;
  std::vector<std::string> record_files_;
  std::string record_pattern_;
  std::set<std::string> mounted_;
  std::map<std::string, UrlMount> stores_;
  UnreadFiles unread_;
};

}  // namespace

bool is_fix_output(std::string_view name) {
  return name.ends_with(".fixed") || name.find(".fixed.") != std::string_view::npos;
}

Options with_public_names(Options options) {
  std::map<std::string, std::string> given_as;
  for (std::string& path : options.paths) {
    const std::string given = std::exchange(path, public_name(path));
    if (path::is_url(path) && given_as.try_emplace(path, given).first->second != given)
      throw Error(fmt::format("two URLs differ only in their query or password, and are both {}", path));
  }
  for (std::string& pattern : options.exclude) pattern = public_name(pattern);
  for (std::string* path : {&options.images, &options.label_map, &options.pipeline, &options.baseline})
    *path = public_name(*path);
  return options;
}

bool holds_labels(FileSystem& fs, const std::string& file) {
  const std::string head = read_range(*fs.open(file), 0, kHeadBytes);
  if (trim(head).empty()) return false;
  // No report has these extensions, and a trainer's config or a project's data may hold anything.
  for (const std::string_view extension : {".yaml", ".yml", ".data", ".cfg", ".h5", ".pickle"}) {
    if (layout::has_extension(file, extension)) return true;
  }
  return layout::is_image_name(file) || probe_image(head).format != ImageFormat::unknown ||
         lists_images(fs, file, head) || yolo::is_names_file(path::name(file)) ||
         looks_like_label_map(head) || looks_like_pipeline(head) || format_of(fs, file, head) != nullptr ||
         unread_kind_of(file, head) != nullptr;
}

Found search_paths(FileSystem& fs, const Options& options) {
  PathSearch search(fs, options);
  for (const std::string& given : {options.images, options.label_map, options.pipeline}) search.mount(given);
  if (!options.images.empty() && !is_folder(fs, options.images))
    throw Error(fmt::format("--images {} is not a folder", options.images));
  for (const std::string& given : options.paths) search.add_path(given);
  if (options.paths.empty()) search.add_path(".");
  return search.finish();
}

}  // namespace dsvalidate
