#include "fs/transaction.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "fs/file_tools.h"
#include "fs/recovery.h"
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

}  // namespace

class Transaction::State {
 public:
  State(FileSystem& fs, const std::string& home, Existing existing, PendingSyncs* syncs)
      : fs_(fs),
        existing_(existing),
        keeps_(existing == Existing::back_up),
        home_(home),
        real_home_(fs.real_path(home)),
        current_folder_(fs.real_path(".")),
        absolute_home_(absolute(home)),
        syncs_(syncs != nullptr ? *syncs : own_syncs_),
        staging_(fs, real_home_, unique_token(), syncs_) {}

  ~State() { close(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void open() {
    lock_ = lock_folder(home_);
    live_ = true;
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
    syncs_.add_file(staged);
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

  void park(const std::string& owner) {
    staging_.claim(owner);
    lock_.reset();
  }

  void check_inputs() const {
    for (const auto& [input, info] : watched_) {
      if (fs_.info(input) != info) refuse_changed(input);
    }
  }

  static std::vector<std::string> commit(const std::vector<State*>& group, const std::string& owner) {
    if (!std::ranges::all_of(group, &State::live_)) throw std::logic_error("the transaction has ended");
    for (State* state : group) state->owner_ = owner;
    try {
      take_steps(group);
    } catch (const std::exception& error) {
      std::vector<std::string> unsettled;
      for (State* state : group) {
        if (!state->installing_ || attempt([&] { state->roll_back(); })) continue;
        // What is staged stays, for the next run to settle.
        state->live_ = false;
        unsettled.push_back(state->home_);
      }
      for (State* state : group) state->close();
      if (unsettled.empty()) throw;
      throw Error(fmt::format("{}; the next fix in {} will finish or undo this one", error.what(),
                              join(unsettled, ", ")));
    }
    std::vector<std::string> backups;
    for (State* state : group) {
      state->close();
      if (!state->backup_.empty()) backups.push_back(path::join(state->home_, state->backup_));
    }
    return backups;
  }

 private:
  struct Entry {
    Step step;
    Staging::Places places;
    std::string destination;
  };

  static void take_steps(const std::vector<State*>& group) {
    const auto durably = [&](const auto& step) {
      for (State* state : group) step(*state);
      group.front()->syncs_.flush(group.front()->fs_);
    };
    std::set<std::string> homes;
    for (const State* state : group) homes.insert(state->real_home_);
    durably([](State& state) { state.prepare(); });
    for (const State* state : group) state->check_inputs();
    throw_if_interrupted();
    durably([](State& state) {
      state.installing_ = true;
      if (state.needs_journal()) state.staging_.begin();
    });
    durably([&](State& state) { state.install(homes); });
    durably([](State& state) {
      if (state.keeps_backup()) state.staging_.make_backup_root();
    });
    durably([](State& state) {
      if (state.keeps_backup()) state.backup_ = state.staging_.publish_originals();
    });
  }

  std::unique_ptr<FileLock> lock_folder(const std::string& folder) {
    auto lock = fs_.try_lock(folder);
    const auto is_anothers = [&](const std::string& token) {
      Staging other(fs_, folder, token, syncs_);
      return other.owner() != owner_ && other.is_claimed();
    };
    if (!lock || std::ranges::any_of(Staging::tokens_in(fs_, folder), is_anothers))
      throw Error(fmt::format("another fix is writing to {}; run again when it has ended", folder));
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
    syncs_.add_name(staged);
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
    step.before = journal_stamp(fs_, target);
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
    if (!lock_) {
      lock_ = lock_folder(home_);
      // A run that could not see the owner's lock has taken this for litter.
      if (staging_.owner() != owner_) refuse_changed(staging_.folder());
    }
    merge_aliases();
    Journal journal{.back_up = keeps_, .staging_inode = staging_.inode()};
    for (auto& [inner, entry] : entries_) {
      throw_if_interrupted();
      entry.step.after = journal_stamp(fs_, entry.places.staged);
      if (entry.step.after.empty() != (entry.step.action == Action::remove))
        refuse_changed(entry.places.staged);
      if (journal_stamp(fs_, entry.places.target) != entry.step.before) refuse_changed(entry.destination);
      staging_.keep_original(entry.step, entry.places, journal.back_up);
      journal.steps.push_back(entry.step);
    }
    if (needs_journal()) staging_.write_journal(journal);
  }

  /// `homes` are locked already.
  void install(const std::set<std::string>& homes) {
    std::string locked;
    std::unique_ptr<FileLock> lock;
    for (const auto& [inner, entry] : entries_) {
      // A fix that was given a file deeper in the dataset has locked that file's folder, and not ours.
      const std::string folder = path::parent(entry.places.target);
      if (folder != locked && !homes.contains(folder) && path::within(folder, real_home_))
        lock = lock_folder(locked = folder);
      if (!staging_.redo(entry.step, entry.places)) refuse_changed(entry.destination);
    }
  }

  void roll_back() {
    // A failing sync may be why we are here, and must not stop the originals from going back.
    const auto flush = [&] { attempt([&] { syncs_.flush(fs_); }); };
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

  void close() noexcept {
    if (std::exchange(live_, false)) staging_.discard_quietly();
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
  bool live_ = false;
  std::string owner_;  // The folder whose lock stands for this run's parked transactions.
  PendingSyncs own_syncs_;
  PendingSyncs& syncs_;
  Staging staging_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<std::pair<std::string, FileInfo>> watched_;
  std::set<std::string> modelled_folders_;
  bool installing_ = false;
  std::string backup_;
};

Transaction::Transaction(FileSystem& fs, const std::string& home, Existing existing, PendingSyncs* syncs)
    : state_(std::make_unique<State>(fs, home, existing, syncs)) {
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

std::string Transaction::commit() {
  const std::vector<std::string> backups = State::commit({state_.get()}, "");
  return backups.empty() ? "" : backups.front();
}

void Transaction::park(const std::string& owner) { state_->park(owner); }

void Transaction::check_inputs() const { state_->check_inputs(); }

std::vector<std::string> Transaction::commit_together(std::span<Transaction* const> group,
                                                      const std::string& owner) {
  std::vector<State*> states;
  for (const Transaction* transaction : group) states.push_back(transaction->state_.get());
  return State::commit(states, owner);
}

}  // namespace dsvalidate
