#include "checks/labels.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "checks/checks.h"
#include "checks/stored.h"
#include "syntax/text_file.h"
#include "trainers/trainer.h"

namespace dsvalidate {
namespace {

std::string_view file_name(const ClassTable& table) { return path::name(table.list().file); }

/// The names to seek a misspelt one among. Every object may need it, so a long map gives only those that
/// come near it in the alphabet.
std::span<const std::string> names_near(const ClassTable& map, std::string_view text) {
  constexpr std::ptrdiff_t kEachSide = 50;
  const std::vector<std::string>& names = map.names();
  if (std::ssize(names) <= 2 * kEachSide) return names;
  const auto place = std::ranges::lower_bound(names, to_lower(trim(text)), {},
                                              [](const std::string& name) { return to_lower(name); });
  const auto middle = std::clamp(place, names.begin() + kEachSide, names.end() - kEachSide);
  return {middle - kEachSide, middle + kEachSide};
}

std::optional<Problem> check_text(const Object& object, const CheckContext& context) {
  const ClassTable& map = *context.label_map;
  const std::string& text = *object.label;
  const auto id = map.id_of(text);
  if (!id) {
    // A name that could not be decoded may well be in the map, and text-encoding gives the cause.
    if (!context.storage.records && !is_utf8(text)) return std::nullopt;
    return Problem{.rule = "label-unknown",
                   .message = fmt::format("class {} is not in {}{}", in_quotes(text), file_name(map),
                                          did_you_mean(text, names_near(map, text))),
                   .variant = "text"};
  }
  if (*id == 0) {
    return Problem{.rule = "label-background",
                   .message = fmt::format("class {} has id 0 in {}, which means background", in_quotes(text),
                                          file_name(map))};
  }
  if (context.loader.class_key == Loader::ClassKey::text_then_id && object.class_id &&
      *object.class_id != *id) {
    return Problem{.rule = "label-mismatch",
                   .message = fmt::format("the class id is {}, but {} has id {} in {}", *object.class_id,
                                          in_quotes(text), *id, file_name(map)),
                   .repair = Repair::relabel};
  }
  return std::nullopt;
}

std::optional<Problem> check_id(std::int64_t id, const ClassTable* table, const CheckContext& context) {
  const bool from_one = context.loader.zero_is_background;
  if (id < 0) {
    return Problem{
        .rule = "label-unknown", .message = fmt::format("the class id is {}", id), .variant = "negative"};
  }
  if (id == 0 && from_one) {
    return Problem{.rule = "label-background",
                   .message = "the class id is 0, which means background: ids start at 1"};
  }
  if (table != nullptr && !table->has_id(id)) {
    return Problem{.rule = "label-unknown",
                   .message = fmt::format("class id {} is not in {}, whose last id is {}", id,
                                          file_name(*table), table->largest_id()),
                   .variant = "id"};
  }
  if (table == nullptr && from_one && context.trainer != nullptr &&
      id > context.trainer->num_classes.value_or(id)) {
    return Problem{.rule = "label-unknown",
                   .message = fmt::format("the class id is {}, and num_classes is {}", id,
                                          *context.trainer->num_classes),
                   .variant = "id"};
  }
  return std::nullopt;
}

std::optional<Problem> check_label(const Object& object, const CheckContext& context) {
  const Loader::ClassKey key = context.loader.class_key;
  if (key == Loader::ClassKey::id && object.class_id) {
    if (auto problem = check_id(*object.class_id, context.own_classes, context)) return problem;
  }
  // Given a label map, a trainer goes by the text and ignores the id.
  if (context.label_map != nullptr && object.label) return check_text(object, context);
  if (key == Loader::ClassKey::text_then_id && object.class_id) {
    return check_id(*object.class_id, context.label_map, context);
  }
  return std::nullopt;
}

}  // namespace

void check_labels(const Sample& sample, const CheckContext& context, Problems& problems) {
  if (context.loader.class_key == Loader::ClassKey::none || sample.ids_from_zero) return;
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    if (auto problem = check_label(sample.objects[i], context)) {
      problem->object = i;
      problems.push_back(std::move(*problem));
    }
  }
}

