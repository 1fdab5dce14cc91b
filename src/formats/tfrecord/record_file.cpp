#include "formats/tfrecord/record_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "formats/tfrecord/example.h"
#include "formats/tfrecord/framing.h"
#include "fs/compression.h"
#include "fs/placeholder.h"
#include "model/sample.h"

namespace dsvalidate::tfrecord {

/// What one batch covers.
struct Stretch {
  /// A record to decode, or a sample that the scan has already made.
  struct Piece {
    Span span;
    std::uint64_t record = 0;
    bool first_of_file = false;
    std::unique_ptr<Sample> ready;
  };

  void add(Sample sample) {
    sample.file = index;
    pieces.push_back({.ready = std::make_unique<Sample>(std::move(sample))});
  }

  std::string path;
  std::uint32_t index = 0;
  std::vector<Piece> pieces;
  std::shared_ptr<const ReadableFile> file;  ///< Null when the records are carried.
  std::string carried;                       ///< The records, end to end.
};

namespace {

/// Enough of a file's first bytes to say what else it is.
constexpr std::size_t kHeadBytes = 64;

Sample sample_of(Sample::Kind kind, Span span, RuleId rule, std::string message) {
  Sample sample{.kind = kind, .source = span};
  sample.problems.push_back({.rule = rule, .message = std::move(message), .offset = span.offset});
  return sample;
}

bool is_text(std::string_view bytes) {
  return std::ranges::none_of(bytes, [](char c) { return ascii::is_control(c) && !ascii::is_space(c); });
}

/// What a file with no record in it is instead. Empty if it may be a record whose header is damaged.
std::string_view foreign_content(std::string_view head) {
  static constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"PK\x03\x04", "a ZIP archive; unpack it"},
      {"\x1f\x8b", "a gzip file inside a compressed file; decompress it once"},
      {"\x28\xb5\x2f\xfd", "a Zstandard file; decompress it"},
      {"\xfd\x37zXZ", "an XZ file; decompress it"},
      {"BZh", "a bzip2 file; decompress it"},
      {"\xff\xd8\xff", "a JPEG image"},
      {"\x89PNG", "a PNG image"},
  };
  for (const auto& [signature, description] : kSignatures) {
    if (head.starts_with(signature)) return description;
  }
  if (const std::string_view kind = placeholder_kind(head); !kind.empty()) return kind;
  if (is_text(head)) return "text";
  if (head.size() < kHeaderBytes) return {};
  if (head.find_first_not_of('\0') == std::string_view::npos) {
    return "zeros, as an unfinished copy leaves; copy the file again";
  }
  // The top half of a real length is zero, but for the damage.
  return std::ranges::count(head.substr(4, 4), '\0') >= 3 ? "" : "some other kind of data";
}

std::string describe(const Slot& slot) {
  const std::string length = counted(slot.span.length, "byte");
  const std::string_view until = slot.ends_input ? "the end of the file" : "the next record";
  if (slot.kind == Slot::Kind::bad_header) {
    return fmt::format("the record's length does not match its checksum, so the {} up to {} cannot be read",
                       length, until);
  }
  if (slot.span.length < kHeaderBytes) {
    return fmt::format("the file ends {} into a record's header", length);
  }
  const std::string declared = counted(slot.declared, "byte");
  if (slot.kind == Slot::Kind::cut) {
    return fmt::format(
        "the file ends {} into a record of {} plus 16 of framing: its writer was not closed, or a copy was "
        "cut short",
        length, declared);
  }
  return fmt::format(
      "the record declares {}, which do not match their checksum; the {} up to {} cannot be read", declared,
      length, until);
}

/// For a slot that is no record. A file that never held records gives a notice, so that no fix empties it.
Sample slot_damage(const Slot& slot, std::string_view head) {
  if (slot.span.offset == 0 && slot.ends_input && !declared_length(head)) {
    const std::string_view content = foreign_content(head);
    if (!content.empty()) {
      return sample_of(Sample::Kind::notice, slot.span, "file-malformed",
                       fmt::format("this is not a TFRecord file but {}", content));
    }
  }
  const RuleId rule = slot.kind == Slot::Kind::cut ? RuleId("record-truncated") : RuleId("record-corrupt");
  return sample_of(Sample::Kind::damage, slot.span, rule, describe(slot));
}

