#include "fs/zip_archive.h"

#include <fmt/core.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>
#include <zip.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <list>
#include <mutex>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "fs/placeholder.h"

namespace dsvalidate {
namespace {

// Past its first bytes, an archive may unpack to so many times its own size.
constexpr std::uint64_t kFreeBytes = 256 << 20;
constexpr std::uint64_t kMostGrowth = 400;
/// What a file or a folder takes on a disk, and so counts as, even when it is empty.
constexpr std::uint64_t kNodeBytes = 4096;

constexpr std::string_view kLedOut = "a name that leads out of the archive, and kept inside it";
constexpr std::string_view kShadowed = "a name that another member has too, and left out";
constexpr std::string_view kStrayLink = "a link that leads to no file in the archive, and left out";

/// The Finder's shadows of every file, and what a fix keeps for itself.
bool is_litter(std::string_view name) { return name == "__MACOSX" || name.starts_with(".dsvalidate"); }

std::string why_unopened(const ReadableFile& file, int code) {
  const std::string head = read_range(file, 0, 64);
  if (head.empty()) return "it is empty";
  if (const std::string_view kind = placeholder_kind(head); !kind.empty())
    return "it is " + std::string(kind);
  if (code == ZIP_ER_MULTIDISK) return "it is one part of a split archive; join the parts with `zip -s 0`";
  if (!head.starts_with("PK")) return "it is some other kind of file";
  return "it is cut short or damaged; download or pack it again";
}

/// Where a file lies in a ZIP archive, and what it must unpack to.
struct ZipMember {
  std::string path;  ///< For messages.
  std::shared_ptr<const ReadableFile> archive;
  std::uint64_t offset = 0;
  std::uint64_t packed_size = 0;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool deflated = false;

  [[noreturn]] void damaged() const {
    throw Error(fmt::format(
        "{} is damaged in its archive, and does not unpack to what was packed; download or pack it again",
        path));
  }
};

constexpr std::uint64_t kMemberPiece = 64 << 10;

std::uint32_t crc_after(std::uint32_t crc, std::span<const char> bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

/// Fills as much of `buffer` as the member's packed bytes from `offset` on can.
std::span<char> read_packed(const ZipMember& member, std::uint64_t offset, std::span<char> buffer) {
  if (offset >= member.packed_size) return {};
  buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), member.packed_size - offset));
  if (member.archive->read_at(member.offset + offset, buffer) != buffer.size()) member.damaged();
  return buffer;
}

class StoredMember final : public ReadableFile {
 public:
  explicit StoredMember(ZipMember member) : member_(std::move(member)) {}

  std::uint64_t size() const override { return member_.size; }

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    buffer = read_packed(member_, offset, buffer);
    // A look at an image's header should not cost the whole image.
    const std::uint64_t before = given_.fetch_add(buffer.size());
    if (before <= size() / 2 && before + buffer.size() > size() / 2 &&
        (buffer.size() == size() ? crc_after(0, buffer) : whole_crc()) != member_.crc) {
      member_.damaged();
    }
    return buffer.size();
  }

 private:
  std::uint32_t whole_crc() const {
    std::string piece(std::min(size(), kMemberPiece), '\0');
    std::uint32_t crc = 0;
    for (std::uint64_t offset = 0; offset < size(); offset += piece.size()) {
      throw_if_interrupted();
      crc = crc_after(crc, read_packed(member_, offset, piece));
    }
    return crc;
  }

  ZipMember member_;
  mutable std::atomic<std::uint64_t> given_ = 0;
};

/// Deflate can only be decoded in order. So the decoder's state is kept at the start of each stretch, from
/// where that stretch can be made again, and the stretches that were read last are kept too.
class DeflatedMember final : public ReadableFile {
 public:
  explicit DeflatedMember(ZipMember member)
      : member_(std::move(member)),
        stretch_bytes_(std::clamp<std::uint64_t>(member_.size / 256, 1 << 20, 16 << 20)) {}

  std::uint64_t size() const override { return member_.size; }

  std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const override {
    const std::scoped_lock lock(mutex_);
    std::size_t done = 0;
    while (done < buffer.size() && offset + done < size()) {
      const std::uint64_t at = offset + done;
      done += stretch(at / stretch_bytes_).copy(&buffer[done], buffer.size() - done, at % stretch_bytes_);
    }
    return done;
  }

