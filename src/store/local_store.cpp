#include "store/local_store.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>

#include <sys/stat.h>
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/work_folder.h"
#include "store/sqlite.h"

namespace assay::store {
namespace {

constexpr int kNewFile = O_CREAT | O_EXCL | O_WRONLY;

int version_of(Sqlite& database) {
  return static_cast<int>(database.run("PRAGMA user_version").front().integer(0));
}

class LocalStore final : public Store {
 public:
  LocalStore(fs::path home, std::span<const std::string_view> known)
      : home_(std::move(home)), known_(known), presence_(home_ / "processes") {}

  std::vector<Record> run(std::string_view sql, Parameters parameters) override {
    const std::scoped_lock lock(mutex_);
    return database().run(sql, parameters);
  }

  std::vector<Record> run_durably(std::string_view sql, Parameters parameters) override {
    const std::scoped_lock lock(mutex_);
    return database().run_durably(sql, parameters);
  }

  void put_blob(std::string_view key, std::string_view bytes) override {
    const fs::path path = blob_path(key);
    make_private_folder(path.parent_path());
    // remove_blob finds a draft that a crash left under the plain name. A second writer of the
    // same key needs a name of its own, or their bytes would mix.
    fs::path draft = fs::path(path) += ".part";
    Descriptor file(::open(draft.c_str(), kNewFile | O_CLOEXEC, 0600));
    if (!file) file = open_file(draft += random_id("."), kNewFile);
    try {
      write_all(file.get(), bytes, path.string());
      if (rename(draft.c_str(), path.c_str()) != 0) throw system_failure("write " + path.string());
    } catch (const Error&) {
      unlink(draft.c_str());
      throw;
    }
  }

  std::optional<std::string> get_blob(std::string_view key) override {
    const fs::path path = blob_path(key);
    // Asking first whether it exists would race with remove_blob.
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno == ENOENT) return std::nullopt;
    if (!file) throw system_failure("open " + path.string());
    return read_all(file.get(), path.string());
  }

  void remove_blob(std::string_view key) override {
    fs::path path = blob_path(key);
    unlink(path.c_str());
    unlink((path += ".part").c_str());
  }

  void adopt_blob(std::string_view key, const fs::path& file) override {
    const fs::path path = blob_path(key);
    make_private_folder(path.parent_path());
    // The engine process may have made it, and a link could lead anywhere.
    const Descriptor content = open_file(file, O_RDONLY | O_NOFOLLOW);
    if (fchmod(content.get(), 0600) != 0 || fsync(content.get()) != 0 ||
        rename(file.c_str(), path.c_str()) != 0 ||
        fsync(open_file(path.parent_path(), O_RDONLY | O_DIRECTORY).get()) != 0) {
      throw system_failure("write " + path.string());
    }
  }

  fs::path blob_file(std::string_view key) const override {
    const bool is_plain =
        std::ranges::all_of(key, [](char c) { return is_word_char(c) || c == '/' || c == '.'; });
    if (!is_plain || key.starts_with('/') || key.find("..") != std::string_view::npos)
      throw Error(ErrorCode::kInternal, "A blob's key holds a character that it may not.");
    return home_ / "blobs" / key;
  }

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
  fs::path blob_path(std::string_view key) {
    fs::path path = blob_file(key);
    const std::scoped_lock lock(mutex_);
    database();
    return path;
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
  WorkFolder presence_;
  std::mutex mutex_;
  std::unique_ptr<Sqlite> database_;
};

}  // namespace

std::unique_ptr<Store> make_local_store(const fs::path& home,
                                        std::span<const std::string_view> known) {
  return std::make_unique<LocalStore>(home, known);
}

}  // namespace assay::store
