#include "support/stores.h"

namespace assay::store {
namespace {

using LocalStore = StoreTest;

TEST_F(LocalStore, OpensOnFirstUseAndPrivately) {
  const auto store = make_local_store(home);
  EXPECT_FALSE(fs::exists(home));
  EXPECT_EQ(store->version(), std::ssize(migrations()));
  EXPECT_EQ(fs::status(home).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(home)) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write);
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

}  // namespace
}  // namespace assay::store
