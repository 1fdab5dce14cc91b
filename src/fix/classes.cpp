// What --map-class and --align-classes do to lists of classes and to ids.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/path.h"
#include "base/text.h"
#include "checks/class_ids.h"
#include "fix/plan.h"

namespace dsvalidate {
namespace {

constexpr std::string_view kMapClass = "map-class";
constexpr std::string_view kAlignClasses = "align-classes";

using ListEntries = std::vector<Relisting::Entry>;
using IdMap = std::map<std::int64_t, std::int64_t>;

std::int64_t moved_id(const IdMap& ids, std::int64_t id) {
  const auto found = ids.find(id);
  return found == ids.end() ? id : found->second;
}

/// The classes of a reference, then those that only its other splits have. All have ids.
class KnownClasses {
 public:
  explicit KnownClasses(std::vector<Class> own) : classes_(std::move(own)) {
    for (const Class& entry : classes_) ids_.insert(*entry.id);
  }

  const std::vector<Class>& all() const { return classes_; }

  /// The id that all the splits use for a class that the reference lacks.
  std::int64_t id_of_extra(Class entry, bool ids_are_places) {
    if (const auto found = extras_.find(entry.name); found != extras_.end()) return found->second;
    if (ids_are_places || ids_.contains(*entry.id)) entry.id = std::min(*ids_.rbegin(), kLargestClassId) + 1;
    ids_.insert(*entry.id);
    extras_[entry.name] = *entry.id;
    return *classes_.emplace_back(std::move(entry)).id;
  }

 private:
  std::vector<Class> classes_;
  std::set<std::int64_t> ids_;
  std::map<std::string, std::int64_t> extras_;
};

class ClassPlanner {
 public:
  ClassPlanner(const Repairs& repairs, std::span<const ClassesOfDataset> datasets)
      : names_(repairs.map_class), aligns_(repairs.align_classes), scopes_(class_scopes(datasets)) {
    plan_.steps.resize(datasets.size());
    for (const ClassScope& scope : scopes_) {
      ListChange& list =
          lists_.emplace_back(ListChange{scope.dataset, {scope.owner->syntax, scope.list, {}}, {}});
      for (const Class& entry : scope.list.classes)
        list.relisting.entries.push_back({entry, list.relisting.entries.size()});
    }
  }

  ClassPlan run() {
    std::vector<bool> agreed;
    agreed.reserve(scopes_.size());
    for (const ClassScope& scope : scopes_) agreed.push_back(agrees(scope));
    report_unmatched();
    for (std::size_t i = 0; i < scopes_.size() && !names_.empty(); ++i) map_classes(i);
    for (std::size_t i = 0; i < scopes_.size(); ++i) {
      // A merge must not part splits that agreed, as it would where only one has both classes.
      if (scopes_[i].reference && (aligns_ || (agreed[i] && !agrees(scopes_[i])))) align(i);
    }
    if (aligns_ &&
        std::ranges::none_of(scopes_, [](const ClassScope& scope) { return scope.reference.has_value(); })) {
      plan_.warnings.emplace_back(
          "--align-classes found no two splits with class ids of their own; name the folder that holds them "
          "all.");
    }
    gather_lists();
    return std::move(plan_);
  }

 private:
  bool agrees(const ClassScope& scope) const {
    return !scope.reference || misnumbered(scope, scopes_[*scope.reference]).empty();
  }

  [[noreturn]] static void refuse(const ClassScope& scope, std::string_view action, std::string_view reason) {
    throw Error(fmt::format("--{} cannot change {}: {}", action, scope.place(), reason));
  }

  std::string renamed(const std::string& name) const {
    const auto found = names_.find(name);
    return found == names_.end() || name.empty() ? name : found->second;
  }

