#include "lint/findings.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "checks/geometry.h"
#include "dsvalidate/error.h"

namespace dsvalidate {
namespace {

std::size_t number_of(const Rule& rule) { return static_cast<std::size_t>(&rule - rules().data()); }

/// The rules that an id, a family such as "box" or "box-", or a glob names.
std::vector<std::size_t> matching(const std::string& pattern) {
  if (const Rule* exact = find_rule(pattern)) return {number_of(*exact)};
  const std::string glob = is_glob(pattern) ? pattern : pattern + (pattern.ends_with('-') ? "*" : "-*");
  std::vector<std::size_t> found;
  for (const Rule& rule : rules()) {
    if (glob_matches(glob, std::string(rule.id))) found.push_back(number_of(rule));
  }
  if (found.empty()) rule_named(pattern);
  return found;
}

/// Baselines store what this gives, so neither its steps nor their order may change.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view text) {
    hash_ = XXH3_64bits_withSeed(text.data(), text.size(), hash_);
    return *this;
  }
  Fingerprint& add(double number) {
    // As a float32, so that a tool which writes the same numbers with other last digits changes nothing.
    const auto bits =
        std::bit_cast<std::uint32_t>(std::isnan(number) ? -0.0F : static_cast<float>(number) + 0.0F);
    const std::array<char, 4> bytes{static_cast<char>(bits), static_cast<char>(bits >> 8),
                                    static_cast<char>(bits >> 16), static_cast<char>(bits >> 24)};
    return add({bytes.data(), bytes.size()});
  }
  std::uint64_t value() const { return hash_; }

 private:
  std::uint64_t hash_ = 0;
};

Fingerprint fingerprint_of(const Finding& finding, std::string_view image) {
  return Fingerprint()
      .add(finding.rule)
      .add(image)
      .add(finding.label)
      .add(finding.individual)
      .add(finding.keypoint);
}

/// Counts and offsets in a message change as a dataset grows; the rest tells one problem of a file from
/// another.
std::string without_digits(std::string text) {
  std::erase_if(text, [](char c) { return ascii::is_digit(c) || c == ','; });
  return text;
}

/// Adds the numbers and the quoted texts of a message. Its other words may change between releases, and a
/// number that gives a place changes as a dataset grows.
void add_values(std::string_view message, Fingerprint& print) {
  constexpr std::array<std::string_view, 6> kPlaces{"line", "column", "byte", "offset", "record", "object"};
  const auto take = [](std::string_view& text, char separator, bool& more) {
    const std::size_t end = text.find(separator);
    const std::string_view part = text.substr(0, end);
    more = end != std::string_view::npos;
    text.remove_prefix(more ? end + 1 : text.size());
    return part;
  };
  bool quoted = false;
  for (bool more_pieces = true; more_pieces;) {
    std::string_view piece = take(message, '"', more_pieces);
    if (std::exchange(quoted, !quoted)) {
      print.add(piece);
      continue;
    }
    std::string_view before;
    for (bool more_words = true; more_words;) {
      std::string_view word = take(piece, ' ', more_words);
      if (word.starts_with('(')) word.remove_prefix(1);
      while (word.ends_with(',') || word.ends_with(';') || word.ends_with(':') || word.ends_with(')'))
        word.remove_suffix(1);
      const std::size_t first = word.starts_with('-') ? 1 : 0;
      const bool number = first < word.size() && ascii::is_digit(word[first]);
      if (number && std::ranges::find(kPlaces, before) == kPlaces.end()) print.add(word);
      before = word;
    }
  }
}

Fingerprint detail_of(const Problem& problem) {
  Fingerprint print;
  print.add(problem.variant).add(problem.evidence);
  if (problem.point) print.add(static_cast<double>(*problem.point));
  if (problem.evidence.empty() && problem.cases == 0) add_values(problem.message, print);
  return print;
}

std::uint64_t detail_in_sample(const Problem& problem, const Sample& sample) {
  Fingerprint print = detail_of(problem);
  // Points that have lost their position are alike, and their objects are not.
  if (problem.point && problem.object && *problem.object < sample.objects.size()) {
    if (const std::optional<Box>& box = sample.objects[*problem.object].box) {
      for (const Value& value : *box) print.add(value.number);
    }
  }
  if (sample.kind == Sample::Kind::damage && sample.record) print.add(std::to_string(sample.source.offset));
  const bool of_pixels = problem.rule.starts_with("image-") && problem.rule != "image-size-invalid";
  if (of_pixels && sample.probed) print.add(std::to_string(sample.probed->key));
  return print.value();
}

