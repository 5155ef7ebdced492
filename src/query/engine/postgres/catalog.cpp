#include "query/engine/postgres/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "query/engine/outlines.h"
#include "query/sql/postgres/quoting.h"

namespace assay::engine::postgres {
namespace {

constexpr std::string_view kRelations =
    "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace";
// A partition's rows are its parent's too, and would be counted twice.
constexpr std::string_view kIsListed =
    "c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND "
    "pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND "
    "pg_catalog.has_any_column_privilege(c.oid, 'SELECT')";
constexpr std::string_view kKind =
    "CASE c.relkind WHEN 'p' THEN 'partitioned table' WHEN 'v' THEN 'view' "
    "WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END";
constexpr std::string_view kIsNamed =
    "n.nspname = $1 AND c.relname = $2 AND c.relkind IN ('r', 'p', 'v', 'm', 'f', 'S')";

}  // namespace

std::vector<std::vector<std::string>> Catalog::ask(std::string sql,
                                                   std::initializer_list<std::string> values,
                                                   const CallContext& context) {
  Query query{.sql = std::move(sql)};
  for (const std::string& value : values) query.parameters.push_back({.text = value});
  return fetch(query, context);
}

bool Catalog::is_discoverable(const std::string& schema) const {
  return scope_.permits(schema) && (scope_.is_restricted() || !sql::is_catalog_schema(schema));
}

std::vector<DatabaseSummary> Catalog::databases(const CallContext& context) {
  std::vector<DatabaseSummary> summaries;
  for (const auto& row :
       ask(fmt::format("SELECT n.nspname, pg_catalog.count(c.oid) FROM pg_catalog.pg_namespace n "
                       "LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND {} "
                       "WHERE pg_catalog.has_schema_privilege(n.oid, 'USAGE') GROUP BY 1",
                       kIsListed),
           {}, context)) {
    if (is_discoverable(row.at(0)))
      summaries.push_back({row.at(0), parse_number<std::size_t>(row.at(1)).value_or(0)});
  }
  std::ranges::sort(summaries, {}, &DatabaseSummary::name);
  return summaries;
}

TableList Catalog::tables(const std::string& database, const CallContext& context) {
  TableList list;
  for (auto& row : ask(fmt::format("SELECT c.relname FROM {} WHERE n.nspname = $1 AND {}",
                                   kRelations, kIsListed),
                       {database}, context))
    list.names.push_back(std::move(row.at(0)));
  std::ranges::sort(list.names);
  if (!list.names.empty()) return list;
  std::vector<std::string> schemas;
  for (DatabaseSummary& each : databases(context)) schemas.push_back(std::move(each.name));
  if (!contains(schemas, database)) throw missing_database(database, schemas);
  return list;
}

// From the planner's statistics: pg_relation_size() would wait behind a table's lock. A table that
// was never analysed has -1 rows, or before version 14 no pages. The statistics also count the rows
// that row security hides, so a table under it has no size.
std::vector<TableSummary> Catalog::summarize(const std::string& database,
                                             std::span<const std::string> tables,
                                             const CallContext& context) {
  std::vector<TableSummary> summaries;
  for (const std::string& name : tables) summaries.push_back({.name = name});
  if (tables.empty()) return summaries;
  const std::string sql = fmt::format(R"sql(
      WITH RECURSIVE part(name, kind, id) AS (
          SELECT c.relname, {}, CASE WHEN NOT pg_catalog.row_security_active(c.oid) THEN c.oid END
          FROM {} WHERE n.nspname = $1 AND c.relname = ANY($2)
        UNION
          SELECT name, kind, i.inhrelid FROM part JOIN pg_catalog.pg_inherits i ON i.inhparent = id)
      SELECT name, kind,
        CASE WHEN pg_catalog.bool_and(p.reltuples >= 0) FILTER (WHERE p.relkind <> 'p')
              AND pg_catalog.bool_or(p.relpages > 0)
          THEN (pg_catalog.sum(p.reltuples::float8) FILTER (WHERE p.relkind <> 'p'))::bigint END,
        NULLIF(pg_catalog.sum(GREATEST(p.relpages, 0)::bigint + COALESCE(toast.relpages, 0)), 0)
          * pg_catalog.current_setting('block_size')::bigint
      FROM part LEFT JOIN pg_catalog.pg_class p ON p.oid = id
      LEFT JOIN pg_catalog.pg_class toast ON toast.oid = p.reltoastrelid
      GROUP BY name, kind)sql",
                                      kKind, kRelations);
  for (const auto& row : ask(sql, {database, sql::postgres::array_text(tables)}, context)) {
    const auto summary = std::ranges::find(summaries, row.at(0), &TableSummary::name);
    if (summary == summaries.end()) continue;
    summary->engine = row.at(1);
    summary->rows = parse_number<std::uint64_t>(row.at(2));
    summary->rows_is_estimate = summary->rows.has_value();
    summary->bytes = parse_number<std::uint64_t>(row.at(3));
  }
  return summaries;
}