  /// The ids of objects that the user can name by their numbers, since no class has such a name.
  static std::vector<std::int64_t> numbered_ids(const ClassScope& scope) {
    std::set<std::int64_t> ids;
    for (const auto& [id, count] : scope.owner->usage->ids) ids.insert(id);
    std::set<std::string_view> names;
    for (const Class& entry : scope.list.classes) names.insert(entry.name);
    std::erase_if(ids, [&](std::int64_t id) { return names.contains(std::to_string(id)); });
    return scope.folder.empty() ? std::vector(ids.begin(), ids.end()) : std::vector<std::int64_t>();
  }

  void report_unmatched() {
    std::set<std::string> known;
    for (const ClassScope& scope : scopes_) {
      for (const Class& entry : scope.list.classes) known.insert({entry.name, entry.display_name});
      for (const auto& [text, spelling] : scope.owner->usage->texts) known.insert(text);
      for (const std::int64_t id : numbered_ids(scope)) known.insert(std::to_string(id));
    }
    known.erase("");
    const std::vector<std::string> candidates(known.begin(), known.end());
    for (const auto& [name, unused] : names_) {
      if (known.contains(name)) continue;
      const std::string guess = did_you_mean(name, candidates);
      plan_.warnings.push_back(
          fmt::format("--map-class found no class {}{}", in_quotes(name), guess.empty() ? "." : guess));
    }
  }

  void tell(std::size_t number, std::string_view action, const Class* before, const Class& after) {
    Change change;
    change.file = scopes_[number].list.file;
    change.label = before != nullptr ? before->name : after.name;
    change.action = action;
    const auto add_text = [&](const char* field, std::string Class::* text) {
      if (before != nullptr ? before->*text == after.*text : (after.*text).empty()) return;
      change.fields.push_back({.name = field, .text_after = after.*text});
      if (before != nullptr) change.fields.back().text_before = before->*text;
    };
    add_text("class", &Class::name);
    add_text("display_name", &Class::display_name);
    const std::optional<std::int64_t> old_id = before != nullptr ? before->id : std::nullopt;
    if (old_id != after.id)
      change.fields.push_back({"class_id", std::optional<double>(old_id), std::optional<double>(after.id)});
    if (!change.fields.empty()) lists_[number].changes.push_back(std::move(change));
  }

  /// Gives a scope its new list, and its objects their new ids.
  void adopt(std::size_t number, std::string_view action, ListEntries entries, const IdMap& ids) {
    ClassScope& scope = scopes_[number];
    std::set<std::int64_t> declared;
    for (const Relisting::Entry& entry : entries) declared.insert(entry.now.id.value_or(-1));
    const std::string obstacle = ids.empty() ? "" : why_not_renumber(scope, declared, ids);
    if (!obstacle.empty()) refuse(scope, action, obstacle);
    std::map<std::int64_t, std::uint64_t> uses;
    for (const auto& [id, count] : scope.uses) uses[moved_id(ids, id)] += count;
    scope.uses = std::move(uses);
    lists_[number].relisting.entries = std::move(entries);
    scope.list = lists_[number].relisting.after();
  }

  /// For each class, the one that it is afterwards: itself, or the one that it is merged into.
  std::vector<const Class*> keepers_of(const ClassScope& scope) const {
    const std::vector<Class>& classes = scope.list.classes;
    std::map<std::string, std::vector<const Class*>> bearers;
    for (const Class& entry : classes) {
      if (renamed(entry.name) == entry.name) bearers[entry.name].push_back(&entry);
    }
    std::vector<const Class*> keepers;
    for (const Class& entry : classes) {
      std::vector<const Class*>& earlier = bearers[renamed(entry.name)];
      const bool stays = earlier.empty() || earlier[0]->name == entry.name;
      if (stays && renamed(entry.name) != entry.name) earlier.push_back(&entry);
      keepers.push_back(stays ? &entry : scope.most_used(earlier));
    }
    return keepers;
  }

