#include <fmt/core.h>

#include <set>

#include "base/ttl_cache.h"
#include "query/guard/clickhouse/definition.h"
#include "query/warehouse/dependencies.h"

namespace assay::warehouse {
namespace {

using guard::clickhouse::References;

// To list a database of one of these engines, ClickHouse would ask another server.
constexpr std::string_view kTables =
    "system.tables WHERE database IN (SELECT name FROM system.databases WHERE engine NOT IN "
    "('MySQL', 'PostgreSQL', 'DataLakeCatalog') AND lower(name) NOT IN ('system', "
    "'information_schema'))";

// A change within the second of the last survey can leave the fingerprint as it was.
constexpr double kSurveySeconds = 30;

// Reading every definition is slow, so it is done only when a quick fingerprint of them changes.
class ClickHouseReader final : public DependencyReader {
 public:
  ClickHouseReader(engine::Engine& engine, std::string scratch)
      : engine_(engine), scratch_(std::move(scratch)) {}

  std::shared_ptr<const Dependencies> read(std::span<const sql::TableName> /*tables*/,
                                           const CallContext& context) override {
    // ClickHouse lists only what is granted, and the account may be granted more than a role.
    std::vector<CallContext> askers = {context};
    if (!context.database_role().empty()) askers.push_back(context.on_behalf_of(CallContext()));
    std::string fingerprint;
    for (const CallContext& session : askers) {
      fingerprint +=
          ask(fmt::format("SELECT groupBitXor(cityHash64(database, name, toString(uuid), "
                          "metadata_modification_time, dependencies_database, dependencies_table)) "
                          "FROM {}",
                          kTables),
              session)
              .at(0)
              .at(0) +
          " ";
    }
    return surveys_.get(fingerprint, [&] {
      auto found = std::make_shared<Dependencies>();
      std::set<sql::TableName> unseen;
      for (const CallContext& session : askers) survey(*found, unseen, session);
      for (const CallContext& session : askers) drop_seen(unseen, session);
      // A table that cannot be seen may be a view of anything.
      for (const sql::TableName& table : unseen)
        found->reads.emplace(table, Dependencies::any_table());
      add_unseen_views(*found, askers);
      return found;
    });
  }

 private:
  std::vector<std::vector<std::string>> ask(std::string sql, const CallContext& context) {
    return engine_.fetch(
        {.sql = std::move(sql), .max_cell_bytes = std::size_t{16} << 20U, .is_urgent = true},
        context);
  }

  void survey(Dependencies& found, std::set<sql::TableName>& borrowed, const CallContext& context) {
    // A MergeTree table reads another only in an expression, such as a column's ALIAS or DEFAULT.
    for (const auto& row :
         ask(fmt::format("SELECT database, name, create_table_query FROM {} AND (engine NOT LIKE "
                         "'%MergeTree' OR match(create_table_query, '(?i)dict|joinget|in[ (]'))",
                         kTables),
             context)) {
      const sql::TableName table{row.at(0), row.at(1)};
      References references = guard::clickhouse::references_in(row.at(2), table.database);
      borrowed.insert(references.borrowed.begin(), references.borrowed.end());
      if (references.has_computed_names) references.tables.push_back(Dependencies::any_table());
      for (const References::Pattern& pattern : references.patterns)
        add_matches(pattern, references.tables, context);
      if (references.target) {
        references.tables.push_back(*references.target);
        found.reads.emplace(*references.target, table);
      }
      for (sql::TableName& read : references.tables) found.reads.emplace(table, std::move(read));
    }
  }

  // A table lists the materialized views that read it, even those that the account cannot see.
  // Nothing tells which table such a view fills.
  void add_unseen_views(Dependencies& found, std::span<const CallContext> askers) {
    std::multimap<sql::TableName, sql::TableName> read_by_view;
    std::set<sql::TableName> views;
    for (const CallContext& session : askers) {
      for (const auto& row :
           ask(fmt::format("SELECT (arrayJoin(arrayZip(dependencies_database, dependencies_table)) "
                           "AS reader).1, reader.2, database, name FROM {}",
                           kTables),
               session)) {
        views.insert({row.at(0), row.at(1)});
        read_by_view.insert({{row.at(0), row.at(1)}, {row.at(2), row.at(3)}});
      }
    }
    for (const CallContext& session : askers) drop_seen(views, session);
    if (views.empty()) return;
    for (const auto& [view, read] : read_by_view) {
      if (views.contains(view)) found.reads.emplace(Dependencies::unseen_views(), read);
    }
    for (const CallContext& session : askers) {
      for (const auto& row :
           ask(fmt::format("SELECT database, name FROM {} AND engine NOT IN ('View', 'Dictionary')",
                           kTables),
               session)) {
        if (row.at(0) != scratch_)
          found.reads.emplace(sql::TableName{row.at(0), row.at(1)}, Dependencies::unseen_views());
      }
    }
  }

  void drop_seen(std::set<sql::TableName>& tables, const CallContext& context) {
    std::erase_if(tables, sql::is_constant_table);
    if (tables.empty()) return;
    for (const auto& row : ask(fmt::format("SELECT database, name FROM {}", kTables), context))
      tables.erase({row.at(0), row.at(1)});
  }

  void add_matches(const References::Pattern& pattern, std::vector<sql::TableName>& tables,
                   const CallContext& context) {
    try {
      for (const auto& row :
           ask(fmt::format("SELECT database, name FROM {} AND {}", kTables, pattern.condition()),
               context))
        tables.push_back({row.at(0), row.at(1)});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kQueryFailed) throw;
      tables.push_back(Dependencies::any_table());
    }
  }

  engine::Engine& engine_;
  std::string scratch_;
  TtlCache<std::shared_ptr<const Dependencies>> surveys_{kSurveySeconds, /*max_entries=*/16};
};

}  // namespace

std::unique_ptr<DependencyReader> make_clickhouse_dependency_reader(engine::Engine& engine,
                                                                    std::string scratch) {
  return std::make_unique<ClickHouseReader>(engine, std::move(scratch));
}

}  // namespace assay::warehouse