TableDescription Catalog::describe(const sql::TableName& table, const CallContext& context) {
  const auto found = ask(
      fmt::format("SELECT c.oid, {}, COALESCE(pg_catalog.obj_description(c.oid, 'pg_class'), ''), "
                  "pg_catalog.row_security_active(c.oid), "
                  "pg_catalog.has_any_column_privilege(c.oid, 'SELECT') FROM {} WHERE {}",
                  kKind, kRelations, kIsNamed),
      {table.database, table.table}, context);
  if (found.empty()) check_tables({&table, 1}, context);
  if (found.empty()) throw missing_table(table, {});
  const std::vector<std::string>& facts = found.front();
  if (facts.at(4) != "true") {
    throw Error(ErrorCode::kNotAllowed, "The database account may not read " + table.text() + ".",
                "list_tables shows what it may read.");
  }
  TableDescription description{.engine = facts.at(1), .comment = facts.at(2)};
  if (facts.at(3) == "true")
    description.warnings.emplace_back(
        "Row-level security applies: totals cover only the rows that this account may see.");
  for (const auto& row : ask(R"sql(
      SELECT attname, pg_catalog.format_type(atttypid, atttypmod),
        CASE WHEN attidentity <> '' THEN 'IDENTITY' WHEN pg_catalog.to_json(a) ->> 'attgenerated' <> '' THEN 'GENERATED'
             WHEN atthasdef THEN 'DEFAULT' ELSE '' END,
        COALESCE(pg_catalog.col_description(attrelid, attnum), ''),
        COALESCE((SELECT pg_catalog.pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef WHERE adrelid = attrelid AND adnum = attnum), '')
      FROM pg_catalog.pg_attribute a
      WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND pg_catalog.has_column_privilege(attrelid, attnum, 'SELECT')
      ORDER BY attnum)sql",
                             {facts.at(0)}, context)) {
    description.columns.push_back({.name = row.at(0),
                                   .type = row.at(1),
                                   .default_kind = row.at(2),
                                   .comment = row.at(3),
                                   .expression = row.at(4)});
  }
  for (const auto& row :
       ask(fmt::format("SELECT pg_catalog.pg_get_constraintdef(k.oid), COALESCE(n.nspname, '') "
                       "FROM pg_catalog.pg_constraint k LEFT JOIN ({}) ON c.oid = k.confrelid "
                       "WHERE k.conrelid = $1 AND k.contype IN ('p', 'u', 'f') ORDER BY k.contype "
                       "<> 'p', k.conname",
                       kRelations),
           {facts.at(0)}, context)) {
    if (row.at(1).empty() || scope_.permits(row.at(1)))
      description.notes.push_back(row.at(0) + ".");
  }
  for (const auto& row : ask(R"sql(
      SELECT 'Partitioned by ' || pg_catalog.pg_get_partkeydef(partrelid)
      FROM pg_catalog.pg_partitioned_table WHERE partrelid = $1
      UNION
      SELECT 'Indexed by ' || pg_catalog.pg_get_indexdef(indexrelid, 1, true)
      FROM pg_catalog.pg_index
      WHERE indrelid = $1 AND indisvalid AND NOT EXISTS (
        SELECT FROM pg_catalog.pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u'))
      ORDER BY 1 DESC)sql",
                             {facts.at(0)}, context)) {
    description.notes.push_back(row.at(0) + ".");
  }
  return description;
}

std::vector<TableOutline> Catalog::outlines(const CallContext& context) {
  std::vector<std::string> schemas;
  for (DatabaseSummary& each : databases(context)) schemas.push_back(std::move(each.name));
  const std::string shown = sql::postgres::array_text(schemas);
  return outlines_from(ask(fmt::format(R"sql(
          SELECT n.nspname, c.relname, {}, COALESCE(pg_catalog.obj_description(c.oid, 'pg_class'), ''), '',
            CASE WHEN c.relkind IN ('v', 'm') THEN pg_catalog.left(pg_catalog.pg_get_viewdef(c.oid), 200000) ELSE '' END
          FROM {} WHERE n.nspname = ANY($1) AND {})sql",
                                       kKind, kRelations, kIsListed),
                           {shown}, context),
                       ask(fmt::format(R"sql(
          SELECT n.nspname, c.relname, attname, pg_catalog.format_type(atttypid, atttypmod), COALESCE(description, '')
          FROM {} JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          LEFT JOIN pg_catalog.pg_description ON objoid = c.oid AND classoid = c.tableoid AND objsubid = attnum
          WHERE n.nspname = ANY($1) AND {} AND pg_catalog.has_column_privilege(c.oid, attnum, 'SELECT')
          ORDER BY attnum)sql",
                                       kRelations, kIsListed),
                           {shown}, context));
}

bool Catalog::has_table(const sql::TableName& table, const CallContext& context) {
  return !ask(fmt::format("SELECT 1 FROM {} WHERE {}", kRelations, kIsNamed),
              {table.database, table.table}, context)
              .empty();
}

void Catalog::check_tables(std::span<const sql::TableName> wanted, const CallContext& context) {
  for (const sql::TableName& table : wanted) {
    if (has_table(table, context)) continue;
    std::vector<sql::TableName> known;
    for (auto& row :
         ask(fmt::format("SELECT n.nspname, c.relname FROM {} WHERE {}", kRelations, kIsListed), {},
             context)) {
      if (is_discoverable(row.at(0))) known.push_back({std::move(row.at(0)), std::move(row.at(1))});
    }
    throw missing_table(table, known);
  }
}

}  // namespace assay::engine::postgres
