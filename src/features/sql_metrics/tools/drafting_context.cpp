#include "features/sql_metrics/tools/drafting_context.h"

#include <fmt/core.h>

#include "features/sql_metrics/tools/common.h"

namespace assay::sql_metrics {
namespace {

constexpr std::size_t kTables = 6;
constexpr std::size_t kMaxSeeds = 20;
constexpr std::size_t kColumns = 40;

json::Object table_entry(const catalog::Entry& entry) {
  json::Array columns;
  for (const catalog::Column& column :
       std::span(entry.columns).first(std::min(entry.columns.size(), kColumns))) {
    columns.push_back(json::Object{{"name", column.name},
                                   {"type", abbreviate(column.type, 80)},
                                   {"description", brief(column.description, 100)}});
  }
  return {{"table", entry.table.text()},
          {"source", entry.source},
          {"description", brief(entry.description, 300)},
          {"columns", std::move(columns)},
          {"column_count", entry.columns.size()}};
}

}  // namespace

json::Object drafting_context(snapshots::Kind kind, const std::string& subject,
                              std::span<const std::string> seeds, const std::string& schema,
                              catalog::Finder& finder, const CallContext& context) {
  if (seeds.size() > kMaxSeeds)
    throw Error(ErrorCode::kTooLarge, fmt::format("There may be at most {} seeds.", kMaxSeeds));
  json::Array tables;
  for (const std::string& seed : seeds)
    tables.push_back(table_entry(*finder.find(seed, context).entry));
  const auto accepts = [&](const catalog::Entry& entry) {
    return entry.kind == catalog::Entry::Kind::kMetric ||
           (entry.has_rows() &&
            (schema.empty() || equals_ignoring_case(entry.table.database, schema)));
  };
  const catalog::Ranking ranking =
      finder.search({subject, /*includes_sources=*/true, accepts}, context);
  json::Array existing;
  for (const catalog::Hit& hit : ranking.hits) {
    const catalog::Entry& entry = *hit.entry;
    const bool is_cube = entry.table.database == sql::kCubesDatabase;
    if ((is_cube || !entry.has_rows()) && existing.size() < kTables) {
      existing.push_back(json::Object{{"kind", is_cube ? "cube" : "metric"},
                                      {"name", is_cube ? entry.table.table : entry.name},
                                      {"description", brief(entry.description, 160)}});
    }
    if (entry.has_rows() && tables.size() < kTables && !contains(tables, table_entry(entry)))
      tables.push_back(table_entry(entry));
  }
  const char* how =
      kind == snapshots::Kind::kMetric
          ? "Its SELECT gives one row, with the figure in a column named value. Write {p} for a "
            "parameter and give its default in params, and {metric:other} to read another metric. "
            "Read a cube if it should answer as_of."
          : "Its SELECT gives one row for each unit of its grain, with plain column names. Check "
            "that "
            "no join repeats rows.";
  return toolkit::with_list(
      {{"status", "needs_draft"},
       {"kind", name_of(kind)},
       {"subject", abbreviate(subject, 300)},
       {"proposal_id", nullptr},
       {"dialect", finder.warehouse().source({}, context).engine->dialect().name()},
       {"existing", std::move(existing)},
       {"next_step", fmt::format("Nothing is queued yet. Unless one of existing will do, write "
                                 "the draft and call propose_{} again with name, sql and "
                                 "description. {}",
                                 name_of(kind), how)}},
      "tables", tables, finder.warehouse(), ranking.warnings);
}

}  // namespace assay::sql_metrics
