#include "fix/output.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "lint/workload.h"

namespace dsvalidate {
namespace {

/// A linked file is one file with two names, so whatever people or their tools edit gets a copy of its own.
bool may_be_edited(const std::string& file) {
  constexpr std::array<std::string_view, 14> kExtensions{".cache", ".config", ".csv",   ".h5",    ".json",
                                                         ".mat",   ".md",     ".names", ".pbtxt", ".pickle",
                                                         ".txt",   ".xml",    ".yaml",  ".yml"};
  return std::ranges::find(kExtensions, path::extension(file)) != kExtensions.end();
}

bool holds_any(const std::set<std::string>& files, const std::string& folder) {
  const auto next = files.lower_bound(folder + "/");
  return next != files.end() && next->starts_with(folder + "/");
}

}  // namespace

class FixOutput::JobOutput final : public Output {
 public:
  JobOutput(FixOutput& staging, const Dataset& dataset, const Destination& destination)
      : staging_(staging), dataset_(dataset), destination_(destination) {}

  std::unique_ptr<WritableFile> replace(std::uint32_t file) override {
    const std::string& input = dataset_.files.at(file);
    const std::string target = destination_.target(input);
    Transaction& transaction = staging_.transaction_for(destination_);
    if (staging_.staged_.contains(path::normal(input))) {
      throw Error(fmt::format("{} belongs to two of the datasets named; fix them one at a time", input));
    }
    staging_.make_folders(destination_, path::parent(target));
    auto writer = transaction.create(target, input);
    staging_.staged_[path::normal(input)] = transaction.staged_path(target);
    return writer;
  }

  void remove(std::uint32_t file) override {
    const std::string& input = dataset_.files.at(file);
    Transaction& transaction = staging_.transaction_for(destination_);
    if (destination_.path.empty()) transaction.remove(input);
    staging_.removed_.insert(path::normal(input));
  }

 private:
  FixOutput& staging_;
  const Dataset& dataset_;
  const Destination& destination_;
};

class FixOutput::Preview final : public FileSystemWrapper {
 public:
  explicit Preview(const FixOutput& staging) : FileSystemWrapper(staging.fs_), staging_(staging) {}

  std::optional<FileInfo> info(const std::string& path) override {
    return is_removed(path) ? std::nullopt : FileSystemWrapper::info(staged(path));
  }

  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (is_removed(path)) throw IoError("read", path, ENOENT);
    return FileSystemWrapper::open(staged(path));
  }

  std::vector<FolderEntry> list(const std::string& folder) override {
    std::vector<FolderEntry> entries = FileSystemWrapper::list(folder);
    std::erase_if(entries,
                  [&](const FolderEntry& entry) { return is_removed(path::join(folder, entry.name)); });
    return entries;
  }

 private:
  bool is_removed(const std::string& file) const {
    return !staging_.removed_.empty() && staging_.is_removed(path::normal(file));
  }

  std::string staged(const std::string& file) const {
    const auto found = staging_.staged_.find(path::normal(file));
    return found == staging_.staged_.end() ? file : found->second;
  }

  const FixOutput& staging_;
};

FixOutput::FixOutput(FileSystem& fs, const Workload& workload, const std::vector<Destination>& destinations,
                     const FixOptions& options)
    : fs_(fs),
      workload_(workload),
      destinations_(destinations),
      options_(options),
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
  return std::make_unique<JobOutput>(*this, workload_.jobs[job].dataset, destination_of(destinations_, job));
}

Transaction& FixOutput::transaction_for(const Destination& destination) {
  if (const auto known = started_.find(&destination); known != started_.end()) return *known->second;
  std::unique_ptr<Transaction>& transaction = transactions_[fs_.real_path(destination.home)];
  if (!transaction) {
    auto existing = options_.force ? Transaction::Existing::replace : Transaction::Existing::refuse;
    if (options_.in_place) existing = Transaction::Existing::back_up;
    transaction = std::make_unique<Transaction>(fs_, destination.home, existing);
  }
  for (const std::size_t job : destination.jobs) {
    for (const std::string& file : workload_.jobs[job].dataset.files) {
      if (const auto input = inputs_.find(file); input != inputs_.end())
        transaction->watch(file, input->second);
    }
  }
  started_[&destination] = transaction.get();
  make_folders(destination, destination.path);
  return *transaction;
}

