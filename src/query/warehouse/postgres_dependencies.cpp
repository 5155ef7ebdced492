#include <fmt/core.h>

#include <set>

#include "base/text.h"

#include "query/warehouse/dependencies.h"

namespace assay::warehouse {
namespace {

// These give the objects to start from, as (is_table, id). A function's name is its id. They pass
// through an array to keep the estimated cost below that at which PostgreSQL compiles a statement,
// which takes half a second.
constexpr std::string_view kNamed = R"sql(
  SELECT pair ->> 0 <> '', CASE WHEN pair ->> 0 = '' THEN (pair ->> 1)::oid ELSE (
      SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      WHERE n.nspname = (pair ->> 0)::name AND c.relname = (pair ->> 1)::name) END
  FROM pg_catalog.unnest(ARRAY(SELECT pg_catalog.json_array_elements($1::json))) AS pair OFFSET 0)sql";

// The objects that users made have ids from 16384 on.
constexpr std::string_view kAll = R"sql(
  SELECT true, pg_catalog.unnest(ARRAY(
    SELECT oid FROM pg_catalog.pg_class WHERE oid >= 16384 AND relkind IN ('v', 'm', 'f')
    UNION SELECT inhrelid FROM pg_catalog.pg_inherits UNION SELECT inhparent FROM pg_catalog.pg_inherits)))sql";

