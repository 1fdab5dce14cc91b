#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/path.h"
#include "fs/recovery.h"
#include "fs/transaction.h"
#include "support/faulty_file_system.h"

namespace dsvalidate::test {
namespace {

using Existing = Transaction::Existing;
using Loss = FaultyFileSystem::Loss;

/// A fix in the folder "home", with "away" beside it.
struct Scenario {
  std::string name;
  Existing existing = Existing::back_up;
  Tree before;
  std::vector<std::string> folders;  ///< What is staged, relative to "home".
  Tree files;
  std::vector<std::string> removed;
  Tree changes;  ///< From `before` to the end. An empty text stands for a name that goes.
  bool away_is_mounted = false;
  bool has_links = true;
};

std::string in_backup(const std::string& path) { return "home/.dsvalidate-backup/1/" + path; }

Scenario labelled_pair() {
  return {.name = "a CSV and its .h5 in place",
          .before = {{"home/a.csv", "old csv"}, {"home/a.h5", "old h5"}},
          .files = {{"a.csv", "new csv"}, {"a.h5", "new h5"}},
          .changes = {{"home/a.csv", "new csv"},
                      {"home/a.h5", "new h5"},
                      {in_backup("a.csv"), "old csv"},
                      {in_backup("a.h5"), "old h5"}}};
}

Scenario shard_set() {
  return {.name = "a shard set over an earlier copy",
          .existing = Existing::replace,
          .before = {{"home/s-0", "old 0"}, {"home/s-1", "old 1"}, {"home/s.fixed/stale", "stale"}},
          .folders = {"s.fixed", "s.fixed/deep"},
          .files = {{"s.fixed/deep/s-0", "new 0"}, {"s.fixed/s-1", "old 1"}},
          .changes = {
              {"home/s.fixed/deep/s-0", "new 0"}, {"home/s.fixed/s-1", "old 1"}, {"home/s.fixed/stale", ""}}};
}

Scenario linked_away() {
  return {.name = "links that lead out of the folder",
          .before = {{"away/a", "old a"},
                     {"away/more/b", "old b"},
                     {"away/more/c", "old c"},
                     {"home/a", "-> ../away/a"},
                     {"home/more", "-> ../away/more"}},
          .files = {{"a", "new a"}, {"more/b", "new b"}},
          .removed = {"more/c"},
          .changes = {{"away/a", "new a"},
                      {"away/more/b", "new b"},
                      {"away/more/c", ""},
                      {in_backup("a"), "old a"},
                      {in_backup("more/b"), "old b"},
                      {in_backup("more/c"), "old c"}}};
}

Scenario linked_to_a_store() {
  const std::string stored = "away/" + std::string(32, 'f');
  return {.name = "a link into a store",
          .before = {{stored, "old a"}, {"home/a", "-> ../" + stored}},
          .files = {{"a", "new a"}},
          .changes = {{"home/a", "new a"}, {in_backup("a"), "-> ../" + stored}}};
}

Scenario many_files() {
  Scenario scenario{.name = "a new folder too large to sync file by file",
                    .existing = Existing::refuse,
                    .folders = {"out"}};
  for (int i = 0; i < 17; ++i) {
    scenario.files["out/" + std::to_string(i)] = "new";
    scenario.changes["home/out/" + std::to_string(i)] = "new";
  }
  return scenario;
}

std::vector<Scenario> scenarios() {
  std::vector<Scenario> all{
      {.name = "one new file",
       .existing = Existing::refuse,
       .files = {{"a", "new"}},
       .changes = {{"home/a", "new"}}},
      {.name = "one file over another",
       .existing = Existing::replace,
       .before = {{"home/a", "old"}},
       .files = {{"a", "new"}},
       .changes = {{"home/a", "new"}}},
      {.name = "one file in place",
       .before = {{"home/a", "old"}},
       .files = {{"a", "new"}},
       .changes = {{"home/a", "new"}, {in_backup("a"), "old"}}},
      {.name = "a file over a link, and a new one",
       .existing = Existing::replace,
       .before = {{"home/a", "-> nowhere"}},
       .files = {{"a", "new a"}, {"b", "new b"}},
       .changes = {{"home/a", "new a"}, {"home/b", "new b"}}},
      {.name = "a VOC folder in place",
       .before = {{"home/xml/a", "old a"}, {"home/xml/b", "old b"}, {"home/xml/c", "old c"}},
       .files = {{"xml/a", "new a"}, {"xml/d", "new d"}},
       .removed = {"xml/b"},
       .changes = {{"home/xml/a", "new a"},
                   {"home/xml/b", ""},
                   {"home/xml/d", "new d"},
                   {in_backup("xml/a"), "old a"},
                   {in_backup("xml/b"), "old b"}}},
      labelled_pair(),
      shard_set(),
      linked_away(),
      linked_to_a_store(),
      many_files()};
  for (Scenario scenario : {labelled_pair(), shard_set()}) {
    scenario.name += ", without links";
    scenario.has_links = false;
    all.push_back(std::move(scenario));
  }
  all.push_back(linked_away());
  all.back().name += ", to another file system";
  all.back().away_is_mounted = true;
  return all;
}

Tree with_folders(Tree tree) {
  for (const auto& [name, content] : Tree(tree)) {
    for (std::string up = path::parent(name); up != "."; up = path::parent(up)) tree[up] = "/";
  }
  tree["home"] = tree["away"] = "/";
  return tree;
}

/// One run of a scenario, on a disk of its own.
class Trial {
 public:
  explicit Trial(const Scenario& scenario)
      : scenario_(scenario), old_(with_folders(scenario.before)), new_(old_) {
    for (const auto& [name, content] : old_) {
      if (content == "/") {
        local_file_system().make_folder(root_ / name);
      } else if (content.starts_with("-> ")) {
        local_file_system().symbolic_link(content.substr(3), root_ / name);
      } else {
        root_.write(name, content);
      }
    }
    for (const auto& [name, content] : scenario.changes) new_[name] = content;
    std::erase_if(new_, [](const auto& item) { return item.second.empty(); });
    new_ = with_folders(new_);
  }

