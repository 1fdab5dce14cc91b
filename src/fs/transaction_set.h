#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fs/file_tools.h"
#include "fs/transaction.h"

namespace dsvalidate {

class Staging;

/// The transactions of one fix, one for each home. However many they are, they take few file handles and few
/// syncs. Each keeps its own journal and backup, so that a later fix of any one home can settle it.
class TransactionSet {
 public:
  /// At most twice `group` folders are locked at a time.
  TransactionSet(FileSystem& fs, Transaction::Existing existing, std::size_t group = largest_group());
  ~TransactionSet();
  TransactionSet(const TransactionSet&) = delete;
  TransactionSet& operator=(const TransactionSet&) = delete;

  /// Starts it on first use.
  Transaction& in(const std::string& home);
  std::size_t size() const { return transactions_.size(); }

  /// Commits them `group` at a time. The Error of a later group names the homes that stay changed. Returns
  /// the folders that hold the originals.
  std::vector<std::string> commit();

 private:
  /// A group's syncs cost the same whatever its size, so it takes all the file handles that can be spared.
  static std::size_t largest_group();

  const std::string& owner(const std::string& real_home);

  FileSystem& fs_;
  Transaction::Existing existing_;
  std::size_t group_;
  PendingSyncs syncs_;
  /// An empty staging folder, whose one lock stands for those of all parked transactions.
  std::unique_ptr<Staging> owner_;
  std::unique_ptr<FileLock> owner_lock_;
  /// By the real path of their home, the deepest first: one may need the lock that another below it holds.
  std::map<std::string, std::unique_ptr<Transaction>, std::greater<>> transactions_;
};

}  // namespace dsvalidate