 private:
  static constexpr std::uint64_t kKeptBytes = 64 << 20;

  struct Decoder {
    Decoder() { isal_inflate_init(&state); }

    inflate_state state;
    std::uint64_t consumed = 0;
    std::uint32_t crc = 0;
  };

  const std::string& stretch(std::size_t number) const {
    const auto kept = std::ranges::find(kept_, number, [](const auto& each) { return each.first; });
    if (kept != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, kept);
      return kept->second;
    }
    for (std::size_t next = std::min(number, starts_.size()); next <= number; ++next) {
      kept_.emplace_front(next, decode(next));
      if (kept_.size() > kKeptBytes / stretch_bytes_) kept_.pop_back();
    }
    return kept_.front().second;
  }

  std::string decode(std::size_t number) const {
    throw_if_interrupted();
    auto decoder =
        number == 0 ? std::make_unique<Decoder>() : std::make_unique<Decoder>(*starts_[number - 1]);
    const std::uint64_t left = size() - number * stretch_bytes_;
    std::string bytes(std::min(left, stretch_bytes_), '\0');
    fill(*decoder, bytes);
    decoder->crc = crc_after(decoder->crc, bytes);
    if (bytes.size() == left && decoder->crc != member_.crc) member_.damaged();
    if (bytes.size() < left && number == starts_.size()) starts_.push_back(std::move(decoder));
    return bytes;
  }

  void fill(Decoder& decoder, std::string& bytes) const {
    std::string input(std::min(member_.packed_size, kMemberPiece), '\0');
    inflate_state& state = decoder.state;
    state.avail_in = 0;
    state.next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
    state.avail_out = static_cast<std::uint32_t>(bytes.size());
    while (state.avail_out > 0) {
      if (state.avail_in == 0) {
        state.next_in = reinterpret_cast<std::uint8_t*>(input.data());
        state.avail_in = static_cast<std::uint32_t>(read_packed(member_, decoder.consumed, input).size());
      }
      const std::pair before(state.avail_in, state.avail_out);
      if (isal_inflate(&state) != ISAL_DECOMP_OK || std::pair(state.avail_in, state.avail_out) == before)
        member_.damaged();
      decoder.consumed += std::int64_t{before.first} - state.avail_in;
    }
  }

  ZipMember member_;
  std::uint64_t stretch_bytes_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Decoder>> starts_;         // Of the second stretch, and so on.
  mutable std::list<std::pair<std::size_t, std::string>> kept_;  // The last one read comes first.
};

/// Reads at any offset, in bounded memory. Damage is an Error, at the latest once all of it has been read.
std::unique_ptr<ReadableFile> open_member(ZipMember member) {
  constexpr std::uint64_t kBestRatio = 1032;  // Of deflate.
  if (member.packed_size > member.archive->size() ||
      (member.deflated ? member.size / kBestRatio > member.packed_size : member.size != member.packed_size) ||
      (member.size == 0 && member.crc != 0)) {
    member.damaged();
  }
  if (member.deflated) return std::make_unique<DeflatedMember>(std::move(member));
  return std::make_unique<StoredMember>(std::move(member));
}

}  // namespace

