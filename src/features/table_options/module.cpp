#include "features/table_options/module.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/table_options/set_tool.h"
#include "query/sources/table_options_store.h"

namespace assay::table_options {
namespace {

// A misspelt name would leave its table to be read in another way than the operator has said.
std::vector<std::string> unknown_tables(const toolkit::Services& services,
                                        const CallContext& context) {
  engine::Engine& files = *services.warehouse.source("local").engine;
  const auto exists = [&](const sql::TableName& table) { return files.has_table(table, context); };
  std::vector<std::string> problems;
  for (const auto& [name, options] : services.settings.sources.table_options) {
    if (std::ranges::none_of(sources::tables_named(name), exists))
      problems.push_back(fmt::format("table_options names {}, which is no file's table.", name));
  }
  return problems;
}

}  // namespace

std::string Module::off_reason() const {
  return services().settings.sources.data.empty()
             ? "It is for the tables of files, and none are served. The operator names them in "
               "ASSAY_DATA."
             : "";
}

void Module::add_tools(mcp::Registry& registry) {
  add_set_tool(registry, services());
}

void Module::add_status(toolkit::Status& status, const CallContext& context) {
  // The name may be that of a private table.
  if (context.caller() != nullptr && context.caller()->role < Role::kAdmin) return;
  std::ranges::move(unknown_tables(services(), context), std::back_inserter(status.problems));
}

void Module::diagnose(toolkit::Findings& findings) {
  if (services().settings.sources.table_options.empty()) return;
  findings.section("Table options");
  findings.run([&] {
    const std::vector<std::string> problems = unknown_tables(services(), CallContext());
    if (!problems.empty()) throw Error(ErrorCode::kNotFound, join(problems, " "));
    return std::string("Each is for a table that exists.");
  });
}

}  // namespace assay::table_options
