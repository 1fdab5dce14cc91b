#pragma once

#include <set>
#include <string>
#include <vector>

#include "fs/file_system.h"
#include "lint/workload.h"

namespace dsvalidate {

/// Where a fix that died may have left work on `places`, which need not exist: each one's own folder, and any
/// folder above whose journal names something there. The dead run may have been given a wider or a narrower
/// path than this one.
std::set<std::string> homes_around(FileSystem& fs, const std::vector<std::string>& places);

/// The folder that the transaction of a fix in place runs in.
std::string in_place_home(const Dataset& dataset);

/// Every folder in which an earlier fix of these datasets may have left a transaction.
std::set<std::string> transaction_homes(FileSystem& fs, const Workload& workload);

/// A sentence for each of `homes` that holds a half-done set.
std::vector<std::string> unfinished_fixes(FileSystem& fs, const std::set<std::string>& homes);

/// A sentence for each folder of record files that dsvalidate-dask is part way through replacing. Object
/// stores have no locks, so no run can tell that the other has died, and none settles such a set.
std::vector<std::string> unfinished_cluster_fixes(FileSystem& fs, const Workload& workload);
/// An Error if there is one.
void refuse_unfinished_cluster_fixes(FileSystem& fs, const Workload& workload);

}  // namespace dsvalidate
