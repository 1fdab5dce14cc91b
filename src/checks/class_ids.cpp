#include "checks/class_ids.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "formats/layout.h"

namespace dsvalidate {
namespace {

ClassScope scope_of_dataset(const ClassesOfDataset& owner, std::size_t number) {
  const ClassUsage& usage = *owner.usage;
  ClassScope scope{.owner = &owner,
                   .dataset = number,
                   .split = owner.dataset->split,
                   .list = *owner.numbering,
                   .uses = usage.ids};
  const bool from_pairs = scope.list.classes.empty() && owner.dataset->storage.records;
  // Given a label map, a trainer goes by the text.
  const bool by_text = owner.syntax == ClassSyntax::label_map;
  for (const auto& [text, spelling] : usage.texts) {
    if (by_text || spelling.ids.empty()) continue;
    for (const auto& [id, count] : spelling.ids) scope.uses[id] += count;
    const auto usual =
        std::ranges::max_element(spelling.ids, {}, [](const auto& entry) { return entry.second; });
    if (from_pairs) scope.list.classes.push_back({.id = usual->first, .name = text});
  }
  for (const Class& entry : scope.list.classes) {
    for (const std::string* text : {&entry.name, &entry.display_name}) {
      const auto spelling = usage.texts.find(*text);
      if (by_text && entry.id && spelling != usage.texts.end())
        scope.uses[*entry.id] += spelling->second.count;
    }
  }
  return scope;
}

ClassScope scope_of_folder(const ClassesOfDataset& owner, std::size_t number, const SplitClasses& own) {
  ClassScope scope{.owner = &owner,
                   .dataset = number,
                   .split = own.split,
                   .folder = path::parent(own.list.file),
                   .list = own.list,
                   .uses = owner.usage->ids};
  if (const auto ids = owner.usage->ids_by_split.find(own.split); ids != owner.usage->ids_by_split.end())
    std::erase_if(scope.uses, [&](const auto& use) { return !ids->second.contains(use.first); });
  return scope;
}

/// A name with a star for each word that names a split.
std::string without_split(std::string_view name, bool keep_digits) {
  std::string rest;
  for (std::size_t at = 0; at < name.size();) {
    std::size_t end = at;
    while (end < name.size() && ascii::is_letter(name[end])) ++end;
    const std::string_view word = name.substr(at, std::max<std::size_t>(end - at, 1));
    at += word.size();
    if (keep_digits || !ascii::is_digit(word[0])) rest += layout::split_named(word).empty() ? word : "*";
  }
  return rest;
}

/// Whether one has all the classes of the other.
bool share_classes(const ClassScope& one, const ClassScope& other) {
  return std::ranges::count(counterparts(one, other), nullptr) == 0 ||
         std::ranges::count(counterparts(other, one), nullptr) == 0;
}

/// The scopes of one split, by their paths. Those of neighbours part at the splits' names, and those of twins
/// differ in nothing else.
class SplitIndex {
 public:
  SplitIndex(const std::vector<ClassScope>& scopes, const std::vector<std::size_t>& members)
      : scopes_(scopes) {
    for (const std::size_t number : members) {
      const ClassScope& scope = scopes[number];
      first_of_dataset_.try_emplace(scope.dataset, number);
      for (const auto& [stem, rest] : forks_of(scope)) {
        Fork& fork = forks_[stem];
        fork.members.push_back(number);
        for (const bool digits : {false, true})
          fork.first_by_rest.try_emplace({digits, without_split(rest, digits)}, number);
      }
    }
  }

  /// The first twin of a scope of another split; or else its one neighbour with the same classes.
  std::optional<std::size_t> reference_for(const ClassScope& scope) const {
    // Among more, one that happens to have the classes is no sign of the same data.
    constexpr std::size_t kMostNeighbours = 100;
    const bool digits = scope.owner->dataset->layout != Dataset::Layout::shards;
    std::vector<std::size_t> twins;
    std::vector<std::size_t> neighbours;
    if (const auto own = first_of_dataset_.find(scope.dataset); own != first_of_dataset_.end())
      twins.push_back(own->second);
    for (const auto& [stem, rest] : forks_of(scope)) {
      const auto fork = forks_.find(stem);
      if (fork == forks_.end()) continue;
      const auto& [members, first_by_rest] = fork->second;
      const auto twin = first_by_rest.find({digits, without_split(rest, digits)});
      if (twin != first_by_rest.end()) twins.push_back(twin->second);
      const auto some = std::span(members).first(std::min(members.size(), kMostNeighbours + 1));
      neighbours.insert(neighbours.end(), some.begin(), some.end());
    }
    if (!twins.empty()) return std::ranges::min(twins);
    if (neighbours.size() > kMostNeighbours) return std::nullopt;
    std::erase_if(neighbours, [&](std::size_t number) { return !share_classes(scope, scopes_[number]); });
    return neighbours.size() == 1 ? std::optional(neighbours[0]) : std::nullopt;
  }

