#include "fix/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <iterator>

#include "base/path.h"
#include "fix/folder_copy.h"
#include "fs/file_tools.h"
#include "lint/guard.h"

namespace dsvalidate {
namespace {

using Layout = Dataset::Layout;

class Nowhere final : public WritableFile {
 public:
  void append(std::string_view /*bytes*/) override {}
  void close() override {}
};

[[noreturn]] void refuse_shared(const std::string& file) {
  throw Error(fmt::format("{} belongs to two of the datasets named; fix them one at a time", file));
}

Transaction::Existing treatment_of_existing(const FixOptions& options) {
  if (options.in_place) return Transaction::Existing::back_up;
  return options.force ? Transaction::Existing::replace : Transaction::Existing::refuse;
}

void copy_into(WritableFile& to, const ReadableFile& from) {
  to.append_from(from, 0, from.size());
  to.close();
}

/// The real paths of the files in which Ultralytics and its kin keep the labels that they have read. One is
/// named for a folder of labels or a list of images, and passes for current while the files' sizes stay.
std::set<std::string> label_caches(FileSystem& fs, const std::vector<std::string>& files) {
  std::set<std::string> folders;
  std::set<std::string> owners;
  for (const std::string& file : files) {
    if (path::extension(file) != ".txt") continue;
    folders.insert(path::parent(file));
    if (fs.is_link(file)) folders.insert(path::parent(fs.real_path(file)));
    owners.insert(path::join(path::parent(file), path::stem(file)));
  }
  std::set<std::string> caches;
  const auto add = [&](const std::string& folder, std::string_view stem) {
    for (const std::string_view extension : {".cache", ".cache.npy", ".cache3"}) {
      const std::string name = fmt::format("{}{}", stem, extension);
      if (is_file(fs, path::join(folder, name))) caches.insert(path::join(fs.real_path(folder), name));
    }
  };
  for (const std::string& folder : folders) {
    for (const std::string& name : {folder, fs.real_path(folder)}) add(path::parent(name), path::stem(name));
    for (const FolderEntry& entry : fs.list(folder)) {
      const std::size_t end = entry.name.rfind(".cache");
      if (end != std::string::npos && owners.contains(path::join(folder, entry.name.substr(0, end))))
        add(folder, entry.name.substr(0, end));
    }
  }
  return caches;
}

/// The real path of something that may be yet to be made.
std::string real_path_to_be(FileSystem& fs, const std::string& written) {
  const std::string place = path::normal(written);
  const std::string above = path::parent(place);
  if (above == place || fs.info(place)) return fs.real_path(place);
  return path::join(real_path_to_be(fs, above), path::name(place));
}

/// A full disk would be survived, but only after the longest part of the work.
void require_room(FileSystem& fs, const Destination& destination, const std::vector<std::string>& files) {
  std::uint64_t needed = 0;
  for (const std::string& file : files) needed += fs.info(file).value_or(FileInfo{}).size;
  const auto room = files.empty() ? std::nullopt : fs.room_to_copy(files.back(), destination.home);
  if (!room || needed <= *room) return;
  throw Error(fmt::format(
      "the copy {} needs {:.1f} MB, and its disk has {:.1f} MB free; name another disk with -o, or "
      "use --in-place, which needs room only for the files that change",
      destination.path, needed / 1e6, *room / 1e6));
}

/// Whether the folder that --force is to replace holds bytes that the new one will not, such as the weights
/// that were trained there, or labels that were edited by hand.
bool holds_more(FileSystem& fs, const std::string& old, const std::string& fresh) {
  return std::ranges::any_of(fs.list(old), [&](const FolderEntry& entry) {
    const std::string successor = path::join(fresh, entry.name);
    if (entry.is_link || path::extension(entry.name) == ".cache") return false;
    const std::string own = path::join(old, entry.name);
    if (entry.kind == FileKind::folder) return holds_more(fs, own, successor);
    return entry.kind != FileKind::file || !is_file(fs, successor) || !same_bytes(fs, own, successor);
  });
}

}  // namespace

class FixOutput::JobOutput final : public Output {
 public:
  JobOutput(FixOutput& whole, std::size_t job)
      : whole_(whole),
        job_(job),
        dataset_(whole.workload_.jobs[job].dataset),
        destination_(whole.destination_of(job)) {}

