#include <fcntl.h>
#include <unistd.h>

#include "audit/lines.h"
#include "backup/side.h"
#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "base/work_folder.h"
#include "store/blob_files.h"
#include "store/sqlite.h"

namespace assay::backup {
namespace {

// With their keys, but for drafts. A folder that is not there has none.
std::vector<std::pair<std::string, fs::path>> blobs_in(const fs::path& folder) {
  std::vector<std::pair<std::string, fs::path>> blobs;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(
           folder, fs::directory_options::follow_directory_symlink, failure);
       !failure && entry != end(entry); entry.increment(failure)) {
    std::error_code gone;
    std::string key = entry->path().lexically_relative(folder);
    if (!entry->is_directory(gone) && key.find(".part") == std::string::npos)
      blobs.emplace_back(std::move(key), entry->path());
  }
  if (failure && (failure != std::errc::no_such_file_or_directory || fs::exists(folder)))
    throw Error(ErrorCode::kUnavailable,
                "Cannot list all of " + folder.string() + ": " + failure.message() + ".");
  return blobs;
}

class LocalSide final : public Side {
 public:
  LocalSide(const fs::path& home, audit::Journal& journal, Use use)
      : blobs_(home / "blobs"),
        journal_(journal),
        work_(home / "backup"),
        staged_(work_.subfolder("blobs")),
        database_(home / "assay.db") {
    if (use == Use::kWrite) {
      database_.run_script(
          "PRAGMA synchronous = FULL; BEGIN IMMEDIATE; CREATE TEMP TABLE lines (at BIGINT, line "
          "TEXT); CREATE INDEX lines_by_time ON lines (at)");
      journal_.check();
      return;
    }
    // A blob is written before its record or after it, and removed after it. Links from just before
    // and just after the records' moment keep all that they name.
    hold_blobs();
    database_.run_script("BEGIN; SELECT 1 FROM results LIMIT 1");
    hold_blobs();
    has_audit_log_ = true;
  }

  int format() override {
    return static_cast<int>(database_.run("PRAGMA user_version").at(0).integer(0));
  }

  void read_rows(const Table& table, const RowReader& reader) override {
    database_.stream(table.selection(), {}, reader);
    if (table.name != kAuditTable || !has_audit_log_) return;
    journal_.read(0, unix_milliseconds(), [&](std::string_view line) {
      if (const auto at = audit::time_of(audit::entry_of(line))) reader({{*at, std::string(line)}});
      return true;
    });
  }

  void read_blobs(const PartReader& reader) override {
    std::string bytes;
    for (const auto& [key, path] : blobs_in(staged_)) {
      const Descriptor file = open_file(path, O_RDONLY);
      const std::uintmax_t size = fs::file_size(path);
      for (std::uintmax_t at = 0; at == 0 || at < size; at += kPartBytes) {
        bytes.resize(std::min<std::uintmax_t>(kPartBytes, size - at));
        if (::read(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
          throw system_failure("read " + key);
        reader(key, static_cast<std::int64_t>(at / kPartBytes), bytes);
      }
    }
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
    for (const auto& [key, path] : blobs_in(staged_)) store::BlobFiles(blobs_).adopt(key, path);
    // The audit log may have outlived the store.
    journal_.read(0, unix_milliseconds(), [&](std::string_view line) {
      if (const auto at = audit::time_of(audit::entry_of(line)))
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
  void hold_blobs() const {
    for (const auto& [key, path] : blobs_in(blobs_)) {
      const fs::path held = staged_ / key;
      make_private_folder(held.parent_path());
      if (link(path.c_str(), held.c_str()) != 0 && errno != EEXIST && errno != ENOENT)
        throw system_failure("link to " + path.string());
    }
  }

  fs::path blobs_;
  audit::Journal& journal_;
  WorkFolder work_;
  fs::path staged_;
  store::Sqlite database_;
  bool has_audit_log_ = false;  // When writing, lines that are there already may stay.
};

}  // namespace

std::unique_ptr<Side> open_local(const fs::path& home, audit::Journal& files, Use use) {
  return std::make_unique<LocalSide>(home, files, use);
}

}  // namespace assay::backup
