#include "shards/codec.h"

#include <span>

#include "base/text.h"
#include "checks/stored.h"
#include "dsvalidate/rules.h"
#include "images.pb.h"

namespace dsvalidate::shards {

// Static, since an unnamed namespace would hide the public overloads from the rest of this folder.

template <typename Value>
static std::optional<Value> if_present(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

static void store(std::span<const Bucket> buckets, Numbers& out) {
  for (const Bucket& bucket : buckets) out.Add(bucket.count);
}

static void load(const Numbers& in, std::span<Bucket> buckets) {
  if (in.size() > std::ssize(buckets)) throw BadValue("a histogram is too long");
  for (int i = 0; i < in.size(); ++i) buckets[i].count = in[i];
}

/// Records have no lines, annotation ids or named animals.
static void store(const Place& place, stored::Place& out) {
  if (place.record) out.set_record(*place.record);
  if (place.offset) out.set_offset(*place.offset);
  if (place.object) out.set_object(*place.object);
  if (place.point) out.set_point(*place.point);
  out.set_image(place.image);
  out.set_label(place.label);
  out.set_keypoint(place.keypoint);
}

static Place load(const stored::Place& in) {
  return {.record = if_present(in.has_record(), in.record()),
          .offset = if_present(in.has_offset(), in.offset()),
          .image = in.image(),
          .object = if_present(in.has_object(), in.object()),
          .label = in.label(),
          .point = if_present(in.has_point(), in.point()),
          .keypoint = in.keypoint()};
}

static void store(const Statistics& statistics, stored::Statistics& out) {
  out.set_images(statistics.total.images);
  out.set_empty_images(statistics.total.empty_images);
  out.set_objects(statistics.total.objects);
  out.set_keypoints(statistics.total.keypoints);
  store_counts(statistics.total.classes, *out.mutable_classes());
  store_counts(statistics.images_by_objects, *out.mutable_images_by_objects());
  for (const auto& [size, count] : statistics.image_sizes) {
    stored::Statistics::ImageSize& entry = *out.add_image_sizes();
    entry.set_width(size.first);
    entry.set_height(size.second);
    entry.set_count(count);
  }
  const BoxStatistics& boxes = statistics.boxes;
  out.set_valid_boxes(boxes.valid);
  out.set_invalid_boxes(boxes.invalid);
  store(boxes.by_pixels, *out.mutable_by_pixels());
  store(boxes.by_share, *out.mutable_by_share());
  store(boxes.by_shape, *out.mutable_by_shape());
  store_counts(boxes.grid, *out.mutable_grid());
  for (const PointCoverage& part : statistics.points) {
    stored::Statistics::Coverage& entry = *out.add_parts();
    entry.set_name(part.name);
    entry.set_objects(part.objects);
    entry.set_labelled(part.labelled);
    entry.set_occluded(part.occluded);
  }
}

static Statistics load(const stored::Statistics& in) {
  Statistics statistics{.total = {in.images(), in.empty_images(), in.objects(), in.keypoints(), {}}};
  load_counts(in.classes(), statistics.total.classes);
  load_counts(in.images_by_objects(), statistics.images_by_objects);
  for (const stored::Statistics::ImageSize& entry : in.image_sizes())
    statistics.image_sizes[{entry.width(), entry.height()}] = entry.count();
  BoxStatistics& boxes = statistics.boxes;
  boxes.valid = in.valid_boxes();
  boxes.invalid = in.invalid_boxes();
  load(in.by_pixels(), boxes.by_pixels);
  load(in.by_share(), boxes.by_share);
  load(in.by_shape(), boxes.by_shape);
  load_counts(in.grid(), boxes.grid);
  for (const stored::Statistics::Coverage& entry : in.parts())
    statistics.points.push_back({entry.name(), entry.objects(), entry.labelled(), entry.occluded()});
  return statistics;
}

static void store(const FixCounts& counts, stored::Tally& out) {
  out.set_changed(counts.changed);
  out.set_boxes_dropped(counts.boxes_dropped);
  store_counts(counts.changes, *out.mutable_changes());
  store_counts(counts.dropped, *out.mutable_dropped());
  store_counts(counts.dropped_for_size, *out.mutable_dropped_for_size());
  out.set_images_left_empty(counts.images_left_empty);
  out.set_images_partly_labelled(counts.images_partly_labelled);
  for (const LeftAlone& refusal : counts.left_alone) {
    stored::Tally::LeftAlone& entry = *out.add_left_alone();
    entry.set_action(refusal.action);
    entry.set_reason(refusal.reason);
    entry.set_count(refusal.count);
    store(refusal.first, *entry.mutable_first());
  }
}

static FixCounts load(const stored::Tally& in) {
  FixCounts counts{.changed = in.changed(),
                   .boxes_dropped = in.boxes_dropped(),
                   .images_left_empty = in.images_left_empty(),
                   .images_partly_labelled = in.images_partly_labelled()};
  load_counts(in.changes(), counts.changes);
  load_counts(in.dropped(), counts.dropped);
  load_counts(in.dropped_for_size(), counts.dropped_for_size);
  for (const stored::Tally::LeftAlone& entry : in.left_alone())
    counts.left_alone.push_back({entry.action(), entry.reason(), entry.count(), load(entry.first())});
  return counts;
}

void store(const Stamp& stamp, stored::Stamp& out) {
  out.set_size(stamp.size);
  if (stamp.modified) out.set_modified(*stamp.modified);
  out.set_changed(stamp.changed);
}

Stamp load(const stored::Stamp& in) {
  return {in.size(), if_present(in.has_modified(), in.modified()), in.changed()};
}

void store(const Finding& finding, stored::Finding& out) {
  store(static_cast<const Place&>(finding), *out.mutable_place());
  out.set_rule(finding.rule);
  out.set_severity(std::string(name_of(finding.severity)));
  out.set_effect(std::string(name_of(finding.effect)));
  out.set_message(finding.message);
  out.set_consequence(finding.consequence);
  out.set_fix(finding.fix);
  out.set_fingerprint(finding.fingerprint);
  out.set_detail(finding.detail);
  out.set_cases(finding.cases);
  if (finding.best_iou) out.set_best_iou(*finding.best_iou);
}

Finding load(const stored::Finding& in) {
  const std::optional<Severity> severity = severity_named(in.severity());
  const std::optional<Effect> effect = effect_named(in.effect());
  if (find_rule(in.rule()) == nullptr || !severity || !effect)
    throw BadValue("this release does not know a finding of rule " + in_quotes(in.rule()));
  return {
      load(in.place()), in.rule(), *severity, *effect,          in.message(),
      in.consequence(), in.fix(),  0,         in.fingerprint(), if_present(in.has_best_iou(), in.best_iou()),
      in.detail(),      in.cases()};
}

void store(const Change& change, stored::Change& out) {
  store(static_cast<const Place&>(change), *out.mutable_place());
  out.set_action(change.action);
  out.set_rule(change.rule);
  for (const ChangedField& field : change.fields) {
    stored::Change::Field& entry = *out.add_fields();
    entry.set_name(field.name);
    if (field.before) entry.set_before(*field.before);
    if (field.after) entry.set_after(*field.after);
  }
}

Change load(const stored::Change& in) {
  Change change{load(in.place()), in.action(), in.rule(), {}};
  for (const stored::Change::Field& entry : in.fields()) {
    change.fields.push_back({entry.name(), if_present(entry.has_before(), entry.before()),
                             if_present(entry.has_after(), entry.after())});
  }
  return change;
}

std::string stored_picture(const ImageInfo& image) {
  // Spelled so, a new member does not compile until it is stored too.
  const auto& [format, lookalike, width, height, channels, tiff_bits, tiff_pages, trailing_bytes, orientation,
               damage, warning, bytes, key, perceptual_hash, deep_grey, set_by_the_scan] = image;
  stored::Picture out;
  out.set_format(static_cast<std::uint32_t>(format));
  out.set_width(width);
  out.set_height(height);
  out.set_channels(channels);
  out.set_orientation(orientation);
  out.set_bytes(bytes);
  out.set_key(key);
  if (!lookalike.empty()) out.set_lookalike(lookalike);
  if (tiff_bits != 0) out.set_tiff_bits(tiff_bits);
  if (tiff_pages != 0) out.set_tiff_pages(tiff_pages);
  if (trailing_bytes) out.set_trailing_bytes(true);
  if (!damage.empty()) out.set_damage(damage);
  if (!warning.empty()) out.set_warning(warning);
  if (perceptual_hash) out.set_perceptual_hash(*perceptual_hash);
  if (deep_grey) out.set_deep_grey(true);
  return out.SerializeAsString();
}

ImageInfo load_picture(const std::string& bytes) {
  stored::Picture in;
  if (!in.ParseFromString(bytes)) throw Error("what was stored of an image cannot be read");
  return {.format = static_cast<ImageFormat>(in.format()),
          .lookalike = in.lookalike(),
          .width = in.width(),
          .height = in.height(),
          .channels = static_cast<std::uint8_t>(in.channels()),
          .tiff_bits = static_cast<std::uint8_t>(in.tiff_bits()),
          .tiff_pages = static_cast<std::uint16_t>(in.tiff_pages()),
          .trailing_bytes = in.trailing_bytes(),
          .orientation = static_cast<std::uint8_t>(in.orientation()),
          .damage = in.damage(),
          .warning = in.warning(),
          .bytes = in.bytes(),
          .key = in.key(),
          .perceptual_hash = if_present(in.has_perceptual_hash(), in.perceptual_hash()),
          .deep_grey = in.deep_grey()};
}

void store(const Repairs& repairs, stored::Repairs& out) {
  for (const RepairFlag& entry : repair_flags()) {
    if (repairs.*entry.asked) out.add_flags(std::string(entry.flag));
  }
  if (repairs.min_size) {
    out.set_min_size(repairs.min_size->value);
    out.set_min_size_in_pixels(repairs.min_size->in_pixels);
  }
  for (const std::string& rule : repairs.drop) out.add_drop(rule);
  out.set_insist(repairs.insist);
}

Repairs load(const stored::Repairs& in) {
  Repairs repairs{.drop = {in.drop().begin(), in.drop().end()}, .insist = in.insist()};
  if (in.has_min_size()) repairs.min_size = MinSize{in.min_size(), in.min_size_in_pixels()};
  for (const RepairFlag& entry : repair_flags())
    repairs.*entry.asked = std::ranges::count(in.flags(), entry.flag) > 0;
  return repairs;
}

void store(const ImageIndex& index, const ImageIndex::Row& row, stored::Image& out) {
  out.set_record(row.record);
  out.set_name(std::string(index.name(row)));
  out.set_content(row.content);
  out.set_objects(row.objects);
  if (row.arrangement_length > 0) out.set_arrangement(std::string(index.arrangement(row)));
  if (row.perceptual == 0) return;
  out.set_perceptual(row.perceptual);
  out.set_saved_kind(row.saved_as.kind);
  out.set_saved_log_length(row.saved_as.log_length);
}

void load(const stored::Image& in, std::uint32_t file, ImageIndex& index) {
  index.rows.push_back({.key = RecordKey{file, in.record()}.packed(),
                        .record = in.record(),
                        .content = in.content(),
                        .perceptual = in.perceptual(),
                        .text = index.texts.size(),
                        .name_length = static_cast<std::uint32_t>(in.name().size()),
                        .file = file,
                        .splits = (1U << index.split_names.size()) - 1,
                        .saved_as = {static_cast<std::uint16_t>(in.saved_kind()),
                                     static_cast<std::uint16_t>(in.saved_log_length())},
                        .objects = in.objects(),
                        .arrangement_length = static_cast<std::uint32_t>(in.arrangement().size())});
  index.texts += in.name();
  index.texts += in.arrangement();
}

void store(const Totals& totals, stored::Totals& out) {
  totals.state.store(*out.mutable_state());
  store(totals.statistics, *out.mutable_statistics());
  out.mutable_trial()->set_touched(totals.trial.touched);
  store_counts(totals.trial.objects_by_class, *out.mutable_trial()->mutable_objects_by_class());
  totals.trial.with_real_sizes.store(*out.mutable_trial()->mutable_with_real_sizes());
  store(totals.fixed, *out.mutable_tally());
}

void load(const stored::Totals& in, std::uint32_t file, Totals& totals) {
  totals.state.load(in.state(), file);
  totals.statistics = load(in.statistics());
  totals.trial = {.touched = in.trial().touched()};
  totals.trial.with_real_sizes.load(in.trial().with_real_sizes());
  load_counts(in.trial().objects_by_class(), totals.trial.objects_by_class);
  totals.fixed = load(in.tally());
}

}  // namespace dsvalidate::shards
