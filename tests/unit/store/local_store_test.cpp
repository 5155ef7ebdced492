#include "store/local_store.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "support/expect.h"
#include "support/temporary_folder.h"

namespace assay::store {
namespace {

constexpr auto kSteps = std::to_array<std::string_view>({
    "CREATE TABLE t (n BIGINT NOT NULL); INSERT INTO t VALUES (1)",
    "ALTER TABLE t ADD COLUMN s TEXT NOT NULL DEFAULT 'old'",
    "INSERT INTO t VALUES (2, 'half done'); NOT SQL",
});

pid_t in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    work();
  } catch (const Error&) {
    _exit(1);
  }
  _exit(0);
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

struct LocalStore : testing::Test {
  std::unique_ptr<Store> open(std::size_t steps) const {
    return make_local_store(home, std::span(kSteps).first(steps));
  }
  std::int64_t count() const { return open(2)->run("SELECT count(*) FROM t", {})[0].integer(0); }

  void write_and_die() const {
    const int status = status_of(in_child([&] {
      const auto store = open(2);
      store->run("INSERT INTO t VALUES (2, 'new')", {});
      store->put_blob("k/a", "bytes");
      kill(getpid(), SIGKILL);
    }));
    ASSERT_TRUE(WIFSIGNALED(status));
  }

  test::TemporaryFolder folder;
  fs::path home = folder.path() / "home";
};

TEST_F(LocalStore, OpensOnFirstUseAndPrivately) {
  const auto store = make_local_store(home);
  EXPECT_FALSE(fs::exists(home));
  EXPECT_EQ(store->version(), std::ssize(migrations()));
  EXPECT_EQ(fs::status(home).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(home)) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
}

TEST_F(LocalStore, BindsParametersByNumber) {
  const auto store = open(2);
  const std::string text("a'\0é", 5);
  const std::vector<Record> records = store->run("SELECT $2, $1, $3", {INT64_MIN, text, ""});
  EXPECT_EQ(records.at(0).text(0), text);
  EXPECT_EQ(records.at(0).integer(1), INT64_MIN);
  EXPECT_EQ(records.at(0).text(2), "");
  EXPECT_ERROR(kInternal, "parameters", store->run("SELECT $2, $1, $3", {1}));
}

TEST_F(LocalStore, MigratesForwardOnceOrNotAtAll) {
  EXPECT_EQ(open(1)->version(), 1);
  EXPECT_ERROR(kUnavailable, "syntax error", open(3)->version());
  EXPECT_EQ(open(1)->version(), 1);
  EXPECT_EQ(open(2)->run("SELECT s FROM t", {}).at(0).text(0), "old");
  EXPECT_EQ(count(), 1);
}

TEST_F(LocalStore, AResultOfEachEarlierFormatIsKept) {
  for (std::size_t version = 1; version < migrations().size(); ++version) {
    const fs::path old = folder.path() / std::to_string(version);
    make_local_store(old, migrations().first(version))
        ->run("INSERT INTO results VALUES ('r_1', 'local', 1, 2, 0, '{}', 0, '[1]')", {});
    const auto store = make_local_store(old);
    EXPECT_EQ(store->version(), std::ssize(migrations()));
    EXPECT_EQ(store->run("SELECT inline_rows FROM results", {}).at(0).text(0), "[1]");
  }
}

TEST_F(LocalStore, ANewerStoreIsRefusedUntouched) {
  open(2)->version();
  const std::string before = read_file(home / "assay.db");
  EXPECT_ERROR(kUnavailable, "newer version", open(1)->run("DELETE FROM t", {}));
  EXPECT_ERROR(kUnavailable, "newer version", open(1)->put_blob("k/a", "x"));
  EXPECT_TRUE(read_file(home / "assay.db") == before);
  EXPECT_EQ(std::distance(fs::directory_iterator(home), {}), 1);
}

TEST_F(LocalStore, ANewerStoreKeepsTheLogThatACrashLeft) {
  write_and_die();
  const auto files = [&] {
    return read_file(home / "assay.db") + read_file(home / "assay.db-wal");
  };
  const std::string before = files();
  EXPECT_ERROR(kUnavailable, "newer version", open(1)->version());
  EXPECT_TRUE(files() == before);
}

TEST_F(LocalStore, WritesOutliveAKilledProcess) {
  write_and_die();
  EXPECT_EQ(count(), 2);
  EXPECT_EQ(open(2)->get_blob("k/a"), "bytes");
}

TEST_F(LocalStore, ProcessesMigrateAndWriteAtOnce) {
  std::array<pid_t, 4> children{};
  for (pid_t& child : children) {
    child = in_child([&] {
      const auto store = open(2);
      for (int i = 0; i < 50; ++i) store->run("INSERT INTO t VALUES ($1, 'x')", {i});
    });
  }
  for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
  EXPECT_EQ(count(), 201);
}

TEST_F(LocalStore, ADamagedFileIsNamedAndLeftAlone) {
  const std::string junk(200, 'x');
  const fs::path file = folder.write("home/assay.db", junk);
  EXPECT_ERROR(kUnavailable, file.string(), open(2)->version());
  EXPECT_EQ(read_file(file), junk);
}

TEST_F(LocalStore, BlobsComeAndGo) {
  const auto store = open(2);
  EXPECT_FALSE(store->get_blob("k/a"));
  folder.write("home/blobs/k/a.part", "left by a crash");
  store->put_blob("k/a", "");
  EXPECT_EQ(store->get_blob("k/a"), "");
  store->remove_blob("k/a");
  EXPECT_TRUE(fs::is_empty(home / "blobs/k"));
  EXPECT_ERROR(kInternal, "key", store->get_blob("../assay.db"));
}

TEST_F(LocalStore, ABlobIsWholeWhileOthersWriteIt) {
  const auto store = open(2);
  const std::string first(100'000, 'a');
  const std::string second(200'000, 'b');
  const auto rewrite = [&](const std::string& mine) {
    for (int i = 0; i < 100; ++i) {
      ASSERT_NO_THROW(store->put_blob("k/a", mine));
      const std::optional<std::string> blob = store->get_blob("k/a");
      ASSERT_TRUE(blob == first || blob == second);
    }
  };
  const std::jthread other([&] { rewrite(first); });
  rewrite(second);
}

}  // namespace
}  // namespace assay::store