 private:
  using Stem = std::pair<std::string_view, std::string>;  // A format, and the start of a path.

  struct Fork {
    std::vector<std::size_t> members;
    std::map<std::pair<bool, std::string>, std::size_t> first_by_rest;  // With its digits, and without.
  };

  /// The scope's path, cut before each name that mentions its split.
  static std::vector<std::pair<Stem, std::string>> forks_of(const ClassScope& scope) {
    const std::string place = path::normal(scope.place());
    std::vector<std::pair<Stem, std::string>> forks;
    std::size_t at = 0;
    for (const std::string_view name : split(place, '/')) {
      if (layout::split_mentioned(name) == scope.split)
        forks.emplace_back(Stem(scope.owner->dataset->storage.format, place.substr(0, at)), place.substr(at));
      at += name.size() + 1;
    }
    return forks;
  }

  const std::vector<ClassScope>& scopes_;
  std::map<std::size_t, std::size_t> first_of_dataset_;
  std::map<Stem, Fork> forks_;
};

void find_references(std::vector<ClassScope>& scopes) {
  std::map<std::string, std::vector<std::size_t>> by_split;
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    const ClassScope& scope = scopes[i];
    const bool has_parts = scope.folder.empty() && !scope.owner->dataset->split_classes.empty();
    if (!has_parts &&
        std::ranges::any_of(scope.list.classes, [](const Class& entry) { return entry.id.has_value(); }))
      by_split[scope.split].push_back(i);
  }
  const SplitIndex training(scopes, by_split["train"]);
  for (const char* later : {"val", "test"}) {
    for (const std::size_t i : by_split[later]) scopes[i].reference = training.reference_for(scopes[i]);
  }
  std::erase_if(by_split["val"], [&](std::size_t i) { return scopes[i].reference.has_value(); });
  const SplitIndex validation(scopes, by_split["val"]);
  for (const std::size_t i : by_split["test"]) {
    if (!scopes[i].reference) scopes[i].reference = validation.reference_for(scopes[i]);
  }
}

std::set<std::int64_t> ids_in(const ClassList& list) {
  std::set<std::int64_t> ids;
  for (const Class& entry : list.classes) {
    if (entry.id) ids.insert(*entry.id);
  }
  return ids;
}

Problem ids_differ(const ClassScope& scope, const ClassScope& reference,
                   const std::vector<std::size_t>& wrong) {
  constexpr std::size_t kMostNamed = 5;
  const std::vector<const Class*> theirs = counterparts(scope, reference);
  const std::set<const Class*> shared(theirs.begin(), theirs.end());
  std::map<std::optional<std::int64_t>, const Class*> holders;
  for (const Class& entry : reference.list.classes) holders.try_emplace(entry.id, &entry);
  std::vector<std::string> parts;
  bool renamed = false;
  for (const std::size_t i : wrong) {
    const Class& entry = scope.list.classes[i];
    const Class* holder = holders[entry.id];
    const bool taken = holder != nullptr;
    // Each split lacks the other's name for this id, so the two may be one class.
    renamed = renamed || (taken && theirs[i] == nullptr && !shared.contains(holder));
    if (parts.size() == kMostNamed) continue;
    parts.push_back(taken ? fmt::format("id {} is {} here and {} there", *entry.id, in_quotes(entry.name),
                                        in_quotes(holder->name))
                          : fmt::format("{} has id {} here and {} there", in_quotes(entry.name), *entry.id,
                                        *theirs[i]->id));
  }
  if (wrong.size() > parts.size()) parts.push_back(fmt::format("and {} more", wrong.size() - parts.size()));
  std::string message =
      fmt::format("the class ids of {} are not those of {} ({}): {}", scope.split, reference.split,
                  reference.list.file.empty() ? reference.place() : reference.list.file, join(parts, "; "));
  std::set<std::int64_t> declared = ids_in(reference.list);
  const std::int64_t last = *declared.rbegin();
  for (std::int64_t more = std::ranges::count(theirs, nullptr); more > 0 && last < kLargestClassId; --more)
    declared.insert(last + more);
  const std::string obstacle = renamed ? "two names may be one class, which --map-class would settle"
                                       : why_not_renumber(scope, declared);
  if (!obstacle.empty()) message += fmt::format("; they need a look first, since {}", obstacle);
  return {.rule = "class-ids-differ",
          .message = std::move(message),
          .repair = obstacle.empty() ? Repair::align_classes : Repair::none,
          .evidence = join(parts, "; ")};
}

}  // namespace

