#include "query/engine/embedded/embedded_engine.h"

#include <fmt/core.h>

#include "base/hash.h"

#include "base/text.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/embedded/file_catalog.h"
#include "query/engine/embedded/input_tables.h"
#include "query/engine/embedded/instances.h"
#include "query/engine/table_versions.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::embedded {
namespace {

using files::Listing;
using sql::TableName;

// Discovery reads files that are new to it only while that stays quick.
constexpr double kSurveySeconds = 2;
constexpr std::int64_t kMaxSurveyedBytes = 16 << 20;
constexpr int kTries = 3;

Error unreadable(const TableFile& file) {
  return {ErrorCode::kQueryFailed, file.problem,
          "Mend the file: it is read again when it changes."};
}

class EmbeddedEngine final : public Engine, public TableVersions {
 public:
  explicit EmbeddedEngine(Options options)
      : options_(std::move(options)),
        folder_(options_.launch.work_root),
        catalog_(options_.data, options_.hidden, options_.scratch, options_.refresh_scratch,
                 folder_, options_.launch),
        instances_([this] { return start_instance(); }) {}

  std::string_view name() const override { return "embedded ClickHouse"; }
  const Dialect& dialect() const override { return clickhouse::dialect(); }

  void run(const Query& query, RowSink& sink, const CallContext& context) override {
    run_on({}, query, sink, context);
  }

  std::string default_database(const CallContext& /*context*/) override {
    std::string chosen = options_.scope.or_first(std::string(files::kTopDatabase));
    if (chosen == files::kTopDatabase) return chosen;
    // The scope may be meant for another source, while this one has only scratch tables.
    const std::vector<std::string> present = database_names(*catalog_.listing());
    return present.empty() || contains(present, chosen) ? chosen : present.front();
  }

  std::vector<DatabaseSummary> databases(const CallContext& /*context*/) override {
    const auto listing = catalog_.listing();
    std::map<std::string, std::size_t> counts;
    for (const auto& [name, source] : listing->tables) ++counts[name.database];
    std::vector<DatabaseSummary> summaries;
    for (const std::string& database : database_names(*listing)) {
      if (counts[database] > 0 || counts.size() == 1)
        summaries.push_back({database, counts[database]});
    }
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
    const auto listing = catalog_.listing();
    check_database(*listing, database);
    for (const auto& [name, source] : listing->tables) {
      if (name.database == database) list.names.push_back(name.table);
    }
    for (const files::Problem& problem : listing->problems) {
      // A folder with no table is no database, so its problems would otherwise show nowhere.
      const bool is_homeless = !listing->databases.contains(problem.database) &&
                               options_.scope.permits(problem.database);
      if (problem.database == database || is_homeless) list.problems.push_back(problem.message);
    }
    return list;
  }

  std::vector<TableSummary> summarize(const std::string& database,
                                      std::span<const std::string> tables,
                                      const CallContext& context) override {
    const auto listing = catalog_.listing();
    const CallContext budget = context.with_timeout(kSurveySeconds);
    std::vector<TableSummary> summaries;
    for (const std::string& table : tables) {
      TableSummary& summary = summaries.emplace_back(TableSummary{.name = table});
      const auto found = listing->tables.find({database, table});
      if (found == listing->tables.end()) continue;
      summary.engine = format_name(found->second.format);
      if (const auto stamp = stamp_of(found->second.path)) summary.bytes = stamp->size;
      const auto file = survey(found->second, budget);
      if (file) summary.problem = file->problem;
      if (file && file->problem.empty()) count_rows(found->first, *file, summary, budget);
    }
    context.check();
    return summaries;
  }

  TableDescription describe(const TableName& table, const CallContext& context) override {
    TableDescription description;
    const Query query{.sql = "DESCRIBE TABLE " + dialect().quote_table(table), .tables = {table}};
    for (const auto& row : fetch(query, context)) {
      description.columns.push_back({row.at(0), row.at(1), row.at(2), row.at(4)});
    }
    for (const auto& [name, file] : load_tables(*catalog_.listing(), query, context)) {
      description.engine = format_name(file->source.format);
      const auto plan =
          instances_.lease({{name, file}}, /*is_long=*/false, context)->attach(name, file, context);
      description.notes = plan->notes;
      description.notes.insert(description.notes.begin(), "Read from " + file->source.label + ".");
      description.warnings = plan->warnings;
    }
    return description;
  }

