#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/text.h"
#include "platform/backup/inspection.h"
#include "platform/store/local_store.h"
#include "platform/store/migrations.h"
#include "query/engine/postgres/address.h"

namespace assay::app {
namespace {

using backup::Use;

std::string place_of(const toolkit::Settings& settings) {
  return settings.state_url.empty() ? settings.home.string()
                                    : engine::postgres::Address(settings.state_url).describe();
}

std::unique_ptr<backup::BackupEndpoint> store_endpoint(const toolkit::Settings& settings,
                                                       journal::Journal& journal, Use use) {
  return settings.state_url.empty()
             ? backup::open_local(settings.home, journal, use)
             : backup::open_shared(engine::postgres::Address(settings.state_url).text(), use);
}

std::string counts_of(const backup::Totals& totals) {
  return fmt::format("Records: {}. Files: {}. Audit lines: {}.", totals.rows, totals.blobs,
                     totals.audit_lines);
}

std::string describe(const backup::Damage& damage) {
  constexpr std::size_t kMostShown = 20;
  std::vector<std::string> lines;
  for (const auto& [key, fault] : damage) {
    if (lines.size() < kMostShown) lines.push_back(fmt::format("{} {}", key, fault));
  }
  return fmt::format("Files of the store that are not whole: {} ({}).", damage.size(),
                     join(lines, "; "));
}

std::unique_ptr<backup::BackupEndpoint> store_to_back_up(const toolkit::Settings& settings,
                                                         journal::Journal& journal) {
  if (settings.state_url.empty()) store::refuse_lost_store(settings.home);
  const bool is_absent = settings.state_url.empty() && !store::has_local_store(settings.home);
  auto store = is_absent ? nullptr : store_endpoint(settings, journal, Use::kRead);
  const int format = is_absent ? 0 : store->format();
  // A mistyped place would otherwise give a backup of nothing.
  if (format <= 0)
    throw Error(ErrorCode::kInvalidArgument, "There is no store in " + place_of(settings) + ".",
                "Check ASSAY_HOME and ASSAY_STATE_URL.");
  if (format > std::ssize(store::migrations()))
    throw Error(ErrorCode::kUnavailable, "The store was written by a newer version of assay.",
                "Back it up with that version.");
  return store;
}

}  // namespace

void check_store_is_whole(const toolkit::Settings& settings) {
  const auto journal = journal::make_file_journal(settings.audit_dir);
  const backup::Damage damage = backup::lasting_damage([&] {
    const auto store = store_to_back_up(settings, *journal);
    for (const backup::Table& table : backup::tables(store->format()))
      store->read_rows({table.name, table.columns, "LIMIT 1"}, [](const store::Record&) {});
    backup::Inspection inspection(*store);
    store->read_blobs([&](const std::string& key, std::int64_t /*part*/, std::string_view bytes) {
      inspection.see(key, bytes);
    });
    return inspection.finish();
  });
  if (!damage.empty())
    throw Error(ErrorCode::kUnavailable, describe(damage),
                "Restore a backup, or delete what they belong to.");
}

int run_backup(const toolkit::Settings& settings, const fs::path& file, bool allows_damage) {
  if (file == "-")
    throw Error(ErrorCode::kInvalidArgument, "A backup cannot go to standard output.",
                "Give the name of a new file.");
  const auto journal = journal::make_file_journal(settings.audit_dir);
  std::unique_ptr<backup::BackupEndpoint> archive;
  backup::Totals totals;
  const backup::Damage damage = backup::lasting_damage([&] {
    const auto store = store_to_back_up(settings, *journal);
    archive.reset();
    archive = backup::create_archive(file, store->format());
    backup::Inspection inspection(*store);
    totals = copy(*store, *archive, &inspection);
    return inspection.finish();
  });
  if (!damage.empty() && !allows_damage) {
    throw Error(ErrorCode::kUnavailable, describe(damage) + " No backup was written.",
                "To back up the store as it is, add --allow-damaged.");
  }
  archive->commit();
  if (!damage.empty()) fmt::print(stderr, "Warning: {}\n", describe(damage));
  fmt::print(
      "Wrote {} from the store in {}. {}\nIt holds query results, so keep it as you keep the "
      "data.\n",
      file.string(), place_of(settings), counts_of(totals));
  if (totals.audit_lines == 0 && settings.state_url.empty())
    fmt::print(stderr,
               "Warning: there is no audit log in {}. If the server keeps it elsewhere, set "
               "ASSAY_AUDIT_DIR.\n",
               settings.audit_dir.string());
  return 0;
}

int run_restore(const toolkit::Settings& settings, const fs::path& file) {
  const auto archive = backup::open_archive(file, settings.home / "migrating");
  open_store(settings)->version();
  const auto journal = journal::make_file_journal(settings.audit_dir);
  const auto store = store_endpoint(settings, *journal, Use::kWrite);
  const backup::Totals totals = copy(*archive, *store);
  store->commit();
  fmt::print("Restored the store in {}. {}\n", place_of(settings), counts_of(totals));
  return 0;
}

}  // namespace assay::app
