#include <fmt/core.h>

#include "app/assembly.h"
#include "app/commands.h"
#include "backup/side.h"
#include "base/work_folder.h"

namespace assay::app {
namespace {

using backup::Use;

backup::Totals transfer(const Settings& settings, const fs::path& file, Use of_file) {
  const bool is_backup = of_file == Use::kWrite;
  // A mistyped folder would otherwise give a backup of nothing.
  if (is_backup && settings.state_url.empty() && !fs::exists(settings.home / "assay.db"))
    throw Error(ErrorCode::kInvalidArgument, "There is no store in " + settings.home.string() + ".",
                "Check ASSAY_HOME.");
  WorkFolder work(settings.home / "backup");
  const auto archive = backup::open_archive(file, work.path(), of_file);
  open_store(settings)->version();
  const auto journal = audit::make_file_journal(settings.audit_dir);
  const Use of_store = is_backup ? Use::kRead : Use::kWrite;
  const auto store =
      settings.state_url.empty()
          ? backup::open_local(settings.home, *journal, of_store)
          : backup::open_shared(engine::postgres::Address(settings.state_url).text(), of_store);
  return is_backup ? copy(*store, *archive) : copy(*archive, *store);
}

}  // namespace

int run_backup(const Settings& settings, const fs::path& file) {
  const auto [rows, blobs] = transfer(settings, file, Use::kWrite);
  fmt::print(
      "Wrote {}. Records: {}. Files: {}. It holds query results, so keep it as you keep the "
      "data.\n",
      file.string(), rows, blobs);
  return 0;
}

int run_restore(const Settings& settings, const fs::path& file) {
  const auto [rows, blobs] = transfer(settings, file, Use::kRead);
  fmt::print("Restored. Records: {}. Files: {}.\n", rows, blobs);
  return 0;
}

}  // namespace assay::app
