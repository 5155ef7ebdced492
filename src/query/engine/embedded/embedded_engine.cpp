#include "query/engine/embedded/embedded_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/ttl_cache.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/embedded/amount_columns.h"
#include "query/engine/embedded/input_tables.h"
#include "query/engine/embedded/query_runner.h"
#include "query/engine/embedded/table_pitfalls.h"
#include "query/engine/scan_meter.h"
#include "query/engine/table_versions.h"

namespace assay::engine::embedded {
namespace {

using sql::TableName;

constexpr double kPitfallSeconds = 24 * 3600;

std::string origin_note(const files::DataFile& source) {
  if (source.members.size() < 2 || source.format == files::Format::kDelta ||
      source.format == files::Format::kIceberg)
    return "Read from " + (source.members.size() == 1 ? source.members[0] : source).label + ".";
  return fmt::format("Read from {} files, {} to {}. Column {} names each row's file.",
                     source.members.size(), source.members.front().label,
                     source.members.back().label, files::kFileColumn);
}

class EmbeddedEngine final : public Engine, public TableVersions {
 public:
  explicit EmbeddedEngine(Options options)
      : options_(std::move(options)),
        folder_(options_.launch.work_root),
        finder_(options_, folder_),
        runner_(options_, folder_, finder_, scans_) {}

  std::string_view name() const override { return "embedded ClickHouse"; }
  const Dialect& dialect() const override { return clickhouse::dialect(); }

  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    runner_.run({}, query, sink, context);
  }

  std::optional<std::uint64_t> estimate_scan(const Query& query,
                                             const CallContext& context) override {
    if (!query.is_select) return std::nullopt;
    const LoadedTables tables = runner_.load(*finder_.now(), query, context);
    return whole_bytes(scans_.estimate(query, tables, context).bytes);
  }

  std::string default_database(const CallContext& /*context*/) override {
    std::string chosen = options_.scope.or_first(std::string(files::kTopDatabase));
    if (chosen == files::kTopDatabase) return chosen;
    // The scope may be meant for another source, while this one has only scratch tables.
    const std::vector<std::string> present = runner_.database_names(*finder_.now());
    return present.empty() || contains(present, chosen) ? chosen : present.front();
  }

  std::vector<DatabaseSummary> databases(const CallContext& context) override {
    const auto tables = finder_.now();
    std::map<std::string, std::size_t> counts;
    for (const auto& [name, table] : shown(*tables, {}, context)) ++counts[name.database];
    std::vector<DatabaseSummary> summaries;
    summaries.reserve(counts.size());
    for (const auto& [database, count] : counts) summaries.push_back({database, count});
    if (tables->listing().tables.empty() && options_.scope.permits(files::kTopDatabase))
      summaries.push_back({std::string(files::kTopDatabase)});
    return summaries;
  }

  TableList tables(const std::string& database, const CallContext& context) override {
    TableList list;
    if (sql::is_catalog_database(database)) {
      for (const auto& row : fetch({.sql = "SHOW TABLES", .database = database}, context)) {
        list.names.push_back(row.at(0));
      }
      return list;
    }
    const auto tables = finder_.now();
    runner_.check_database(*tables, database);
    for (const auto& [name, table] : shown(*tables, database, context))
      list.names.push_back(name.table);
    for (const files::Problem& problem : tables->listing().problems) {
      // A folder with no table is no database, so its problems would otherwise show nowhere.
      const bool is_homeless = !tables->listing().databases.contains(problem.database) &&
                               options_.scope.permits(problem.database);
      if (problem.database == database || is_homeless) list.problems.push_back(problem.message);
    }
    return list;
  }

  std::vector<TableSummary> summarize(const std::string& database,
                                      std::span<const std::string> names,
                                      const CallContext& context) override {
    const auto tables = finder_.now();
    const CallContext budget = context.with_timeout(kSurveySeconds);
    std::vector<TableSummary> summaries;
    for (const std::string& name : names) {
      TableSummary& summary = summaries.emplace_back(TableSummary{.name = name});
      const ServedTablePtr table = finder_.find(*tables, {database, name}, context);
      if (!table) continue;
      summary.engine = format_name(table->source.format);
      summary.bytes = size_of(table->source);
      const auto loaded = finder_.survey(table, budget);
      if (loaded) summary.problem = loaded->problem();
      if (loaded && summary.problem.empty()) count_rows(*loaded, summary, budget);
    }
    context.check();
    return summaries;
  }

