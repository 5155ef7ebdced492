// What Store promises, on SQLite and on a real PostgreSQL.
#include <set>
#include <thread>

#include "platform/store/postgres/connection.h"
#include "platform/store/postgres/shared_store.h"
#include "support/postgres_server.h"
#include "support/property.h"
#include "support/stores.h"

namespace assay::store {
namespace {

const std::string& server_address() {
  static const test::PostgresServer server;
  return server.address();
}

struct EitherStore : StoreTest, testing::WithParamInterface<bool> {
  void SetUp() override { erase(); }

  void erase() const {
    fs::remove_all(home);
    if (GetParam())
      postgres::Connection(server_address())
          .run_script("DROP SCHEMA IF EXISTS assay_state CASCADE");
  }

  std::unique_ptr<Store> open_with(std::span<const std::string_view> known) const override {
    if (!GetParam()) return make_local_store(home, known);
    // Each is a replica on a machine of its own.
    return postgres::make_shared_store(server_address(), home / random_id(""), known);
  }
};

INSTANTIATE_TEST_SUITE_P(Kinds, EitherStore, testing::Bool(),
                         [](const auto& kind) { return kind.param ? "PostgreSQL" : "SQLite"; });

TEST_P(EitherStore, BindsParametersByNumber) {
  const auto store = open(2);
  const std::string text("a'\0é", 5);
  const std::vector<Record> records = store->run("SELECT $2, $1, $3", {INT64_MIN, text, ""});
  EXPECT_EQ(records.at(0).text(0), text);
  EXPECT_EQ(records.at(0).integer(1), INT64_MIN);
  EXPECT_EQ(records.at(0).text(2), "");
  EXPECT_THROW(store->run("SELECT $2, $1, $3", {1}), Error);
}

TEST_P(EitherStore, MigratesForwardOnceOrNotAtAll) {
  EXPECT_EQ(open(1)->version(), 1);
  EXPECT_ERROR(kUnavailable, "syntax error", open(3)->version());
  EXPECT_EQ(open(1)->version(), 1);
  EXPECT_EQ(open(2)->run("SELECT s FROM t", {}).at(0).text(0), "old");
  EXPECT_EQ(count(), 1);
}

TEST_P(EitherStore, WritesOutliveAKilledProcess) {
  write_and_die();
  EXPECT_EQ(count(), 2);
  EXPECT_EQ(open(2)->get_blob("k/a"), "bytes");
}

TEST_P(EitherStore, ProcessesMigrateAndWriteAtOnce) {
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

TEST_P(EitherStore, ABlobIsWholeWhileOthersWriteIt) {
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

TEST_P(EitherStore, AResultOfEachEarlierFormatIsKept) {
  for (std::size_t version = 1; version < migrations().size(); ++version) {
    erase();
    open_with(migrations().first(version))
        ->run("INSERT INTO results VALUES ('r_1', 'local', 1, 2, 0, '{}', 0, '[1]')", {});
    const auto store = open_with(migrations());
    EXPECT_EQ(store->version(), std::ssize(migrations()));
    EXPECT_EQ(store->run("SELECT inline_rows FROM results", {}).at(0).text(0), "[1]");
  }
}

TEST_P(EitherStore, ANewerStoreIsRefused) {
  open(2)->version();
  EXPECT_ERROR(kUnavailable, "newer version", open(1)->run("DELETE FROM t", {}));
  EXPECT_ERROR(kUnavailable, "newer version", open(1)->put_blob("k/a", "x"));
  EXPECT_EQ(count(), 1);
}

TEST_P(EitherStore, TextsComeBackWholeAndInTheOrderOfTheirBytes) {
  const auto store = open(2);
  test::check_property(
      [&] {
        std::multiset<std::string> texts;
        store->run("DELETE FROM t", {});
        for (int count = 0; count < 5; ++count) {
          const auto text =
              texts.insert(test::any_text({{"\0", 1}, "\1", "\2", "\3", "a", "B", "é", "_"}, 0, 5));
          store->run("INSERT INTO t VALUES (0, $1)", {*text});
        }
        std::vector<std::string> read;
        for (const Record& record : store->run("SELECT s FROM t ORDER BY s", {}))
          read.push_back(record.text(0));
        RC_ASSERT(read == std::vector(texts.begin(), texts.end()));
      },
      50);
}

TEST_P(EitherStore, AStatementIsAtomicWhateverRunsBesideIt) {
  const auto store = open_with(migrations());
  const auto write = [&] {
    for (int i = 0; i < 25; ++i) {
      ASSERT_EQ(store
                    ->run("INSERT INTO charts SELECT 'o', COALESCE(MAX(number), 0) + 1, 0, '' FROM "
                          "charts RETURNING number",
                          {})
                    .size(),
                1);
      ASSERT_THROW(store->run("INSERT INTO charts VALUES ('p', 1, 0, ''), ('p', 2, 0, NULL)", {}),
                   Error);
    }
  };
  std::vector<std::jthread> writers(8);
  for (std::jthread& writer : writers) writer = std::jthread(write);
  writers.clear();
  const Record totals = store->run("SELECT COUNT(*), MAX(number) FROM charts", {}).at(0);
  EXPECT_EQ(totals.integer(0), 200);
  EXPECT_EQ(totals.integer(1), 200);
}

TEST_P(EitherStore, BlobsOfAnySizeReachEveryProcessAsFiles) {
  const auto writer = open(2);
  const auto reader = open(2);
  writer->version();
  for (const std::size_t size : {0, 1, 1 << 20, (2 << 20) + 1, 7}) {
    std::string bytes(size, '\0');
    for (std::size_t at = 0; at < size; ++at) bytes[at] = static_cast<char>(at % 251);
    writer->adopt_blob("k/a.bin", folder.write("home/draft", bytes));
    EXPECT_TRUE(read_file(writer->blob_file("k/a.bin")) == bytes);
    EXPECT_TRUE(reader->get_blob("k/a.bin") == bytes);
    ASSERT_TRUE(reader->fetch_blob("k/a.bin"));
    EXPECT_TRUE(read_file(reader->blob_file("k/a.bin")) == bytes);
  }
  writer->put_blob("k/b", "b");
  writer->put_blob("k2/c", "c");
  writer->remove_blob("k/a.bin");
  reader->fetch_blobs("k");
  EXPECT_EQ(std::distance(fs::directory_iterator(reader->blob_file("k")), {}), 1);
  EXPECT_EQ(read_file(reader->blob_file("k/b")), "b");
  EXPECT_FALSE(reader->fetch_blob("k/a.bin"));
  EXPECT_FALSE(reader->get_blob("k/a.bin"));
  EXPECT_ERROR(kInternal, "key", reader->get_blob("../assay.db"));
}

TEST_P(EitherStore, PresenceEndsWithItsHolder) {
  const auto watcher = open(2);
  auto holder = open(2);
  const std::string id = holder->presence();
  EXPECT_EQ(holder->presence(), id);
  EXPECT_TRUE(watcher->is_present(id));
  holder.reset();
  // The server takes a moment to see that a connection has closed.
  for (int looks = 0; looks < 1000 && watcher->is_present(id); ++looks) usleep(10'000);
  EXPECT_FALSE(watcher->is_present(id));
}

}  // namespace
}  // namespace assay::store