std::string plain_class_name(std::string_view name) {
  std::string result;
  for (const char c : to_lower(trim(name))) {
    const bool gap = c == ' ' || c == '_' || c == '-';
    if (!gap || !result.ends_with(' ')) result += gap ? ' ' : c;
  }
  // "a" and "A" are different classes to those who detect letters.
  return result.size() == 1 ? std::string(name.size() == 1 ? name : trim(name)) : result;
}

namespace {

/// The flag that gives a class its usual spelling, where that is only a matter of text.
std::string respelling_flag(const ClassesOfDataset& dataset, const std::string& text,
                            const std::string& usual) {
  const auto is_declared = [&](const Class& entry) {
    return entry.name == text || entry.display_name == text;
  };
  if (dataset.dataset->storage.editable.class_names == Editable::Names::none || usual != trim(usual) ||
      std::ranges::any_of(dataset.declared->classes, is_declared))
    return {};
  const auto holds_only = [&](std::string_view marks) {
    return std::ranges::all_of(text + usual, [&](char c) {
      return ascii::is_alphanumeric(c) || marks.find(c) != std::string_view::npos;
    });
  };
  if (text.starts_with('-') || !holds_only("_-. ")) return {};
  return fmt::format("--map-class {0}{1}={2}{0}", holds_only("_-.") ? "" : "'", text, usual);
}

void report_spelling(std::size_t dataset, const std::string& text, const ClassUsage::Spelling& spelling,
                     const std::string& usual, std::uint64_t usual_count, const std::string& fix,
                     std::vector<LateProblem>& problems) {
  const std::string message =
      fmt::format("class {} ({}) differs only in case or spacing from {} ({})", in_quotes(text),
                  counted(spelling.count, "object"), in_quotes(usual), counted(usual_count, "object"));
  for (const ClassUsage::Use& use : spelling.first) {
    problems.push_back({.problem = {.rule = "label-spelling",
                                    .message = message,
                                    .object = use.object,
                                    .line = use.line,
                                    .cases = spelling.count > ClassUsage::kMostPlaces ? spelling.count : 1},
                        .dataset = dataset,
                        .row = use.row,
                        .label = text,
                        .fix = fix});
    if (spelling.count > ClassUsage::kMostPlaces) break;
  }
}

void check_spelling(std::span<const ClassesOfDataset> datasets, std::vector<LateProblem>& problems) {
  // Datasets of one format are taken for splits of the same data.
  std::map<std::pair<std::string_view, std::string>, std::map<std::string, std::uint64_t>> families;
  for (const ClassesOfDataset& dataset : datasets) {
    for (const auto& [text, spelling] : dataset.usage->texts) {
      families[{dataset.dataset->storage.format, plain_class_name(text)}][text] += spelling.count;
    }
  }
  // The usual spelling becomes the first of its family.
  for (auto& [key, family] : families) {
    const auto usual = std::ranges::max_element(family, {}, [](const auto& entry) {
      return std::tuple(entry.second, trim(entry.first) == entry.first, std::string_view(entry.first));
    });
    family.erase(family.begin(), usual);
  }
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    for (const auto& [text, spelling] : datasets[d].usage->texts) {
      const auto& [usual, count] =
          *families[{datasets[d].dataset->storage.format, plain_class_name(text)}].begin();
      if (usual == text) continue;
      report_spelling(d, text, spelling, usual, count, respelling_flag(datasets[d], text, usual), problems);
    }
  }
}

bool lists_before(const ClassList* a, const ClassList* b) {
  const auto key = [](const Class& entry) { return std::tie(entry.id, entry.name); };
  return a != b && std::ranges::lexicographical_compare(a->classes, b->classes, {}, key, key);
}

bool uses(const ClassUsage& usage, const Class& entry) {
  return usage.texts.contains(entry.name) ||
         (!entry.display_name.empty() && usage.texts.contains(entry.display_name)) ||
         (entry.id && usage.ids.contains(*entry.id));
}

