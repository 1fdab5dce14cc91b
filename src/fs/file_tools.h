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

/// Starts a file that is as open to others as `model`, if that is a file, and no more than `mask` allows.
std::unique_ptr<WritableFile> create_like(FileSystem& fs, const std::string& path, const std::string& model,
                                          std::uint32_t mask = 0777);

/// The permission bits that a copy of `model` may have at `place`, a real path. A folder above the one and
/// not the other may be all that keeps people out.
std::uint32_t mask_for_copy(FileSystem& fs, const std::string& model, const std::string& place);

/// Whether a file belongs to a store that other datasets or versions share: DVC and git-annex make theirs
/// read-only, and these and the Hugging Face cache name them by their hash.
bool is_stored(FileSystem& fs, const std::string& file);

void write_new_file(FileSystem& fs, const std::string& path, std::string_view bytes);

bool same_bytes(FileSystem& fs, const std::string& a, const std::string& b);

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
