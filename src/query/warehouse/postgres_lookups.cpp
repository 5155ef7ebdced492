#include "query/warehouse/postgres_lookups.h"

#include <fmt/format.h>

#include "base/json.h"

namespace assay::warehouse {
namespace {

// One row: the table, whether it is large, the columns that its policies use, whether they call a
// function that may read anything, the tables that they read, and whether those have policies too.
// A stored parse tree has :relid for a table, funcid for a function, and :varattno 0 for a whole
// row. A function in C has a probin.
constexpr std::string_view kPolicyInputs = R"sql(
  WITH policies AS (
    SELECT oid, polqual::text AS tree, pg_catalog.pg_get_expr(polqual, polrelid) AS condition
    FROM pg_catalog.pg_policy WHERE oid = ANY ($2::oid[])),
  lookups AS (
    SELECT pg_catalog.format('%I.%I', nspname, relname) AS name, relrowsecurity OR relkind <> 'r' AS varies
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = ANY (ARRAY(SELECT id[1]::oid FROM policies, pg_catalog.regexp_matches(tree, ':relid (\d+)', 'g') AS id)))
  SELECT pg_catalog.format('%I.%I', nspname, relname), reltuples > 1e6,
    (SELECT COALESCE(pg_catalog.string_agg(pg_catalog.quote_ident(attname), ', ' ORDER BY attnum), '1')
     FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND (
       EXISTS (SELECT FROM policies WHERE tree ~ ':varattno 0 ') OR attnum IN (
         SELECT refobjsubid FROM pg_catalog.pg_depend
         WHERE classid = 'pg_catalog.pg_policy'::regclass AND objid = ANY ($2::oid[]) AND refobjid = c.oid))),
    EXISTS (SELECT FROM policies WHERE condition ~ 'pg_has_role|has_\w+_privilege') OR EXISTS (
      SELECT FROM pg_catalog.pg_proc WHERE probin IS NULL AND oid = ANY (ARRAY(
        SELECT id[1]::oid FROM policies, pg_catalog.regexp_matches(tree, 'funcid (\d{5,})', 'g') AS id))),
    (SELECT COALESCE(pg_catalog.json_agg(name), '[]')::text FROM lookups),
    EXISTS (SELECT FROM lookups WHERE varies)
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid = $1::oid)sql";

}  // namespace

std::set<std::string> postgres_effects(const Inspection& inspection,
                                       const TablePolicies& policies) {
  const std::string oids = fmt::format("{{{}}}", fmt::join(policies.policy_oids, ","));
  const auto rows =
      inspection.source.engine->fetch({.sql = std::string(kPolicyInputs),
                                       .parameters = {{.text = policies.table_oid}, {.text = oids}},
                                       .is_urgent = inspection.is_urgent},
                                      inspection.context);
  if (rows.empty()) return {unknown_effect()};
  const auto& row = rows.front();
  const std::string& columns = row.at(2);
  const bool calls_function = row.at(3) == "true";
  const json::Value lookups = json::parse(row.at(4));
  if (!calls_function && lookups.as_array().empty()) return {};

  // The lookup tables tell less, since any change in them counts, but they are quick to read.
  const bool lookups_tell = !calls_function && (policies.is_read_by_caller || row.at(5) != "true");
  if (policies.is_read_by_caller && !(lookups_tell && row.at(1) == "true")) {
    if (auto keys = visible_keys(inspection.probe(), row.at(0) + columns,
                                 postgres_row_hashes(columns, row.at(0))))
      return {std::move(*keys)};
  }
  if (!lookups_tell) return {unknown_effect()};
  std::set<std::string> effects;
  for (const json::Value& lookup : lookups.as_array()) {
    const std::string_view name = json::text_of(lookup);
    effects.insert(fixed_rows(inspection.probe(), name, postgres_row_hashes("t.*", name))
                       .value_or(unknown_effect()));
  }
  return effects;
}

}  // namespace assay::warehouse
