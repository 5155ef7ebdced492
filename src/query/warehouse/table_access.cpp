#include "query/warehouse/table_access.h"

#include <fmt/core.h>

#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::warehouse {
namespace {

using Conditions = std::set<std::string>;

// A restore into another cluster hands out the same oids to other tables, so an id names both.
constexpr std::string_view kIdPrefix =
    "(SELECT system_identifier FROM pg_catalog.pg_control_system()) || '.'";

// Each row has the table's id, then a table that row security filters, and one policy of it:
// whether it is permissive, and its condition. A view's tables are read as its owner, unless it is
// security_invoker.
constexpr std::string_view kPolicies = R"sql(
  WITH RECURSIVE root AS (
    SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = $1::name AND c.relname = $2::name),
  me AS (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = current_user),
  reached(id, reader) AS (
      SELECT root.oid, me.oid FROM root, me
    UNION
      SELECT pg_catalog.unnest(ARRAY(
          SELECT refobjid FROM pg_catalog.pg_depend
          WHERE classid = 'pg_catalog.pg_rewrite'::regclass AND refclassid = 'pg_catalog.pg_class'::regclass
            AND objid = (SELECT oid FROM pg_catalog.pg_rewrite WHERE ev_class = v.oid AND rulename = '_RETURN'))),
        CASE WHEN v.reloptions::text ~* 'security_invoker=(t|y|on|1)' THEN (SELECT oid FROM me) ELSE v.relowner END
      FROM reached, LATERAL (SELECT oid, reloptions, relowner FROM pg_catalog.pg_class
                             WHERE oid = reached.id AND relkind = 'v' OFFSET 0) v)
  SELECT {} || root.oid, filtered.* FROM root LEFT JOIN LATERAL (
    SELECT CASE WHEN t.oid = root.oid THEN '.' ELSE '.' || t.relname END, p.polpermissive, pg_catalog.pg_get_expr(p.polqual, p.polrelid)
    FROM reached, LATERAL (SELECT oid, relname, relowner, relforcerowsecurity FROM pg_catalog.pg_class
                           WHERE oid = reached.id AND relrowsecurity OFFSET 0) t
    LEFT JOIN LATERAL (
      SELECT * FROM pg_catalog.pg_policy WHERE polrelid = t.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL
        AND EXISTS (SELECT FROM pg_catalog.unnest(polroles) AS holder
                    WHERE CASE WHEN holder = 0 THEN true ELSE pg_catalog.pg_has_role(reader, holder, 'USAGE') END)
      OFFSET 0) p ON true
    WHERE NOT (SELECT rolsuper OR rolbypassrls FROM pg_catalog.pg_roles WHERE oid = reader)
      AND (t.relforcerowsecurity OR NOT pg_catalog.pg_has_role(reader, t.relowner, 'USAGE'))) filtered ON true)sql";

constexpr std::string_view kLocations = R"sql(
  SELECT id, n.nspname, c.relname,
    pg_catalog.has_any_column_privilege(c.oid, 'SELECT') AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')
  FROM pg_catalog.json_array_elements_text($1::json) AS id
  JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.split_part(id, '.', 2)::oid
  JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE id = {} || c.oid)sql";

// A condition may hold names or secrets, and is only ever compared.
std::string digest(std::string_view condition) {
  constexpr std::size_t kDigits = 16;
  return sha256(condition).substr(0, kDigits);
}

std::optional<TableAccess> inspect_postgres(const Source& source, const sql::TableName& table,
                                            bool is_urgent, const CallContext& context) {
  const auto rows =
      source.engine->fetch({.sql = fmt::format(kPolicies, kIdPrefix),
                            .parameters = {{.text = table.database}, {.text = table.table}},
                            .is_urgent = is_urgent},
                           context);
  if (rows.empty()) return std::nullopt;
  TableAccess access{.id = rows.front().at(0)};
  std::map<std::string, Conditions> permissive;
  for (const auto& row : rows) {
    const std::string& filtered = row.at(1);
    if (filtered == "null") continue;
    // The table's own name is in each set, so that no set is empty, or implies another table's.
    Conditions& any = permissive.try_emplace(filtered, Conditions{digest(filtered)}).first->second;
    if (row.at(2) == "true") any.insert(digest(row.at(3)));
    if (row.at(2) == "false") access.row_filter.insert({digest(filtered), digest(row.at(3))});
  }
  for (auto& [filtered, any] : permissive) {
    if (!any.contains(digest("true"))) access.row_filter.insert(std::move(any));
  }
  return access;
}

