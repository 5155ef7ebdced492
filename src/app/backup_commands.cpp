#include <fmt/core.h>

#include "app/assembly.h"
#include "app/commands.h"
#include "backup/side.h"
#include "store/local_store.h"
#include "store/migrations.h"

namespace assay::app {
namespace {

using backup::Use;

std::string place_of(const Settings& settings) {
  return settings.state_url.empty() ? settings.home.string()
                                    : engine::postgres::Address(settings.state_url).describe();
}

std::unique_ptr<backup::Side> store_side(const Settings& settings, audit::Journal& journal,
                                         Use use) {
  return settings.state_url.empty()
             ? backup::open_local(settings.home, journal, use)
             : backup::open_shared(engine::postgres::Address(settings.state_url).text(), use);
}

std::string counts_of(const backup::Totals& totals) {
  return fmt::format("Records: {}. Files: {}. Audit lines: {}.", totals.rows, totals.blobs,
                     totals.audit_lines);
}

}  // namespace

int run_backup(const Settings& settings, const fs::path& file) {
  if (file == "-")
    throw Error(ErrorCode::kInvalidArgument, "A backup cannot go to standard output.",
                "Give the name of a new file.");
  const auto journal = audit::make_file_journal(settings.audit_dir);
  const bool is_absent = settings.state_url.empty() && !store::has_local_store(settings.home);
  const auto store = is_absent ? nullptr : store_side(settings, *journal, Use::kRead);
  const int format = is_absent ? 0 : store->format();
  // A mistyped place would otherwise give a backup of nothing.
  if (format <= 0)
    throw Error(ErrorCode::kInvalidArgument, "There is no store in " + place_of(settings) + ".",
                "Check ASSAY_HOME and ASSAY_STATE_URL.");
  if (format > std::ssize(store::migrations()))
    throw Error(ErrorCode::kUnavailable, "The store was written by a newer version of assay.",
                "Back it up with that version.");

  const backup::Totals totals = copy(*store, *backup::create_archive(file, format));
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

int run_restore(const Settings& settings, const fs::path& file) {
  const auto archive = backup::open_archive(file, settings.home / "migrating");
  open_store(settings)->version();
  const auto journal = audit::make_file_journal(settings.audit_dir);
  const backup::Totals totals = copy(*archive, *store_side(settings, *journal, Use::kWrite));
  fmt::print("Restored the store in {}. {}\n", place_of(settings), counts_of(totals));
  return 0;
}

}  // namespace assay::app