  TableDescription describe(const TableName& name, const CallContext& context) override {
    TableDescription description;
    const Query query{.sql = "DESCRIBE TABLE " + dialect().quote_table(name), .tables = {name}};
    for (const auto& row : fetch(query, context)) {
      description.columns.push_back({row.at(0), row.at(1), row.at(2), row.at(4)});
    }
    const auto tables = finder_.now();
    const LoadedTables loaded = runner_.load(*tables, query, context);
    if (loaded.empty()) return description;
    const LoadedTable& table = loaded.begin()->second;
    const auto attachment =
        runner_.instances().lease(loaded, /*is_long=*/false, context)->attach(table, context);
    description.engine = format_name(table.source().format);
    description.notes = attachment->notes;
    description.notes.insert(description.notes.begin(), origin_note(table.source()));
    std::vector<std::string> keys;
    for (const auto& column : table.source().partition_columns) keys.push_back(column.name);
    if (table.set && !keys.empty())
      description.notes.push_back("Partitioned by " + join(keys, ", ") + ".");
    description.warnings = runner_.warnings(*tables, table, *attachment, context);
    if (table.table->options.contains(name))
      description.options = to_json(table.table->options.at(name));
    for (std::size_t at = 0; at < description.columns.size(); ++at) {
      ColumnDescription& column = description.columns[at];
      if (attachment->explanations.contains(column.name))
        column.explanation = attachment->explanations.at(column.name);
      if (table.file && at < table.file->copy.columns.size())
        column.unit = table.file->copy.columns[at].unit;
    }
    return description;
  }

  std::vector<TableOutline> outlines(const CallContext& context) override {
    const auto tables = finder_.now();
    // A thousand small files take up to a second.
    const CallContext budget =
        context.with_timeout(std::clamp(static_cast<double>(tables->listing().tables.size()) / 1000,
                                        kSurveySeconds, 4 * kSurveySeconds));
    std::vector<TableOutline> outlines;
    for (const auto& [name, table] : finder_.shown(*tables, {}, budget)) {
      TableOutline& outline =
          outlines.emplace_back(name, std::string(format_name(table->source.format)));
      const auto loaded = finder_.survey(table, budget);
      if (loaded && loaded->problem().empty()) outline.columns = columns_of(*loaded, context);
    }
    return outlines;
  }

  // A name in a database of the engine's own passes for a table, and so is refused as a missing
  // one.
  bool has_table(const TableName& name, const CallContext& context) override {
    if (sql::is_catalog_database(name.database) ||
        is_one_of(name.database, {kInputDatabase, kOwnDatabase}))
      return true;
    const auto tables = finder_.now();
    if (!options_.scope.permits(name.database)) return tables->listing().tables.contains(name);
    return finder_.find(*tables, name, context) != nullptr;
  }

  std::string table_version(const TableName& name) override { return finder_.now()->version(name); }

  std::vector<TablePart> table_parts(std::span<const TableName> names,
                                     const CallContext& context) override {
    return finder_.parts(*finder_.now(), names, context);
  }

  Pinned pin_tables(const Query& query, const CallContext& context) override {
    LoadedTables loaded = runner_.load(*finder_.now(), query, context);
    std::optional<std::string> version = "";
    for (const auto& [name, table] : loaded) *version += table.reading_id() + '\n';
    if (std::ranges::any_of(query.tables, [&](const auto& name) { return !loaded.contains(name); }))
      version.reset();
    AmountColumns amounts = amount_columns_of(loaded);
    UnitColumns units = unit_columns_of(loaded);
    FindPitfalls pitfalls = std::bind_front(&EmbeddedEngine::pitfalls_of, this, loaded);
    return {std::move(version),
            [this, loaded = std::move(loaded)](const Query& each, RowSink& sink,
                                               const CallContext& call) {
              runner_.run(loaded, each, sink, call);
            },
            std::move(amounts), std::move(units), std::move(pitfalls)};
  }

  Status status(const CallContext& context) override {
    const auto tables = finder_.now();
    Status status;
    for (const files::Problem& problem : tables->listing().problems) {
      if (options_.scope.permits(problem.database)) status.problems.push_back(problem.message);
    }
    const std::shared_ptr<Instance> instance = runner_.instances().common();
    const bool is_running = instance && instance->child().is_alive();
    const CallContext budget = context.with_timeout(kSurveySeconds);
    const auto all = finder_.shown(*tables, {}, budget);
    std::size_t unread = 0;
    for (const auto& [name, table] : all) {
      const auto loaded = finder_.survey(table, budget);
      if (!loaded) ++unread;
      TableSummary summary{.problem = loaded ? loaded->problem() : ""};
      // Only the engine can tell a bad Parquet file, and a look at the status does not start it.
      if (loaded && summary.problem.empty() && is_running && instance->may_read(*loaded))
        count_rows(*loaded, summary, budget);
      if (!summary.problem.empty()) status.problems.push_back(summary.problem);
    }

    status.facts = {{"tables", all.size()},
                    {"tables_not_yet_read", unread},
                    {"state", is_running ? "running" : "starts on first need"}};
    if (is_running) {
      const Confinement confinement = instance->child().confinement(context);
      status.facts["process_id"] = instance->child().process_id();
      status.facts["confinement"] = confinement.describe();
      status.facts["fully_confined"] = confinement.is_complete();
    }
    return status;
  }

