#include "platform/store/local_store.h"

#include <fmt/core.h>
#include <unistd.h>

#include <mutex>

#include "base/error.h"
#include "base/finally.h"
#include "base/hash.h"
#include "base/work_folder.h"
#include "platform/store/blob_files.h"
#include "platform/store/group_commit.h"

namespace assay::store {
namespace {

int version_of(Sqlite& database) {
  return static_cast<int>(database.run("PRAGMA user_version").front().integer(0));
}

Error lost_store(const fs::path& home, std::string_view state) {
  return {ErrorCode::kUnavailable,
          fmt::format("The store {} is {}, so its records are lost. It was left untouched.",
                      (home / "assay.db").string(), state),
          "Restore a backup into a new ASSAY_HOME. To start afresh, move this folder away."};
}

class LocalStore final : public Store {
 public:
  LocalStore(fs::path home, std::span<const std::string_view> known)
      : home_(std::move(home)),
        known_(known),
        blobs_(home_ / "blobs"),
        presence_(home_ / "processes") {}

  std::vector<Record> run(std::string_view sql, Parameters parameters) override {
    if (!sql.starts_with("SELECT")) return writes_.run(sql, parameters);
    const std::scoped_lock lock(mutex_);
    return database().run(sql, parameters);
  }

  std::vector<Record> run_durably(std::string_view sql, Parameters parameters) override {
    const std::scoped_lock lock(mutex_);
    return database().run_durably(sql, parameters);
  }

  void put_blob(std::string_view key, std::string_view bytes) override {
    blobs().write(key, [&](int file) { write_all(file, bytes, blob_file(key).string()); });
    run(kRegisterBlob, {key, std::ssize(bytes), ""});
  }

  std::optional<std::string> get_blob(std::string_view key) override { return blobs().read(key); }

  void remove_blob(std::string_view key) override {
    unregister(key);
    blobs().remove(key);
  }

  void adopt_blob(std::string_view key, const fs::path& file) override {
    const std::string digest = BlobFiles::digest_of(file);
    unregister(key);
    blobs().adopt(key, file);
    run(kRegisterBlob, {key, 0, digest});
  }

  fs::path blob_file(std::string_view key) const override { return blobs_.path_of(key); }

  bool fetch_blob(std::string_view key) override {
    std::error_code ignored;
    return fs::exists(blobs().path_of(key), ignored);
  }

  void fetch_blobs(std::string_view /*kind*/) override {}

  std::string presence() override { return presence_.path().filename(); }
  bool is_present(const std::string& id) override {
    return WorkFolder::is_in_use(home_ / "processes" / id);
  }

  int version() override {
    const std::scoped_lock lock(mutex_);
    // Another process may have migrated the store since this one opened it.
    return refuse_newer(database());
  }

 private:
  // A file with a digest is missed even if no record names it, so its entry must not come back.
  void unregister(std::string_view key) {
    const auto found = run("SELECT sha256 FROM blob_register WHERE blob_key = $1", {key});
    if (found.empty()) return;
    (this->*(found.front().text(0).empty() ? &LocalStore::run : &LocalStore::run_durably))(
        "DELETE FROM blob_register WHERE blob_key = $1", {key});
  }

  // Only files can be lost apart from their records, so this table is no migration's.
  void start_register(Sqlite& database) const {
    if (has_blob_register(database)) return;
    database.run_script(
        "CREATE TABLE blob_register (blob_key TEXT PRIMARY KEY, bytes BIGINT NOT NULL, sha256 TEXT "
        "NOT NULL) WITHOUT ROWID");
    for (const auto& [key, path] : blobs_.list()) {
      std::error_code gone;
      const auto bytes = static_cast<std::int64_t>(fs::file_size(path, gone));
      if (!gone) database.run(kRegisterBlob, {key, bytes, ""});
    }
  }

  // A store that cannot be opened keeps its blobs as they are.
  const BlobFiles& blobs() {
    const std::scoped_lock lock(mutex_);
    database();
    return blobs_;
  }

  Sqlite& database() {
    if (!database_) database_ = open();
    return *database_;
  }

  std::unique_ptr<Sqlite> open() const {
    make_private_folder(home_);
    refuse_lost_store(home_);
    if (!has_local_store(home_)) create();
    std::error_code ignored;  // Opening the database reports it.
    const bool has_log = fs::exists(home_ / "assay.db-wal", ignored);
    auto database = std::make_unique<Sqlite>(home_ / "assay.db");
    if (has_log && version_of(*database) > std::ssize(known_)) database->leave_files_untouched();
    const int found = refuse_newer(*database);
    if (found == 0) throw lost_store(home_, "empty");
    database->use_write_ahead_log();
    // Half the default. Most pages are written once, and the kernel caches them too.
    database->run_script("PRAGMA cache_size = -1000");
    if (found < std::ssize(known_)) migrate(*database);
    return database;
  }

  // It appears whole, so an empty assay.db is never a store that another process is still making.
  void create() const {
    const fs::path draft = home_ / random_id("assay.db.draft-");
    const Finally tidying([&] { unlink(draft.c_str()); });
    {
      Sqlite database(draft);
      database.run_script("PRAGMA journal_mode = OFF");
      migrate(database);
    }
    move_unless_taken(draft, home_ / "assay.db");
  }

  // One transaction, so a failure or a crash leaves the store as it was.
  void migrate(Sqlite& database) const {
    database.run_script("BEGIN IMMEDIATE");
    for (const std::string_view sql :
         known_.subspan(static_cast<std::size_t>(refuse_newer(database)))) {
      database.run_script(std::string(sql));
    }
    start_register(database);
    database.run_script(fmt::format("PRAGMA user_version = {}; COMMIT", known_.size()));
  }

  int refuse_newer(Sqlite& database) const {
    const int found = version_of(database);
    if (found >= 0 && found <= std::ssize(known_)) return found;
    throw Error(ErrorCode::kUnavailable,
                fmt::format("The store in {} was written by a newer version of assay (format {}; "
                            "this version reads up to {}). It was left untouched.",
                            home_.string(), found, known_.size()),
                "Upgrade assay, or point ASSAY_HOME at another folder.");
  }

  fs::path home_;
  std::span<const std::string_view> known_;
  BlobFiles blobs_;
  WorkFolder presence_;
  std::mutex mutex_;
  std::unique_ptr<Sqlite> database_;
  GroupCommit writes_{[this](const auto& work) {
    const std::scoped_lock lock(mutex_);
    work(database());
  }};
};

}  // namespace

bool has_blob_register(Sqlite& database) {
  return !database.run("SELECT 1 FROM sqlite_master WHERE name = 'blob_register'").empty();
}

void refuse_lost_store(const fs::path& home) {
  std::error_code failure;
  // These come first: another process may be making the store, and it makes them after assay.db.
  const bool has_others =
      fs::exists(home / "blobs", failure) || fs::exists(home / "assay.db-wal", failure);
  const std::uintmax_t size = fs::file_size(home / "assay.db", failure);
  if (!failure && size == 0) throw lost_store(home, "empty");
  if (failure == std::errc::no_such_file_or_directory && has_others)
    throw lost_store(home, "missing");
}

std::unique_ptr<Store> make_local_store(const fs::path& home,
                                        std::span<const std::string_view> known) {
  return std::make_unique<LocalStore>(home, known);
}

}  // namespace assay::store