void FixOutput::make_folders(const Destination& destination, const std::string& folder) {
  if (destination.path.empty() || destination.layout == Dataset::Layout::file || folders_.contains(folder))
    return;
  if (folder != destination.path) make_folders(destination, path::parent(folder));
  started_.at(&destination)->add_folder(folder);
  folders_.insert(folder);
}

void FixOutput::copy(const Destination& destination, const std::string& file) {
  const auto source = fs_.open(file);
  const auto writer = started_.at(&destination)->create(destination.target(file), file);
  writer->append_from(*source, 0, source->size());
  writer->close();
}

void FixOutput::mirror(const Destination& destination, const std::string& folder,
                       const std::set<std::string>& labels, OutputGuard& guard,
                       std::vector<std::string>& ancestors) {
  Transaction& transaction = *started_.at(&destination);
  ancestors.push_back(fs_.real_path(folder));
  for (const FolderEntry& entry : fs_.list(folder)) {
    throw_if_interrupted();
    const std::string file = path::normal(path::join(folder, entry.name));
    const bool ours =
        entry.name.starts_with(".dsvalidate") || is_fix_output(entry.name) || file == destination.path;
    const bool hidden_folder = entry.kind == FileKind::folder && entry.name.starts_with('.');
    if (ours || hidden_folder || entry.kind == FileKind::other || staged_.contains(file) || is_removed(file))
      continue;
    if (entry.is_link) guard.note(file);
    const std::string target = destination.target(file);
    if (entry.kind == FileKind::file) {
      if (labels.contains(file) || may_be_edited(file)) {
        copy(destination, file);
      } else {
        transaction.link(file, target);
      }
    } else if (const std::string real = fs_.real_path(file); entry.is_link && !holds_any(labels, file)) {
      transaction.symbolic_link(real, target);
    } else if (std::ranges::find(ancestors, real) == ancestors.end()) {
      make_folders(destination, target);
      mirror(destination, file, labels, guard, ancestors);
    }
  }
  ancestors.pop_back();
}

void FixOutput::complete(OutputGuard& guard) {
  for (const Destination& destination : destinations_) {
    if (destination.path.empty() || (!started_.contains(&destination) && options_.output.empty())) continue;
    Transaction& transaction = transaction_for(destination);
    std::set<std::string> labels;
    for (const std::size_t job : destination.jobs) {
      const Dataset& dataset = workload_.jobs[job].dataset;
      for (const std::string& file : dataset.files) {
        const std::string plain = path::normal(file);
        if (destination.layout == Dataset::Layout::folder) {
          if (!dataset.traits.embeds_images) labels.insert(plain);
        } else if (inputs_.contains(file) && !staged_.contains(plain) && !is_removed(plain)) {
          if (destination.layout == Dataset::Layout::file) copy(destination, file);
          if (destination.layout == Dataset::Layout::shards) transaction.link(file, destination.target(file));
        }
      }
    }
    std::vector<std::string> ancestors;
    if (destination.layout == Dataset::Layout::folder)
      mirror(destination, destination.source, labels, guard, ancestors);
  }
}

std::vector<std::string> FixOutput::commit() {
  std::vector<std::string> backups;
  std::vector<std::string> written;
  written.reserve(transactions_.size());
  for (const auto& [home, transaction] : transactions_) {
    try {
      if (std::string backup = transaction->commit(); !backup.empty()) backups.push_back(std::move(backup));
    } catch (const Error& error) {
      if (written.empty()) throw;
      throw Error(fmt::format("{}\n  the datasets in {} had been fixed by then, and stay so", error.what(),
                              join(written, ", ")));
    }
    written.push_back(home);
  }
  return backups;
}

}  // namespace dsvalidate
