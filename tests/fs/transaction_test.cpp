#include "fs/transaction.h"

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/parallel.h"
#include "fs/file_tools.h"
#include "fs/recovery.h"
#include "fs/staging.h"
#include "support/faulty_file_system.h"

namespace dsvalidate::test {
namespace {

using Existing = Transaction::Existing;
using doctest::Contains;
using namespace std::string_literals;

struct Home : TempFolder {
  FaultyFileSystem fs;

  std::string at(std::string_view name) const { return *this / name; }
  std::string read(std::string_view name) const { return read_bytes(at(name)); }
  Tree tree() const { return tree_of(path()); }
  std::uint32_t permissions(std::string_view name) { return fs.info(at(name))->permissions; }

  void put(Transaction& transaction, std::string_view name, std::string_view bytes = "new",
           const std::string& like = {}) const {
    const auto file = transaction.create(at(name), like);
    file->append(bytes);
    file->close();
  }

  std::string fix_in_place(std::string_view name, std::string_view bytes) {
    Transaction transaction(fs, path(), Existing::back_up);
    put(transaction, name, bytes);
    return transaction.commit();
  }

  /// Kills a fix of data/a and data/b between its two moves.
  void half_fix() const {
    FaultyFileSystem dying;
    dying.before_call = [&](const std::string& call, const std::string& to) {
      if (call == "rename" && to.ends_with("/b")) dying.die_at(dying.calls().size());
    };
    write("data/a", "old a");
    if (!dying.is_link(at("data/b"))) write("data/b", "old b");
    Transaction transaction(dying, at("data"), Existing::back_up);
    put(transaction, "data/a");
    put(transaction, "data/b");
    CHECK_THROWS_WITH(transaction.commit(), Contains("will finish or undo"));
  }
};

const std::string kStaging = "data/.dsvalidate-staging/0123456789abcdef/";

TEST_CASE_FIXTURE(Home, "staged files are out of sight, and go when the transaction is dropped") {
  {
    Transaction transaction(fs, path(), Existing::refuse);
    put(transaction, "a");
    transaction.add_folder(at("out"));
    transaction.add_folder(at("out/deep"));
    put(transaction, "out/deep/b", "inner");
    CHECK(read_bytes(transaction.staged_path(at("a"))) == "new");
    CHECK(read_bytes(transaction.staged_path(at("./out//deep/b"))) == "inner");
    CHECK(transaction.staged_path(at("outer")) == at("outer"));
    CHECK(fs.list(path()).size() == 1);
    CHECK(fs.list(path())[0].name.starts_with('.'));
  }
  CHECK(tree().empty());
}

TEST_CASE_FIXTURE(Home, "a taken name is refused, even a dangling link or one that appears late") {
  write("a", "mine");
  fs.symbolic_link("nowhere", at("b"));
  Transaction transaction(fs, path(), Existing::refuse);
  CHECK_THROWS_WITH(put(transaction, "a"), Contains("--force"));
  CHECK_THROWS_WITH(put(transaction, "b"), Contains("--force"));
  put(transaction, "c");
  write("c", "late");
  CHECK_THROWS_WITH(transaction.commit(), Contains("changed while"));
  CHECK(tree() == Tree{{"a", "mine"}, {"b", "-> nowhere"}, {"c", "late"}});
}

TEST_CASE_FIXTURE(Home, "a file never replaces a folder or a FIFO, nor lands outside the home") {
  write("data/folder/keep", "mine");
  REQUIRE(mkfifo(at("data/pipe").c_str(), 0600) == 0);
  Transaction transaction(fs, at("data"), Existing::replace);
  CHECK_THROWS_WITH(put(transaction, "data/folder"), Contains("is a folder"));
  CHECK_THROWS_WITH(put(transaction, "data/pipe"), Contains("neither a file nor a folder"));
  CHECK_THROWS_AS(put(transaction, "data/../outside"), Error);
  CHECK_THROWS_AS(transaction.add_folder(at("data")), Error);
}

TEST_CASE_FIXTURE(Home, "a destination may name the home through a link") {
  fs.make_folder(at("data"));
  fs.symbolic_link("data", at("alias"));
  Transaction transaction(fs, at("data"), Existing::refuse);
  transaction.add_folder(at("alias/out"));
  put(transaction, "alias/out/a");
  transaction.commit();
  CHECK(tree_of(at("data")) == Tree{{"out", "/"}, {"out/a", "new"}});
}

TEST_CASE_FIXTURE(Home, "replacing a link to a folder leaves that folder alone") {
  write("data/a", "mine");
  fs.symbolic_link("data", at("out"));
  Transaction transaction(fs, path(), Existing::replace);
  transaction.add_folder(at("out"));
  transaction.symbolic_link("../data", at("out/images"));
  CHECK(transaction.commit().empty());
  CHECK(tree() == Tree{{"data", "/"}, {"data/a", "mine"}, {"out", "/"}, {"out/images", "-> ../data"}});
}

TEST_CASE_FIXTURE(Home, "an input that changes as late as the last sync stops the commit") {
  const std::string input = write("a", "old");
  Transaction transaction(fs, path(), Existing::refuse);
  transaction.watch(input, *fs.info(input));
  put(transaction, "a.fixed");
  fs.before_call = [&](const std::string& call, const std::string&) {
    if (call == "sync") write("a", "edited");
  };
  CHECK_THROWS_WITH(transaction.commit(), Contains("changed while"));
  CHECK(tree() == Tree{{"a", "edited"}});
}

TEST_CASE_FIXTURE(Home, "a file that is saved in the middle of a commit is kept, and the rest goes back") {
  write("a", "old");
  write("b", "old");
  Transaction transaction(fs, path(), Existing::back_up);
  put(transaction, "a");
  put(transaction, "b");
  fs.before_call = [&](const std::string& call, const std::string& to) {
    if (call == "rename" && to.ends_with("/a")) write("b", "edited");
  };
  CHECK_THROWS_WITH(transaction.commit(), Contains("changed while"));
  CHECK(tree() == Tree{{"a", "old"}, {"b", "edited"}});
}

TEST_CASE_FIXTURE(Home, "permissions are kept, on the new file and on a backup that is a copy") {
  REQUIRE(chmod(write("a", "old").c_str(), 0640) == 0);
  fs.refuse("hard_link", EPERM);
  fix_in_place("a", "new");
  CHECK(permissions("a") == 0640);
  CHECK(permissions(".dsvalidate-backup/1/a") == 0640);
  Transaction transaction(fs, path(), Existing::refuse);
  put(transaction, "b", "new", at("a"));
  transaction.commit();
  CHECK(permissions("b") == 0640);
}

TEST_CASE_FIXTURE(Home, "each backup gets a number above all others") {
  write("a", "first");
  CHECK(fix_in_place("a", "second") == at(".dsvalidate-backup/1"));
  write(".dsvalidate-backup/9/a", "ninth");
  CHECK(fix_in_place("a", "third") == at(".dsvalidate-backup/10"));
  CHECK(read(".dsvalidate-backup/1/a") == "first");
  CHECK(read(".dsvalidate-backup/10/a") == "second");
  CHECK(fix_in_place("unheard-of", "new").empty());
}

TEST_CASE_FIXTURE(Home, "two names for one file must agree") {
  write("a", "old");
  fs.symbolic_link("a", at("b"));
  Transaction transaction(fs, path(), Existing::back_up);
  put(transaction, "a");
  SUBCASE("they do") {
    put(transaction, "b");
    transaction.commit();
    CHECK(read("a") == "new");
  }
  SUBCASE("they do not") {
    put(transaction, "b", "other");
    CHECK_THROWS_WITH(transaction.commit(), Contains("same file"));
    CHECK(read("a") == "old");
  }
  CHECK(fs.is_link(at("b")));
}

TEST_CASE_FIXTURE(Home, "the number of syncs does not grow with the files") {
  Transaction transaction(fs, path(), Existing::back_up);
  for (int i = 0; i < 100; ++i) {
    write(std::to_string(i), "old");
    put(transaction, std::to_string(i));
  }
  transaction.commit();
  CHECK(std::ranges::count(fs.calls(), "sync_tree") == 1);
  CHECK(std::ranges::count(fs.calls(), "sync") < 10);
}

TEST_CASE_FIXTURE(Home, "a running transaction keeps out others, and recovery") {
  Transaction first(fs, path(), Existing::refuse);
  put(first, "a");
  CHECK_THROWS_WITH(Transaction(fs, at("."), Existing::refuse), Contains("another fix"));
  CHECK(recover_transactions(fs, path()).empty());
  first.commit();
  CHECK(tree() == Tree{{"a", "new"}});
  CHECK_NOTHROW(Transaction(fs, path(), Existing::refuse));
}

TEST_CASE_FIXTURE(Home, "a read-only folder is named in the error") {
  fs.refuse("make_folder", EROFS);
  CHECK_THROWS_WITH(Transaction(fs, path(), Existing::refuse),
                    Contains(("cannot write to " + fs.real_path(path())).c_str()));
}

TEST_CASE("an interrupt stops a commit before its first move, and not after") {
  for (const std::string moment : {"sync", "rename"}) {
    Home home;
    home.write("a", "old");
    // An interrupt cannot be taken back, so it gets a process of its own.
    const pid_t child = fork();
    if (child == 0) {
      home.fs.before_call = [&](const std::string& call, const std::string&) {
        if (call == moment) request_interrupt();
      };
      try {
        home.fix_in_place("a", "new");
      } catch (const Interrupted&) {
        _exit(1);
      }
      _exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(WEXITSTATUS(status) == (moment == "sync" ? 1 : 0));
    CHECK(home.read("a") == (moment == "sync" ? "old" : "new"));
    CHECK_FALSE(home.fs.info(home.at(".dsvalidate-staging")));
  }
}

TEST_CASE_FIXTURE(Home, "a new transaction first finishes a half-done one, even in a folder that was moved") {
  half_fix();
  fs.rename(at("data"), at("moved"));
  CHECK(has_unfinished_transaction(fs, at("moved")));
  const Transaction next(fs, at("moved"), Existing::refuse);
  CHECK(read("moved/b") == "new");
  CHECK(read("moved/.dsvalidate-backup/1/a") == "old a");
}

TEST_CASE_FIXTURE(Home, "recovery spares a file that was edited after the crash, and says so") {
  half_fix();
  write("data/b", "a week of work");
  const auto said = recover_transactions(fs, at("data"));
  REQUIRE(said.size() == 2);
  CHECK(said[0].starts_with("left " + at("data/b") + " alone"));
  CHECK(said[1].ends_with(at("data/.dsvalidate-backup/1")));
  CHECK(read("data/b") == "a week of work");
  CHECK(read("data/.dsvalidate-backup/1/a") == "old a");
}

TEST_CASE_FIXTURE(Home, "recovering a copy of a half-fixed folder does not reach the original's files") {
  namespace disk = std::filesystem;
  fs.make_folder(at("data"));
  fs.symbolic_link(write("away/b", "old b"), at("data/b"));
  half_fix();
  disk::copy(at("data"), at("copy"), disk::copy_options::recursive | disk::copy_options::copy_symlinks);
  const Tree away = tree_of(at("away"));
  recover_transactions(fs, at("copy"));
  CHECK(tree_of(at("away")) == away);
  recover_transactions(fs, at("data"));
  CHECK(tree_of(at("away")) == Tree{{"b", "new"}});
}

TEST_CASE_FIXTURE(Home, "a journal that came with a dataset cannot move a file outside it") {
  const std::string outside = write("away/b", "mine");
  write(kStaging + "old/link/other", "");
  fs.symbolic_link("../away", at("data/link"));
  Step step{.action = Step::Action::remove, .path = "link/b", .before = journal_stamp(fs, outside)};
  SUBCASE("as a near file") { step.far = false; }
  SUBCASE("as a far file") { step.far = true; }
  write(kStaging + "redo", encode_journal({.steps = {step}}));
  CHECK(recover_transactions(fs, at("data")).at(0).starts_with("left "));
  CHECK(tree_of(at("away")) == Tree{{"b", "mine"}});
}

TEST_CASE_FIXTURE(Home, "a damaged journal stops a fix, and nothing is touched") {
  write(kStaging + "old/a", "original");
  write(kStaging + "redo", "dsvalidate journal 2\0"s);
  const Tree before = tree();
  CHECK_THROWS_WITH(Transaction(fs, at("data"), Existing::back_up), Contains("another version"));
  CHECK(tree() == before);
}

TEST_CASE_FIXTURE(Home, "clearing litter follows no link") {
  write("away/0123456789abcdef/a", "mine");
  const Tree away = tree_of(at("away"));
  write(kStaging + "far-1", at("away"));
  fs.symbolic_link(at("away"), at(kStaging + "0"));
  fs.symbolic_link(at("away"), at(".dsvalidate-staging"));
  CHECK(recover_transactions(fs, at("data")).size() == 1);
  CHECK(recover_transactions(fs, path()).empty());
  CHECK(tree_of(at("data")).empty());
  CHECK(tree_of(at("away")) == away);
}

TEST_CASE("a journal holds any name, and is refused when cut short or when it leads upward") {
  Journal journal{.back_up = true,
                  .staging_inode = 7,
                  .steps = {{Step::Action::replace, 3, "a b/\n\xFF", true, "file 1 2", "file 3 4"}}};
  const std::string bytes = encode_journal(journal);
  CHECK(decode_journal(bytes) == journal);
  for (std::size_t size = 0; size < bytes.size(); ++size) CHECK_FALSE(decode_journal(bytes.substr(0, size)));
  for (const char* path : {"", ".", "/a", "../a", "a/../../b", ".dsvalidate-backup/1/a"}) {
    journal.steps[0].path = path;
    CHECK_FALSE(decode_journal(encode_journal(journal)));
  }
}

TEST_CASE("write_atomically leaves the old file or the new after any failure, and keeps its link and mode") {
  for (std::size_t call = 0;; ++call) {
    Home home;
    REQUIRE(chmod(home.write("a", "old").c_str(), 0600) == 0);
    local_file_system().symbolic_link("a", home.at("link"));
    home.fs.fail_at(call);
    bool reported = false;
    try {
      write_atomically(home.fs, home.at("link"), "new");
    } catch (const IoError&) {
      reported = true;
    }
    CHECK(reported == home.fs.struck());
    CHECK(home.tree().size() == 2);
    home.fs.cut_power(FaultyFileSystem::Loss::data_and_names);
    CHECK(home.read("a") == (reported ? "old" : "new"));
    CHECK(home.permissions("a") == 0600);
    if (!reported) break;
  }
}

}  // namespace
}  // namespace dsvalidate::test
