#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "fs/file_system.h"

/// Small jobs made of several FileSystem calls.
namespace dsvalidate {

/// Whether the name is taken, be it by a dangling link.
bool is_taken(FileSystem& fs, const std::string& path);

/// Starts a file with the permissions, owner and group of `model`, if that is a file.
std::unique_ptr<WritableFile> create_like(FileSystem& fs, const std::string& path, const std::string& model);

void write_new_file(FileSystem& fs, const std::string& path, std::string_view bytes);

/// Keeps the permissions.
void copy_file(FileSystem& fs, const std::string& source, const std::string& path);

/// False where the file system has no hard links, or none between these two places.
bool try_hard_link(FileSystem& fs, const std::string& existing, const std::string& path);
bool try_symbolic_link(FileSystem& fs, const std::string& target, const std::string& path);

/// With those above it. Returns whether it was this call that made it; another process may be at it too.
bool make_folders(FileSystem& fs, const std::string& folder);

/// Removes a file, a link, or a folder with all that it holds. Follows no link.
void remove_tree(FileSystem& fs, const std::string& path);

/// Hexadecimal digits that no other run will choose.
std::string unique_token();
bool is_token(std::string_view name);

/// Gathers what has changed, to make it durable with few calls.
class PendingSyncs {
 public:
  /// A file was written.
  void add_file(const std::string& path);
  /// A name was made, moved or removed.
  void add_name(const std::string& path);
  void flush(FileSystem& fs);

 private:
  std::set<std::string> files_;
  std::set<std::string> folders_;
};

/// Throws if `path` is plainly no place for a file, so that a long run can fail before it starts.
void check_writable(FileSystem& fs, const std::string& path);

/// Writes one file piece by piece. It appears whole or not at all, and replaces any that is there.
void write_streamed(FileSystem& fs, const std::string& path, const std::function<void(WritableFile&)>& fill);

/// The same for bytes that are all at hand.
void write_atomically(FileSystem& fs, const std::string& path, std::string_view bytes);

}  // namespace dsvalidate