  std::vector<TableOutline> outlines(const CallContext& context) override {
    const auto listing = catalog_.listing();
    // A thousand small files take up to a second.
    const CallContext budget = context.with_timeout(std::clamp(
        static_cast<double>(listing->tables.size()) / 1000, kSurveySeconds, 4 * kSurveySeconds));
    std::vector<TableOutline> outlines;
    for (const auto& [name, source] : listing->tables) {
      if (!options_.scope.permits(name.database)) continue;
      TableOutline& outline = outlines.emplace_back(name, std::string(format_name(source.format)));
      const auto file = survey(source, budget);
      if (!file || !file->problem.empty()) continue;
      // Only Parquet needs the engine, which takes milliseconds a table.
      for (const auto& column : file->copy.columns)
        outline.columns.push_back({column.name, column.type});
      if (!file->is_parquet()) continue;
      try {
        outline.columns = describe(name, context).columns;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kQueryFailed) throw;
      }
    }
    return outlines;
  }

  bool has_table(const TableName& table, const CallContext& /*context*/) override {
    return sql::is_catalog_database(table.database) || table.database == kInputDatabase ||
           catalog_.listing()->tables.contains(table);
  }

  Pinned pin_tables(const Query& query, const CallContext& context) override {
    TableFiles files = load_tables(*catalog_.listing(), query, context);
    std::optional<std::string> version = "";
    // Each reading of a file has a path of its own.
    for (const auto& [name, file] : files) *version += file->path.string() + '\n';
    if (std::ranges::any_of(query.tables, [&](const auto& name) { return !files.contains(name); }))
      version.reset();
    return {std::move(version), [this, files = std::move(files)](const Query& each, RowSink& sink,
                                                                 const CallContext& call) {
              run_on(files, each, sink, call);
            }};
  }

