#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "backup/side.h"
#include "base/error.h"
#include "base/hash.h"
#include "store/migrations.h"
#include "store/sqlite.h"

// A backup is one SQLite file: the store's own tables, at the format in its user_version, and
// backup_blobs. Users keep these: add to this shape, and never rename.
namespace assay::backup {
namespace {

// "asay"
constexpr std::int64_t kApplicationId = 0x61'73'61'79;

std::int64_t pragma(store::Sqlite& database, std::string_view name) {
  return database.run(fmt::format("PRAGMA {}", name)).at(0).integer(0);
}

void migrate(store::Sqlite& database, std::size_t from) {
  for (const std::string_view step : store::migrations().subspan(from))
    database.run_script(std::string(step));
}

class ArchiveSide final : public Side {
 public:
  ArchiveSide(fs::path file, const fs::path& work, Use use) : file_(std::move(file)) {
    if (use == Use::kWrite) {
      begin_writing();
    } else {
      begin_reading(work);
    }
  }
  ArchiveSide(const ArchiveSide&) = delete;
  ArchiveSide& operator=(const ArchiveSide&) = delete;
  ~ArchiveSide() override { unlink(draft_.c_str()); }

  void read_rows(const Table& table, const RowReader& reader) override {
    database_->stream(table.selection(), {}, reader);
  }

  void read_blobs(const PartReader& reader) override {
    database_->stream("SELECT key, part, bytes, sha256 FROM backup_blobs ORDER BY key, part", {},
                      [&](const store::Record& row) {
                        if (sha256(row.text(2)) != row.text(3)) throw unfit("is damaged");
                        reader(row.text(0), row.integer(1), row.text(2));
                      });
  }

  void add_row(const Table& table, const store::Record& row) override {
    database_->stream(table.insertion(), parameters_of(row), {});
  }

  void add_part(const std::string& key, std::int64_t part, std::string_view bytes) override {
    database_->run("INSERT INTO backup_blobs VALUES ($1, $2, CAST($3 AS BLOB), $4)",
                   {key, part, bytes, sha256(bytes)});
  }

  void commit() override {
    database_->run_script("COMMIT");
    database_.reset();
    if (rename(draft_.c_str(), file_.c_str()) != 0) throw system_failure("write " + file_.string());
    fsync(open_file(file_.parent_path(), O_RDONLY | O_DIRECTORY).get());
  }

 private:
  Error unfit(std::string_view cause, std::string hint = {}) const {
    return {ErrorCode::kInvalidArgument,
            fmt::format("{} {}. Nothing was changed.", file_.string(), cause), std::move(hint)};
  }

  void begin_writing() {
    if (fs::exists(fs::symlink_status(file_)))
      throw unfit("exists already", "Give the name of a new file.");
    draft_ = fs::path(file_) += random_id(".part");
    database_ = std::make_unique<store::Sqlite>(draft_);
    database_->run_script(fmt::format(
        "PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; "
        "CREATE TABLE backup_blobs (key TEXT, part BIGINT, bytes BLOB, sha256 TEXT, PRIMARY KEY "
        "(key, part))",
        kApplicationId, store::migrations().size()));
    migrate(*database_, 0);
  }

  void begin_reading(const fs::path& work) {
    open_file(file_, O_RDONLY);
    std::int64_t version = 0;
    try {
      database_ = std::make_unique<store::Sqlite>(file_);
      if (pragma(*database_, "application_id") == kApplicationId &&
          database_->run("PRAGMA quick_check(1)").at(0).text(0) == "ok")
        version = pragma(*database_, "user_version");
    } catch (const Error&) {
      version = 0;
    }
    if (version <= 0) throw unfit("is no backup of assay's, or is damaged");
    if (version > std::ssize(store::migrations()))
      throw unfit("is from a newer version of assay", "Upgrade assay.");
    if (version == std::ssize(store::migrations())) return;
    const fs::path copy = work / "migrated.db";
    database_->run("VACUUM INTO $1", {copy.native()});
    database_ = std::make_unique<store::Sqlite>(copy);
    migrate(*database_, version);
  }

  fs::path file_;
  fs::path draft_;
  std::unique_ptr<store::Sqlite> database_;
};

}  // namespace

std::unique_ptr<Side> open_archive(const fs::path& file, const fs::path& work, Use use) {
  return std::make_unique<ArchiveSide>(fs::absolute(file), work, use);
}

}  // namespace assay::backup
