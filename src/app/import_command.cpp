#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/terminal.h"
#include "base/text.h"
#include "compat/cerebro/stored_work.h"
#include "features/research/module.h"
#include "features/sql_tools/module.h"
#include "server/auth/accounts.h"

namespace assay::app {
namespace {

// A folder may be a project, the folder of all of them, or Cerebro's own.
void find_files(const fs::path& path, int levels, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) {
    if (is_one_of(path.filename().string(), {"project.json", "saved_queries.json"}))
      files.push_back(path);
  } else if (levels > 0) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path))
      find_files(entry.path(), levels - 1, files);
  }
}

}  // namespace

int run_import(const Configuration& configuration, const ImportOrder& order) {
  constexpr int kLevels = 4;
  std::vector<fs::path> files;
  for (const std::string& path : order.paths) {
    const std::size_t before = files.size();
    if (fs::is_regular_file(path))
      files.push_back(fs::absolute(path));
    else
      find_files(fs::absolute(path), kLevels, files);
    if (files.size() == before)
      throw Error(ErrorCode::kInvalidArgument,
                  path + " holds no saved_queries.json and no research project.",
                  "Cerebro keeps them in ~/.cerebro-mcp and .cerebro/research_projects.");
  }
  std::ranges::sort(files);
  Runtime runtime(configuration);
  const toolkit::Services& services = runtime.services();
  const Caller owner{.id = auth::Accounts(services.store).id_of(order.caller),
                     .role = Role::kAnalyst,
                     .database_role = order.database_role};
  using compat::cerebro::Outcome;
  std::map<std::string, std::size_t> counts;
  for (const fs::path& file : files) {
    std::vector<Outcome> outcomes;
    try {
      outcomes =
          file.filename() == "project.json"
              ? std::vector{compat::cerebro::import_project(
                    file.parent_path(), configuration.modules().get<research::Module>().projects(),
                    owner)}
              : compat::cerebro::import_saved_queries(
                    file, configuration.modules().get<sql_tools::Module>().saved_queries(), owner);
    } catch (const Error& error) {
      outcomes = {{file.filename().string(), "failed", {error.with_hint()}}};
    }
    for (const Outcome& outcome : outcomes) {
      ++counts[outcome.verdict];
      fmt::print("{:9}{}\n", outcome.verdict, printable(outcome.subject));
      for (const std::string& note : outcome.notes) fmt::print("         {}\n", printable(note));
    }
  }
  fmt::print("\n{} imported, {} here already, {} failed.\n", counts["imported"], counts["present"],
             counts["failed"]);
  return counts["failed"] == 0 ? 0 : 1;
}

}  // namespace assay::app
