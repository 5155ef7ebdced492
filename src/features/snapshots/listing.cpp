#include "features/snapshots/listing.h"

#include "base/time.h"
#include "query/engine/forwarding_engine.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::snapshots {
namespace {

using engine::TableOutline;
using sql::kCubesDatabase;
using sql::TableName;

constexpr const char* kEngine = "cube";

class ListingEngine final : public engine::ForwardingEngine {
 public:
  ListingEngine(warehouse::Source& source, const Definitions& definitions,
                const Snapshots& snapshots, IsReadable is_readable)
      : ForwardingEngine(std::move(source.engine)),
        scope_(source.scope),
        shows_cubes_(source.shows_cubes),
        definitions_(definitions),
        snapshots_(snapshots),
        is_readable_(std::move(is_readable)) {}

  std::vector<engine::DatabaseSummary> databases(const CallContext& context) override {
    std::vector<engine::DatabaseSummary> all = inner().databases(context);
    std::size_t count = cubes(context).size();
    for (const std::string& cube : declared_cubes())
      count += snapshots_.roles_of(cube).empty() ? 1 : 0;
    for (engine::DatabaseSummary& database : all) {
      if (is_scratch(database.name) || database.name == kCubesDatabase)
        database.table_count = tables(database.name, context).names.size();
    }
    if (count > 0 && std::ranges::count(all, kCubesDatabase, &engine::DatabaseSummary::name) == 0) {
      all.push_back({std::string(kCubesDatabase), count});
      std::ranges::sort(all, {}, &engine::DatabaseSummary::name);
    }
    return all;
  }

  engine::TableList tables(const std::string& database, const CallContext& context) override {
    if (database == kCubesDatabase) {
      for (const std::string& cube : declared_cubes()) snapshots_.try_to_catch_up(cube, context);
    }
    const auto own = database == kCubesDatabase ? cubes(context) : std::vector<Snapshot>();
    engine::TableList list;
    if (own.empty() || std::ranges::count(inner().databases(context), database,
                                          &engine::DatabaseSummary::name) > 0) {
      scope_.check(database);
      list = inner().tables(database, context);
    }
    if (is_scratch(database)) std::erase_if(list.names, warehouse::Scratch::is_snapshot);
    for (const Snapshot& snapshot : own) list.names.push_back(snapshot.cube);
    if (!own.empty()) std::ranges::sort(list.names);
    return list;
  }

  std::vector<engine::TableSummary> summarize(const std::string& database,
                                              std::span<const std::string> tables,
                                              const CallContext& context) override {
    if (database != kCubesDatabase) return inner().summarize(database, tables, context);
    std::vector<engine::TableSummary> summaries;
    for (const std::string& table : tables) {
      const std::optional<Snapshot> snapshot = cube({database, table}, context);
      summaries.push_back(snapshot ? engine::TableSummary{table, kEngine, snapshot->row_count}
                                   : inner().summarize(database, {&table, 1}, context).at(0));
    }
    return summaries;
  }

  engine::TableDescription describe(const TableName& table, const CallContext& context) override {
    if (shows_cubes_ && table.database == kCubesDatabase) snapshots_.catch_up(table.table, context);
    if (const std::optional<Snapshot> snapshot = cube(table, context)) {
      return {kEngine,
              definitions_.get(Kind::kCube, table.table).body.text("description"),
              snapshot->columns,
              {"A cube, last refreshed at " + format_instant(snapshot->taken_at) +
               ". describe_cube has its SQL and its snapshots."}};
    }
    if (table.database == kCubesDatabase) scope_.check(table.database);
    return inner().describe(table, context);
  }

  std::vector<TableOutline> outlines(const CallContext& context) override {
    std::vector<TableOutline> all = inner().outlines(context);
    std::erase_if(all, [&](const TableOutline& table) {
      return is_scratch(table.name.database) && warehouse::Scratch::is_snapshot(table.name.table);
    });
    const std::vector<Snapshot> own = cubes(context);
    for (const Snapshot& snapshot : own) {
      const Definition definition =
          Definition::read(definitions_.get(Kind::kCube, snapshot.cube).body);
      all.push_back({.name = {std::string(kCubesDatabase), snapshot.cube},
                     .engine = kEngine,
                     .comment = definition.description,
                     .definition = definition.sql,
                     .columns = snapshot.columns});
    }
    if (!own.empty()) std::ranges::sort(all, {}, &TableOutline::name);
    return all;
  }

  bool has_table(const TableName& table, const CallContext& context) override {
    return cube(table, context) || inner().has_table(table, context);
  }

 private:
  bool is_scratch(const std::string& database) const {
    return !database.empty() && database == scope_.scratch;
  }

  std::vector<std::string> declared_cubes() const {
    std::vector<std::string> names;
    for (const Declaration& declared : definitions_.declarations()) {
      if (shows_cubes_ && declared.kind == Kind::kCube) names.push_back(declared.name);
    }
    return names;
  }

  std::vector<Snapshot> cubes(const CallContext& context) const {
    if (!shows_cubes_) return {};
    std::vector<Snapshot> all = snapshots_.current(context.database_role());
    std::erase_if(all, [&](const Snapshot& each) { return !is_readable_(each, context); });
    return all;
  }

  std::optional<Snapshot> cube(const TableName& table, const CallContext& context) const {
    if (!shows_cubes_ || table.database != kCubesDatabase || !sql::is_plain_name(table.table) ||
        definitions_.is_retired(Kind::kCube, table.table))
      return std::nullopt;
    std::optional<Snapshot> snapshot = snapshots_.at(table.table, context.database_role());
    return snapshot && is_readable_(*snapshot, context) ? snapshot : std::nullopt;
  }

  sql::Scope scope_;
  bool shows_cubes_;
  const Definitions& definitions_;
  const Snapshots& snapshots_;
  IsReadable is_readable_;
};

}  // namespace

std::vector<warehouse::Source> with_cubes(std::vector<warehouse::Source> sources,
                                          const Definitions& definitions,
                                          const Snapshots& snapshots,
                                          const IsReadable& is_readable) {
  sources.front().shows_cubes = true;
  for (warehouse::Source& source : sources) {
    if (source.shows_cubes || !source.scope.scratch.empty())
      source.engine = std::make_unique<ListingEngine>(source, definitions, snapshots, is_readable);
  }
  return sources;
}

}  // namespace assay::snapshots
