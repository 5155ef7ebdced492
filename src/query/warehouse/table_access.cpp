#include "query/warehouse/table_access.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "query/warehouse/postgres_lookups.h"
#include "query/warehouse/row_policies.h"

namespace assay::warehouse {
namespace {

using Conditions = std::set<std::string>;

// A restore into another cluster hands out the same oids to other tables, so an id names both.
constexpr std::string_view kIdPrefix =
    "(SELECT system_identifier FROM pg_catalog.pg_control_system()) || '.'";

// Each row has the table's id, then a table that row security filters, and one policy of it:
// whether it is permissive, and its condition. Then come the oids of both, whether the caller is
// the reader, and whether the policy may look values up. A view's tables are read as its owner,
// unless it is security_invoker.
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
    SELECT CASE WHEN t.oid = root.oid THEN '.' ELSE '.' || t.relname END, p.polpermissive, pg_catalog.pg_get_expr(p.polqual, p.polrelid),
      t.oid::text, p.oid::text, reader = (SELECT oid FROM me),
      p.polqual::text || pg_catalog.pg_get_expr(p.polqual, p.polrelid) ~ ':relid |funcid \d\d\d\d\d|pg_has_role|_privilege\('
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

constexpr std::string_view kNameAccess = R"sql(
  WITH home AS (SELECT oid, nspowner FROM pg_catalog.pg_namespace WHERE nspname = $1::name)
  SELECT COALESCE((SELECT {} || c.oid FROM pg_catalog.pg_class c, home
                   WHERE c.relnamespace = home.oid AND c.relname = $2::name), ''),
    EXISTS (SELECT FROM pg_catalog.pg_roles
            WHERE (rolname = current_user AND rolsuper)
               OR (rolname = 'pg_read_all_data' AND pg_catalog.pg_has_role(oid, 'USAGE'))),
    EXISTS (SELECT FROM home WHERE pg_catalog.has_schema_privilege(home.oid, 'USAGE') AND (
      pg_catalog.pg_has_role(nspowner, 'USAGE') OR EXISTS (
        SELECT FROM pg_catalog.pg_default_acl, pg_catalog.aclexplode(defaclacl) given
        WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, home.oid) AND privilege_type = 'SELECT'
          AND CASE WHEN grantee = 0 THEN true ELSE pg_catalog.pg_has_role(grantee, 'USAGE') END))))sql";

// `rows` are those of kPolicies.
void add_effects(const Inspection& inspection, const std::vector<std::vector<std::string>>& rows,
                 TableAccess& access) {
  using Read = std::pair<std::string, bool>;
  const auto read_of = [](const auto& row) { return Read(row.at(4), row.at(6) == "true"); };
  std::set<Read> open_to_all;
  for (const auto& row : rows) {
    if (row.at(2) == "true" && row.at(3) == "true") open_to_all.insert(read_of(row));
  }
  std::map<Read, std::vector<std::string>> policies;
  std::set<Read> looking;
  for (const auto& row : rows) {
    const Read read = read_of(row);
    if (row.at(2) == "null" || (row.at(2) == "true" && open_to_all.contains(read))) continue;
    policies[read].push_back(row.at(5));
    if (row.at(7) == "true") looking.insert(read);
  }
  for (const Read& read : looking) {
    for (const std::string& effect :
         postgres_effects(inspection, {read.first, policies.at(read), read.second}))
      access.row_filter.insert({effect});
  }
}

std::optional<TableAccess> inspect_postgres(const Inspection& inspection,
                                            const sql::TableName& table) {
  const auto rows = inspection.source.engine->fetch(
      {.sql = fmt::format(kPolicies, kIdPrefix),
       .parameters = {{.text = table.database}, {.text = table.table}},
       .is_urgent = inspection.is_urgent},
      inspection.context);
  if (rows.empty()) return std::nullopt;
  TableAccess access{.id = rows.front().at(0)};
  std::map<std::string, Conditions> permissive;
  for (const auto& row : rows) {
    const std::string& filtered = row.at(1);
    if (filtered == "null") continue;
    // The table's own name is in each set, so that no set is empty, or implies another table's.
    Conditions& any =
        permissive.try_emplace(filtered, Conditions{condition_digest(filtered)}).first->second;
    if (row.at(2) == "true") any.insert(condition_digest(row.at(3)));
    if (row.at(2) == "false")
      access.row_filter.insert({condition_digest(filtered), condition_digest(row.at(3))});
  }
  for (auto& [filtered, any] : permissive) {
    if (!any.contains(condition_digest("true"))) access.row_filter.insert(std::move(any));
  }
  add_effects(inspection, rows, access);
  return access;
}

}  // namespace

std::optional<TableAccess> inspect_table(const Source& source, const sql::TableName& table,
                                         bool is_urgent, const CallContext& context) {
  const Inspection inspection{source, is_urgent, context};
  if (source.scope.has_schemas) return inspect_postgres(inspection, table);
  const auto conditions = clickhouse_policies(inspection, table);
  if (!conditions) return std::nullopt;
  TableAccess access;
  for (const std::string& condition : *conditions) access.row_filter.insert({condition});
  return access;
}

std::vector<engine::TableSummary> visible_summaries(const Source& source,
                                                    const std::string& database,
                                                    std::span<const std::string> tables,
                                                    const CallContext& context) {
  auto summaries = source.engine->summarize(database, tables, context);
  // PostgreSQL's catalog leaves such sizes out by itself.
  if (!source.is_server() || source.scope.has_schemas) return summaries;
  std::vector<std::string> sized;
  for (const engine::TableSummary& summary : summaries) {
    if (summary.rows > 0U || summary.bytes > 0U) sized.push_back(summary.name);
  }
  // assay's own copies, which ClickHouse may not know by these names.
  if (database == source.scope.scratch || (source.shows_cubes && database == sql::kCubesDatabase))
    sized.clear();
  const auto filtered = filtered_tables({source, /*is_urgent=*/false, context, database}, sized);
  for (engine::TableSummary& summary : summaries) {
    if (filtered.contains(summary.name)) summary = {.name = summary.name, .engine = summary.engine};
  }
  return summaries;
}

bool is_narrower(const TableAccess& now, const TableAccess& before) {
  return std::ranges::any_of(now.row_filter, [&](const Conditions& required) {
    return std::ranges::none_of(before.row_filter, [&](const Conditions& met) {
      return std::ranges::all_of(met, [&](const std::string& earlier) {
        return std::ranges::any_of(
            required, [&](const std::string& later) { return is_same_condition(earlier, later); });
      });
    });
  });
}

NameAccess inspect_name(const Source& source, const sql::TableName& table,
                        const CallContext& context) {
  const auto row = source.engine
                       ->fetch({.sql = fmt::format(kNameAccess, kIdPrefix),
                                .parameters = {{.text = table.database}, {.text = table.table}},
                                .is_urgent = true},
                               context)
                       .at(0);
  return {row.at(0), row.at(1) == "true", row.at(2) == "true"};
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