/// `rest` is what was decoded after the last whole record. Where undecoded bytes lie behind the fault, this
/// is a notice: they may hold any number of records, and no fix gives those up.
Sample stream_damage(const StreamFault& fault, Compression compression, Span rest) {
  const std::string_view name = name_of(compression);
  if (fault.kind == StreamFault::Kind::cut) {
    return sample_of(
        Sample::Kind::damage, rest, "record-truncated",
        fmt::format("the {} stream stops short after {}: its writer was not closed, or a copy was "
                    "cut short",
                    name, counted(fault.offset, "compressed byte")));
  }
  if (fault.kind == StreamFault::Kind::checksum) {
    return sample_of(
        Sample::Kind::damage, rest, "record-corrupt",
        fmt::format("the {} stream does not match its checksum at compressed byte {}", name, fault.offset));
  }
  return sample_of(
      Sample::Kind::notice, rest, "record-corrupt",
      fmt::format("the {} stream cannot be decoded past compressed byte {}, so nothing behind it was "
                  "checked; restore the file, or decompress what can be and fix that",
                  name, fault.offset));
}

Sample notice(RuleId rule, std::string message) {
  return {.kind = Sample::Kind::notice, .problems = {{.rule = rule, .message = std::move(message)}}};
}

/// Refuses a decompression bomb: a few megabytes could otherwise hold hours of work and fill a disk with
/// findings. Records with pictures expand about twofold, and those with raw masks a hundredfold.
class BoundedStream final : public ByteStream {
 public:
  BoundedStream(std::unique_ptr<Decompressor> source, std::string path)
      : source_(std::move(source)), path_(std::move(path)) {}

  std::size_t read(std::span<char> buffer) override {
    constexpr std::uint64_t kFreeBytes = 64 << 20;
    constexpr std::uint64_t kMostExpansion = 400;
    const std::size_t count = source_->read(buffer);
    produced_ += count;
    if (produced_ <= std::max(kFreeBytes, kMostExpansion * source_->consumed())) return count;
    throw Error(
        fmt::format("{} expands past the limit of {} times its size; if it is sound, decompress it first",
                    path_, kMostExpansion));
  }

 private:
  std::unique_ptr<Decompressor> source_;
  std::string path_;
  std::uint64_t produced_ = 0;
};

/// Empty records cost as much work as full ones, so their bytes alone would show a bomb too late.
void refuse_crowded(const std::string& path, std::uint64_t records, std::uint64_t compressed_bytes) {
  constexpr std::uint64_t kFreeRecords = 100'000;
  constexpr std::uint64_t kMostPerByte = 4;
  if (records <= std::max(kFreeRecords, kMostPerByte * compressed_bytes)) return;
  throw Error(fmt::format(
      "{} expands past the limit of {} records for each of its bytes; if it is sound, decompress it first",
      path, kMostPerByte));
}

class StretchReader {
 public:
  StretchReader(Stretch& stretch, const SampleVisitor& visit) : stretch_(stretch), visit_(visit) {}

  void read() {
    // Each thread keeps its buffer between batches: fresh pages would cost more than the reading.
    thread_local std::string spare;
    buffer_.swap(spare);
    unread_ = stretch_.carried;
    for (std::span<Stretch::Piece> rest = stretch_.pieces; !rest.empty(); rest = rest.subspan(1)) {
      if (rest.front().ready) {
        visit_(*rest.front().ready);
        continue;
      }
      if (unread_.empty()) read_run(rest);
      visit_record(rest.front());
    }
    if (buffer_.size() <= 16 * kBatchBytes) buffer_.swap(spare);
  }

 private:
  /// Reads the next record, and as many after it as will still be in the core's cache for their CRC.
  void read_run(std::span<const Stretch::Piece> pieces) {
    constexpr std::uint64_t kRunBytes = 256 << 10;
    Span run = pieces.front().span;
    for (const Stretch::Piece& piece : pieces.subspan(1)) {
      if (piece.ready || run.length + piece.span.length > kRunBytes) break;
      run.length += piece.span.length;
    }
    if (buffer_.size() < run.length) buffer_.resize(run.length);
    if (stretch_.file->read_at(run.offset, {buffer_.data(), run.length}) != run.length) {
      throw Error(fmt::format("{} became shorter while it was being read", stretch_.path));
    }
    unread_ = {buffer_.data(), run.length};
  }

  Sample& decode(const Stretch::Piece& piece) {
    const std::string_view record = unread_.substr(0, piece.span.length);
    unread_.remove_prefix(record.size());
    try {
      return decoder_.decode(record, piece.span.offset);
    } catch (const Error& limit) {
      throw Error(fmt::format("{}: record {}: {}", stretch_.path, piece.record, limit.what()));
    }
  }

  void visit_record(const Stretch::Piece& piece) {
    Sample& sample = decode(piece);
    sample.file = stretch_.index;
    sample.record = piece.record;
    if (piece.first_of_file && sample.ids_from_zero) {
      Sample layout =
          notice("record-layout",
                 "the records have the keys of TensorFlow Datasets (image, objects/bbox), not those "
                 "of the Object Detection API (image/encoded, image/object/bbox/*); convert them");
      layout.file = stretch_.index;
      visit_(layout);
    }
    visit_(sample);
  }