Finding make_finding(Place place, const Problem& problem, const Verdict& verdict) {
  Finding finding;
  static_cast<Place&>(finding) = std::move(place);
  if (problem.line > 0) finding.line = problem.line;
  if (problem.offset) finding.offset = problem.offset;
  finding.rule = problem.rule;
  finding.severity = verdict.severity;
  finding.effect = verdict.effect;
  finding.message = problem.message;
  finding.consequence = verdict.consequence;
  finding.best_iou = problem.best_iou;
  finding.cases = problem.cases;
  return finding;
}

}  // namespace

const Rule& rule_named(std::string_view id) {
  if (const Rule* rule = find_rule(id)) return *rule;
  std::vector<std::string> ids;
  for (const Rule& rule : rules()) ids.emplace_back(rule.id);
  const std::string guess = did_you_mean(id, ids);
  throw Error(fmt::format("there is no rule {}{}", in_quotes(id),
                          guess.empty() ? "; `dsvalidate rules` lists them" : guess));
}

RuleSettings::RuleSettings(const Options& options)
    : settings_(rules().size(), {.on = options.select.empty()}) {
  for (const auto& [id, level] : options.levels) {
    Setting& setting = settings_[number_of(rule_named(id))];
    setting = {setting.on && level.has_value(), level};
  }
  for (const std::string& pattern : options.select) {
    for (const std::size_t i : matching(pattern)) settings_[i].on = true;
  }
  for (const std::string& pattern : options.ignore) {
    for (const std::size_t i : matching(pattern)) settings_[i].on = false;
  }
}

bool RuleSettings::is_on(RuleId rule) const { return settings_[number_of(rule_named(rule))].on; }

Verdict RuleSettings::adjust(const Problem& problem, Verdict verdict) const {
  const Setting& setting = settings_[number_of(rule_named(problem.rule))];
  verdict.reported = verdict.reported && setting.on;
  if (problem.severity != Severity::note) verdict.severity = setting.level.value_or(verdict.severity);
  return verdict;
}

Place place_in(const Dataset& dataset, const Sample& sample, std::optional<std::uint32_t> object,
               std::optional<std::uint32_t> point) {
  Place place{.file = file_name(dataset, sample.file),
              .record = sample.record,
              .image = sample.image,
              .object = object,
              .point = point};
  if (sample.line > 0) place.line = sample.line;
  if (!object || *object >= sample.objects.size()) return place;
  const Object& found = sample.objects[*object];
  if (found.line > 0) place.line = found.line;
  place.label = found.label.value_or("");
  place.annotation = found.id;
  place.individual = found.individual;
  if (point) place.keypoint = point_name(found, *point);
  return place;
}

Finding finding_in_sample(const Problem& problem, const Verdict& verdict, const Dataset& dataset,
                          const Sample& sample) {
  Finding finding = make_finding(place_in(dataset, sample, problem.object, problem.point), problem, verdict);
  Fingerprint print = fingerprint_of(finding, finding.image);
  if (problem.object && *problem.object < sample.objects.size()) {
    const Object& object = sample.objects[*problem.object];
    if (!object.label) print.add(static_cast<double>(object.class_id.value_or(0)));
    if (problem.point && *problem.point < object.keypoints.size()) {
      const Keypoint& point = object.keypoints[*problem.point];
      print.add(point.x.number).add(point.y.number);
    } else if (object.bounds() != nullptr) {
      for (const Value& value : *object.bounds()) print.add(value.number);
    }
  } else if (sample.kind != Sample::Kind::image) {
    print.add(path::name(finding.file)).add(without_digits(problem.message));
  }
  if (sample.image.empty() && sample.embedded_crc) print.add(static_cast<double>(*sample.embedded_crc));
  finding.fingerprint = print.value();
  finding.detail = detail_in_sample(problem, sample);
  // The defect grows with each object that is lost along with it.
  if (verdict.loss >= Loss::labels && finding.cases == 0) finding.cases = sample.objects.size();
  return finding;
}

Finding late_finding(const LateProblem& late, const Verdict& verdict, const Dataset& dataset,
                     const ImageIndex& index) {
  Place place{.file = late.file.empty() ? dataset.path : late.file,
              .object = late.problem.object,
              .label = late.label,
              .individual = late.individual,
              .point = late.problem.point,
              .keypoint = late.keypoint};
  if (late.row) {
    const ImageIndex::Row& row = index.rows[*late.row];
    place.file = file_name(dataset, row.file);
    place.image = index.name(row);
    if (row.record != ImageIndex::kNoRecord) place.record = row.record;
    if (row.line > 0) place.line = row.line;
  }
  Finding finding = make_finding(std::move(place), late.problem, verdict);
  finding.fingerprint =
      fingerprint_of(finding, late.identity.empty() ? finding.image : late.identity).value();
  finding.detail = detail_of(late.problem).value();
  return finding;
}

}  // namespace dsvalidate
