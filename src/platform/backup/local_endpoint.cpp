#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "base/work_folder.h"
#include "platform/backup/endpoint.h"
#include "platform/backup/held_files.h"
#include "platform/journal/lines.h"
#include "platform/store/blob_files.h"
#include "platform/store/local_store.h"
#include "platform/store/sqlite.h"

namespace assay::backup {
namespace {

class LocalSide final : public BackupEndpoint {
 public:
  LocalSide(const fs::path& home, journal::Journal& journal, Use use)
      : blobs_(home / "blobs"),
        journal_(journal),
        work_(home / "backup"),
        staged_(work_.subfolder("blobs")),
        held_(blobs_, work_),
        database_(home / "assay.db") {
    if (use == Use::kWrite) {
      database_.run_script(
          "PRAGMA synchronous = FULL; BEGIN IMMEDIATE; CREATE TEMP TABLE lines (at BIGINT, line "
          "TEXT); CREATE INDEX lines_by_time ON lines (at)");
      journal_.check();
      return;
    }
    // A blob is removed after its record, so while no record can change, all that they name are
    // there. Most are held before that, to keep the servers' wait short.
    held_.hold();
    store::Sqlite(home / "assay.db").transact([&] {
      database_.run_script("BEGIN; SELECT 1 FROM sqlite_master LIMIT 1");
      held_.hold();
    });
    if (const std::string damage = database_.damage(); !damage.empty()) {
      throw Error(ErrorCode::kUnavailable,
                  "The store " + (home / "assay.db").string() +
                      " is damaged: " + abbreviate(replace_all(damage, "\n", " "), 200) + ".",
                  "Restore a backup into a new ASSAY_HOME.");
    }
    has_audit_log_ = true;
  }

  int format() override {
    return static_cast<int>(database_.run("PRAGMA user_version").at(0).integer(0));
  }

  void read_rows(const Table& table, const RowReader& reader) override {
    database_.stream(table.selection(), {}, reader);
    if (table.name != kAuditTable || !has_audit_log_ || !table.clause.empty()) return;
    journal_.read(0, unix_milliseconds(), [&](std::string_view line) {
      if (const auto at = journal::time_of(journal::entry_of(line)))
        reader({{*at, std::string(line)}});
      return true;
    });
  }

  void read_blobs(const PartReader& reader) override {
    std::string bytes;
    held_.for_each([&](const std::string& key, const fs::path& path) {
      const Descriptor file = open_file(path, O_RDONLY);
      const std::uintmax_t size = fs::file_size(path);
      for (std::uintmax_t at = 0; at == 0 || at < size; at += kPartBytes) {
        bytes.resize(std::min<std::uintmax_t>(kPartBytes, size - at));
        if (::read(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
          throw system_failure("read " + key);
        reader(key, static_cast<std::int64_t>(at / kPartBytes), bytes);
      }
    });
  }

  std::optional<Register> blob_register() override {
    if (!store::has_blob_register(database_)) return std::nullopt;
    Register found;
    for (const store::Record& row :
         database_.run("SELECT blob_key, bytes, sha256 FROM blob_register"))
      found[row.text(0)] = {row.integer(1), row.text(2)};
    return found;
  }

  void add_row(const Table& table, const store::Record& row) override {
    database_.stream(
        table.name == kAuditTable ? "INSERT INTO lines VALUES ($1, $2)" : table.insertion(),
        parameters_of(row), {});
  }

  void add_part(const std::string& key, std::int64_t /*part*/, std::string_view bytes) override {
    const fs::path path = store::BlobFiles(staged_).path_of(key);
    make_private_folder(path.parent_path());
    write_all(open_file(path, O_CREAT | O_WRONLY | O_APPEND).get(), bytes, path.string());
  }

  // The records come last: without them the store is still empty, and can be restored again.
  void commit() override {
    for (const auto& [key, path] : store::BlobFiles(staged_).list()) {
      database_.run(store::kRegisterBlob, {key, 0, store::BlobFiles::digest_of(path)});
      store::BlobFiles(blobs_).adopt(key, path);
    }
    // The audit log may have outlived the store.
    journal_.read(0, unix_milliseconds(), [&](std::string_view line) {
      if (const auto at = journal::time_of(journal::entry_of(line)))
        database_.run(
            "DELETE FROM lines WHERE rowid = (SELECT rowid FROM lines WHERE at = $1 AND line = $2)",
            {*at, line});
      return true;
    });
    // They were read newest first.
    database_.stream(
        "SELECT at, line FROM lines ORDER BY at, rowid DESC", {},
        [&](const store::Record& row) { journal_.append(row.integer(0), row.text(1)); });
    database_.run_script("COMMIT");
  }

 private:
  fs::path blobs_;
  journal::Journal& journal_;
  WorkFolder work_;
  fs::path staged_;
  HeldFiles held_;
  store::Sqlite database_;
  bool has_audit_log_ = false;  // When writing, lines that are there already may stay.
};

}  // namespace

std::unique_ptr<BackupEndpoint> open_local(const fs::path& home, journal::Journal& files, Use use) {
  store::refuse_lost_store(home);
  return std::make_unique<LocalSide>(home, files, use);
}

}  // namespace assay::backup
