#include "features/sql_metrics/dependents.h"

#include "features/sql_metrics/placeholders.h"
#include "query/warehouse/inputs.h"

namespace assay::sql_metrics {

std::set<Name> read_by(const snapshots::Definition& definition,
                       const warehouse::Warehouse& warehouse) {
  std::set<Name> names;
  std::vector<warehouse::QueryRequest> statements = warehouse::statements_in(definition.inputs);
  for (const std::string& sql : {definition.sql, definition.check_sql})
    statements.push_back({sql, definition.source, definition.database});
  for (const warehouse::QueryRequest& statement : statements) {
    try {
      const Template parsed =
          read_template(statement.sql, warehouse.source(statement.source).engine->dialect());
      for (const Placeholder& placeholder : parsed.placeholders) {
        if (placeholder.kind == Placeholder::Kind::kReference)
          names.emplace(snapshots::Kind::kMetric, placeholder.name);
      }
      for (const sql::TableName& table : parsed.tables) {
        if (equals_ignoring_case(table.database.empty() ? statement.database : table.database,
                                 sql::kCubesDatabase))
          names.emplace(snapshots::Kind::kCube, to_lower(table.table));
      }
    } catch (const Error&) {
      // It has no check, or its source is gone.
      continue;
    }
  }
  return names;
}

std::set<Name> with_inputs(std::set<Name> names, const snapshots::Definitions& definitions,
                           const warehouse::Warehouse& warehouse) {
  for (std::vector<Name> open(names.begin(), names.end()); !open.empty();) {
    const auto version = definitions.find(open.back().first, open.back().second);
    open.pop_back();
    if (!version) continue;
    for (const Name& read : read_by(snapshots::Definition::read(version->body), warehouse)) {
      if (names.insert(read).second) open.push_back(read);
    }
  }
  return names;
}

std::string source_ids_of(const snapshots::Definition& definition,
                          const snapshots::Definitions& definitions,
                          const warehouse::Warehouse& warehouse) {
  std::string ids = definitions.source_ids().id_of(definition.source);
  for (const warehouse::QueryRequest& part : warehouse::statements_in(definition.inputs))
    ids = store::SourceIds::joined(ids, definitions.source_ids().id_of(part.source));
  for (const auto& [kind, name] : read_by(definition, warehouse))
    ids = store::SourceIds::joined(
        ids, definitions.find(kind, name).value_or(snapshots::Version()).source_ids);
  return ids;
}

std::vector<Dependent> dependents_of(snapshots::Kind kind, const std::string& name,
                                     const snapshots::Definitions& definitions,
                                     const warehouse::Warehouse& warehouse) {
  std::multimap<Name, Dependent> readers;
  for (const snapshots::Kind each : {snapshots::Kind::kCube, snapshots::Kind::kMetric}) {
    for (const snapshots::Version& version : definitions.all(each)) {
      for (const Name& read : read_by(snapshots::Definition::read(version.body), warehouse))
        readers.emplace(read, Dependent{each, version});
    }
  }
  std::vector<Dependent> found;
  std::vector<Name> reached = {{kind, name}};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (auto [at, end] = readers.equal_range(reached[next]); at != end; ++at) {
      const Name reader{at->second.kind, at->second.version.name};
      if (contains(reached, reader)) continue;
      reached.push_back(reader);
      found.push_back(at->second);
    }
  }
  return found;
}

}  // namespace assay::sql_metrics
