#pragma once

#include <memory>
#include <string>

#include "fs/file_system.h"
#include "fs/remote_link.h"

/// The Python process of dsvalidate-dask that started this one: python/dsvalidate/distributed/_link.py. Both
/// ends ship together, so the protocol is no public interface.
namespace dsvalidate {

/// It answers for URLs too. Null unless this process was started so.
const std::shared_ptr<RemoteLink>& cluster_link();

/// Safe from any thread. A failure at the other end is an Error with its message.
RemoteLink::Message ask_cluster(const std::string& verb, const RemoteLink::Message& arguments = {});

/// Where a worker runs a command for the client: the client's files, by the client's names. What the worker
/// sees too is read from `disk`. Null anywhere else. Only for local_file_system().
std::unique_ptr<FileSystem> client_disk(FileSystem& disk);

}  // namespace dsvalidate
