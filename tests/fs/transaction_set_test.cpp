#include "fs/transaction_set.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>

#include "fs/recovery.h"
#include "fs/staging.h"
#include "support/faulty_file_system.h"

namespace dsvalidate::test {
namespace {

/// Homes with two files each. One lies in another.
class Homes {
 public:
  explicit Homes(std::vector<std::string> names = {"a", "a/inner", "b", "c", "d"})
      : names_(std::move(names)) {
    for (const std::string& name : names_) {
      for (const char* file : {"/x", "/y"}) root_.write(name + file, "old");
    }
  }

  std::string operator/(const std::string& name) const { return root_ / name; }

  void stage(TransactionSet& set) const {
    for (const std::string& name : names_) {
      for (const char* file : {"/x", "/y"}) {
        const auto writer = set.in(root_ / name).create(root_ / (name + file));
        writer->append("new");
        writer->close();
      }
    }
  }

  /// The error, if there is one.
  std::string fix(FileSystem& fs, std::size_t group = 2) const {
    try {
      TransactionSet set(fs, Transaction::Existing::back_up, group);
      stage(set);
      set.commit();
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }

  void recover() const {
    FaultyFileSystem fs;
    for (const std::string& name : names_) recover_transactions(fs, root_ / name);
  }

  /// Each home must be wholly old, or wholly new and backed up, with no litter.
  std::size_t count_new() const {
    const Tree tree = tree_of(root_.path());
    for (const auto& [name, content] : tree) CHECK(name.find(".dsvalidate-staging") == std::string::npos);
    return static_cast<std::size_t>(std::ranges::count_if(names_, [&](const std::string& name) {
      const bool is_new = tree.at(name + "/x") == "new";
      CHECK(tree.at(name + "/y") == (is_new ? "new" : "old"));
      for (const char* file : {"/x", "/y"})
        CHECK(tree.at(name + (is_new ? "/.dsvalidate-backup/1" : "") + file) == "old");
      return is_new;
    }));
  }

 private:
  std::vector<std::string> names_;
  TempFolder root_;
};

std::vector<std::string> calls_of_a_set() {
  const Homes homes;
  FaultyFileSystem fs;
  REQUIRE(homes.fix(fs).empty());
  REQUIRE(homes.count_new() == 5);
  return fs.calls();
}

TEST_CASE("a set that meets one failure says whether some homes stay changed") {
  const std::size_t calls = calls_of_a_set().size();
  for (std::size_t call = 0; call < calls; ++call) {
    CAPTURE(call);
    const Homes homes;
    FaultyFileSystem fs;
    fs.fail_at(call, ENOSPC);
    const std::string error = homes.fix(fs);
    const std::size_t changed = homes.count_new();
    CHECK(error.empty() == (changed == 5));
    CHECK((error.find("stay so") != std::string::npos) == (changed == 2 || changed == 4));
    CHECK((changed != 1 && changed != 3));
  }
}

TEST_CASE("each home of a set recovers by itself from a kill or a power cut at any call") {
  const std::vector<std::string> calls = calls_of_a_set();
  for (std::size_t call = 0; call <= calls.size(); ++call) {
    if (call < calls.size() && (calls[call] == "list" || calls[call] == "open")) continue;
    for (const bool power_cut : {false, true}) {
      INFO("call ", call, power_cut ? ", power cut" : "");
      const Homes homes;
      FaultyFileSystem fs;
      fs.die_at(call);
      const bool succeeded = homes.fix(fs).empty();
      if (power_cut) fs.cut_power(FaultyFileSystem::Loss::data_and_names);
      homes.recover();
      CHECK((homes.count_new() == 5 || !succeeded));
    }
  }
}

TEST_CASE("a parked home keeps out other transactions, those above it, and recovery") {
  const Homes homes({"a", "b", "c/inner"});
  FaultyFileSystem fs;
  {
    TransactionSet set(fs, Transaction::Existing::back_up, 1);
    homes.stage(set);
    CHECK_THROWS_WITH(Transaction(fs, homes / "c/inner", Transaction::Existing::back_up),
                      doctest::Contains("another fix"));
    CHECK(recover_transactions(fs, homes / "c/inner").empty());
    Transaction above(fs, homes / "c", Transaction::Existing::back_up);
    above.remove(homes / "c/inner/x");
    CHECK_THROWS_WITH(above.commit(), doctest::Contains("another fix"));
    CHECK(set.commit().size() == 3);
  }
  CHECK(homes.count_new() == 3);
}

TEST_CASE("a parked home that was taken for litter is not committed") {
  const Homes homes({"a", "b", "c"});
  FaultyFileSystem fs;
  {
    TransactionSet set(fs, Transaction::Existing::back_up, 1);
    homes.stage(set);
    const std::string token = Staging::tokens_in(fs, homes / "c").at(0);
    std::filesystem::remove(homes / ("c/.dsvalidate-staging/" + token + "/owner"));
    CHECK_THROWS_WITH(set.commit(), doctest::Contains("changed while"));
  }
  CHECK(homes.count_new() == 0);
}

TEST_CASE("the homes of a group share their syncs") {
  std::vector<std::string> names;
  for (char name = 'a'; name < 'u'; ++name) names.emplace_back(1, name);
  FaultyFileSystem fs;
  REQUIRE(Homes(names).fix(fs, names.size()).empty());
  CHECK(std::ranges::count(fs.calls(), "sync") + std::ranges::count(fs.calls(), "sync_tree") <= 5);
}

}  // namespace
}  // namespace dsvalidate::test
