#include "query/engine/clickhouse/system_catalog.h"

#include <fmt/core.h>

#include <map>

#include "query/engine/clickhouse/dialect.h"
#include "query/engine/outlines.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::clickhouse {
namespace {

using sql::clickhouse::quote_list;
using sql::clickhouse::quote_string;

// A materialized view's own storage, which would count its rows twice.
constexpr std::string_view kIsOwnTable = "NOT startsWith(name, '.inner')";

std::string is_table(const sql::TableName& table, std::string_view column) {
  return fmt::format("database = {} AND {} = {}", quote_string(table.database), column,
                     quote_string(table.table));
}

bool merges_rows_later(std::string_view engine) {
  return std::ranges::any_of(
      std::array{"Replacing", "Collapsing", "Summing", "Aggregating", "Coalescing"},
      [&](const char* kind) { return engine.find(kind) != std::string_view::npos; });
}

}  // namespace

const Dialect& SystemCatalog::dialect() const {
  return clickhouse::dialect();
}

std::string SystemCatalog::is_discoverable(std::string_view column) const {
  if (!scope_.is_restricted())
    return fmt::format("{} NOT IN ('system', 'information_schema', 'INFORMATION_SCHEMA')", column);
  std::vector<std::string> names = scope_.databases;
  names.push_back(scope_.scratch);
  return fmt::format("{} IN {}", column, quote_list(names));
}

std::vector<DatabaseSummary> SystemCatalog::databases(const CallContext& context) {
  std::map<std::string, std::size_t> counts;
  for (const auto& row :
       fetch({.sql = fmt::format(
                  "SELECT name, toUInt64(0) FROM system.databases WHERE {} UNION ALL "
                  "SELECT database, count() FROM system.tables WHERE {} AND {} GROUP BY database",
                  is_discoverable("name"), is_discoverable("database"), kIsOwnTable)},
             context)) {
    counts[row.at(0)] += parse_number<std::size_t>(row.at(1)).value_or(0);
  }
  std::vector<DatabaseSummary> summaries;
  summaries.reserve(counts.size());
  for (const auto& [name, count] : counts) summaries.push_back({name, count});
  return summaries;
}

void SystemCatalog::check_database(const std::string& database, const CallContext& context) {
  if (sql::is_catalog_database(database)) return;
  std::vector<std::string> names;
  for (DatabaseSummary& each : databases(context)) names.push_back(std::move(each.name));
  if (!contains(names, database)) throw missing_database(database, names);
}

void SystemCatalog::check_names(const Query& query, const CallContext& context) {
  for (const sql::TableName& table : query.tables) {
    if (has_table(table, context)) continue;
    std::vector<sql::TableName> known;
    for (auto& row :
         fetch({.sql = fmt::format("SELECT database, name FROM system.tables WHERE {} AND {}",
                                   is_discoverable("database"), kIsOwnTable)},
               context)) {
      known.push_back({std::move(row.at(0)), std::move(row.at(1))});
    }
    throw missing_table(table, known);
  }
  if (!query.database.empty()) check_database(query.database, context);
}

TableList SystemCatalog::tables(const std::string& database, const CallContext& context) {
  TableList list;
  for (auto& row :
       fetch({.sql = fmt::format("SELECT name FROM system.tables WHERE database = {} AND {}",
                                 quote_string(database), kIsOwnTable)},
             context)) {
    list.names.push_back(std::move(row.at(0)));
  }
  if (list.names.empty()) check_database(database, context);
  std::ranges::sort(list.names);
  return list;
}

std::vector<TableSummary> SystemCatalog::summarize(const std::string& database,
                                                   std::span<const std::string> tables,
                                                   const CallContext& context) {
  std::vector<TableSummary> summaries;
  for (const std::string& name : tables) summaries.push_back({.name = name});
  if (tables.empty()) return summaries;
  for (const auto& row :
       fetch({.sql = fmt::format("SELECT name, engine, total_rows, total_bytes FROM system.tables "
                                 "WHERE database = {} AND name IN {}",
                                 quote_string(database), quote_list(tables))},
             context)) {
    const auto summary = std::ranges::find(summaries, row.at(0), &TableSummary::name);
    if (summary == summaries.end()) continue;
    summary->engine = row.at(1);
    summary->rows = parse_number<std::uint64_t>(row.at(2));
    summary->rows_is_estimate = summary->rows && merges_rows_later(summary->engine);
    // A Distributed table reports only what waits here to be sent.
    if (summary->engine != "Distributed") summary->bytes = parse_number<std::uint64_t>(row.at(3));
  }
  return summaries;
}

TableDescription SystemCatalog::describe(const sql::TableName& table, const CallContext& context) {
  const auto found =
      fetch({.sql = "SELECT engine, comment, sorting_key, partition_key FROM system.tables WHERE " +
                    is_table(table, "name")},
            context);
  if (found.empty()) check_names({.tables = {table}}, context);
  if (found.empty()) throw missing_table(table, {});
  const auto& facts = found.front();
  TableDescription description{.engine = facts.at(0), .comment = facts.at(1)};
  if (!facts.at(2).empty()) description.notes.push_back("Sorted by " + facts.at(2) + ".");
  if (!facts.at(3).empty()) description.notes.push_back("Partitioned by " + facts.at(3) + ".");
  if (merges_rows_later(description.engine)) {
    description.warnings.push_back(fmt::format(
        "A {} holds several rows for one key until it merges them. Write FINAL after its name to "
        "read one.",
        description.engine));
  }
  for (const auto& row :
       fetch({.sql = "SELECT name, type, default_kind, comment, default_expression FROM "
                     "system.columns WHERE " +
                     is_table(table, "table") + " ORDER BY position"},
             context)) {
    description.columns.push_back({.name = row.at(0),
                                   .type = row.at(1),
                                   .default_kind = row.at(2),
                                   .comment = row.at(3),
                                   .expression = row.at(4)});
  }
  return description;
}

std::vector<TableOutline> SystemCatalog::outlines(const CallContext& context) {
  const std::string is_shown = is_discoverable("database");
  return outlines_from(
      fetch({.sql = fmt::format("SELECT database, name, engine, comment, "
                                "extract(create_table_query, '^CREATE MATERIALIZED VIEW [^(]*? TO "
                                "([^ ]+)'), as_select FROM system.tables WHERE {} AND {}",
                                is_shown, kIsOwnTable)},
            context),
      fetch({.sql = fmt::format("SELECT database, table, name, type, comment FROM system.columns "
                                "WHERE {} ORDER BY position",
                                is_shown)},
            context));
}

bool SystemCatalog::has_table(const sql::TableName& table, const CallContext& context) {
  // The system database lists only what is granted, yet some of it can be read without a grant.
  return sql::is_catalog_database(table.database) ||
         !fetch({.sql = "SELECT 1 FROM system.tables WHERE " + is_table(table, "name")}, context)
              .empty();
}

}  // namespace assay::engine::clickhouse