  void check_texts(const ClassScope& scope) const {
    const Editable& editable = scope.owner->dataset->storage.editable;
    for (const auto& [old_name, name] : names_) {
      if (!scope.owner->usage->texts.contains(old_name)) continue;
      if (editable.class_names == Editable::Names::none && editable.class_list != ClassSyntax::categories)
        refuse(scope, kMapClass, "its objects' class names cannot be rewritten");
      if (editable.class_names == Editable::Names::words && std::ranges::any_of(name, ascii::is_space))
        refuse(scope, kMapClass, fmt::format("its classes are single words, and {} is not", in_quotes(name)));
    }
  }

  void map_numbered_ids(const ClassScope& scope, const ClassTable& table, IdMap& ids) const {
    for (const std::int64_t id : numbered_ids(scope)) {
      const auto name = names_.find(std::to_string(id));
      if (name == names_.end()) continue;
      std::optional<std::int64_t> target = table.id_of(name->second);
      const double number = parse_value(name->second, 0).number;
      if (!target && number >= 0 && number < 1e9 && number == std::floor(number) &&
          (scope.list.file.empty() || table.has_id(std::llround(number))))
        target = std::llround(number);
      if (!target) {
        refuse(scope, kMapClass,
               fmt::format("it has no class {} for the objects with id {}{}", in_quotes(name->second), id,
                           did_you_mean(name->second, table.names())));
      }
      if (*target != id) ids[id] = *target;
    }
  }

  void map_classes(std::size_t number) {
    const ClassScope& scope = scopes_[number];
    check_texts(scope);
    const std::vector<Class>& classes = scope.list.classes;
    const std::vector<const Class*> keepers = keepers_of(scope);
    const bool merges =
        !std::ranges::equal(keepers, classes, {}, {}, [](const Class& entry) { return &entry; });
    ListEntries entries;
    ClassList list;
    std::map<const Class*, std::size_t> places;
    for (std::size_t i = 0; i < classes.size(); ++i) {
      if (keepers[i] != &classes[i]) continue;
      Class now{classes[i].id, renamed(classes[i].name), renamed(classes[i].display_name),
                classes[i].may_be_unused};
      if (merges && scope.ids_are_places()) now.id = std::ssize(entries);
      places[keepers[i]] = entries.size();
      list.classes.push_back(now);
      entries.push_back({std::move(now), i});
    }
    ClassStep step{.action = kMapClass, .names = names_};
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const Class& now = entries[places[keepers[i]]].now;
      const bool by_ids = scope.owner->syntax == ClassSyntax::categories;
      if (by_ids && keepers[i] != &classes[i] && !(classes[i].id && now.id))
        refuse(scope, kMapClass, "the ids are not whole numbers");
      if (classes[i].id != now.id) step.ids[*classes[i].id] = *now.id;
      tell(number, kMapClass, &classes[i], now);
    }
    const ClassTable table(std::move(list));
    map_numbered_ids(scope, table, step.ids);
    for (const auto& [old_name, name] : names_) {
      if (const auto id = table.id_of(name)) step.ids_by_text[old_name] = *id;
    }
    if (!scope.folder.empty()) require_same_moves(scope, plan_.steps[scope.dataset].back().ids, step.ids);
    adopt(number, kMapClass, std::move(entries), step.ids);
    if (scope.folder.empty()) plan_.steps[scope.dataset].push_back(std::move(step));
  }

  /// The dataset's own step moves the ids in every folder.
  static void require_same_moves(const ClassScope& scope, const IdMap& whole, const IdMap& own) {
    for (const Class& entry : scope.list.classes) {
      if (moved_id(whole, *entry.id) == moved_id(own, *entry.id)) continue;
      refuse(scope, kMapClass,
             fmt::format("{} and {} number the classes differently; make them agree first", scope.list.file,
                         scope.owner->numbering->file));
    }
  }

