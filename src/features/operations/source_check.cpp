#include "features/operations/source_check.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::operations {
namespace {

using toolkit::Findings;

// Names the first tables, with what a query of each would be warned of.
void show_tables(engine::Engine& engine, Findings& findings, const CallContext& context) {
  std::size_t room = 50;
  for (const engine::DatabaseSummary& database : engine.databases(context)) {
    std::vector<std::string> names = engine.tables(database.name, context).names;
    names.resize(std::min(names.size(), room));
    if (names.empty()) continue;
    room -= names.size();
    const std::size_t more = database.table_count - std::min(database.table_count, names.size());
    findings.ok(fmt::format("In {}: {}{}.", database.name, join(names, ", "),
                            more == 0 ? "" : fmt::format(" and {} more", more)));
    for (const engine::TableSummary& table : engine.summarize(database.name, names, context)) {
      if (!table.rows || !table.problem.empty()) continue;
      const sql::TableName name{database.name, table.name};
      for (const std::string& warning : engine.describe(name, context).warnings)
        findings.warn(name.text() + ": " + warning);
    }
  }
}

std::string check_files(engine::Engine& engine, const engine::Status& status, Findings& findings,
                        const CallContext& context) {
  if (const json::Value* confinement = status.facts.if_contains("confinement")) {
    const std::string text = fmt::format("Confinement: {}.", json::text_of(*confinement));
    if (status.facts.at("fully_confined") == true) {
      findings.ok(text);
    } else {
      findings.note(text + " Use Linux 5.13 or later, with Landlock and seccomp enabled.");
    }
  }
  const auto count = [&](std::string_view key) {
    return status.facts.at(key).to_number<std::size_t>();
  };
  if (count("tables") == 0)
    findings.note("No data is served. Name files or folders, or set ASSAY_DATA or ASSAY_URL.");
  if (count("tables_not_yet_read") > 0)
    findings.note(fmt::format("Large files that are checked only when first queried: {}.",
                              count("tables_not_yet_read")));
  if (count("tables") > 0) show_tables(engine, findings, context);
  return fmt::format("Tables: {}.", count("tables"));
}

std::string check_server(const warehouse::Source& source, const engine::Status& status,
                         Findings& findings, const CallContext& context) {
  findings.ok(fmt::format("Version {}, time zone {}.", json::text_of(status.facts.at("version")),
                          json::text_of(status.facts.at("time_zone"))));
  if (status.facts.at("account_can_write") == false) findings.ok("The account cannot write.");
  std::vector<std::string> names;
  std::size_t tables = 0;
  for (const engine::DatabaseSummary& database : source.engine->databases(context)) {
    names.push_back(database.name);
    tables += database.table_count;
  }
  for (const std::string& permitted : source.scope.databases) {
    if (!contains(names, permitted))
      findings.warn(
          fmt::format("{} is permitted, but the account sees no such database.", permitted));
  }
  return fmt::format("Tables: {}.", tables);
}

}  // namespace

void check_source(const warehouse::Warehouse& warehouse, const warehouse::Source& source,
                  Findings& findings) {
  findings.section(fmt::format("Source {} ({}{}{})", source.name, source.engine->name(),
                               source.address.empty() ? "" : ", ", source.address));
  const int earlier = findings.fixes();
  findings.run([&] {
    warehouse.dry_run(warehouse.admit({.sql = "SELECT 1", .source = source.name}, {}));
    return "The engine answers.";
  });
  if (!source.address.empty() && findings.fixes() > earlier) return;
  findings.run([&] {
    const CallContext context = warehouse.timed({});
    const engine::Status status = source.engine->status(context);
    for (const std::string& problem : status.problems) findings.fix(problem);
    for (const std::string& warning : status.warnings) findings.warn(warning);
    return source.address.empty() ? check_files(*source.engine, status, findings, context)
                                  : check_server(source, status, findings, context);
  });
}

}  // namespace assay::operations