  std::unique_ptr<WritableFile> replace(std::uint32_t file) override {
    const std::string& input = dataset_.files.at(file);
    const std::string target = destination_.target(input);
    Transaction& transaction = whole_.transaction_for(destination_);
    std::string& staged = whole_.staged_[path::normal(input)];
    if (!staged.empty()) refuse_shared(input);
    const auto [change, is_first] =
        whole_.changes_.try_emplace(whole_.real_name(input), Change{&transaction, ""});
    if (destination_.path.empty() && change->second.by != &transaction && !change->second.staged.empty()) {
      // A link has given the file a second name, in another folder.
      staged = change->second.staged;
      return std::make_unique<Nowhere>();
    }
    auto writer = transaction.create(target, input);
    staged = transaction.staged_path(target);
    if (is_first) change->second.staged = staged;
    return writer;
  }

  void remove(std::uint32_t file) override { whole_.remove(job_, dataset_.files.at(file)); }

  std::unique_ptr<WritableFile> move(std::uint32_t file, const std::string& place) override {
    return whole_.move(job_, dataset_.files.at(file), place);
  }

 private:
  FixOutput& whole_;
  std::size_t job_;
  const Dataset& dataset_;
  const Destination& destination_;
};

class FixOutput::Preview final : public FileSystemWrapper {
 public:
  explicit Preview(const FixOutput& whole) : FileSystemWrapper(whole.fs_), whole_(whole) {}

  std::optional<FileInfo> info(const std::string& path) override {
    return is_removed(path) ? std::nullopt : FileSystemWrapper::info(staged(path));
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (is_removed(path)) throw IoError("read", path, ENOENT);
    return FileSystemWrapper::open(staged(path));
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    std::vector<FolderEntry> entries = FileSystemWrapper::list(staged(folder));
    if (!whole_.added_.empty() && whole_.fs_.info(folder)) add_new(folder, entries);
    std::erase_if(entries,
                  [&](const FolderEntry& entry) { return is_removed(path::join(folder, entry.name)); });
    return entries;
  }

  std::string real_path(const std::string& path) override {
    return added(path) == nullptr ? FileSystemWrapper::real_path(path) : real_path_to_be(whole_.fs_, path);
  }

 private:
  /// Where a file or folder that the input lacks is staged. Null for any other.
  const std::string* added(const std::string& path) const {
    if (whole_.added_.empty() || whole_.fs_.info(path)) return nullptr;
    const auto found = whole_.added_.find(real_path_to_be(whole_.fs_, path));
    return found == whole_.added_.end() ? nullptr : &found->second;
  }

  void add_new(const std::string& folder, std::vector<FolderEntry>& entries) const {
    const std::string start = whole_.fs_.real_path(folder) + '/';
    for (auto at = whole_.added_.lower_bound(start);
         at != whole_.added_.end() && at->first.starts_with(start); ++at) {
      if (at->first.find('/', start.size()) != std::string::npos) continue;
      entries.push_back({.name = at->first.substr(start.size()),
                         .kind = is_folder(whole_.fs_, at->second) ? FileKind::folder : FileKind::file});
    }
    std::ranges::sort(entries, {}, &FolderEntry::name);
  }

  bool is_removed(const std::string& file) const {
    // complete() leaves no cache of labels beside changed ones.
    if (!whole_.started_.empty() && file.ends_with(".cache")) return true;
    return !whole_.removed_.empty() && whole_.is_removed(path::normal(file));
  }

  std::string staged(const std::string& file) const {
    const auto found = whole_.staged_.find(path::normal(file));
    if (found != whole_.staged_.end()) return found->second;
    const std::string* fresh = added(file);
    return fresh == nullptr ? file : *fresh;
  }

