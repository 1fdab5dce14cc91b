#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fs/file_system.h"
#include "fs/file_tools.h"

namespace dsvalidate {

/// What a transaction does to one name.
struct Step {
  enum class Action {
    create,    ///< The name is free.
    replace,   ///< One rename exchanges the file. A link is followed, unless `before` is its own stamp.
    displace,  ///< A folder, or a link that leads to no file, is moved aside first.
    remove,
  };

  Action action = Action::create;
  std::uint64_t id = 0;  ///< Names its staged file.
  std::string path;      ///< Relative to the home folder.
  /// It lies outside the home folder or on another file system, and so is staged beside its place.
  bool far = false;
  std::string before;  ///< The stamp of what is there.
  std::string after;   ///< The stamp of what is to be there.

  bool operator==(const Step&) const = default;
};

/// All that a later run needs to finish or undo a transaction.
struct Journal {
  bool back_up = false;
  std::uint64_t staging_inode = 0;  ///< Tells the folder that it was written in from a copy.
  std::vector<Step> steps;

  bool operator==(const Journal&) const = default;
};

inline constexpr std::string_view kLinkStamp = "link";

/// Text that stays the same when the thing at `path` is moved, and changes when a file is edited. Empty when
/// nothing is there.
std::string journal_stamp(FileSystem& fs, const std::string& path);

/// Whether a step may have this path: one that leads down from the home folder, and not into our own files.
bool is_step_path(std::string_view path);

std::string encode_journal(const Journal& journal);

/// Empty for a journal that is damaged, is of another version, or has a path that no step may have.
std::optional<Journal> decode_journal(std::string_view bytes);

/// The hidden folder of one transaction, HOME/.dsvalidate-staging/TOKEN/, and the moves between it and the
/// destinations. A live transaction and the recovery of a dead one make the same moves. It holds:
///
///     0, 1, ...  the staged files and folders
///     old/       the originals, at their paths; it becomes the backup
///     far-N      the path of a folder elsewhere in which files are staged
///     owner      while the home is not locked: the path of a folder that is, for as long as the run lives
///     redo       the journal, once all is staged and durable: from then on the set is to be finished
///     undo       the same journal, renamed after a failure: the set is to be taken back
class Staging {
 public:
  enum class Direction { none, redo, undo };

  /// Where one step's files lie.
  struct Places {
    std::string target;  ///< The destination, with links resolved.
    std::string staged;
    std::string spare;  ///< The original, for putting back.
  };

  /// The tokens of the staging folders in `home`.
  static std::vector<std::string> tokens_in(FileSystem& fs, const std::string& home);
  /// Whether the folder that holds them exists, be it empty.
  static bool has_root(FileSystem& fs, const std::string& home);
  static void remove_empty_roots(FileSystem& fs, const std::string& home);

  /// `home` is a real path. `syncs` gathers what is yet to be made durable, and may serve several.
  Staging(FileSystem& fs, std::string home, std::string token, PendingSyncs& syncs);

  void create();
  const std::string& folder() const { return folder_; }
  std::uint64_t inode();

  /// Keeps other runs off for as long as `owner`, a staging folder, is locked.
  void claim(const std::string& owner);
  /// Empty without a claim.
  std::string owner();
  bool is_claimed();

  std::string target_of(const Step& step);
  bool is_far(const std::string& target);
  Places places_of(const Step& step, const std::string& target);
  /// Whether a step from a journal leads only where that step could have led when it was written.
  bool is_in_reach(const Step& step, const Places& places, const Journal& journal);
  /// Leaves word of a folder before anything is staged in it.
  void note_far_folder(const std::string& folder);
  /// Closes the staging folder to whoever cannot enter the folders between the home and `target`.
  void shield(const std::string& target);
  /// Sees to it that the step's original outlives the step.
  void keep_original(const Step& step, const Places& places, bool back_up);

  /// Writes the journal, which does not count until begin() and a sync.
  void write_journal(const Journal& journal);
  void begin();
  void turn_back();
  Direction direction();
  /// An Error when it cannot be trusted.
  Journal read_journal();

  /// Both may be repeated. False when the destination is not as the step expects, and was left alone.
  bool redo(const Step& step, const Places& places);
  bool undo(const Step& step, const Places& places);

  bool has_originals();
  /// Comes before publish_originals(), with a sync between them.
  void make_backup_root();
  /// Moves the originals to the next free backup folder. Returns its path, relative to the home folder.
  std::string publish_originals();
  void withdraw_originals(const std::string& backup);
  /// Removes all that is left.
  void discard();
  /// The same, once the outcome is settled. Whatever two tries leave, the next run removes.
  void discard_quietly() noexcept;

 private:
  std::string inside(std::string_view name) const;
  std::string far_prefix();
  void move(const std::string& from, const std::string& to);
  void make_folder_like(const std::string& folder, const std::string& model);
  void make_backup_folder(const std::string& inner);
  void link_or_copy(const std::string& source, const std::string& path);
  void discard_far_files(const std::string& note);

  FileSystem& fs_;
  std::string home_;
  std::string token_;
  std::string folder_;
  std::optional<FileInfo> info_;
  PendingSyncs& syncs_;
  std::map<std::string, std::string> real_folders_;
  std::map<std::string, bool> folder_is_far_;
  std::set<std::string> noted_folders_;
  std::set<std::string> backup_folders_;
  std::set<std::string> shielding_folders_;
  std::uint32_t mask_ = 0777;
};

}  // namespace dsvalidate
