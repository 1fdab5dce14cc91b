#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "fs/file_system.h"
#include "fs/remote_link.h"

namespace dsvalidate {

struct RemoteObject {
  std::string url;
  std::uint64_t size = 0;
};

/// Turns many small reads into few requests: a small file comes whole, and one that is read through comes in
/// growing pieces, ahead of the reader. It keeps the latest pieces. Safe from any thread.
class RemoteBytes {
 public:
  explicit RemoteBytes(RemoteLink& link) : link_(link) {}

  /// As ReadableFile::read_at(). An object that no longer has its size is an Error.
  std::size_t read(const RemoteObject& object, std::uint64_t offset, std::span<char> buffer);
  /// Asks for what a look at a file usually reads, its two ends, and does not wait.
  void expect(const RemoteObject& object);

 private:
  struct Piece {
    std::uint64_t start = 0;
    std::uint64_t length = 0;
    std::uint64_t run = 0;  ///< How much has been read in a row, up to its end.
    RemoteLink::Ticket ticket;

    std::uint64_t end() const { return start + length; }
  };
  using Key = std::pair<std::string, std::uint64_t>;

  /// The one that has the byte at `offset`. A new one has up to `wanted` bytes from there.
  Piece piece_at(const RemoteObject& object, std::uint64_t offset, std::uint64_t wanted);

  RemoteLink& link_;
  std::mutex mutex_;
  std::map<Key, Piece> pieces_;
  std::deque<std::map<Key, Piece>::iterator> by_age_;
  std::uint64_t held_ = 0;
};

class RemoteFile final : public ReadableFile {
 public:
  RemoteFile(std::shared_ptr<RemoteBytes> bytes, RemoteObject object)
      : bytes_(std::move(bytes)), object_(std::move(object)) {}

  std::uint64_t size() const override { return object_.size; }
  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    return bytes_->read(object_, offset, buffer);
  }

 private:
  std::shared_ptr<RemoteBytes> bytes_;
  RemoteObject object_;
};

}  // namespace dsvalidate
