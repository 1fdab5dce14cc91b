#include "shards/codec.h"

#include <span>

#include "base/text.h"
#include "dsvalidate/rules.h"
#include "part.pb.h"

namespace dsvalidate::shards {

// Static, since an unnamed namespace would hide the public overloads from the rest of this folder.

template <typename Message>
using List = google::protobuf::RepeatedPtrField<Message>;
using Numbers = google::protobuf::RepeatedField<std::uint64_t>;

template <typename Value>
static std::optional<Value> if_present(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

template <typename Map>
static void store(const Map& counts, List<stored::Count>& out) {
  for (const auto& [name, count] : counts) {
    stored::Count& entry = *out.Add();
    entry.set_name(name);
    entry.set_count(count);
  }
}

template <typename Map>
static void load(const List<stored::Count>& in, Map& counts) {
  for (const stored::Count& entry : in) counts[entry.name()] = entry.count();
}

template <typename Map>
static void store(const Map& counts, List<stored::NumberCount>& out) {
  for (const auto& [number, count] : counts) {
    stored::NumberCount& entry = *out.Add();
    entry.set_number(static_cast<std::int64_t>(number));
    entry.set_count(count);
  }
}

template <typename Map>
static void load(const List<stored::NumberCount>& in, Map& counts) {
  for (const stored::NumberCount& entry : in)
    counts[static_cast<typename Map::key_type>(entry.number())] = entry.count();
}

static void store(std::span<const std::uint64_t> counts, Numbers& out) {
  out.Add(counts.begin(), counts.end());
}

static void store(std::span<const Bucket> buckets, Numbers& out) {
  for (const Bucket& bucket : buckets) out.Add(bucket.count);
}

/// A later release may have more of them.
static void load(const Numbers& in, std::span<std::uint64_t> counts) {
  if (in.size() > std::ssize(counts)) throw BadValue("a list of counts is too long");
  std::copy(in.begin(), in.end(), counts.begin());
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

static void store(const CauseEvidence& causes, stored::Causes& out) {
  out.set_boxes(causes.boxes);
  out.set_bad(causes.bad);
  out.set_like_percent(causes.like_percent);
  store(causes.fitting, *out.mutable_fitting());
  store(causes.stuck, *out.mutable_stuck());
  store(causes.refuting, *out.mutable_refuting());
}

static CauseEvidence load(const stored::Causes& in) {
  CauseEvidence causes{.boxes = in.boxes(), .bad = in.bad(), .like_percent = in.like_percent()};
  load(in.fitting(), causes.fitting);
  load(in.stuck(), causes.stuck);
  load(in.refuting(), causes.refuting);
  return causes;
}

using Scores = google::protobuf::RepeatedField<std::int64_t>;

static void store(const Streak& streak, Scores& out) {
  for (const Stretch& stretch : {streak.whole, streak.head, streak.tail, streak.best}) {
    for (const std::int64_t number : {stretch.score, stretch.all, stretch.bad, stretch.first_row})
      out.Add(number);
  }
}

static void load(const Scores& in, std::span<std::int64_t> numbers) {
  // Far beyond any dataset, and far from overflowing when summed.
  constexpr std::int64_t kMost = 1LL << 44;
  if (in.size() > std::ssize(numbers) ||
      std::ranges::any_of(in, [](auto n) { return n > kMost || n < -kMost; }))
    throw BadValue("a list of scores is out of range");
  std::copy(in.begin(), in.end(), numbers.begin());
}

static Streak load_streak(const Scores& in, std::size_t rows) {
  std::array<std::int64_t, 16> n{};
  load(in, n);
  const auto stretch = [&](std::size_t i) {
    if (n[i + 3] < 0 || std::cmp_greater(n[i + 3], rows))
      throw BadValue("it cites an image that it does not list");
    return Stretch{n[i], n[i + 1], n[i + 2], n[i + 3]};
  };
  return {stretch(0), stretch(4), stretch(8), stretch(12)};
}

static void store(const std::string& name, std::span<const Spread::Share> shares,
                  stored::Spread::Shares& out) {
  out.set_name(name);
  for (const auto [all, bad] : shares) {
    out.add_all_and_bad(all);
    out.add_all_and_bad(bad);
  }
}

static std::vector<Spread::Share> load(const stored::Spread::Shares& in) {
  std::vector<std::int64_t> numbers(in.all_and_bad_size() + 1);
  load(in.all_and_bad(), numbers);
  std::vector<Spread::Share> shares;
  for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) shares.push_back({numbers[i], numbers[i + 1]});
  return shares;
}

static void store(const Spread& spread, stored::Spread& out) {
  out.mutable_counts()->Add(spread.counts.begin(), spread.counts.end());
  for (const Support& support : spread.readings) {
    stored::Spread::Support& entry = *out.add_readings();
    entry.mutable_counts()->Add(support.counts.begin(), support.counts.end());
    store(support.streak, *entry.mutable_streak());
  }
  store(spread.outside, *out.mutable_outside());
  store(spread.invalid, *out.mutable_invalid());
  store(spread.unreadable, *out.mutable_unreadable());
  for (const auto& [name, share] : spread.invalid_by_class)
    store(name, {&share, 1}, *out.add_invalid_by_class());
  for (const auto& [animal, shares] : spread.broken_points)
    store(animal.second, shares, *out.add_broken_points());
}

static Spread load(const stored::Spread& in, std::size_t rows) {
  Spread spread{.outside = load_streak(in.outside(), rows),
                .invalid = load_streak(in.invalid(), rows),
                .unreadable = load_streak(in.unreadable(), rows)};
  load(in.counts(), spread.counts);
  for (int i = 0; i < std::min<int>(in.readings_size(), kMisreadings); ++i) {
    load(in.readings(i).counts(), spread.readings[i].counts);
    spread.readings[i].streak = load_streak(in.readings(i).streak(), rows);
  }
  for (const auto& entry : in.invalid_by_class()) {
    for (const Spread::Share& share : load(entry)) spread.invalid_by_class[entry.name()] = share;
  }
  for (const auto& entry : in.broken_points()) spread.broken_points[{0, entry.name()}] = load(entry);
  return spread;
}

static std::uint64_t checked_row(std::uint64_t row, const ImageIndex& index) {
  if (row >= index.rows.size()) throw BadValue("it cites an image that it does not list");
  return row;
}

static void store(const PoseUsage& pose, stored::Pose& out) {
  for (const auto& [file, counts] : pose.files) {
    out.set_points(counts.points);
    out.set_blank(counts.blank);
  }
  for (const auto& [name, part] : pose.parts) {
    stored::Pose::BodyPart& entry = *out.add_parts();
    entry.set_name(name);
    entry.set_labelled(part.labelled);
    store(part.gaps.bins, *entry.mutable_gaps());
    store(part.spans.bins, *entry.mutable_spans());
    for (const PoseUsage::Candidate& candidate : part.candidates) {
      stored::Pose::Candidate& point = *entry.add_candidates();
      point.set_label(candidate.label);
      point.set_row(candidate.row);
      point.set_object(candidate.object);
      point.set_point(candidate.point);
      point.set_all_labelled(candidate.all_labelled);
      point.set_x(candidate.x);
      point.set_y(candidate.y);
      point.set_gap(candidate.gap);
      point.set_span(candidate.span);
    }
  }
  for (const PoseUsage::Stretch& stretch : pose.stretches) {
    stored::Pose::Stretch& entry = *out.add_stretches();
    entry.set_first_row(stretch.first_row);
    entry.set_rows(stretch.rows);
    entry.set_points(stretch.points);
  }
}

static LogHistogram load_histogram(const List<stored::NumberCount>& in) {
  LogHistogram histogram;
  load(in, histogram.bins);
  for (const auto& [bin, count] : histogram.bins) histogram.count += count;
  return histogram;
}

static PoseUsage load(const stored::Pose& in, std::uint32_t file, const ImageIndex& index) {
  PoseUsage pose;
  if (in.has_points()) pose.files[file] = {in.points(), in.blank()};
  for (const stored::Pose::BodyPart& entry : in.parts()) {
    PoseUsage::Part& part = pose.parts[entry.name()];
    part = {entry.labelled(), load_histogram(entry.gaps()), load_histogram(entry.spans()), {}};
    for (const stored::Pose::Candidate& point : entry.candidates()) {
      part.candidates.push_back({.label = point.label(),
                                 .row = checked_row(point.row(), index),
                                 .object = point.object(),
                                 .point = point.point(),
                                 .all_labelled = point.all_labelled(),
                                 .x = point.x(),
                                 .y = point.y(),
                                 .gap = point.gap(),
                                 .span = point.span()});
    }
  }
  for (const stored::Pose::Stretch& entry : in.stretches()) {
    checked_row(checked_row(entry.first_row(), index) + checked_row(entry.rows() - 1, index), index);
    pose.stretches.push_back({entry.first_row(), entry.rows(), entry.points()});
  }
  return pose;
}

static void store(const DatasetState& state, stored::State& out) {
  out.set_images(state.images);
  out.set_objects(state.objects);
  out.set_keypoints(state.keypoints);
  out.set_images_probed(state.images_probed);
  out.set_unreadable(state.unreadable);
  store(state.causes, *out.mutable_causes());
  // A record names no split of its own, so there is one at most.
  for (const auto& [split, spread] : state.isolation.splits) store(spread, *out.mutable_spread());
  for (const auto& [text, spelling] : state.classes.texts) {
    stored::Spelling& entry = *out.add_spellings();
    entry.set_text(text);
    entry.set_count(spelling.count);
    for (const ClassUsage::Use& use : spelling.first) {
      stored::Spelling::Use& place = *entry.add_first();
      place.set_row(use.row);
      place.set_object(use.object);
    }
  }
  store(state.classes.ids, *out.mutable_class_ids());
  store(state.pose, *out.mutable_pose());
  for (const auto& [text, remark] : state.remarks) out.add_remarks(text);
}

static void load(const stored::State& in, std::uint32_t file, DatasetState& state) {
  state.images = in.images();
  state.objects = in.objects();
  state.keypoints = in.keypoints();
  state.images_probed = in.images_probed();
  state.unreadable = in.unreadable();
  state.causes = load(in.causes());
  state.isolation.splits[""] = load(in.spread(), state.index.rows.size());
  for (const stored::Spelling& entry : in.spellings()) {
    ClassUsage::Spelling& spelling = state.classes.texts[entry.text()];
    spelling.count = entry.count();
    for (const stored::Spelling::Use& place : entry.first())
      spelling.first.push_back({.row = checked_row(place.row(), state.index), .object = place.object()});
  }
  load(in.class_ids(), state.classes.ids);
  state.pose = load(in.pose(), file, state.index);
  for (const std::string& text : in.remarks()) state.remarks[text] = {1, file, file};
}

static void store(const Statistics& statistics, stored::Statistics& out) {
  out.set_images(statistics.total.images);
  out.set_empty_images(statistics.total.empty_images);
  out.set_objects(statistics.total.objects);
  out.set_keypoints(statistics.total.keypoints);
  store(statistics.total.classes, *out.mutable_classes());
  store(statistics.images_by_objects, *out.mutable_images_by_objects());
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
  store(boxes.grid, *out.mutable_grid());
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
  load(in.classes(), statistics.total.classes);
  load(in.images_by_objects(), statistics.images_by_objects);
  for (const stored::Statistics::ImageSize& entry : in.image_sizes())
    statistics.image_sizes[{entry.width(), entry.height()}] = entry.count();
  BoxStatistics& boxes = statistics.boxes;
  boxes.valid = in.valid_boxes();
  boxes.invalid = in.invalid_boxes();
  load(in.by_pixels(), boxes.by_pixels);
  load(in.by_share(), boxes.by_share);
  load(in.by_shape(), boxes.by_shape);
  load(in.grid(), boxes.grid);
  for (const stored::Statistics::Coverage& entry : in.parts())
    statistics.points.push_back({entry.name(), entry.objects(), entry.labelled(), entry.occluded()});
  return statistics;
}

static void store(const FixCounts& counts, stored::Tally& out) {
  out.set_changed(counts.changed);
  out.set_boxes_dropped(counts.boxes_dropped);
  store(counts.changes, *out.mutable_changes());
  store(counts.dropped, *out.mutable_dropped());
  store(counts.dropped_for_size, *out.mutable_dropped_for_size());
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
  load(in.changes(), counts.changes);
  load(in.dropped(), counts.dropped);
  load(in.dropped_for_size(), counts.dropped_for_size);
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
                                     static_cast<std::uint16_t>(in.saved_log_length())}});
  index.texts += in.name();
}

void store(const Totals& totals, stored::Totals& out) {
  store(totals.state, *out.mutable_state());
  store(totals.statistics, *out.mutable_statistics());
  out.mutable_trial()->set_touched(totals.trial.touched);
  store(totals.trial.objects_by_class, *out.mutable_trial()->mutable_objects_by_class());
  store(totals.trial.with_real_sizes, *out.mutable_trial()->mutable_with_real_sizes());
  store(totals.fixed, *out.mutable_tally());
}

void load(const stored::Totals& in, std::uint32_t file, Totals& totals) {
  load(in.state(), file, totals.state);
  totals.statistics = load(in.statistics());
  totals.trial = {.touched = in.trial().touched(), .with_real_sizes = load(in.trial().with_real_sizes())};
  load(in.trial().objects_by_class(), totals.trial.objects_by_class);
  totals.fixed = load(in.tally());
}

}  // namespace dsvalidate::shards
