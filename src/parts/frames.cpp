#include "parts/frames.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <charconv>
#include <limits>
#include <utility>

#include "io/little_endian.h"
#include "io/streamed_file.h"

namespace dsvalidate::parts {
namespace {

constexpr std::string_view kMagic = "dsvalidate-partial ";
constexpr unsigned kVersion = 1;
constexpr std::uint64_t kHeadBytes = 1 + sizeof(std::uint32_t) + sizeof(std::uint64_t);

/// It covers the frame's place too, so that a file which lost a whole frame does not pass.
std::uint64_t checksum(FrameKind kind, std::uint64_t offset, std::string_view payload) {
  return XXH3_64bits_withSeed(payload.data(), payload.size(), offset << 8 | static_cast<std::uint8_t>(kind));
}

}  // namespace

FrameWriter::FrameWriter(Spool& bytes) : bytes_(bytes) {
  const std::string line = fmt::format("{}{}\n", kMagic, kVersion);
  bytes_.append(line);
  offset_ = line.size();
}

void FrameWriter::add(FrameKind kind, std::string_view payload) {
  std::string head(1, static_cast<char>(kind));
  append_little_endian(head, static_cast<std::uint32_t>(payload.size()));
  append_little_endian(head, checksum(kind, offset_, payload));
  bytes_.append(head);
  bytes_.append(payload);
  offset_ += head.size() + payload.size();
}

void write_frames(FileSystem& fs, const std::string& file, const std::function<void(FrameWriter&)>& fill) {
  // Within write_streamed(), a record file that cannot be read would be blamed on the output.
  Spool bytes;
  FrameWriter frames(bytes);
  fill(frames);
  frames.add(FrameKind::end, {});
  write_streamed(fs, file,
                 [&](WritableFile& out) { bytes.drain([&](std::string_view piece) { out.append(piece); }); });
}

FrameReader::FrameReader(FileSystem& fs, std::string file) : name_(std::move(file)), file_(fs.open(name_)) {
  const std::string head = read_range(*file_, 0, kMagic.size() + std::numeric_limits<unsigned>::digits10);
  const std::size_t end = head.find('\n');
  unsigned version = 0;
  if (!head.starts_with(kMagic) || end == std::string::npos ||
      std::from_chars(head.data() + kMagic.size(), head.data() + end, version).ptr != head.data() + end ||
      version == 0) {
    throw Error(fmt::format("{} is not a partial result; `dsvalidate lint --partial` writes those", name_));
  }
  if (version > kVersion) {
    throw Error(fmt::format("{} is a partial result of version {}, which a newer dsvalidate may read", name_,
                            version));
  }
  position_ = end + 1;
}

FrameKind FrameReader::next() {
  start_ = position_;
  const std::string head = read_range(*file_, start_, kHeadBytes);
  if (head.size() < kHeadBytes) refuse("it is cut short");
  const auto kind = static_cast<FrameKind>(head[0]);
  const auto length = load_little_endian<std::uint32_t>(&head[1]);
  position_ = start_ + kHeadBytes + length;
  if (position_ > file_->size()) refuse("it is cut short");
  payload_ = read_range(*file_, start_ + kHeadBytes, length);
  if (checksum(kind, start_, payload_) != load_little_endian<std::uint64_t>(&head[1 + sizeof length]))
    refuse("a checksum is wrong");
  if (kind == FrameKind::end && position_ != file_->size()) refuse("something follows its end");
  return kind;
}

void FrameReader::refuse(std::string_view cause) const {
  throw Error(
      fmt::format("the partial result {} is damaged at byte {}: {}; make it again", name_, start_, cause));
}

bool holds_parts(FileSystem& fs, const std::string& file) {
  return read_range(*fs.open(file), 0, kMagic.size()) == kMagic;
}

}  // namespace dsvalidate::parts
