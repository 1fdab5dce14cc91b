#include "fs/recovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/path.h"
#include "fs/file_tools.h"
#include "fs/staging.h"

namespace dsvalidate {
namespace {

/// False when the step's destination was left alone.
bool replay(Staging& staging, PendingSyncs& syncs, const Journal& journal, const Step& step, bool forward) {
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
  syncs.add_name(target);
  return forward ? staging.redo(step, places) : staging.undo(step, places);
}

void settle(FileSystem& fs, Staging& staging, PendingSyncs& syncs, const std::string& home,
            std::vector<std::string>& done) {
  const Journal journal = staging.read_journal();
  const bool forward = staging.direction() == Staging::Direction::redo;
  std::string summary = fmt::format("{} an interrupted fix in {}", forward ? "finished" : "undid", home);
  // The originals leave last, so without them there is no move left to make.
  if (staging.has_originals()) {
    fs.sync(staging.folder());
    bool whole = true;
    for (const Step& step : journal.steps) {
      if (replay(staging, syncs, journal, step, forward)) continue;
      whole = false;
      done.push_back(fmt::format("left {} alone: it is no longer as the interrupted fix knew it",
                                 path::join(home, step.path)));
    }
    syncs.flush(fs);
    const bool any_original = std::ranges::any_of(
        journal.steps, [](const Step& step) { return step.action != Step::Action::create; });
    if (any_original && (!whole || (forward && journal.back_up))) {
      staging.make_backup_root();
      syncs.flush(fs);
      summary += fmt::format("; the originals are in {}", path::join(home, staging.publish_originals()));
      syncs.flush(fs);
    }
  } else {
    fs.sync_tree(home);
  }
  done.push_back(std::move(summary));
}

}  // namespace

std::vector<std::string> recover_locked(FileSystem& fs, const std::string& home) {
  std::vector<std::string> done;
  const std::string real_home = fs.real_path(home);
  for (const std::string& token : Staging::tokens_in(fs, real_home)) {
    PendingSyncs syncs;
    Staging staging(fs, real_home, token, syncs);
    if (staging.is_claimed()) continue;
    const bool begun = staging.direction() != Staging::Direction::none;
    if (begun) settle(fs, staging, syncs, home, done);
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

std::vector<std::string> unfinished_targets(FileSystem& fs, const std::string& home) {
  std::vector<std::string> targets;
  for (const std::string& token : Staging::tokens_in(fs, home)) {
    PendingSyncs none;
    Staging staging(fs, home, token, none);
    if (staging.direction() == Staging::Direction::none) continue;
    const Journal journal = staging.read_journal();
    for (const Step& step : journal.steps) targets.push_back(path::join(home, step.path));
  }
  return targets;
}

bool has_unfinished_transaction(FileSystem& fs, const std::string& home) {
  const auto begun = [&](const std::string& token) {
    PendingSyncs none;
    return Staging(fs, home, token, none).direction() != Staging::Direction::none;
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
