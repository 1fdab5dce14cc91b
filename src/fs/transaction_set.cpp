#include "fs/transaction_set.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "fs/staging.h"

namespace dsvalidate {

TransactionSet::TransactionSet(FileSystem& fs, Transaction::Existing existing, std::size_t group)
    : fs_(fs), existing_(existing), group_(group) {}

std::size_t TransactionSet::largest_group() {
  rlimit handles{};
  ::getrlimit(RLIMIT_NOFILE, &handles);
  return std::clamp<rlim_t>(handles.rlim_cur / 4, 1, 256);
}

TransactionSet::~TransactionSet() {
  transactions_.clear();
  if (owner_) owner_->discard_quietly();
}

Transaction& TransactionSet::in(const std::string& home) {
  const std::string real_home = fs_.real_path(home);
  if (const auto known = transactions_.find(real_home); known != transactions_.end()) return *known->second;
  auto transaction = std::make_unique<Transaction>(fs_, home, existing_, &syncs_);
  if (transactions_.size() >= group_) transaction->park(owner(real_home));
  return *(transactions_[real_home] = std::move(transaction));
}

/// The first call makes it, in a home that is locked.
const std::string& TransactionSet::owner(const std::string& real_home) {
  if (!owner_) {
    owner_ = std::make_unique<Staging>(fs_, real_home, unique_token(), syncs_);
    owner_->create();
    owner_lock_ = fs_.try_lock(owner_->folder());
    // It outlives the transaction beside it.
    owner_->claim(owner_->folder());
  }
  return owner_->folder();
}

std::vector<std::string> TransactionSet::commit() {
  std::vector<std::string> homes;
  std::vector<Transaction*> all;
  for (const auto& [home, transaction] : transactions_) {
    // A change that is there to see must stop the first group too.
    if (all.size() >= group_) transaction->check_inputs();
    homes.push_back(home);
    all.push_back(transaction.get());
  }
  std::vector<std::string> backups;
  for (std::size_t done = 0; done < all.size(); done += group_) {
    try {
      const auto group = std::span(all).subspan(done, std::min(group_, all.size() - done));
      for (std::string& backup : Transaction::commit_together(group, owner_ ? owner_->folder() : ""))
        backups.push_back(std::move(backup));
    } catch (const Error& error) {
      if (done == 0) throw;
      throw Error(fmt::format(
          "{}\n  {}, from {} to {}, had been fixed by then, and stay so; another run does the rest",
          error.what(), counted(done, "folder"), homes[0], homes[done - 1]));
    }
  }
  return backups;
}

}  // namespace dsvalidate
