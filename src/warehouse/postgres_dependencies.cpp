#include <fmt/core.h>

#include "base/text.h"

#include "warehouse/dependencies.h"

namespace assay::warehouse {
namespace {

constexpr std::string_view kNamed = R"sql(
  c.oid = ANY (ARRAY(SELECT (
      SELECT k.oid FROM pg_catalog.pg_class k JOIN pg_catalog.pg_namespace n ON n.oid = k.relnamespace
      WHERE n.nspname = (pair ->> 0)::name AND k.relname = (pair ->> 1)::name)
    FROM pg_catalog.json_array_elements($1::json) AS pair)))sql";

// Objects that users made start at this id.
constexpr std::string_view kAll = R"sql(
  c.oid >= 16384 AND (c.relkind IN ('v', 'm', 'f') OR c.oid IN (
    SELECT pg_catalog.unnest(ARRAY[inhrelid, inhparent]) FROM pg_catalog.pg_inherits)))sql";

// Each row is an edge, from a relation or function to another. The catalog does not know what a
// function with its body in a string reads, so each word there counts as a name. The bounds on the
// lateral steps keep the estimated cost below that at which PostgreSQL compiles a statement.
constexpr std::string_view kWalk = R"sql(
  WITH RECURSIVE walk(from_is_table, from_id, is_table, id, is_parent) AS (
      SELECT true, 0::oid, true, pg_catalog.unnest(ARRAY(SELECT c.oid FROM pg_catalog.pg_class c WHERE {})), false
    UNION
      SELECT w.is_table, w.id, step.kind <> 'f', pg_catalog.unnest(step.ids), step.kind = 'p'
      FROM walk w, LATERAL (
          SELECT 'p', ARRAY(SELECT inhparent FROM pg_catalog.pg_inherits WHERE inhrelid = w.id)
          WHERE w.is_table
        UNION ALL
          SELECT 't', ARRAY(SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = w.id)
          WHERE w.is_table AND NOT w.is_parent
        UNION ALL
          SELECT CASE d.refclassid WHEN 'pg_catalog.pg_class'::regclass THEN 't' ELSE 'f' END, ARRAY[d.refobjid]
          FROM pg_catalog.pg_depend d
          WHERE NOT w.is_parent AND w.id >= 16384
            AND d.classid = CASE WHEN w.is_table THEN 'pg_catalog.pg_rewrite'::regclass ELSE 'pg_catalog.pg_proc'::regclass END
            AND d.objid = CASE WHEN w.is_table
              THEN (SELECT r.oid FROM pg_catalog.pg_rewrite r WHERE r.ev_class = w.id AND r.rulename = '_RETURN') ELSE w.id END
            AND d.refclassid IN ('pg_catalog.pg_class'::regclass, 'pg_catalog.pg_proc'::regclass)
        UNION ALL
          SELECT kind, CASE kind
              WHEN 't' THEN ARRAY(SELECT oid FROM pg_catalog.pg_class WHERE relname = ANY (words) AND relkind IN ('r', 'p', 'v', 'm', 'f'))
              ELSE ARRAY(SELECT oid FROM pg_catalog.pg_proc WHERE proname = ANY (words) AND oid >= 16384) END
          FROM (VALUES ('t'), ('f')) AS kinds(kind), (
            SELECT pg_catalog.regexp_split_to_array(prosrc || ' ' || pg_catalog.lower(prosrc), '\W+')::name[] AS words
            FROM pg_catalog.pg_proc WHERE oid = w.id AND NOT w.is_table AND probin IS NULL OFFSET 0) AS body
        ) AS step(kind, ids))
  SELECT
    COALESCE((SELECT nspname::text FROM pg_catalog.pg_namespace WHERE oid = a.relnamespace), ''), COALESCE(a.relname::text, from_id::text),
    COALESCE((SELECT nspname::text FROM pg_catalog.pg_namespace WHERE oid = b.relnamespace), ''), COALESCE(b.relname::text, id::text),
    is_parent, COALESCE((SELECT pg_catalog.to_json(ftoptions) FROM pg_catalog.pg_foreign_table WHERE ftrelid = b.oid), '[]')::text
  FROM walk
  LEFT JOIN LATERAL (SELECT relname, relnamespace FROM pg_catalog.pg_class WHERE oid = from_id AND from_is_table OFFSET 0) a ON true
  LEFT JOIN LATERAL (SELECT oid, relname, relnamespace FROM pg_catalog.pg_class WHERE oid = id AND is_table OFFSET 0) b ON true)sql";

// A foreign table's server may be this one, or hold the same tables.
sql::TableName foreign_target(sql::TableName table, const std::string& options) {
  const json::Value all = json::parse(options);
  for (const json::Value& each : all.as_array()) {
    std::string_view option = json::text_of(each);
    if (consume(option, "schema_name=")) {
      table.database = option;
    } else if (consume(option, "table_name=")) {
      table.table = option;
    }
  }
  return table;
}

class PostgresReader final : public DependencyReader {
 public:
  explicit PostgresReader(engine::Engine& engine) : engine_(engine) {}

  std::shared_ptr<const Dependencies> read(std::span<const sql::TableName> tables,
                                           const Control& control) override {
    engine::Query query{.sql = fmt::format(kWalk, tables.empty() ? kAll : kNamed),
                        .is_urgent = tables.empty()};
    json::Array names;
    for (const auto& [schema, name] : tables)
      names.push_back(json::strings(std::array{schema, name}));
    if (!tables.empty()) query.parameters.push_back({.text = json::write(names)});
    auto found = std::make_shared<Dependencies>();
    for (const auto& row : engine_.fetch(query, control)) {
      const sql::TableName to{row.at(2), row.at(3)};
      (row.at(4) == "true" ? found->parents : found->reads)
          .emplace(sql::TableName{row.at(0), row.at(1)}, to);
      if (row.at(5) != "[]") found->reads.emplace(to, foreign_target(to, row.at(5)));
    }
    return found;
  }

 private:
  engine::Engine& engine_;
};

}  // namespace

std::unique_ptr<DependencyReader> make_postgres_dependency_reader(engine::Engine& engine) {
  return std::make_unique<PostgresReader>(engine);
}

}  // namespace assay::warehouse