const Class* ClassScope::most_used(std::span<const Class* const> namesakes) const {
  return std::ranges::max(namesakes, {}, [&](const Class* entry) {
    const auto use = uses.find(entry->id.value_or(-1));
    return std::pair(use == uses.end() ? 0 : use->second, !entry->may_be_unused);
  });
}

std::vector<ClassScope> class_scopes(std::span<const ClassesOfDataset> datasets) {
  std::vector<ClassScope> scopes;
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    scopes.push_back(scope_of_dataset(datasets[d], d));
    for (const SplitClasses& own : datasets[d].dataset->split_classes)
      scopes.push_back(scope_of_folder(datasets[d], d, own));
  }
  find_references(scopes);
  return scopes;
}

std::vector<const Class*> counterparts(const ClassScope& scope, const ClassScope& reference) {
  std::set<std::string_view> own_names;
  for (const Class& entry : scope.list.classes) own_names.insert(entry.name);
  std::map<std::string, std::vector<const Class*>> by_name;
  std::map<std::string, std::vector<const Class*>> respelled;
  for (const Class& entry : reference.list.classes) {
    if (!entry.id) continue;
    by_name[entry.name].push_back(&entry);
    if (!own_names.contains(entry.name)) respelled[plain_class_name(entry.name)].push_back(&entry);
  }
  std::vector<const Class*> found;
  for (const Class& entry : scope.list.classes) {
    std::vector<const Class*>* namesakes = &by_name[entry.name];
    if (namesakes->empty()) namesakes = &respelled[plain_class_name(entry.name)];
    // Roboflow lists a parent class, which may have the name of its child.
    const auto same = std::ranges::find(*namesakes, entry.id, &Class::id);
    found.push_back(same != namesakes->end() ? *same
                    : namesakes->empty()     ? nullptr
                                             : reference.most_used(*namesakes));
    // A second spelling of it is another class.
    if (found.back() != nullptr && found.back()->name != entry.name) namesakes->clear();
  }
  return found;
}

std::vector<std::size_t> misnumbered(const ClassScope& scope, const ClassScope& reference) {
  const std::vector<const Class*> theirs = counterparts(scope, reference);
  const std::set<std::int64_t> taken = ids_in(reference.list);
  std::vector<std::size_t> wrong;
  for (std::size_t i = 0; i < theirs.size(); ++i) {
    const std::optional<std::int64_t>& id = scope.list.classes[i].id;
    if (id && scope.uses.contains(*id) && (theirs[i] != nullptr ? theirs[i]->id != id : taken.contains(*id)))
      wrong.push_back(i);
  }
  return wrong;
}

std::string why_not_renumber(const ClassScope& scope, const std::set<std::int64_t>& declared,
                             const std::map<std::int64_t, std::int64_t>& moved) {
  const ClassesOfDataset& owner = *scope.owner;
  if (!owner.dataset->storage.editable.class_ids && owner.syntax != ClassSyntax::label_map)
    return "this format's class ids cannot be rewritten";
  if (owner.usage->hidden > 0) return "some labels cannot be read, and would keep the old ids";
  if (!owner.unseen.empty()) return owner.unseen;
  const std::set<std::int64_t> own = ids_in(scope.list);
  if (!scope.list.file.empty() && own.size() < scope.list.classes.size())
    return "some classes have no id of their own";
  for (const auto& [id, count] : scope.uses) {
    if (!own.contains(id) && declared.contains(id) && !moved.contains(id))
      return fmt::format("objects have the id {}, which is no class's and would become one's", id);
  }
  return {};
}

void check_class_ids(std::span<const ClassesOfDataset> datasets, std::vector<LateProblem>& problems) {
  const std::vector<ClassScope> scopes = class_scopes(datasets);
  for (const ClassScope& scope : scopes) {
    if (!scope.reference) continue;
    const std::vector<std::size_t> wrong = misnumbered(scope, scopes[*scope.reference]);
    if (wrong.empty()) continue;
    problems.push_back({.problem = ids_differ(scope, scopes[*scope.reference], wrong),
                        .dataset = scope.dataset,
                        .file = scope.list.file,
                        .identity = scope.split});
  }
}

}  // namespace dsvalidate
