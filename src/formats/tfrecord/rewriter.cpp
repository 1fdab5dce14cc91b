#include "formats/tfrecord/rewriter.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <variant>

#include "formats/tfrecord/crc32c.h"
#include "formats/tfrecord/editor.h"
#include "formats/tfrecord/framing.h"
#include "formats/tfrecord/record_file.h"
#include "io/compression.h"
#include "io/interrupt.h"

namespace dsvalidate::tfrecord {
namespace {

/// A copy of one file in the making. Spans count in decompressed bytes, and only move forward.
class Copy {
 public:
  virtual ~Copy() = default;
  /// Copies all before `span`, and leaves the span out.
  virtual void drop(Span span) = 0;
  /// The same, and returns the span's bytes.
  virtual std::string take(Span span) = 0;
  virtual void append(std::string_view bytes) = 0;
  /// Copies the rest, and closes the file.
  virtual void finish() = 0;
};

class PlainCopy final : public Copy {
 public:
  PlainCopy(std::unique_ptr<ReadableFile> source, std::unique_ptr<WritableFile> target)
      : source_(std::move(source)), target_(std::move(target)) {}

  void drop(Span span) override {
    constexpr std::uint64_t kBetweenInterrupts = 64 << 20;
    for (; position_ < span.offset; position_ += kBetweenInterrupts) {
      throw_if_interrupted();
      target_->append_from(*source_, position_, std::min(span.offset - position_, kBetweenInterrupts));
    }
    position_ = span.end();
  }

  std::string take(Span span) override {
    drop(span);
    return read_range(*source_, span.offset, span.length);
  }

  void append(std::string_view bytes) override { target_->append(bytes); }

  void finish() override {
    drop({source_->size(), 0});
    target_->close();
  }

 private:
  std::unique_ptr<ReadableFile> source_;
  std::unique_ptr<WritableFile> target_;
  std::uint64_t position_ = 0;
};

class CompressedCopy final : public Copy {
 public:
  CompressedCopy(std::unique_ptr<ReadableFile> source, std::unique_ptr<WritableFile> target,
                 Compression compression, std::string path)
      : path_(std::move(path)),
        source_(decompress(stream_of(std::move(source)), compression)),
        target_(std::move(target)),
        compressor_(compress(*target_, compression, source_->header())),
        buffer_(256 << 10, '\0') {}

  void drop(Span span) override {
    copy_to(span.offset);
    while (position_ < span.end() && !read_towards(span.end()).empty()) {
    }
    last_dropped_ = span;
  }

  std::string take(Span span) override {
    copy_to(span.offset);
    std::string bytes(span.length, '\0');
    bytes.resize(source_->read(bytes));
    position_ += bytes.size();
    return bytes;
  }

  void append(std::string_view bytes) override { compressor_->append(bytes); }

  void finish() override {
    copy_to(std::numeric_limits<std::uint64_t>::max());
    compressor_->finish(trailer());
    target_->close();
  }

 private:
  std::string_view read_towards(std::uint64_t end) {
    const std::size_t wanted = std::min<std::uint64_t>(end - position_, buffer_.size());
    const std::size_t got = source_->read({buffer_.data(), wanted});
    position_ += got;
    return {buffer_.data(), got};
  }

  void copy_to(std::uint64_t end) {
    for (auto bytes = read_towards(end); !bytes.empty(); bytes = read_towards(end)) append(bytes);
  }

  /// A damaged stream stays damaged in the same way, unless the sample that reported it was dropped.
  Compressor::Trailer trailer() const {
    const std::optional<StreamFault> fault = source_->fault();
    if (!fault) return Compressor::Trailer::right;
    if (fault->kind == StreamFault::Kind::undecodable) {
      throw Error(
          fmt::format("cannot fix {}: it cannot be decompressed past byte {}, and a rewritten copy would "
                      "lose all that follows; restore the file, or decompress what can be and fix that",
                      path_, fault->offset));
    }
    const bool dropped_end = last_dropped_ && last_dropped_->end() >= position_;
    if (fault->kind == StreamFault::Kind::cut) {
      return dropped_end ? Compressor::Trailer::right : Compressor::Trailer::absent;
    }
    return dropped_end && last_dropped_->length == 0 ? Compressor::Trailer::right
                                                     : Compressor::Trailer::wrong;
  }

  std::string path_;
  std::unique_ptr<Decompressor> source_;
  std::unique_ptr<WritableFile> target_;
  std::unique_ptr<Compressor> compressor_;
  std::string buffer_;
  std::uint64_t position_ = 0;
  std::optional<Span> last_dropped_;
};

class RecordRewriter final : public Rewriter {
 public:
  RecordRewriter(FileSystem& fs, const Dataset& dataset, Output& output)
      : fs_(fs), dataset_(dataset), output_(output) {}

  void apply(const Sample& sample, std::span<const Edit> edits) override {
    if (sample.kind == Sample::Kind::notice) return;
    const bool dropped =
        std::ranges::any_of(edits, [](const Edit& edit) { return std::holds_alternative<DropSample>(edit); });
    if (!copy_ || sample.file != file_) start_file(sample, dropped);
    if (!copy_) return;
    if (!dropped) {
      copy_->append(edited(copy_->take(sample.source), sample, edits));
    } else if (sample.kind == Sample::Kind::damage) {
      copy_->drop(sample.source);
    } else {
      // Not drop(): at the end of a cut stream, that would also declare the cut mended.
      copy_->take(sample.source);
    }
  }

  void finish() override {
    if (copy_) std::exchange(copy_, nullptr)->finish();
  }

 private:
  /// Leaves copy_ null if the whole file goes.
  void start_file(const Sample& sample, bool dropped) {
    finish();
    file_ = sample.file;
    const std::string& path = dataset_.files[file_];
    if (path == kStandardInput) throw Error("standard input cannot be fixed; save it to a file first");
    std::unique_ptr<ReadableFile> source = fs_.open(path);
    const Compression compression = stored_compression(read_range(*source, 0, kHeaderBytes));
    if (compression != Compression::none) {
      copy_ = std::make_unique<CompressedCopy>(std::move(source), output_.replace(file_), compression, path);
    } else if (dropped && dataset_.layout == Dataset::Layout::folder &&
               sample.source.length == source->size()) {
      output_.remove(file_);
    } else {
      copy_ = std::make_unique<PlainCopy>(std::move(source), output_.replace(file_));
    }
  }

  std::string edited(std::string_view record, const Sample& sample, std::span<const Edit> edits) const {
    try {
      // Only bytes that still match their checksum may get a new one.
      const bool whole = record.size() == sample.source.length &&
                         declared_length(record) == record.size() - kHeaderBytes - kFooterBytes;
      if (!whole || !footer_matches(record, crc32c(payload_of(record)))) {
        throw Error("it is damaged, or has changed since it was read");
      }
      return framed(edit_example(std::string(payload_of(record)), sample, edits));
    } catch (const Error& cause) {
      throw Error(fmt::format("cannot fix record {} of {}: {}", sample.record.value_or(0),
                              dataset_.files[file_], cause.what()));
    }
  }

  FileSystem& fs_;
  const Dataset& dataset_;
  Output& output_;
  std::uint32_t file_ = 0;
  std::unique_ptr<Copy> copy_;
};

}  // namespace

std::unique_ptr<Rewriter> open_rewriter(FileSystem& fs, const Dataset& dataset, Output& output) {
  return std::make_unique<RecordRewriter>(fs, dataset, output);
}

}  // namespace dsvalidate::tfrecord