  Status status(const CallContext& context) override {
    const auto listing = catalog_.listing();
    Status status;
    for (const files::Problem& problem : listing->problems) {
      if (options_.scope.permits(problem.database)) status.problems.push_back(problem.message);
    }
    const std::shared_ptr<Instance> instance = instances_.common();
    const bool is_running = instance && instance->child().is_alive();
    const CallContext budget = context.with_timeout(kSurveySeconds);
    std::size_t tables = 0;
    std::size_t unread = 0;
    for (const auto& [name, source] : listing->tables) {
      if (!options_.scope.permits(name.database)) continue;
      ++tables;
      const auto file = survey(source, budget);
      if (!file) ++unread;
      TableSummary summary{.problem = file ? file->problem : ""};
      // Only the engine can tell a bad Parquet file, and a look at the status does not start it.
      if (file && file->problem.empty() && is_running && instance->may_read(*file))
        count_rows(name, *file, summary, budget);
      if (!summary.problem.empty()) status.problems.push_back(summary.problem);
    }

    status.facts = {{"tables", tables},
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
  std::vector<std::string> database_names(const Listing& listing) const {
    std::set<std::string> names = listing.databases;
    names.emplace(files::kTopDatabase);
    std::erase_if(names, [this](const std::string& name) { return !options_.scope.permits(name); });
    return {names.begin(), names.end()};
  }

  void check_database(const Listing& listing, const std::string& database) const {
    const std::vector<std::string> names = database_names(listing);
    if (!contains(names, database)) throw missing_database(database, names);
  }

  Error missing_from(const Listing& listing, const TableName& wanted) const {
    std::vector<TableName> known;
    for (const auto& [name, source] : listing.tables) {
      if (options_.scope.permits(name.database)) known.push_back(name);
    }
    const Error missing = missing_table(wanted, known);
    return {missing.code(), missing.what(),
            known.empty() ? "No data files are served. Start assay with a file or folder."
                          : missing.hint()};
  }

  // A copy among `pinned` is used as it is. A link shows its file's changes, so it is never pinned.
  TableFiles load_tables(const Listing& listing, const Query& query, const CallContext& context,
                         const TableFiles& pinned = {}) {
    TableFiles loaded;
    for (const TableName& name : query.tables) {
      if (sql::is_catalog_database(name.database)) continue;
      const auto found = listing.tables.find(name);
      if (found == listing.tables.end() || !options_.scope.permits(name.database)) {
        throw missing_from(listing, name);
      }
      const auto known = pinned.find(name);
      const bool is_pinned = known != pinned.end() && !known->second->is_link();
      const auto file = loaded[name] =
          is_pinned ? known->second : catalog_.load(found->second, context);
      if (!file->problem.empty()) throw unreadable(*file);
    }
    return loaded;
  }

  // Nothing when reading it would take a while.
  std::shared_ptr<const TableFile> survey(const files::DataFile& source,
                                          const CallContext& budget) {
    if (auto file = catalog_.loaded(source)) return file;
    const auto stamp = stamp_of(source.path);
    const bool is_link = source.format == files::Format::kParquet && !source.gzipped;
    if (!is_link && stamp && stamp->size > kMaxSurveyedBytes) return nullptr;
    try {
      budget.check();
      return catalog_.load(source, budget);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      return nullptr;
    }
  }

  void count_rows(const TableName& name, const TableFile& file, TableSummary& summary,
                  const CallContext& budget) {
    if (!file.is_parquet()) {
      summary.rows = file.copy.rows;
      return;
    }
    try {
      budget.check();
      // ClickHouse answers this from the file's footer.
      const Query count{.sql = "SELECT count() FROM " + dialect().quote_table(name),
                        .tables = {name}};
      summary.rows = parse_number<std::uint64_t>(fetch(count, budget).at(0).at(0));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kTimeout) summary.problem = error.what();
    }
  }

  std::shared_ptr<Instance> start_instance() {
    Setup setup{.library = options_.launch.library,
                .work_folder = folder_.path() / random_id("process-"),
                .tables_folder = folder_.subfolder("tables"),
                .memory_bytes = options_.launch.memory_bytes};
    return std::make_shared<Instance>(options_.launch.program, std::move(setup),
                                      *catalog_.listing(), options_.scope);
  }

  // ClickHouse's catalog knows only attached tables, so a question about it needs them all.
  TableFiles load_everything(const Listing& listing, RowSink& sink, const CallContext& context) {
    TableFiles loaded;
    for (const auto& [name, source] : listing.tables) {
      if (!options_.scope.permits(name.database)) continue;
      const auto file = catalog_.load(source, context);
      if (file->problem.empty()) {
        loaded[name] = file;
      } else {
        sink.warn(file->problem);
      }
    }
    return loaded;
  }

  void run_on(const TableFiles& pinned, const Query& query, RowSink& sink,
              const CallContext& context) {
    for (int tries = 1;; ++tries) {
      try {
        run_once(pinned, query, sink, context);
        return;
      } catch (const ChildLost& lost) {
        if (!lost.is_innocent() || tries == kTries) throw;
      }
    }
  }

  void run_once(const TableFiles& pinned, const Query& query, RowSink& sink,
                const CallContext& context) {
    const auto listing = catalog_.listing();
    const TableFiles named = load_tables(*listing, query, context, pinned);
    TableFiles all = query.reads_catalog ? load_everything(*listing, sink, context) : TableFiles();
    all.insert(named.begin(), named.end());

    const std::shared_ptr<Instance> instance = instances_.lease(all, query.is_long, context);
    instance->forget_removed(listing, context);
    // A connection keeps its database, so every request names one.
    Request request{query.sql, std::string(files::kTopDatabase), query.is_select, query.parameters};
    if (!query.database.empty() && query.database != request.database) {
      request.database = query.database;
      if (!sql::is_catalog_database(query.database)) {
        check_database(*listing, query.database);
        instance->add_database(query.database, context);
      }
    }
    for (const auto& [name, file] : all) {
      try {
        const auto plan = instance->attach(name, file, context);
        if (!named.contains(name)) continue;
        for (const std::string& warning : plan->warnings) {
          sink.warn(file->source.label + ": " + warning);
        }
      } catch (const Error& error) {
        if (named.contains(name) || error.code() != ErrorCode::kQueryFailed) throw;
        sink.warn(error.what());
      }
    }
    const InputTables inputs(query.inputs,
                             query.inputs.empty() ? fs::path() : folder_.subfolder("tables"),
                             [&](const std::string& sql) { instance->administer(sql); });
    read(instance->child(), request, named, sink, query, context);
  }

  static void read(Child& child, const Request& request, const TableFiles& tables, RowSink& sink,
                   const Query& query, const CallContext& context) {
    const auto check_unchanged = [&tables] {
      for (const auto& [name, file] : tables) {
        if (!file->is_link() || file->is_current()) continue;
        throw Error(ErrorCode::kUnavailable,
                    file->source.label + " changed while the query read it.",
                    "Run the query again.");
      }
    };
    try {
      child.read(request, sink, {query.max_cell_bytes}, context, query.is_long);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kQueryFailed) throw;
      check_unchanged();
      std::string message = error.what();
      for (const auto& [name, file] : tables) {
        message = replace_all(message, file->engine_path(), file->source.label);
      }
      throw Error(error.code(), message, error.hint());
    }
    check_unchanged();
  }

  Options options_;
  WorkFolder folder_;
  FileCatalog catalog_;
  Instances instances_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(Options options) {
  return std::make_unique<EmbeddedEngine>(std::move(options));
}

}  // namespace assay::engine::embedded