  const FixOutput& whole_;
};

FixOutput::FixOutput(FileSystem& fs, const Workload& workload, const std::vector<Destination>& destinations,
                     const FixOptions& options, OutputGuard& guard)
    : fs_(fs),
      workload_(workload),
      destinations_(destinations),
      by_job_(destinations_by_job(destinations)),
      options_(options),
      guard_(guard),
      transactions_(fs, treatment_of_existing(options)),
      preview_(std::make_unique<Preview>(*this)) {
  for (const Job& job : workload.jobs) {
    for (const std::string& file : job.dataset.files) {
      if (const auto info = fs.info(file)) inputs_.emplace(file, *info);
    }
  }
}

FixOutput::~FixOutput() = default;

FileSystem& FixOutput::preview() { return *preview_; }

std::unique_ptr<Output> FixOutput::output_for(std::size_t job) {
  return std::make_unique<JobOutput>(*this, job);
}

void FixOutput::remove(std::size_t job, const std::string& file) {
  const Destination& destination = destination_of(job);
  Transaction& transaction = transaction_for(destination);
  if (!removed_.insert(path::normal(file)).second) return;
  if (destination.path.empty()) transaction.remove(file);
  if (!fs_.is_link(file)) changes_.try_emplace(real_name(file), Change{&transaction, ""});
}

std::unique_ptr<WritableFile> FixOutput::move(std::size_t job, const std::string& file,
                                              const std::string& place) {
  const std::string real = real_path_to_be(fs_, place);
  if (staged_.contains(path::normal(file)) || is_removed(path::normal(file)) || added_.contains(real))
    refuse_shared(file);
  if (fs_.info(place) || fs_.is_link(place))
    throw Error(fmt::format("{} appeared while the fix was running, so nothing was written", place));
  const Destination& destination = destination_of(job);
  Transaction& transaction = transaction_for(destination);
  add_folders(destination, path::parent(place), path::parent(file));
  auto writer = transaction.create(destination.target(place), file);
  remove(job, file);
  staged_[path::normal(file)] = added_[real] = transaction.staged_path(destination.target(place));
  places_[file] = place;
  return writer;
}

void FixOutput::add_folders(const Destination& destination, const std::string& folder,
                            const std::string& like) {
  if (fs_.info(folder)) return;
  const std::string real = real_path_to_be(fs_, folder);
  if (added_.contains(real)) return;
  add_folders(destination, path::parent(folder), like);
  Transaction& transaction = transaction_for(destination);
  transaction.add_folder(destination.target(folder), like);
  added_[real] = transaction.staged_path(destination.target(folder));
}

std::string FixOutput::place_of(const std::string& file) const {
  const auto moved = places_.find(file);
  return moved == places_.end() ? file : moved->second;
}

void FixOutput::replace_list(std::size_t job, const std::string& file, std::string_view bytes) {
  std::string& staged = staged_[path::normal(file)];
  const Destination& own = destination_of(job);
  const Destination& destination =
      own.takes(file) || !staged.empty() ? own : lists_.emplace_back(destination_of_list(file, options_));
  Transaction& transaction = transaction_for(destination);
  const std::string target = destination.target(file);
  if (!staged.empty()) fs_.remove(staged);
  const auto writer = transaction.create(target, file);
  writer->append(bytes);
  writer->close();
  staged = transaction.staged_path(target);
  changes_.try_emplace(real_name(file), Change{&transaction, staged});
}

Transaction& FixOutput::transaction_for(const Destination& destination) {
  if (const auto known = started_.find(&destination); known != started_.end()) return *known->second;
  Transaction* transaction = started_[&destination] = &transactions_.in(destination.home);
  if (destination.path.empty()) return *transaction;
  const std::vector<std::string> inputs = inputs_of(destination);
  if (destination.layout == Layout::folder) {
    auto& copy = copies_[&destination] =
        std::make_unique<FolderCopy>(fs_, destination, inputs, label_caches(fs_, inputs));
    std::vector<std::string> files;
    for (const FolderCopy::Item& item : copy->items()) {
      guard_.note(item.source);
      if (item.kind == FileKind::file) files.push_back(item.source);
      if (item.kind == FileKind::folder) transaction->add_folder(item.target, item.source);
    }
    guard_.check();
    require_room(fs_, destination, files);
  } else {
    if (destination.layout == Layout::shards) transaction->add_folder(destination.path);
    require_room(fs_, destination, inputs);
  }
  return *transaction;
}

std::vector<std::string> FixOutput::inputs_of(const Destination& destination) const {
  std::vector<std::string> files;
  for (const std::size_t job : destination.jobs) {
    std::ranges::copy_if(workload_.jobs[job].dataset.files, std::back_inserter(files),
                         [&](const std::string& file) { return inputs_.contains(file); });
  }
  return files;
}

/// The same for every name of a file. A link into a store is a file of its own, since it is what gets
/// replaced.
std::string FixOutput::real_name(const std::string& file) const {
  if (fs_.is_link(file) && !is_stored(fs_, file)) return fs_.real_path(file);
  return path::join(fs_.real_path(path::parent(file)), path::name(file));
}

void FixOutput::fill(const Destination& destination, const FolderCopy& copy,
                     std::vector<std::string>& remarks) {
  Transaction& transaction = *started_.at(&destination);
  for (const FolderCopy::Item& item : copy.items()) {
    if (item.kind == FileKind::folder || is_removed(item.source)) continue;
    const std::string place = transaction.staged_path(item.target);
    const auto own = staged_.find(item.source);
    const bool is_there = own != staged_.end() && own->second == place;
    // The fix may have met the file under another name, or as a dataset of its own.
    const auto change = changes_.find(item.real);
    if (change != changes_.end() && change->second.staged.empty()) continue;
    if (item.kind == FileKind::other) {
      transaction.symbolic_link(item.link, item.target);
      continue;
    }
    const auto content = fs_.open(own != staged_.end()       ? own->second
                                  : change != changes_.end() ? change->second.staged
                                                             : item.source);
    if (const auto text = copy.repointed(item.source, *content, remarks)) {
      if (is_there) fs_.remove(place);
      const auto writer = transaction.create(item.target, item.source);
      writer->append(*text);
      writer->close();
    } else if (!is_there) {
      copy_into(*transaction.create(item.target, item.source), *content);
    }
  }
}

void FixOutput::drop_caches(const Destination& destination) {
  const std::string home = fs_.real_path(destination.home);
  for (const std::string& cache : label_caches(fs_, inputs_of(destination))) {
    if (!path::within(cache, home)) {
      far_caches_.insert(cache);
    } else if (removed_.insert(cache).second) {
      started_.at(&destination)->remove(path::join(destination.home, path::relative(cache, home)));
    }
  }
}

std::vector<std::string> FixOutput::complete() {
  std::vector<std::string> remarks;
  for (const Destination& destination : destinations_) {
    if (!started_.contains(&destination) && !destination.always) {
      if (!destination.path.empty() && fs_.info(destination.path))
        remarks.push_back(fmt::format("{} is from an earlier fix, and may be out of date; --force renews it.",
                                      destination.path));
      continue;
    }
    Transaction& transaction = transaction_for(destination);
    if (destination.path.empty()) {
      drop_caches(destination);
    } else if (destination.layout == Layout::folder) {
      fill(destination, *copies_.at(&destination), remarks);
    } else {
      for (const std::string& file : inputs_of(destination)) {
        if (!staged_.contains(path::normal(file)) && !is_removed(path::normal(file)))
          copy_into(*transaction.create(destination.target(file), file), *fs_.open(file));
      }
    }
    if (is_folder(fs_, destination.path) && !fs_.is_link(destination.path) &&
        holds_more(fs_, destination.path, transaction.staged_path(destination.path))) {
      transaction.keep_originals();
      remarks.push_back(fmt::format("The earlier {} differs from the new one, so it was kept as a backup.",
                                    destination.path));
    }
  }
  return remarks;
}

std::vector<std::string> FixOutput::commit() {
  for (const auto& [destination, transaction] : started_) {
    for (const std::string& file : inputs_of(*destination)) {
      // A file that another transaction replaces is that one's to watch.
      const bool is_shared = options_.in_place && transactions_.size() > 1;
      const auto change = is_shared ? changes_.find(real_name(file)) : changes_.end();
      if (change == changes_.end() || change->second.by == transaction)
        transaction->watch(file, inputs_.at(file));
    }
  }
  // No backup reaches these. They go first, so that no crash leaves one beside new labels.
  for (const std::string& cache : far_caches_) {
    if (!is_removed(cache)) fs_.remove(cache);
  }
  return transactions_.commit();
}

}  // namespace dsvalidate
