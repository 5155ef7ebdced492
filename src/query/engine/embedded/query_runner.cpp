#include "query/engine/embedded/query_runner.h"

#include <fmt/core.h>

#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "query/engine/embedded/input_tables.h"
#include "query/engine/hidden_values.h"

namespace assay::engine::embedded {
namespace {

using sql::TableName;

constexpr int kQueryTries = 3;

Error unreadable_table(const LoadedTable& table) {
  return {ErrorCode::kQueryFailed, table.problem(),
          table.source().is_combined()
              ? "Unless the message names a call that settles it, mend or move the files, or query "
                "each on its own: list_tables shows them."
              : "Unless the message names a call that settles it, mend the file: it is read again "
                "when it changes."};
}

void check_unchanged(const LoadedTables& tables) {
  for (const auto& [name, table] : tables) {
    if (!table.is_in_place() || table.is_current()) continue;
    throw Error(ErrorCode::kUnavailable, table.source().label + " changed while the query read it.",
                "Run the query again.");
  }
}

// Whether the statement ends in a LIMIT of no more rows than the engine streams at a time.
bool ends_in_small_limit(std::string_view sql) {
  constexpr std::string_view kLimit = " LIMIT ";
  constexpr std::size_t kBlockRows = 65536;
  const std::size_t at = sql.rfind(kLimit);
  return at != std::string_view::npos &&
         parse_number<std::size_t>(sql.substr(at + kLimit.size())).value_or(SIZE_MAX) <= kBlockRows;
}

std::string later_tables_warning(std::vector<std::string> names) {
  constexpr std::size_t kMostNames = 10;
  const std::size_t count = names.size() + 1;
  if (names.size() > kMostNames) {
    names.resize(kMostNames);
    names.emplace_back("and more that list_tables shows");
  }
  return fmt::format("It holds {} tables, and this is the first. The {} {}.", count,
                     count == 2 ? "second table is" : "others are", join(names, ", "));
}

}  // namespace

QueryRunner::QueryRunner(const Options& options, WorkFolder& folder, TableFinder& finder,
                         FileScans& scans)
    : options_(options), folder_(folder), finder_(finder), scans_(scans), instances_([this] {
        return start_instance();
      }) {}

std::shared_ptr<Instance> QueryRunner::start_instance() {
  Setup setup{.library = options_.launch.library,
              .work_folder = folder_.path() / random_id("process-"),
              .tables_folder = folder_.subfolder("tables"),
              .memory_bytes = options_.launch.memory_bytes};
  return std::make_shared<Instance>(options_.launch.program, std::move(setup), *finder_.now());
}

std::vector<std::string> QueryRunner::database_names(const ServedTables& tables) const {
  std::set<std::string> names = tables.listing().databases;
  names.emplace(files::kTopDatabase);
  std::erase_if(names, [this](const std::string& name) { return !options_.scope.permits(name); });
  return {names.begin(), names.end()};
}

void QueryRunner::check_database(const ServedTables& tables, const std::string& database) const {
  const std::vector<std::string> names = database_names(tables);
  if (!contains(names, database)) throw missing_database(database, names);
}

Error QueryRunner::missing_from(const ServedTables& tables, const TableName& wanted,
                                const CallContext& context) {
  std::vector<TableName> known;
  for (const auto& [name, table] : finder_.shown(tables, {}, context.with_timeout(kSurveySeconds)))
    known.push_back(name);
  const Error missing = missing_table(wanted, known);
  return {missing.code(), missing.what(),
          known.empty() ? "No data files are served. Start assay with a file or folder."
                        : missing.hint()};
}

LoadedTables QueryRunner::load(const ServedTables& tables, const Query& query,
                               const CallContext& context, const LoadedTables& pinned) {
  LoadedTables loaded;
  for (const TableName& name : query.tables) {
    if (sql::is_catalog_database(name.database)) continue;
    const ServedTablePtr found = finder_.find(tables, name, context);
    if (!found) throw missing_from(tables, name, context);
    const auto known = pinned.find(name);
    const bool is_pinned = known != pinned.end() && !known->second.is_in_place();
    const LoadedTable& table = loaded[name] =
        is_pinned ? known->second : finder_.load(found, context);
    if (!table.problem().empty()) throw unreadable_table(table);
  }
  return loaded;
}

// ClickHouse's catalog knows only attached tables, so a question about it needs them all.
LoadedTables QueryRunner::load_everything(const ServedTables& tables, RowSink& sink,
                                          const CallContext& context) {
  LoadedTables loaded;
  for (const auto& [name, each] : finder_.shown(tables, {}, context)) {
    LoadedTable table = finder_.load(each, context);
    if (table.problem().empty()) {
      loaded[name] = std::move(table);
    } else {
      sink.warn(table.problem());
    }
  }
  return loaded;
}

std::vector<std::string> QueryRunner::warnings(const ServedTables& tables, const LoadedTable& table,
                                               const Attachment& attachment,
                                               const CallContext& context) {
  std::vector<std::string> all = table.table->warnings;
  all.insert(all.end(), attachment.warnings.begin(), attachment.warnings.end());
  const files::DataFile& source = table.source();
  if (!table.file || source.is_combined() || source.table_index > 0) return all;
  std::vector<std::string> names;
  for (std::size_t number = 2; number <= table.file->copy.table_count; ++number) {
    const ServedTablePtr later = finder_.later(tables, *table.table, number, context);
    names.push_back(later ? later->source.name.table : "nameless until you rename the file");
  }
  if (!names.empty()) all.push_back(later_tables_warning(names));
  return all;
}

void QueryRunner::run(const LoadedTables& pinned, const Query& query, RowSink& sink,
                      const CallContext& context) {
  for (int tries = 1;; ++tries) {
    try {
      run_once(pinned, query, sink, context);
      return;
    } catch (const ChildLost& lost) {
      if (!lost.is_innocent() || tries == kQueryTries) throw;
    }
  }
}

void QueryRunner::run_once(const LoadedTables& pinned, const Query& query, RowSink& sink,
                           const CallContext& context) {
  const auto tables = finder_.now();
  // A connection keeps its database, so every request names one.
  const Request request{query.sql,
                        query.database.empty() ? std::string(files::kTopDatabase) : query.database,
                        query.is_select, query.parameters};
  // The guard's first statement names no table, and waits for the process to start.
  if (!instances_.common()) finder_.prefetch(*tables, query.sql, request.database);
  const LoadedTables named = load(*tables, query, context, pinned);
  LoadedTables all = query.reads_catalog ? load_everything(*tables, sink, context) : LoadedTables();
  all.insert(named.begin(), named.end());

  const std::shared_ptr<Instance> instance = instances_.lease(all, query.is_long, context);
  instance->forget_removed(tables, context);
  if (request.database != files::kTopDatabase && !sql::is_catalog_database(request.database)) {
    check_database(*tables, request.database);
    instance->add_database(request.database, context);
  }
  Attachments attachments;
  for (const auto& [name, table] : all) {
    try {
      const auto& attachment = attachments.emplace_back(instance->attach(table, context));
      if (!named.contains(name)) continue;
      for (const std::string& warning : warnings(*tables, table, *attachment, context))
        sink.warn(table.source().label + ": " +
                  (query.hides_values ? without_values(warning) : warning));
      for (const auto& [owner, options] : table.table->options)
        sink.note_options(owner, to_json(options));
    } catch (const Error& error) {
      if (named.contains(name) || error.code() != ErrorCode::kQueryFailed) throw;
      sink.warn(error.what());
    }
  }
  read(*instance, request, named, attachments, sink, query, context);
}

void QueryRunner::read_metered(Child& child, Request request, const LoadedTables& tables,
                               RowSink& sink, const Query& query, const CallContext& context) {
  // The engine reads whole blocks, and ahead of its need. A few first rows count for themselves.
  if (const FileScan scan = query.is_select ? scans_.estimate(query, tables, context) : FileScan();
      scan.is_short) {
    ScanMeter(query).note(whole_bytes(scan.bytes));
    child.read(request, sink, {query.max_cell_bytes}, context, query.is_long);
    return;
  }
  const TableBytes sizes = bytes_of(tables);
  ScanMeter meter(query, sizes.scale);
  request.is_metered = true;
  // Only a whole result comes with the count of all that was read for it.
  if (ends_in_small_limit(query.sql)) request.is_streamed = false;
  try {
    child.read(request, sink, {query.max_cell_bytes}, context, query.is_long, &meter);
  } catch (const Error&) {
    // A statement that fails before it has been looked at tells nothing, but has had little time.
    constexpr double kBytesPerSecond = 1e9;
    if (meter.bytes() == 0 && query.is_select) {
      meter.note(whole_bytes(std::min({sizes.counted, meter.seconds() * kBytesPerSecond,
                                       static_cast<double>(meter.limit())}) /
                             sizes.scale));
    }
    throw;
  }
}

void QueryRunner::read(Instance& instance, const Request& request, const LoadedTables& tables,
                       const Attachments& attachments, RowSink& sink, const Query& query,
                       const CallContext& context) {
  const InputTables inputs(query.inputs, instance.folder(),
                           [&](const std::string& sql) { instance.administer(sql); });
  try {
    if (query.max_scan_bytes > 0) {
      read_metered(instance.child(), request, tables, sink, query, context);
    } else {
      instance.child().read(request, sink, {query.max_cell_bytes}, context, query.is_long);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kQueryFailed) throw;
    check_unchanged(tables);
    std::string message = error.what();
    for (const auto& attachment : attachments) message = attachment->relabel(std::move(message));
    throw Error(error.code(), message, error.hint());
  }
  check_unchanged(tables);
}

}  // namespace assay::engine::embedded