  void align(std::size_t number) {
    const ClassScope& scope = scopes_[number];
    const ClassScope& reference = scopes_[*scope.reference];
    const std::string_view action = aligns_ ? kAlignClasses : kMapClass;
    const auto lacks_id = [](const Class& entry) { return !entry.id; };
    if (std::ranges::any_of(scope.list.classes, lacks_id) ||
        std::ranges::any_of(reference.list.classes, lacks_id))
      refuse(scope, action, "the ids are not whole numbers");
    KnownClasses& known = known_.try_emplace(*scope.reference, reference.list.classes).first->second;
    const std::vector<const Class*> theirs = counterparts(scope, reference);
    ClassStep step{.action = action, .files = files_of(scope)};
    std::map<std::int64_t, Relisting::Entry> own;
    std::vector<std::string> lacking;
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      const Class& before = scope.list.classes[i];
      Relisting::Entry entry = lists_[number].relisting.entries[i];
      entry.now.id =
          theirs[i] != nullptr ? *theirs[i]->id : known.id_of_extra(before, scope.ids_are_places());
      if (entry.now.id != before.id) step.ids[*before.id] = *entry.now.id;
      if (theirs[i] == nullptr && scope.uses.contains(*before.id)) lacking.push_back(in_quotes(before.name));
      for (const std::string& text : {before.name, before.display_name})
        step.ids_by_text[text] = *entry.now.id;
      tell(number, action, &before, entry.now);
      own.try_emplace(*entry.now.id, std::move(entry));
    }
    step.ids_by_text.erase("");
    // Without a list, single records may still differ from the others.
    if (step.ids.empty() && !scope.list.file.empty()) return;
    if (!lacking.empty()) {
      plan_.warnings.push_back(fmt::format("{} has {}, which {} lacks, so no model learns to find that.",
                                           scope.place(), join(lacking, ", "), reference.place()));
    }
    // Some loaders number the classes by their places in the list, so it becomes the whole one, in its order.
    ListEntries entries;
    for (const Class& entry : known.all()) {
      const auto found = own.find(*entry.id);
      entries.push_back(found != own.end() ? found->second : Relisting::Entry{entry, {}});
      if (found == own.end()) tell(number, action, nullptr, entry);
    }
    adopt(number, action, std::move(entries), step.ids);
    plan_.steps[scope.dataset].push_back(std::move(step));
  }

  static std::vector<bool> files_of(const ClassScope& scope) {
    std::vector<bool> files;
    if (scope.folder.empty()) return files;
    for (const std::string& file : scope.owner->dataset->files)
      files.push_back(path::within(file, scope.folder));
    return files;
  }

  /// One change for each file. Scopes that share a list must need the same of it.
  void gather_lists() {
    std::map<std::string, std::size_t> first_user;
    for (std::size_t i = 0; i < scopes_.size(); ++i) {
      const ClassScope& scope = scopes_[i];
      const auto has_this_list = [&](const SplitClasses& own) { return own.list.file == scope.list.file; };
      if (scope.list.file.empty() || scope.owner->syntax == ClassSyntax::none ||
          (scope.folder.empty() && std::ranges::any_of(scope.owner->dataset->split_classes, has_this_list)))
        continue;
      const auto [first, is_first] = first_user.try_emplace(path::normal(scope.list.file), i);
      const auto same = [](const Class& a, const Class& b) { return a.id == b.id && a.name == b.name; };
      if (!std::ranges::equal(scope.list.classes, scopes_[first->second].list.classes, same)) {
        throw Error(fmt::format("{} and {} share {}, and need different changes of it; give each a copy",
                                scope.place(), scopes_[first->second].place(), scope.list.file));
      }
      if (is_first && !lists_[i].changes.empty()) plan_.lists.push_back(std::move(lists_[i]));
    }
  }

  const std::map<std::string, std::string>& names_;
  bool aligns_;
  std::vector<ClassScope> scopes_;             // Each with its list as it is so far.
  std::vector<ListChange> lists_;              // By scope.
  std::map<std::size_t, KnownClasses> known_;  // By reference.
  ClassPlan plan_;
};

}  // namespace

ClassPlan plan_classes(const Repairs& repairs, std::span<const ClassesOfDataset> datasets) {
  return ClassPlanner(repairs, datasets).run();
}

}  // namespace dsvalidate