void check_unused(std::span<const ClassesOfDataset> datasets, std::vector<LateProblem>& problems) {
  std::map<const ClassList*, std::vector<const ClassUsage*>, decltype(&lists_before)> users_of(lists_before);
  for (const ClassesOfDataset& dataset : datasets) {
    if (!dataset.usage->texts.empty() || !dataset.usage->ids.empty())
      users_of[dataset.declared].push_back(dataset.usage);
  }
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    const ClassList& list = *datasets[d].declared;
    // Of equal lists, the first is reported.
    const std::vector<const ClassUsage*> users = std::exchange(users_of[&list], {});
    if (users.empty()) continue;
    for (const Class& entry : list.classes) {
      if (entry.may_be_unused ||
          std::ranges::any_of(users, [&](const auto* usage) { return uses(*usage, entry); })) {
        continue;
      }
      const std::string id = entry.id ? fmt::format(" (id {})", *entry.id) : "";
      problems.push_back(
          {.problem = {.rule = "class-unused",
                       .message = fmt::format("class {}{} has no object", in_quotes(entry.name), id)},
           .dataset = d,
           .file = list.file,
           .label = entry.name});
    }
  }
}

bool hides_a_class(const Problem& problem, const Sample& sample) {
  if (problem.object && *problem.object < sample.objects.size())
    return problem.rule == "file-malformed" && !sample.objects[*problem.object].class_id;
  return sample.kind == Sample::Kind::damage || problem.variant == "unread" ||
         (problem.rule == "file-malformed" && sample.objects.empty());
}

}  // namespace

void ClassUsage::add(const Seen& seen) {
  constexpr std::size_t kUsualPlaces = 32;  // In one batch.
  const Sample& sample = seen.sample;
  for (const Problem& problem : sample.problems) hidden += hides_a_class(problem, sample) ? 1 : 0;
  if (!seen.has_row()) return;
  auto* const of_split = sample.splits.empty() ? nullptr : &ids_by_split[sample.splits[0]];
  for (std::uint32_t i = 0; i < sample.objects.size(); ++i) {
    const Object& object = sample.objects[i];
    if (object.label) {
      Spelling& spelling = texts.of(*object.label);
      if (spelling.count == 0) spelling.first.reserve(kUsualPlaces);
      if (spelling.count++ < kMostPlaces)
        spelling.first.push_back({seen.row, i, static_cast<std::uint32_t>(object.line)});
      if (object.class_id) ++spelling.ids[*object.class_id];
    } else if (object.class_id && !sample.ids_from_zero) {
      ++ids.of(*object.class_id);
      if (of_split != nullptr) ++of_split->of(*object.class_id);
    }
  }
}

void ClassUsage::merge(const ClassUsage& later, std::uint64_t rows_before) {
  for (const auto& [text, theirs] : later.texts) {
    Spelling& ours = texts[text];
    ours.count += theirs.count;
    for (const auto& [id, count] : theirs.ids) ours.ids[id] += count;
    for (Use use : theirs.first) {
      if (ours.first.size() == kMostPlaces) break;
      use.row += rows_before;
      ours.first.push_back(use);
    }
  }
  for (const auto& [id, count] : later.ids) ids[id] += count;
  for (const auto& [split, theirs] : later.ids_by_split) {
    auto& ours = ids_by_split[split];
    for (const auto& [id, count] : theirs) ours[id] += count;
  }
  hidden += later.hidden;
}

void ClassUsage::store(stored::State& out) const {
  for (const auto& [text, spelling] : texts) {
    stored::Spelling& entry = *out.add_spellings();
    entry.set_text(text);
    entry.set_count(spelling.count);
    store_counts(spelling.ids, *entry.mutable_ids());
    for (const Use& use : spelling.first) {
      stored::Spelling::Use& place = *entry.add_first();
      place.set_row(use.row);
      place.set_object(use.object);
    }
  }
  store_counts(ids, *out.mutable_class_ids());
  out.set_hidden_classes(hidden);
}

void ClassUsage::load(const stored::State& in, const Origin& origin) {
  for (const stored::Spelling& entry : in.spellings()) {
    Spelling& spelling = texts[entry.text()];
    spelling.count = entry.count();
    load_counts(entry.ids(), spelling.ids);
    for (const stored::Spelling::Use& place : entry.first())
      spelling.first.push_back({.row = checked_row(place.row(), origin.index), .object = place.object()});
  }
  load_counts(in.class_ids(), ids);
  hidden = in.hidden_classes();
}

void check_class_usage(std::span<const ClassesOfDataset> datasets, std::vector<LateProblem>& problems) {
  check_spelling(datasets, problems);
  check_unused(datasets, problems);
}

}  // namespace dsvalidate