  Stretch& stretch_;
  const SampleVisitor& visit_;
  Decoder decoder_;
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace

RecordFile::RecordFile(FileSystem& fs, const std::string& path, std::uint32_t index)
    : path_(path), index_(index) {
  if (path == kStandardInput) {
    std::unique_ptr<ByteStream> input = standard_input();
    std::string head(kHeaderBytes, '\0');
    head.resize(input->read(head));
    compression_ = stored_compression(head);
    open_stream(stream_of(std::move(head), std::move(input)));
  } else {
    file_ = fs.open(path);
    window_ = std::make_unique<FileWindow>(*file_);
    compression_ = stored_compression(window_->view(0, kHeadBytes));
    if (compression_ != Compression::none) open_stream(stream_of(file_));
  }
  head_ = window_->view(0, kHeadBytes);
  scanner_.emplace(*window_, path);
}

void RecordFile::open_stream(std::unique_ptr<ByteStream> stored) {
  stream_ = std::move(stored);
  if (compression_ != Compression::none) {
    std::unique_ptr<Decompressor> decompressor = decompress(std::move(stream_), compression_);
    decompressor_ = decompressor.get();
    stream_ = std::make_unique<BoundedStream>(std::move(decompressor), path_);
  }
  window_ = std::make_unique<StreamWindow>(*stream_);
}

std::optional<Batch> RecordFile::next_batch() {
  constexpr std::size_t kBatchPieces = 512;
  if (ended_) return std::nullopt;
  auto stretch = std::make_shared<Stretch>();
  stretch->path = path_;
  stretch->index = index_;
  if (!stream_) stretch->file = file_;

  const std::uint64_t start = scanner_->position();
  if (start == 0 && decompressor_ != nullptr) {
    stretch->add(notice("record-compressed",
                        fmt::format("the file is {}-compressed; decompress it", name_of(compression_))));
  }
  // A batch that does its own reading holds no bytes, and a larger one spreads the fixed costs over more
  // images.
  const std::uint64_t most_bytes = stream_ ? kBatchBytes : 16 * kBatchBytes;
  while (!ended_ && scanner_->position() - start < most_bytes && stretch->pieces.size() < kBatchPieces) {
    const std::optional<Slot> slot = scanner_->next();
    if (!slot) {
      add_ending(*stretch);
    } else if (slot->kind == Slot::Kind::record) {
      add_record(*slot, *stretch);
    } else {
      add_damage(*slot, *stretch);
    }
  }
  const std::uint64_t used = input_used();
  if (decompressor_ != nullptr) refuse_crowded(path_, next_record_, used);
  return Batch{.input_bytes = used - std::exchange(input_reported_, used),
               .held_bytes = stretch->carried.size(),
               .read = [stretch](const SampleVisitor& visit) { StretchReader(*stretch, visit).read(); }};
}

void RecordFile::add_record(const Slot& slot, Stretch& stretch) {
  stretch.pieces.push_back(
      {.span = slot.span, .record = next_record_++, .first_of_file = !std::exchange(seen_record_, true)});
  if (!stream_) return;
  if (stretch.carried.empty()) stretch.carried.reserve(kBatchBytes + slot.span.length);
  stretch.carried += window_->view(slot.span.offset, slot.span.length);
}

void RecordFile::add_damage(const Slot& slot, Stretch& stretch) {
  // Where the stream broke off, that is the cause, and the broken record only its symptom.
  fault_reported_ = slot.ends_input && fault() && fault()->kind != StreamFault::Kind::checksum;
  Sample sample =
      fault_reported_ ? stream_damage(*fault(), compression_, slot.span) : slot_damage(slot, head_);
  if (sample.kind == Sample::Kind::damage) sample.record = next_record_++;
  stretch.add(std::move(sample));
}

void RecordFile::add_ending(Stretch& stretch) {
  ended_ = true;
  if (fault()) {
    if (!fault_reported_) stretch.add(stream_damage(*fault(), compression_, {scanner_->position(), 0}));
  } else if (scanner_->position() == 0) {
    stretch.add(
        {.kind = Sample::Kind::notice,
         .remarks = {"A record file is empty: nothing was written to it, or its writer was not closed."}});
  }
}

std::optional<StreamFault> RecordFile::fault() const {
  return decompressor_ != nullptr ? decompressor_->fault() : std::nullopt;
}

std::uint64_t RecordFile::input_used() const {
  return decompressor_ != nullptr ? decompressor_->consumed() : scanner_->position();
}

}  // namespace dsvalidate::tfrecord