/// libzip reads the directory, and finds a member's bytes. It serves one thread at a time and cannot seek in
/// what it inflates, so the bytes themselves are read without it.
class ZipArchive::Library {
 public:
  Library(const ReadableFile& file, const std::string& path) : file_(file) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* source = zip_source_function_create(serve, this, &error);
    if (source == nullptr) throw std::bad_alloc();
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    if (!archive_) zip_source_free(source);
    const int code = zip_error_code_zip(&error);
    zip_error_fini(&error);
    if (failure_) std::rethrow_exception(failure_);
    if (!archive_ || file.size() == 0)
      throw Error(fmt::format("{} cannot be read as a ZIP archive: {}", path, why_unopened(file, code)));
  }

  std::uint64_t size() const { return static_cast<std::uint64_t>(zip_get_num_entries(archive_.get(), 0)); }

  zip_stat_t describe(std::uint64_t member) {
    const std::scoped_lock lock(mutex_);
    zip_stat_t about;
    if (zip_stat_index(archive_.get(), member, 0, &about) != 0) throw std::bad_alloc();
    return about;
  }

  /// As stat() gives it. 0 unless the member was packed on Unix.
  std::uint32_t mode(std::uint64_t member) {
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(archive_.get(), member, 0, &system, &attributes);
    return system == ZIP_OPSYS_UNIX ? attributes >> 16U : 0;
  }

  /// Where it looks for the member's first byte.
  std::optional<std::uint64_t> offset_of(std::uint64_t member) {
    const std::scoped_lock lock(mutex_);
    zip_file_t* packed = zip_fopen_index(archive_.get(), member, ZIP_FL_COMPRESSED);
    char first = 0;
    const bool found = packed != nullptr && zip_fread(packed, &first, 1) == 1;
    const std::uint64_t offset = position_ - 1;
    if (packed != nullptr) zip_fclose(packed);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return found ? std::optional(offset) : std::nullopt;
  }

 private:
  static zip_int64_t serve(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& library = *static_cast<Library*>(self);
    try {
      return library.answer(data, length, command);
    } catch (...) {
      library.failure_ = std::current_exception();
      return -1;
    }
  }

  zip_int64_t answer(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = file_.size();
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_READ:
        return static_cast<zip_int64_t>(read({static_cast<char*>(data), length}));
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t to = zip_source_seek_compute_offset(position_, file_.size(), data, length, nullptr);
        if (to < 0) return -1;
        position_ = static_cast<std::uint64_t>(to);
        return 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(position_);
      case ZIP_SOURCE_ERROR: {
        const zip_error_t error{.zip_err = ZIP_ER_READ};
        return zip_error_to_data(&error, data, length);
      }
      default:
        return 0;
    }
  }

  /// It asks for a few bytes at a time.
  std::size_t read(std::span<char> buffer) {
    if (position_ < window_start_ || position_ + buffer.size() > window_start_ + window_.size()) {
      window_ = read_range(file_, position_, std::max<std::size_t>(buffer.size(), 4096));
      window_start_ = position_;
    }
    const std::size_t got = window_.copy(buffer.data(), buffer.size(), position_ - window_start_);
    position_ += got;
    return got;
  }

  const ReadableFile& file_;
  std::mutex mutex_;
  std::uint64_t position_ = 0;
  std::uint64_t window_start_ = 0;
  std::string window_;
  std::exception_ptr failure_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};

const ZipArchive::Node* ZipArchive::Node::step(std::string_view name) const {
  if (kind != FileKind::folder) return nullptr;
  if (name.empty() || name == ".") return this;
  if (name == "..") return parent;
  const auto found = children.find(name);
  return found == children.end() ? nullptr : found->second;
}

ZipArchive::ZipArchive(std::shared_ptr<const ReadableFile> file, std::string path)
    : file_(std::move(file)),
      path_(std::move(path)),
      library_(std::make_unique<Library>(*file_, path_)),
      nodes_(1) {
  std::vector<bool> is_link(library_->size());
  for (std::uint64_t member = 0; member < is_link.size(); ++member) {
    throw_if_interrupted();
    is_link[member] = add(member) != nullptr && S_ISLNK(library_->mode(member));
  }
  for (Node& node : nodes_) {
    if (node.kind == FileKind::file && is_link[node.member]) follow(node, is_link);
  }
  for (Node& node : nodes_)
    std::erase_if(node.children, [](const auto& entry) { return entry.second->kind == FileKind::other; });
}

ZipArchive::~ZipArchive() = default;

/// As unzip does, it drops a name's root and its ".." parts. Of two files with one name the later stays.
ZipArchive::Node* ZipArchive::add(std::uint64_t member) {
  const zip_stat_t about = library_->describe(member);
  const std::string name = path::forward_slashes(about.name);
  std::vector<std::string_view> parts =
      split(std::string_view(name).substr(path::has_drive(name) ? 2 : 0), '/');
  if (std::ranges::any_of(parts, is_litter)) return nullptr;
  if (std::erase(parts, std::string_view("..")) > 0) note(kLedOut, member);
  std::erase_if(parts, [](std::string_view part) { return part.empty() || part == "."; });
  if (parts.empty()) return nullptr;
  if (parts.size() > limits::kNesting) {
    throw Error(fmt::format("{}: the member {} lies deeper than the limit of {} folders", path_,
                            in_quotes(name), limits::kNesting));
  }
  const bool is_file = !name.ends_with('/') && !S_ISDIR(library_->mode(member));
  const std::size_t known = nodes_.size();
  Node* node = &nodes_.front();
  for (const std::string_view part : parts) {
    node->kind = FileKind::folder;
    node = &child(*node, part);
    // Some tools write a folder as an empty file.
    if (node->kind == FileKind::file && std::exchange(node->size, 0) > 0) note(kShadowed, node->member);
  }
  if (is_file && node->number < known && node->kind == FileKind::folder) {
    if (about.size > 0) note(kShadowed, member);
    return nullptr;
  }
  node->kind = is_file ? FileKind::file : FileKind::folder;
  if (!is_file) return nullptr;
  node->member = member;
  node->size = about.size;
  charge(about.size);
  return node;
}

