#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

#include "base/parallel.h"
#include "formats/tfrecord/example.h"
#include "formats/tfrecord/framing.h"
#include "formats/tfrecord/record_file.h"
#include "fs/compression.h"
#include "model/edit.h"
#include "model/sample.h"

namespace dsvalidate::tfrecord {
namespace {

/// New elements for one list, by position.
using Replacements = std::map<std::size_t, std::string>;

std::string varint(std::int64_t number) {
  std::string bytes;
  append_varint(bytes, static_cast<std::uint64_t>(number));
  return bytes;
}

/// A float is overwritten where it lies. An integer or a text may change its width and a drop shortens lists,
/// so those entries are written anew and spliced in.
class Editor {
 public:
  /// `example` points into `payload`.
  Editor(std::string& payload, const Example& example, const Sample& sample)
      : payload_(payload), fields_(example), sample_(sample), dropped_(sample.objects.size()) {}

  void operator()(const SetValue& edit) { set_float(edit.before, edit.after); }

  void operator()(const SetPoint& edit) {
    const Keypoint& before = sample_.objects.at(edit.object).keypoints.at(edit.point);
    set_float(before.x, edit.x);
    set_float(before.y, edit.y);
  }

  void operator()(const SetSize& edit) {
    set_side(Field::width, sample_.width, edit.width);
    set_side(Field::height, sample_.height, edit.height);
  }

  void operator()(const SetClassId& edit) { elements_[Field::class_id][edit.object] = varint(edit.id); }
  void operator()(const SetClassName& edit) { elements_[Field::class_text][edit.object] = edit.name; }

  void operator()(const ClearPoint& edit) {
    const Object& object = sample_.objects.at(edit.object);
    const Keypoint& point = object.keypoints.at(edit.point);
    const Value unlabelled = Value::computed(std::numeric_limits<double>::quiet_NaN());
    set_float(point.x, unlabelled);
    set_float(point.y, unlabelled);
    if (point.visibility.present()) {
      elements_[Field::point_visibility][edit.object * object.keypoints.size() + edit.point] = varint(0);
    }
    cleared_[edit.object].insert(edit.point);
  }

  void operator()(const DropObject& edit) { dropped_.at(edit.object) = true; }
  void operator()(const DropSample& /*edit*/) {}
  void operator()(const auto& /*edit*/) { throw std::logic_error("a record cannot take this edit"); }

  std::string result() {
    recount_points();
    for (const auto& [field, replacements] : elements_) write_list(field, replacements);
    if (std::find(dropped_.begin(), dropped_.end(), true) != dropped_.end()) {
      if (!sample_.drop_blocker.empty()) throw Error("no object can be dropped: " + sample_.drop_blocker);
      for (const Feature* feature : fields_.object_features()) {
        const List list(feature->value);
        if (!list.empty() && !entries_.contains(feature)) entries_[feature] = kept_entry(*feature, list, {});
      }
    }
    return entries_.empty() && added_.empty() ? std::move(payload_) : spliced();
  }

 private:
  void set_float(const Value& before, const Value& after) {
    if (unchanged(before, after)) return;
    const auto number = static_cast<float>(after.number);
    std::memcpy(&payload_.at(before.offset - sample_.source.offset - kHeaderBytes), &number, sizeof number);
  }

  void set_side(Field field, const Value& before, const Value& after) {
    // The TFDS layout declares no size.
    if (unchanged(before, after) || fields_.key(field).empty()) return;
    EntryWriter writer(ListKind::int64s, fields_.list(field).packed());
    writer.add(varint(std::llround(after.number)));
    put(field, writer.entry(fields_.key(field)));
  }

  void put(Field field, std::string entry) {
    if (const Feature* feature = fields_.feature(field)) {
      entries_[feature] = std::move(entry);
    } else {
      added_ += entry;
    }
  }

  void recount_points() {
    for (const auto& [index, cleared] : cleared_) {
      const Object& object = sample_.objects[index];
      if (!object.keypoint_total.present()) continue;
      std::int64_t total = 0;
      for (std::uint32_t i = 0; i < object.keypoints.size(); ++i) {
        const Keypoint& point = object.keypoints[i];
        const bool labelled =
            point.visibility.present() ? point.visibility.number > 0 : point.x.finite() && point.y.finite();
        if (labelled && !cleared.contains(i)) ++total;
      }
      elements_[Field::point_total][index] = varint(total);
    }
  }

  void write_list(Field field, const Replacements& replacements) {
    const List list = fields_.list(field);
    if (field != Field::class_id || list.size() == dropped_.size()) {
      put(field, kept_entry(*fields_.feature(field), list, replacements));
      return;
    }
    // The record has no usable ids, so the edits give them all.
    EntryWriter writer(ListKind::int64s, list.packed());
    for (std::size_t object = 0; object < dropped_.size(); ++object) {
      if (dropped_[object]) continue;
      if (!replacements.contains(object))
        throw Error(fmt::format("object {} would have no class id", object));
      writer.add(replacements.at(object));
    }
    put(field, writer.entry(fields_.key(field)));
  }

  /// The list without the shares of dropped objects.
  std::string kept_entry(const Feature& feature, List list, const Replacements& replacements) const {
    EntryWriter writer(list.kind(), list.packed());
    const std::size_t share = list.size() / dropped_.size();
    for (std::size_t at = 0; !list.empty(); ++at) {
      const std::string_view element = list.pop_front();
      if (dropped_[at / share]) continue;
      const auto found = replacements.find(at);
      writer.add(found == replacements.end() ? element : std::string_view(found->second));
    }
    return writer.entry(feature.key);
  }

  std::string spliced() {
    const Example& example = fields_.example();
    std::string output;
    if (example.groups.empty()) append_field(output, 1, added_);
    const char* copied = payload_.data();
    auto feature = example.features.begin();
    for (const FeatureGroup& group : example.groups) {
      const char* end = group.field.data() + group.field.size();
      // New entries go first: the last one may claim more bytes than it has, and would swallow them.
      std::string entries = std::exchange(added_, {});
      for (; feature != example.features.end() && feature->entry.data() < end; ++feature) {
        const auto replaced = entries_.find(&*feature);
        entries += replaced == entries_.end() ? feature->entry : std::string_view(replaced->second);
      }
      if (entries == group.entries) continue;
      output.append(copied, end - group.field.size());
      append_field(output, 1, entries);
      copied = end;
    }
    output.append(copied, std::as_const(payload_).data() + payload_.size());
    return output;
  }

  std::string& payload_;
  const Fields fields_;
  const Sample& sample_;
  std::vector<bool> dropped_;
  std::map<Field, Replacements> elements_;
  std::map<std::uint32_t, std::set<std::uint32_t>> cleared_;  // Points, by object.
  std::map<const Feature*, std::string> entries_;             // Their new bytes.
  std::string added_;                                         // Entries for keys that the record lacks.
};

/// The tf.Example that `sample` was read from, with the edits made. Features that no edit touches keep their
/// bytes and their order, and so do the untouched values of a list that is edited.
std::string edit_example(std::string payload, const Sample& sample, std::span<const Edit> edits) {
  Example example;
  if (!parse_example(payload, example)) throw Error("it is not a tf.Example");
  Editor editor(payload, example, sample);
  for (const Edit& edit : edits) std::visit(editor, edit);
  return editor.result();
}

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
