#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fs/file_system.h"

namespace dsvalidate {

class PendingSyncs;

/// All output of one fix. Files are staged out of sight, and appear together on commit(). Destroying it
/// before that removes every trace. If the process dies during commit(), each file is wholly old or wholly
/// new, and recover_transactions() finishes or undoes the set.
class Transaction {
 public:
  enum class Existing {
    refuse,   ///< A destination that exists is an Error, which mentions --force.
    replace,  ///< It is replaced.
    back_up,  ///< It is replaced or removed, and kept under HOME/.dsvalidate-backup/N/.
  };

  /// `home` is an existing folder that holds the destinations, at any depth. A second transaction with the
  /// same home is refused while this one lives. One that an earlier run left half done is recovered first.
  /// Transactions that commit together share their `syncs`.
  Transaction(FileSystem& fs, const std::string& home, Existing existing, PendingSyncs* syncs = nullptr);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  /// Starts a folder that will appear in one step, as open to others as `like`, if that names one. Later
  /// destinations under it go into it, each after its own folder.
  void add_folder(const std::string& destination, const std::string& like = {});
  /// Starts a file in the same way. The caller closes it before commit(). With `back_up`, a destination that
  /// is a symbolic link stays one and its target is replaced, unless that is_stored(): then the link is.
  std::unique_ptr<WritableFile> create(const std::string& destination, const std::string& like = {});
  /// A symbolic link whose text is `target`.
  void symbolic_link(const std::string& target, const std::string& destination);
  /// Only with `back_up`.
  void remove(const std::string& destination);
  /// Keeps what is replaced, as `back_up` does.
  void keep_originals();

  /// Where a destination's bytes lie until commit().
  std::string staged_path(const std::string& destination) const;
  /// Makes commit() fail if `input` is no longer as `info` says.
  void watch(const std::string& input, const FileInfo& info);

  /// Makes it all durable and visible; on failure, puts back what was there. Returns the folder with the
  /// originals, or nothing when none was kept.
  std::string commit();

 private:
  friend class TransactionSet;
  class State;

  /// Gives up its file handle until it commits. Others are still refused, for as long as `owner` is locked.
  void park(const std::string& owner);
  /// An Error if a watched input has changed.
  void check_inputs() const;
  /// Takes each step for all of them, so that one sync serves all. A failure puts all back. Returns the
  /// backups. `owner` is that of the run's parked transactions.
  static std::vector<std::string> commit_together(std::span<Transaction* const> group,
                                                  const std::string& owner);

  std::unique_ptr<State> state_;
};

}  // namespace dsvalidate