ZipArchive::Node& ZipArchive::child(Node& folder, std::string_view name) {
  if (const auto found = folder.children.find(name); found != folder.children.end()) return *found->second;
  charge(kNodeBytes);
  nodes_.push_back({.number = nodes_.size(), .parent = &folder});
  return *folder.children.emplace(name, &nodes_.back()).first->second;
}

/// Makes a link another name for the file that it leads to.
void ZipArchive::follow(Node& link, const std::vector<bool>& is_link) {
  constexpr std::uint64_t kLongestTarget = 4096;
  const std::string text =
      read_range(*open(link, path::join(path_, library_->describe(link.member).name)), 0, kLongestTarget);
  const Node* target = text.starts_with('/') ? nullptr : link.parent;
  for (const std::string_view part : split(text, '/'))
    target = target != nullptr ? target->step(part) : nullptr;
  if (target == nullptr || target->kind != FileKind::file || is_link[target->member]) {
    note(kStrayLink, link.member);
    link.kind = FileKind::other;
    return;
  }
  link.member = target->member;
  link.size = target->size;
  charge(link.size);
}

void ZipArchive::charge(std::uint64_t bytes) {
  if (bytes > kFreeBytes + kMostGrowth * file_->size() - unpacked_) {
    throw Error(fmt::format(
        "{} unpacks to more than the limit of {} MiB plus {} times its size; if it is sound, unpack it first",
        path_, kFreeBytes >> 20, kMostGrowth));
  }
  unpacked_ += bytes;
}

void ZipArchive::note(std::string_view what, std::uint64_t member) {
  Oddity& oddity = oddities_[what];
  if (oddity.count++ == 0) oddity.first = library_->describe(member).name;
}

std::vector<std::string> ZipArchive::remarks() const {
  std::vector<std::string> sentences;
  sentences.reserve(oddities_.size());
  for (const auto& [what, oddity] : oddities_) {
    sentences.push_back(fmt::format("{}: {} with {}: {}{}.", path_, counted(oddity.count, "member"), what,
                                    in_quotes(oddity.first), oddity.count > 1 ? " and more" : ""));
  }
  return sentences;
}

std::unique_ptr<ReadableFile> ZipArchive::open(const Node& file, const std::string& path) const {
  const zip_stat_t about = library_->describe(file.member);
  if (about.encryption_method != ZIP_EM_NONE)
    throw Error(
        fmt::format("{} is encrypted; unpack {} with its password, and name the folder", path, path_));
  if (about.comp_method != ZIP_CM_STORE && about.comp_method != ZIP_CM_DEFLATE) {
    static const std::map<int, std::string_view> kMethods{{9, "Deflate64"},  {12, "bzip2"}, {14, "LZMA"},
                                                          {93, "Zstandard"}, {95, "XZ"},    {98, "PPMd"}};
    const auto method = kMethods.find(about.comp_method);
    throw Error(fmt::format("{} is packed with {}, and only deflate is read; unpack {}, and name the folder",
                            path, method != kMethods.end() ? method->second : "an unknown method", path_));
  }
  ZipMember member{.path = path,
                   .archive = file_,
                   .packed_size = about.comp_size,
                   .size = about.size,
                   .crc = about.crc,
                   .deflated = about.comp_method == ZIP_CM_DEFLATE};
  if (member.size > 0) {
    const std::optional<std::uint64_t> offset = library_->offset_of(file.member);
    if (!offset) member.damaged();
    member.offset = *offset;
  }
  return open_member(std::move(member));
}

}  // namespace dsvalidate