// A plan has now() and today() as constants, such as _CAST(20820_Date, 'Date'_String). The passing
// of time is no change of a policy.
std::string without_computed_times(std::string_view condition) {
  const auto tokens = sql::clickhouse::tokenize(condition);
  std::string kept;
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    const auto token = cursor.take();
    kept += token.text;
    if (!token.is("_CAST")) continue;
    sql::clickhouse::Cursor after = cursor;
    after.skip_brackets();
    const std::string_view call = text_between(token, tokens.at(after.position() - 1));
    if (call.find("_Date") != std::string_view::npos) cursor = after;
  }
  return kept;
}

// Returns whether the step reads a table. The plan for an empty MergeTree table does not.
bool add_row_filters(const json::Value& step, TableAccess& access) {
  const auto add = [&](const json::Value& condition) {
    if (condition.is_string())
      access.row_filter.insert({digest(without_computed_times(json::text_of(condition)))});
  };
  const std::string_view description = json::text_of(json::member(step, "Description"));
  if (description.starts_with("Row-level security filter"))
    add(json::member(step, "Filter Column"));
  const json::Value& early = json::member(step, "Prewhere info");
  add(json::member(json::member(early, "Row level filter"), "Row level filter column"));
  // A Merge table applies its tables' policies in this form.
  add(json::member(json::member(early, "Prewhere filter"), "Prewhere filter column"));
  const json::Array* inputs = json::member(step, "Plans").if_array();
  if (inputs == nullptr) return description != "Read from NullSource";
  bool reads = false;
  for (const json::Value& input : *inputs) reads = add_row_filters(input, access) || reads;
  return reads;
}

// system.row_policies needs a grant of its own, while any reader may see a plan.
std::optional<TableAccess> inspect_clickhouse(const Source& source, const sql::TableName& table,
                                              bool is_urgent, const CallContext& context) {
  std::string plan;
  for (const auto& row :
       source.engine->fetch({.sql = "EXPLAIN json = 1, actions = 1, optimize = 0 SELECT 1 FROM " +
                                    source.engine->dialect().quote_table(table),
                             .max_cell_bytes = std::size_t{64} << 20U,
                             .is_urgent = is_urgent},
                            context))
    plan += row.at(0);
  const json::Value plans = json::parse(plan);
  TableAccess access;
  if (!add_row_filters(json::member(plans.at(0), "Plan"), access)) return std::nullopt;
  return access;
}

}  // namespace

std::optional<TableAccess> inspect_table(const Source& source, const sql::TableName& table,
                                         bool is_urgent, const CallContext& context) {
  return source.scope.has_schemas ? inspect_postgres(source, table, is_urgent, context)
                                  : inspect_clickhouse(source, table, is_urgent, context);
}

bool is_narrower(const TableAccess& now, const TableAccess& before) {
  return std::ranges::any_of(now.row_filter, [&](const Conditions& required) {
    return std::ranges::none_of(before.row_filter, [&](const Conditions& met) {
      return std::ranges::includes(required, met);
    });
  });
}

std::map<std::string, LocatedTable> locate_tables(const Source& source,
                                                  std::span<const std::string> ids,
                                                  const CallContext& context) {
  std::map<std::string, LocatedTable> found;
  for (const auto& row :
       source.engine->fetch({.sql = fmt::format(kLocations, kIdPrefix),
                             .parameters = {{.text = json::write(json::strings(ids))}},
                             .is_urgent = true},
                            context))
    found[row.at(0)] = {{row.at(1), row.at(2)}, row.at(3) == "true"};
  return found;
}

}  // namespace assay::warehouse
