#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "fs/file_system.h"

namespace dsvalidate {

/// Where a file lies in a ZIP archive, and what it must unpack to.
struct ZipMember {
  std::string path;  ///< For messages.
  std::shared_ptr<const ReadableFile> archive;
  std::uint64_t offset = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool deflated = false;

  /// Throws the Error that says so.
  [[noreturn]] void damaged() const;
};

/// Reads at any offset, in bounded memory. Damage is an Error, at the latest once all of it has been read.
std::unique_ptr<ReadableFile> open_member(ZipMember member);

}  // namespace dsvalidate
