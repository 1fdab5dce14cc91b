#include "formats/tfrecord/editor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <set>
#include <utility>
#include <variant>

#include "formats/tfrecord/fields.h"
#include "formats/tfrecord/framing.h"

namespace dsvalidate::tfrecord {
namespace {

/// New integers for one list, by position.
using Replacements = std::map<std::size_t, std::int64_t>;

std::string varint(std::int64_t number) {
  std::string bytes;
  append_varint(bytes, static_cast<std::uint64_t>(number));
  return bytes;
}

/// A float is overwritten where it lies. An integer may change its width and a drop shortens lists, so those
/// entries are written anew and spliced in.
class Editor {
 public:
  /// `example` points into `payload`.
  Editor(std::string& payload, const Example& example, const Sample& sample)
      : payload_(payload), fields_(example), sample_(sample), dropped_(sample.objects.size()) {}

  void operator()(const SetBox& edit) {
    const Box& before = sample_.objects.at(edit.object).box.value();
    for (std::size_t slot = 0; slot < before.size(); ++slot) set_float(before[slot], edit.box[slot]);
  }

  void operator()(const SetPoint& edit) {
    const Keypoint& before = sample_.objects.at(edit.object).keypoints.at(edit.point);
    set_float(before.x, edit.x);
    set_float(before.y, edit.y);
  }

  void operator()(const SetSize& edit) {
    set_side(Field::width, sample_.width, edit.width);
    set_side(Field::height, sample_.height, edit.height);
  }

  void operator()(const SetClassId& edit) { integers_[Field::class_id][edit.object] = edit.id; }

  void operator()(const ClearPoint& edit) {
    const Object& object = sample_.objects.at(edit.object);
    const Keypoint& point = object.keypoints.at(edit.point);
    const Value unlabelled = Value::computed(std::numeric_limits<double>::quiet_NaN());
    set_float(point.x, unlabelled);
    set_float(point.y, unlabelled);
    if (point.visibility.present()) {
      integers_[Field::point_visibility][edit.object * object.keypoints.size() + edit.point] = 0;
    }
    cleared_[edit.object].insert(edit.point);
  }

  void operator()(const DropObject& edit) { dropped_.at(edit.object) = true; }
  void operator()(const DropSample& /*edit*/) {}
  void operator()(const SyncCopies& /*edit*/) {}

  std::string result() {
    recount_points();
    for (const auto& [field, replacements] : integers_) write_integers(field, replacements);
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
      std::int64_t& total = integers_[Field::point_total][index];
      for (std::uint32_t i = 0; i < object.keypoints.size(); ++i) {
        const Keypoint& point = object.keypoints[i];
        const bool labelled =
            point.visibility.present() ? point.visibility.number > 0 : point.x.finite() && point.y.finite();
        if (labelled && !cleared.contains(i)) ++total;
      }
    }
  }

  void write_integers(Field field, const Replacements& replacements) {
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
      writer.add(varint(replacements.at(object)));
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
      if (const auto found = replacements.find(at); found != replacements.end()) {
        writer.add(varint(found->second));
      } else {
        writer.add(element);
      }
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
  std::map<Field, Replacements> integers_;
  std::map<std::uint32_t, std::set<std::uint32_t>> cleared_;  // Points, by object.
  std::map<const Feature*, std::string> entries_;             // Their new bytes.
  std::string added_;                                         // Entries for keys that the record lacks.
};

}  // namespace

std::string edit_example(std::string payload, const Sample& sample, std::span<const Edit> edits) {
  Example example;
  if (!parse_example(payload, example)) throw Error("it is not a tf.Example");
  Editor editor(payload, example, sample);
  for (const Edit& edit : edits) std::visit(editor, edit);
  return editor.result();
}

}  // namespace dsvalidate::tfrecord
