#include "fs/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/parallel.h"
#include "base/path.h"
#include "fs/file_tools.h"
#include "fs/staging.h"

namespace dsvalidate {
namespace {

using Action = Step::Action;

[[noreturn]] void refuse_changed(const std::string& path) {
  throw Error(fmt::format("{} changed while the fix was running, so nothing was written", path));
}

/// For steps whose failure must not hide the outcome.
template <typename Work>
bool attempt(const Work& work) {
  try {
    work();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// False when the step's destination was left alone.
bool replay(Staging& staging, const Journal& journal, const Step& step, bool forward) {
  std::string target;
  try {
    target = staging.target_of(step);
  } catch (const IoError& error) {
    if (error.code() == ENOENT || error.code() == ENOTDIR) return false;
    throw;
  }
  const Staging::Places places = staging.places_of(step, target);
  if (!staging.is_in_reach(step, places, journal)) return false;
  // The run that died may have made this move without making it durable.
  staging.syncs().add_name(target);
  return forward ? staging.redo(step, places) : staging.undo(step, places);
}

void settle(FileSystem& fs, Staging& staging, const std::string& home, std::vector<std::string>& done) {
  const Journal journal = staging.read_journal();
  const bool forward = staging.direction() == Staging::Direction::redo;
  std::string summary = fmt::format("{} an interrupted fix in {}", forward ? "finished" : "undid", home);
  // The originals leave last, so without them there is no move left to make.
  if (staging.has_originals()) {
    fs.sync(staging.folder());
    bool whole = true;
    for (const Step& step : journal.steps) {
      if (replay(staging, journal, step, forward)) continue;
      whole = false;
      done.push_back(fmt::format("left {} alone: it is no longer as the interrupted fix knew it",
                                 path::join(home, step.path)));
    }
    staging.syncs().flush(fs);
    const bool any_original = std::ranges::any_of(
        journal.steps, [](const Step& step) { return step.action != Step::Action::create; });
    if (any_original && (!whole || (forward && journal.back_up))) {
      summary += fmt::format("; the originals are in {}", path::join(home, staging.publish_originals()));
      staging.syncs().flush(fs);
    }
  } else {
    fs.sync_tree(home);
  }
  done.push_back(std::move(summary));
}

/// For a caller that holds the lock on `home`.
std::vector<std::string> recover_locked(FileSystem& fs, const std::string& home) {
  std::vector<std::string> done;
  const std::string real_home = fs.real_path(home);
  for (const std::string& token : Staging::tokens_in(fs, real_home)) {
    Staging staging(fs, real_home, token);
    const bool begun = staging.direction() != Staging::Direction::none;
    if (begun) settle(fs, staging, home, done);
    try {
      staging.discard();
      if (!begun)
        done.push_back(fmt::format("removed the temporary files of an interrupted fix in {}", home));
    } catch (const IoError& error) {
      done.push_back(fmt::format("left the temporary files of an earlier fix: {}", error.what()));
    }
  }
  return done;
}

}  // namespace

class Transaction::State {
 public:
  State(FileSystem& fs, const std::string& home, Existing existing)
      : fs_(fs),
        existing_(existing),
        keeps_(existing == Existing::back_up),
        home_(home),
        real_home_(fs.real_path(home)),
        current_folder_(fs.real_path(".")),
        absolute_home_(absolute(home)),
        staging_(fs, real_home_, unique_token()) {}

  ~State() { close(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void open() {
    lock_ = lock_folder(home_);
    recover_locked(fs_, home_);
    staging_.create();
  }

  void add_folder(const std::string& destination, const std::string& like) {
    const std::string staged = stage(destination, FileKind::folder);
    fs_.make_folder(staged);
    if (like.empty()) return;
    fs_.share_like(staged, like, mask_for(destination, like));
    modelled_folders_.insert(destination);
  }

  std::unique_ptr<WritableFile> create(const std::string& destination, const std::string& like) {
    const std::string staged = stage(destination, FileKind::file);
    const std::string& model = like.empty() && existing_ == Existing::back_up ? destination : like;
    staging_.syncs().add_file(staged);
    return create_like(fs_, staged, model, mask_for(destination, model));
  }

  void keep_originals() { keeps_ = true; }

  void symbolic_link(const std::string& target, const std::string& destination) {
    fs_.symbolic_link(target, stage(destination, FileKind::other));
  }

  void remove(const std::string& destination) {
    if (existing_ != Existing::back_up) throw std::logic_error("a file is removed only with a backup");
    if (!is_file(fs_, destination)) refuse_changed(destination);
    add_entry(destination, Action::remove);
  }

  std::string staged_path(const std::string& destination) const {
    const std::string inner = from_home(destination);
    const Entry* entry = entry_over(inner);
    return entry == nullptr ? destination : entry->places.staged + inner.substr(entry->step.path.size());
  }

  void watch(const std::string& input, const FileInfo& info) { watched_.emplace_back(input, info); }

  std::string commit() {
    if (!lock_) throw std::logic_error("the transaction has ended");
    try {
      prepare();
      install();
    } catch (const std::exception& error) {
      if (installing_ && !attempt([&] { roll_back(); })) {
        // What is staged stays, for the next run to settle.
        lock_.reset();
        throw Error(fmt::format("{}; the next fix in {} will finish or undo this one", error.what(), home_));
      }
      close();
      throw;
    }
    close();
    return backup_.empty() ? "" : path::join(home_, backup_);
  }

 private:
  struct Entry {
    Step step;
    Staging::Places places;
    std::string destination;
  };

  std::unique_ptr<FileLock> lock_folder(const std::string& folder) {
    auto lock = fs_.try_lock(folder);
    if (!lock) throw Error(fmt::format("another fix is writing to {}; run again when it has ended", folder));
    return lock;
  }

  std::string absolute(const std::string& path) const {
    return path::normal(path::join(current_folder_, path));
  }

  /// The destination may reach the home folder by another name, through a link.
  std::string from_home(const std::string& destination) const {
    const std::string whole = absolute(destination);
    if (whole.starts_with(absolute_home_ + '/')) return whole.substr(absolute_home_.size() + 1);
    for (std::string above = whole; path::parent(above) != above;) {
      above = path::parent(above);
      if (fs_.info(above) && fs_.real_path(above) == real_home_) return path::relative(whole, above);
    }
    return {};
  }

  std::string step_path(const std::string& destination) const {
    std::string inner = from_home(destination);
    if (!is_step_path(inner)) throw Error(fmt::format("cannot write {} as a part of {}", destination, home_));
    return inner;
  }

  /// The entry for `inner`, or for a folder above it.
  const Entry* entry_over(std::string_view inner) const {
    for (std::size_t end = inner.find('/');; end = inner.find('/', end + 1)) {
      const auto found = entries_.find(inner.substr(0, end));
      if (found != entries_.end()) return &found->second;
      if (end == std::string_view::npos) return nullptr;
    }
  }

  /// In place, and in a folder that takes after the model's, the same folders shield the file as before.
  std::uint32_t mask_for(const std::string& destination, const std::string& model) const {
    const bool shielded =
        existing_ == Existing::back_up || modelled_folders_.contains(path::parent(destination));
    if ((shielded && !fs_.is_link(model)) || !fs_.info(model)) return 0777;
    return mask_for_copy(fs_, model, entry_over(from_home(destination))->places.target);
  }

  /// Finds the place to write a destination. A `kind` of `other` is a link.
  std::string stage(const std::string& destination, FileKind kind) {
    throw_if_interrupted();
    const std::string inner = step_path(destination);
    const Entry* entry = entry_over(inner);
    if (entry == nullptr) entry = &add_entry(destination, action_for(destination, kind));
    std::string staged = entry->places.staged + inner.substr(entry->step.path.size());
    staging_.syncs().add_name(staged);
    return staged;
  }

  Action action_for(const std::string& destination, FileKind kind) {
    const auto info = fs_.info(destination);
    if (!info && !fs_.is_link(destination)) return Action::create;
    if (existing_ == Existing::refuse)
      throw Error(fmt::format("{} already exists; give --force to replace it", destination));
    if (info && info->kind == FileKind::other) {
      throw Error(fmt::format("cannot replace {}: it is neither a file nor a folder", destination));
    }
    if (info && info->kind == FileKind::folder && kind != FileKind::folder) {
      throw Error(fmt::format("cannot write a file to {}: it is a folder", destination));
    }
    return info && kind == FileKind::file ? Action::replace : Action::displace;
  }

  const Entry& add_entry(const std::string& destination, Action action) {
    Step step{.action = action, .id = entries_.size(), .path = step_path(destination)};
    if (entries_.contains(step.path)) throw std::logic_error("a destination is given twice");
    if (fs_.is_link(destination) && (existing_ != Existing::back_up || is_stored(fs_, destination)))
      step.before = kLinkStamp;
    const std::string target = staging_.target_of(step);
    step.before = stamp_of(fs_, target);
    if (step.before.empty() != (action == Action::create)) refuse_changed(destination);
    step.far = staging_.is_far(target);
    if (step.far && !path::within(target, real_home_) && !fs_.is_link(target) && is_stored(fs_, target)) {
      throw Error(
          fmt::format("{} is {}, which looks like a file of a shared store; fix a copy, without --in-place",
                      destination, target));
    }
    if (step.far) staging_.note_far_folder(path::parent(target));
    if (!step.far) staging_.shield(target);
    return entries_[step.path] = {step, staging_.places_of(step, target), destination};
  }

  /// Links can give one file two names. It is then written once.
  void merge_aliases() {
    std::map<std::string, const Entry*> by_target;
    std::erase_if(entries_, [&](const auto& item) {
      const Entry& entry = item.second;
      const Entry& first = *by_target.try_emplace(entry.places.target, &entry).first->second;
      if (&first == &entry) return false;
      const bool agree =
          first.step.action == entry.step.action &&
          (entry.step.action == Action::remove || same_bytes(fs_, first.places.staged, entry.places.staged));
      if (agree) return true;
      throw Error(fmt::format("{} and {} are the same file, and need different changes", first.destination,
                              entry.destination));
    });
  }

  /// One rename is all or nothing by itself.
  bool needs_journal() const {
    return entries_.size() > 1 || keeps_backup() ||
           (entries_.size() == 1 && entries_.begin()->second.step.action == Action::displace);
  }

  bool keeps_backup() const {
    return keeps_ && std::ranges::any_of(entries_, [](const auto& item) {
             return item.second.step.action != Action::create;
           });
  }

  /// All that can be done without touching a destination.
  void prepare() {
    merge_aliases();
    Journal journal{.back_up = keeps_, .staging_inode = staging_.inode()};
    for (auto& [inner, entry] : entries_) {
      throw_if_interrupted();
      entry.step.after = stamp_of(fs_, entry.places.staged);
      if (entry.step.after.empty() != (entry.step.action == Action::remove))
        refuse_changed(entry.places.staged);
      if (stamp_of(fs_, entry.places.target) != entry.step.before) refuse_changed(entry.destination);
      staging_.keep_original(entry.step, entry.places, journal.back_up);
      journal.steps.push_back(entry.step);
    }
    if (needs_journal()) staging_.write_journal(journal);
    staging_.syncs().flush(fs_);
    for (const auto& [input, info] : watched_) {
      if (fs_.info(input) != info) refuse_changed(input);
    }
    throw_if_interrupted();
  }

  void install() {
    installing_ = true;
    if (needs_journal()) staging_.begin();
    std::string locked;
    std::unique_ptr<FileLock> lock;
    for (const auto& [inner, entry] : entries_) {
      // A fix that was given a file deeper in the dataset has locked that file's folder, and not ours.
      const std::string folder = path::parent(entry.places.target);
      if (folder != locked && folder != real_home_ && path::within(folder, real_home_))
        lock = lock_folder(locked = folder);
      if (!staging_.redo(entry.step, entry.places)) refuse_changed(entry.destination);
    }
    staging_.syncs().flush(fs_);
    if (!keeps_backup()) return;
    backup_ = staging_.publish_originals();
    staging_.syncs().flush(fs_);
  }

  void roll_back() {
    // A failing sync may be why we are here, and must not stop the originals from going back.
    const auto flush = [&] { attempt([&] { staging_.syncs().flush(fs_); }); };
    if (!backup_.empty()) {
      staging_.withdraw_originals(backup_);
      flush();
    }
    staging_.turn_back();
    flush();
    for (const auto& [inner, entry] : entries_) {
      if (!staging_.undo(entry.step, entry.places)) refuse_changed(entry.destination);
    }
    flush();
  }

  /// The outcome is settled by now. Whatever two tries leave, the next run removes.
  void close() {
    for (int tries = 0; lock_ && tries < 2; ++tries) {
      try {
        staging_.discard();
        break;
      } catch (...) {
        continue;
      }
    }
    lock_.reset();
  }

  FileSystem& fs_;
  const Existing existing_;
  bool keeps_;
  const std::string home_;
  const std::string real_home_;
  const std::string current_folder_;
  const std::string absolute_home_;
  std::unique_ptr<FileLock> lock_;
  Staging staging_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<std::pair<std::string, FileInfo>> watched_;
  std::set<std::string> modelled_folders_;
  bool installing_ = false;
  std::string backup_;
};

Transaction::Transaction(FileSystem& fs, const std::string& home, Existing existing)
    : state_(std::make_unique<State>(fs, home, existing)) {
  state_->open();
}

Transaction::~Transaction() = default;

void Transaction::add_folder(const std::string& destination, const std::string& like) {
  state_->add_folder(destination, like);
}

std::unique_ptr<WritableFile> Transaction::create(const std::string& destination, const std::string& like) {
  return state_->create(destination, like);
}

void Transaction::keep_originals() { state_->keep_originals(); }

void Transaction::symbolic_link(const std::string& target, const std::string& destination) {
  state_->symbolic_link(target, destination);
}

void Transaction::remove(const std::string& destination) { state_->remove(destination); }

std::string Transaction::staged_path(const std::string& destination) const {
  return state_->staged_path(destination);
}

void Transaction::watch(const std::string& input, const FileInfo& info) { state_->watch(input, info); }

std::string Transaction::commit() { return state_->commit(); }

std::vector<std::string> unfinished_targets(FileSystem& fs, const std::string& home) {
  std::vector<std::string> targets;
  for (const std::string& token : Staging::tokens_in(fs, home)) {
    Staging staging(fs, home, token);
    if (staging.direction() == Staging::Direction::none) continue;
    const Journal journal = staging.read_journal();
    for (const Step& step : journal.steps) targets.push_back(path::join(home, step.path));
  }
  return targets;
}

bool has_unfinished_transaction(FileSystem& fs, const std::string& home) {
  const auto begun = [&](const std::string& token) {
    return Staging(fs, home, token).direction() != Staging::Direction::none;
  };
  return std::ranges::any_of(Staging::tokens_in(fs, home), begun) && fs.try_lock(home) != nullptr;
}

std::vector<std::string> recover_transactions(FileSystem& fs, const std::string& home) {
  if (!Staging::has_root(fs, home)) return {};
  const auto lock = fs.try_lock(home);
  if (!lock) return {};
  std::vector<std::string> done = recover_locked(fs, home);
  try {
    Staging::remove_empty_roots(fs, home);
  } catch (const IoError&) {
    // Ignored: an empty hidden folder harms nobody.
  }
  return done;
}

}  // namespace dsvalidate