  /// The disk as one more process sees it.
  FaultyFileSystem& process() {
    FaultyFileSystem& fs = *processes_.emplace_back(std::make_unique<FaultyFileSystem>());
    if (scenario_.away_is_mounted) fs.mount(root_ / "away");
    if (!scenario_.has_links) {
      fs.refuse("hard_link", EPERM);
      fs.refuse("symbolic_link", EPERM);
    }
    return fs;
  }

  /// Whether it reported success.
  bool fix(FileSystem& fs) const {
    try {
      Transaction transaction(fs, home(), scenario_.existing);
      for (const std::string& name : scenario_.folders) transaction.add_folder(at_home(name));
      for (const auto& [name, content] : scenario_.files) {
        const auto file = transaction.create(at_home(name));
        file->append(content);
        file->close();
      }
      for (const std::string& name : scenario_.removed) transaction.remove(at_home(name));
      transaction.commit();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void recover(FileSystem& fs) const {
    try {
      recover_transactions(fs, home());
    } catch (const IoError&) {
      // Ignored: the caller has killed this run too, and looks at the disk.
    }
  }

  bool is_old() const { return tree() == old_; }
  bool is_new() const { return tree() == new_; }
  bool is_unfinished() { return has_unfinished_transaction(process(), home()); }

  /// Before recovery: each file is whole, and a mixed set is known to be one.
  void check_whole_files() {
    const Tree now = visible(tree());
    for (const auto& [name, content] : now) CHECK((holds(old_, name, content) || holds(new_, name, content)));
    if (scenario_.existing == Existing::back_up) {
      for (const auto& [name, content] : old_) CHECK((now.contains(name) || !new_.contains(name)));
    }
    if (now != visible(old_) && now != visible(new_)) CHECK(is_unfinished());
  }

  /// The next run leaves all of it old or all of it new, with no litter.
  void check_next_run() {
    recover_transactions(process(), home());
    CHECK_FALSE(is_unfinished());
    if (is_old()) CHECK(fix(process()));
    INFO(listing());
    CHECK(is_new());
  }

  std::string listing() const {
    std::string text;
    for (const auto& [name, content] : tree()) text += name + ' ' + content.substr(0, 20) + '\n';
    return text;
  }

 private:
  static bool holds(const Tree& tree, const std::string& name, const std::string& content) {
    return tree.contains(name) && tree.at(name) == content;
  }
  static Tree visible(Tree tree) {
    std::erase_if(tree, [](const auto& item) { return item.first.find("/.") != std::string::npos; });
    return tree;
  }
  std::string home() const { return root_ / "home"; }
  std::string at_home(const std::string& name) const { return path::join(home(), name); }
  Tree tree() const { return tree_of(root_.path()); }

  const Scenario& scenario_;
  TempFolder root_;
  Tree old_;
  Tree new_;
  std::vector<std::unique_ptr<FaultyFileSystem>> processes_;
};

std::vector<std::string> calls_of(const Scenario& scenario) {
  Trial trial(scenario);
  FaultyFileSystem& fs = trial.process();
  REQUIRE(trial.fix(fs));
  INFO(trial.listing());
  REQUIRE(trial.is_new());
  return fs.calls();
}

/// Visits each call of each scenario, and the point after the last.
void at_each_call(const std::function<void(const Scenario&, std::size_t, const std::string&)>& visit) {
  for (const Scenario& scenario : scenarios()) {
    INFO(scenario.name);
    std::vector<std::string> calls = calls_of(scenario);
    calls.emplace_back("exit");
    for (std::size_t call = 0; call < calls.size(); ++call) {
      INFO("call ", call, ": ", calls[call]);
      visit(scenario, call, calls[call]);
    }
  }
}

TEST_CASE("a transaction that meets one failure leaves the old files or the new, and no litter") {
  at_each_call([](const Scenario& scenario, std::size_t call, const std::string& name) {
    Trial trial(scenario);
    FaultyFileSystem& fs = trial.process();
    fs.fail_at(call, ENOSPC);
    const bool succeeded = trial.fix(fs);
    INFO(trial.listing());
    CHECK((succeeded ? trial.is_new() : trial.is_old()));
    if (name == "create" || name == "append" || name == "close" || name == "rename") CHECK_FALSE(succeeded);
    fs.cut_power(Loss::data_and_names);
    trial.recover(trial.process());
    CHECK((succeeded ? trial.is_new() : trial.is_old()));
  });
}

TEST_CASE("the next run recovers from a kill or a power cut at any call") {
  at_each_call([](const Scenario& scenario, std::size_t call, const std::string& name) {
    // These leave the disk as it is, so a kill before the next call stands for them.
    if (name == "list" || name == "open" || name == "append") return;
    for (const std::optional<Loss> loss : {std::optional<Loss>(), {Loss::data}, {Loss::data_and_names}}) {
      Trial trial(scenario);
      FaultyFileSystem& fs = trial.process();
      fs.die_at(call);
      const bool succeeded = trial.fix(fs);
      if (loss) fs.cut_power(*loss);
      trial.check_whole_files();
      if (succeeded) {
        trial.recover(trial.process());
        CHECK(trial.is_new());
      }
      trial.check_next_run();
    }
  });
}

TEST_CASE("recovery can itself lose power at any call") {
  at_each_call([](const Scenario& scenario, std::size_t call, const std::string& name) {
    for (std::size_t second = 0; name == "rename"; ++second) {
      CAPTURE(second);
      Trial trial(scenario);
      FaultyFileSystem& first = trial.process();
      first.die_at(call);
      trial.fix(first);
      if (!trial.is_unfinished()) break;
      FaultyFileSystem& fs = trial.process();
      fs.die_at(second);
      trial.recover(fs);
      fs.cut_power(Loss::data_and_names);
      trial.check_whole_files();
      trial.check_next_run();
      if (!fs.struck()) break;
    }
  });
}

TEST_CASE("the next run recovers from a kill at any call of a rollback") {
  for (const Scenario& scenario : scenarios()) {
    INFO(scenario.name);
    const std::vector<std::string> calls = calls_of(scenario);
    // The call after the last rename, so that the rollback has the most to do.
    const auto failure =
        static_cast<std::size_t>(calls.rend() - std::find(calls.rbegin(), calls.rend(), "rename"));
    bool killed = true;
    for (std::size_t death = failure + 1; killed; ++death) {
      CAPTURE(death);
      Trial trial(scenario);
      FaultyFileSystem& fs = trial.process();
      fs.fail_at(failure);
      fs.before_call = [&](const std::string&, const std::string&) {
        if (fs.calls().size() == death) fs.die_at(death);
      };
      CHECK_FALSE(trial.fix(fs));
      killed = fs.calls().size() > death;
      trial.check_whole_files();
      trial.check_next_run();
    }
  }
}

}  // namespace
}  // namespace dsvalidate::test
