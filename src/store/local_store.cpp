#include "store/local_store.h"

#include <fmt/core.h>

#include <mutex>

#include "base/error.h"
#include "base/work_folder.h"
#include "store/blob_files.h"
#include "store/combiner.h"

namespace assay::store {
namespace {

int version_of(Sqlite& database) {
  return static_cast<int>(database.run("PRAGMA user_version").front().integer(0));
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
  }

  std::optional<std::string> get_blob(std::string_view key) override { return blobs().read(key); }
  void remove_blob(std::string_view key) override { blobs().remove(key); }
  void adopt_blob(std::string_view key, const fs::path& file) override { blobs().adopt(key, file); }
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
    std::error_code ignored;  // Opening the database reports it.
    const bool has_log = fs::exists(home_ / "assay.db-wal", ignored);
    auto database = std::make_unique<Sqlite>(home_ / "assay.db");
    if (has_log && version_of(*database) > std::ssize(known_)) database->leave_files_untouched();
    const int found = refuse_newer(*database);
    database->use_write_ahead_log();
    // Half the default. Most pages are written once, and the kernel caches them too.
    database->run_script("PRAGMA cache_size = -1000");
    if (found < std::ssize(known_)) migrate(*database);
    return database;
  }

  // One transaction, so a failure or a crash leaves the store as it was.
  void migrate(Sqlite& database) const {
    database.run_script("BEGIN IMMEDIATE");
    for (const std::string_view sql :
         known_.subspan(static_cast<std::size_t>(refuse_newer(database)))) {
      database.run_script(std::string(sql));
    }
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
  Combiner writes_{[this](const auto& work) {
    const std::scoped_lock lock(mutex_);
    work(database());
  }};
};

}  // namespace

std::unique_ptr<Store> make_local_store(const fs::path& home,
                                        std::span<const std::string_view> known) {
  return std::make_unique<LocalStore>(home, known);
}

}  // namespace assay::store
