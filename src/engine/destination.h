#pragma once

#include <set>
#include <string>
#include <vector>

#include "dsvalidate/fix.h"
#include "engine/workload.h"

namespace dsvalidate {

/// Where a fix puts one dataset, or several that share a folder.
struct Destination {
  Dataset::Layout layout = Dataset::Layout::file;
  std::string source;  ///< The first file, or the root.
  std::string path;    ///< Empty in place.
  std::string home;    ///< The folder that its transaction runs in.
  std::vector<std::size_t> jobs;

  /// Where one of the datasets' files goes. One that lies outside the root is an Error.
  std::string target(const std::string& file) const;
};

/// An Error when -o is given for several datasets, or would overwrite an input.
std::vector<Destination> plan_destinations(FileSystem& fs, const Workload& workload,
                                           const FixOptions& options);

const Destination& destination_of(const std::vector<Destination>& destinations, std::size_t job);

/// Every folder in which an earlier fix of these datasets may have left a transaction.
std::set<std::string> transaction_homes(FileSystem& fs, const Workload& workload);

}  // namespace dsvalidate