 private:
  std::vector<Pitfall> pitfalls_of(const LoadedTables& tables, const CallContext& context) {
    std::vector<Pitfall> all;
    for (const auto& entry : tables) {
      const LoadedTable& table = entry.second;
      std::ranges::move(pitfalls_of_values(table), std::back_inserter(all));
      // Those of a scratch table are declared by whoever made it.
      if (entry.first.database == files::kScratchDatabase) continue;
      const std::string key = table.reading_id() + canonical_text(table.source().options);
      std::ranges::move(studied_.get(key, [&] { return study(table, context); }),
                        std::back_inserter(all));
    }
    return all;
  }

  std::vector<Pitfall> study(const LoadedTable& table, const CallContext& context) {
    const TableName& name = table.source().name;
    const LoadedTables loaded = {{name, table}};
    const auto ask = [&](std::string sql) {
      TextRows rows;
      runner_.run(loaded, {.sql = std::move(sql), .tables = {name}}, rows, context);
      return rows.rows();
    };
    const auto select = [&](const std::string& items, const std::string& rest) {
      try {
        return ask(fmt::format("SELECT {} FROM {} {}", items, dialect().quote_table(name), rest));
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kQueryFailed) throw;
        return std::vector<std::vector<std::string>>();
      }
    };
    const auto measure = [&](const std::string& items, const std::string& condition) {
      std::vector<double> numbers;
      for (const auto& row : select(items, "WHERE " + condition)) {
        for (const std::string& cell : row)
          numbers.push_back(parse_number<double>(cell).value_or(0));
      }
      return numbers;
    };
    TableUnderStudy studied{.source = table.source(),
                            .is_parquet = table.is_parquet(),
                            .measure = measure,
                            .select = select};
    if (table.is_parquet()) {
      for (const auto& row : ask("DESCRIBE TABLE " + dialect().quote_table(name)))
        studied.columns.push_back({row.at(0), row.at(1)});
      const auto instance = runner_.instances().lease(loaded, /*is_long=*/false, context);
      const auto attachment = instance->attach(table, context);
      studied.lost_columns = attachment->lost_columns;
      studied.hidden_nulls = attachment->hidden_nulls;
    } else {
      studied.columns = table.file->copy.columns;
      studied.lost_columns = table.file->copy.lost_columns;
      studied.hidden_nulls = hidden_nulls_of(table.file->copy);
    }
    return pitfalls_of_rows(studied);
  }

  std::map<TableName, ServedTablePtr> shown(const ServedTables& tables, std::string_view database,
                                            const CallContext& context) {
    return finder_.shown(tables, database, context.with_timeout(kSurveySeconds));
  }

  std::vector<ColumnDescription> columns_of(const LoadedTable& table, const CallContext& context) {
    std::vector<ColumnDescription> columns;
    if (!table.is_parquet()) {
      for (const auto& column : table.file->copy.columns)
        columns.push_back({column.name, column.type});
      return columns;
    }
    // Only Parquet needs the engine, which takes milliseconds a file.
    try {
      return describe(table.source().name, context).columns;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kQueryFailed) throw;
      return columns;
    }
  }

  void count_rows(const LoadedTable& table, TableSummary& summary, const CallContext& budget) {
    if (!table.is_parquet()) {
      summary.rows = table.file->copy.rows;
      return;
    }
    try {
      budget.check();
      // ClickHouse answers this from the files' footers.
      const TableName& name = table.source().name;
      const Query count{.sql = "SELECT count() FROM " + dialect().quote_table(name),
                        .tables = {name}};
      summary.rows = parse_number<std::uint64_t>(fetch(count, budget).at(0).at(0));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kTimeout) summary.problem = error.what();
    }
  }

  Options options_;
  WorkFolder folder_;
  TableFinder finder_;
  FileScans scans_{*this};
  QueryRunner runner_;
  TtlCache<std::vector<Pitfall>> studied_{kPitfallSeconds};
};

}  // namespace

std::unique_ptr<Engine> make_engine(Options options) {
  return std::make_unique<EmbeddedEngine>(std::move(options));
}

}  // namespace assay::engine::embedded
