#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/binary.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/work_folder.h"
#include "platform/backup/endpoint.h"
#include "platform/store/blob_files.h"
#include "platform/store/migrations.h"
#include "platform/store/sqlite.h"

// A backup is one SQLite file: the store's own tables, at the format in its user_version,
// backup_blobs and backup_digest. Users keep these: add to this shape, and never rename.
namespace assay::backup {
namespace {

// "asay"
constexpr std::int64_t kApplicationId = 0x61'73'61'79;

std::int64_t pragma(store::Sqlite& database, std::string_view name) {
  return database.run(fmt::format("PRAGMA {}", name)).at(0).integer(0);
}

void migrate(store::Sqlite& database, std::size_t from, std::size_t to) {
  for (const std::string_view step : store::migrations().first(to).subspan(from))
    database.run_script(std::string(step));
}

// Of every record, and of each blob's own hashes.
std::string digest_of(store::Sqlite& database, int format) {
  std::vector<Table> all = tables(format);
  all.push_back({"backup_blobs", {"key", "part", "sha256"}});
  Sha256 hash;
  for (const Table& table : all) {
    hash.add(table.name);
    database.stream(table.selection() + " ORDER BY rowid", {}, [&](const store::Record& row) {
      std::string cells;
      for (const auto& cell : row.cells)
        append_sized(cells,
                     std::visit([](const auto& value) { return fmt::format("{}", value); }, cell));
      hash.add(cells);
    });
  }
  return std::move(hash).finish();
}

class ArchiveSide final : public BackupEndpoint {
 public:
  ArchiveSide(const fs::path& file, fs::path work)
      : file_(fs::absolute(file)), work_root_(std::move(work)), work_(std::in_place, work_root_) {}
  ArchiveSide(const ArchiveSide&) = delete;
  ArchiveSide& operator=(const ArchiveSide&) = delete;
  ~ArchiveSide() override {
    database_.reset();
    work_.reset();
    rmdir(work_root_.c_str());
  }

  void begin_writing(int format) {
    if (fs::exists(fs::symlink_status(file_))) throw taken();
    open_file(file_.parent_path(), O_RDONLY | O_DIRECTORY);
    database_ = std::make_unique<store::Sqlite>(draft());
    database_->run_script(fmt::format(
        "PRAGMA journal_mode = OFF; BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; "
        "CREATE TABLE backup_blobs (key TEXT, part BIGINT, sha256 TEXT, bytes BLOB, PRIMARY KEY "
        "(key, part)); CREATE TABLE backup_digest (sha256 TEXT)",
        kApplicationId, format));
    migrate(*database_, 0, format);
  }

  void begin_reading() {
    open_file(file_, O_RDONLY);
    const int newest = static_cast<int>(store::migrations().size());
    int found = 0;
    try {
      database_ = std::make_unique<store::Sqlite>(file_);
      if (pragma(*database_, "application_id") == kApplicationId) found = format();
      if (found > 0 && found <= newest && !is_whole()) found = 0;
    } catch (const std::exception&) {
      found = 0;
    }
    if (found <= 0) throw unfit("is no backup of assay's, or is damaged");
    if (found > newest) throw unfit("is from a newer version of assay", "Upgrade assay.");
    if (found == newest) return;
    database_->run("VACUUM INTO $1", {draft().native()});
    database_ = std::make_unique<store::Sqlite>(draft());
    migrate(*database_, found, newest);
    database_->run_script(fmt::format("PRAGMA user_version = {}", newest));
  }

  int format() override { return static_cast<int>(pragma(*database_, "user_version")); }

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
    database_->run("INSERT INTO backup_blobs VALUES ($1, $2, $3, CAST($4 AS BLOB))",
                   {key, part, sha256(bytes), bytes});
  }

  void commit() override {
    database_->run("INSERT INTO backup_digest VALUES ($1)", {digest_of(*database_, format())});
    database_->run_script("COMMIT");
    database_.reset();
    // The name may have been taken meanwhile.
    if (!store::move_unless_taken(draft(), file_)) throw taken();
  }

 private:
  Error unfit(std::string_view cause, std::string hint = {}) const {
    return {ErrorCode::kInvalidArgument,
            fmt::format("{} {}. Nothing was changed.", file_.string(), cause), std::move(hint)};
  }

  Error taken() const { return unfit("exists already", "Give the name of a new file."); }

  fs::path draft() { return work_->path() / "backup"; }

  bool is_whole() {
    return database_->damage().empty() &&
           database_->run("SELECT sha256 FROM backup_digest").at(0).text(0) ==
               digest_of(*database_, format());
  }

  fs::path file_;
  fs::path work_root_;
  std::optional<WorkFolder> work_;
  std::unique_ptr<store::Sqlite> database_;
};

}  // namespace

std::unique_ptr<BackupEndpoint> create_archive(const fs::path& file, int format) {
  // The next backup to that folder clears away the draft of one that was interrupted.
  auto archive =
      std::make_unique<ArchiveSide>(file, fs::absolute(file).parent_path() / ".assay-drafts");
  archive->begin_writing(format);
  return archive;
}

std::unique_ptr<BackupEndpoint> open_archive(const fs::path& file, const fs::path& work) {
  auto archive = std::make_unique<ArchiveSide>(file, work);
  archive->begin_reading();
  return archive;
}

}  // namespace assay::backup