// Each row is an edge from one of those objects: its two ends, its kind, a foreign table's options,
// and whether more edges may start at its end. The catalog does not know what a function with its
// body in a string reads, so each word there counts as a name, and each operator as a call.
// An "opaque" edge marks an object that runs SQL from a string. The catalog records no dependency
// on a built-in function, so those are found in the stored parse tree.
constexpr std::string_view kEdges = R"sql(
  SELECT
    COALESCE((SELECT nspname::text FROM pg_catalog.pg_namespace WHERE oid = a.relnamespace), ''), COALESCE(a.relname::text, w.id::text),
    COALESCE((SELECT nspname::text FROM pg_catalog.pg_namespace WHERE oid = b.relnamespace), ''), COALESCE(b.relname::text, e.id::text),
    e.kind,
    CASE WHEN e.kind = 'foreign' THEN (SELECT COALESCE(pg_catalog.to_json(ftoptions), '[]')::text FROM pg_catalog.pg_foreign_table WHERE ftrelid = w.id) END,
    COALESCE(b.relkind <> 'r' OR b.relhassubclass OR (NOT (e.kind = 'child' AND b.relispartition)
      AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = e.id OFFSET 0)), true)
  FROM ({}) AS w(is_table, id)
  LEFT JOIN LATERAL (SELECT relname, relnamespace, relkind FROM pg_catalog.pg_class WHERE oid = w.id AND w.is_table OFFSET 0) a ON true,
  LATERAL (
    SELECT kind, pg_catalog.unnest(ids) FROM (
        SELECT 'parent', ARRAY(SELECT inhparent FROM pg_catalog.pg_inherits WHERE inhrelid = w.id) WHERE w.is_table
      UNION ALL
        SELECT 'child', ARRAY(SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = w.id) WHERE w.is_table
      UNION ALL
        SELECT 'foreign', ARRAY[w.id] WHERE a.relkind = 'f'
      UNION ALL
        SELECT 'opaque', ARRAY[w.id] WHERE w.id >= 16384 AND (a.relkind IN ('v', 'm') OR NOT w.is_table) AND EXISTS (
          SELECT FROM pg_catalog.pg_proc
          WHERE oid = ANY (CASE WHEN w.is_table THEN NULL ELSE ARRAY[w.id] END || ARRAY(
              SELECT DISTINCT called[1]::oid FROM pg_catalog.regexp_matches(CASE WHEN w.is_table
                THEN (SELECT ev_action::text FROM pg_catalog.pg_rewrite WHERE ev_class = w.id AND rulename = '_RETURN')
                ELSE (SELECT pg_catalog.to_json(p) ->> 'prosqlbody' FROM pg_catalog.pg_proc p WHERE p.oid = w.id) END,
                'funcid (\d+)', 'g') AS called))
            AND proname || ' ' || prosrc ~* ('\m((query|cursor|table|schema|database)_to_xml\w*|ts_stat|ts_rewrite|pg_read_\w*file'
              || '|dblink\w*|crosstab\d?|connectby|xpath_table|execute|spi_\w+)\M') OFFSET 0)
      UNION ALL
        SELECT 'function', ARRAY(
            SELECT oprcode::oid FROM pg_catalog.pg_operator WHERE oid >= 16384 AND oprcode::oid >= 16384 AND (
              oid = ANY (ARRAY(SELECT refobjid FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_operator'::regclass
                AND classid = CASE WHEN w.is_table THEN 'pg_catalog.pg_rewrite'::regclass ELSE 'pg_catalog.pg_proc'::regclass END
                AND objid = CASE WHEN w.is_table
                  THEN (SELECT oid FROM pg_catalog.pg_rewrite WHERE ev_class = w.id AND rulename = '_RETURN') ELSE w.id END))
              OR pg_catalog.strpos((SELECT prosrc FROM pg_catalog.pg_proc WHERE oid = w.id AND NOT w.is_table AND probin IS NULL), oprname::text) > 0))
        WHERE a.relkind IN ('v', 'm') OR NOT w.is_table
      UNION ALL
        SELECT kind, ARRAY(
            SELECT DISTINCT refobjid FROM pg_catalog.pg_depend WHERE refclassid = class AND w.id >= 16384
              AND classid = CASE WHEN w.is_table THEN 'pg_catalog.pg_rewrite'::regclass ELSE 'pg_catalog.pg_proc'::regclass END
              AND objid = CASE WHEN w.is_table
                THEN (SELECT oid FROM pg_catalog.pg_rewrite WHERE ev_class = w.id AND rulename = '_RETURN') ELSE w.id END)
          || CASE WHEN w.is_table THEN NULL
            WHEN kind = 'table' THEN ARRAY(SELECT oid FROM pg_catalog.pg_class WHERE relname = ANY (words) AND relkind IN ('r', 'p', 'v', 'm', 'f'))
            ELSE ARRAY(SELECT oid FROM pg_catalog.pg_proc WHERE proname = ANY (words) AND oid >= 16384) END
        FROM (VALUES ('table', 'pg_catalog.pg_class'::regclass), ('function', 'pg_catalog.pg_proc'::regclass)) AS kinds(kind, class),
          (SELECT (SELECT pg_catalog.regexp_split_to_array(prosrc || ' ' || pg_catalog.lower(prosrc), '\W+')::name[]
                   FROM pg_catalog.pg_proc WHERE oid = w.id AND NOT w.is_table AND probin IS NULL) OFFSET 0) AS body(words)
      ) AS steps(kind, ids)) AS e(kind, id)
  LEFT JOIN LATERAL (SELECT relname, relnamespace, relkind, relhassubclass, relispartition
                     FROM pg_catalog.pg_class WHERE oid = e.id AND e.kind <> 'function' OFFSET 0) b ON true)sql";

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
                                           const CallContext& context) override {
    auto found = std::make_shared<Dependencies>();
    std::set<sql::TableName> seen(tables.begin(), tables.end());
    std::vector<sql::TableName> open(tables.begin(), tables.end());
    do {
      const auto edges = edges_from(std::exchange(open, {}), context);
      for (const auto& edge : edges) seen.insert({edge.at(0), edge.at(1)});
      for (const auto& edge : edges) {
        const std::string& kind = edge.at(4);
        sql::TableName to{edge.at(2), edge.at(3)};
        if (kind == "foreign") to = foreign_target(std::move(to), edge.at(5));
        if (kind == "opaque") to = Dependencies::any_table();
        (kind == "parent" ? found->parents : found->reads)
            .emplace(sql::TableName{edge.at(0), edge.at(1)}, to);
        if (kind != "opaque" && edge.at(6) == "true" && seen.insert(to).second)
          open.push_back(std::move(to));
      }
    } while (!open.empty());
    return found;
  }

 private:
  std::vector<std::vector<std::string>> edges_from(const std::vector<sql::TableName>& tables,
                                                   const CallContext& context) {
    // A copy's reader must not wait behind the source's queries.
    if (tables.empty())
      return engine_.fetch({.sql = fmt::format(kEdges, kAll), .is_urgent = true}, context);
    json::Array names;
    for (const auto& [schema, name] : tables)
      names.push_back(json::strings(std::array{schema, name}));
    return engine_.fetch(
        {.sql = fmt::format(kEdges, kNamed), .parameters = {{.text = json::write(names)}}},
        context);
  }

  engine::Engine& engine_;
};

}  // namespace

std::unique_ptr<DependencyReader> make_postgres_dependency_reader(engine::Engine& engine) {
  return std::make_unique<PostgresReader>(engine);
}

}  // namespace assay::warehouse
