#include "query/warehouse/warehouse.h"

#include <fmt/core.h>

#include <cmath>

#include "base/nearest.h"
#include "base/secrets.h"
#include "base/time.h"
#include "query/policy/applied.h"
#include "query/policy/kept_views.h"
#include "query/warehouse/collector.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/inputs.h"
#include "query/warehouse/joining_hint.h"
#include "query/warehouse/model_rules.h"
#include "query/warehouse/origin_rules.h"
#include "query/warehouse/others_queries.h"
#include "query/warehouse/policy_effects.h"
#include "query/warehouse/policy_warnings.h"
#include "query/warehouse/result_id.h"
#include "query/warehouse/routed_source.h"
#include "query/warehouse/scan_limits.h"

namespace assay::warehouse {
namespace {

using guard::StatementKind;

constexpr std::size_t kMaxStoredBytes = std::size_t{8} << 20U;

class NoRows final : public engine::RowSink {
 public:
  void begin(std::vector<engine::Column> /*columns*/) override {}
  bool row(std::span<engine::Cell> /*cells*/) override { return false; }
  void warn(std::string /*warning*/) override {}
};

class Renaming final : public engine::ForwardingSink {
 public:
  Renaming(RowSink& next, std::span<const std::string> names)
      : ForwardingSink(next), names_(names) {}

  void begin(std::vector<engine::Column> columns) override {
    for (std::size_t at = 0; at < std::min(columns.size(), names_.size()); ++at)
      columns[at].name = names_[at];
    ForwardingSink::begin(std::move(columns));
  }

 private:
  std::span<const std::string> names_;
};

class BeginWatcher final : public engine::ForwardingSink {
 public:
  using ForwardingSink::ForwardingSink;

  void begin(std::vector<engine::Column> columns) override {
    has_begun_ = true;
    ForwardingSink::begin(std::move(columns));
  }
  bool has_begun() const { return has_begun_; }

 private:
  bool has_begun_ = false;
};

Error with_nearest_columns(const engine::UnknownColumn& error, const Source& source,
                           std::span<const sql::TableName> tables, std::vector<std::string> names,
                           const CallContext& context) {
  for (const sql::TableName& table : tables) {
    for (auto& column : source.engine->describe(table, context).columns)
      names.push_back(std::move(column.name));
  }
  const std::string& wanted = error.column();
  return {error.code(), error.what(),
          names.empty() ? "Define it, or quote text with single quotes."
                        : nearest_hint(wanted.substr(wanted.rfind('.') + 1), names)};
}

std::string with_subqueries(std::string sql, const Inputs* inputs,
                            std::span<const std::string> subqueries) {
  for (std::size_t at = 0; inputs != nullptr && at < subqueries.size(); ++at)
    sql = replace_all(sql, inputs->parts[at].stand_in, subqueries[at]);
  return sql;
}

// ClickHouse has no type for both a file's amounts and a server's decimals. So a statement that
// puts them together, and fails for that before its first row, is given the decimals as amounts.
void run_with_inputs(engine::Engine& engine, engine::Query& statement, const Inputs* inputs,
                     const FetchedInputs& fetched, engine::RowSink& sink,
                     const CallContext& context) {
  const std::string written = statement.sql;
  statement.sql = with_subqueries(written, inputs, fetched.subqueries);
  BeginWatcher watcher(sink);
  try {
    engine.run(statement, watcher, context);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (watcher.has_begun() || fetched.float_subqueries == fetched.subqueries ||
        message.find("Decimal") == std::string_view::npos ||
        message.find("Float64") == std::string_view::npos)
      throw;
    statement.sql = with_subqueries(written, inputs, fetched.float_subqueries);
    engine.run(statement, sink, context);
  }
}

bool is_governed(const guard::Admission& admission) {
  return admission.policy && !admission.policy->sql.empty();
}

const std::string& sql_to_run(const guard::Admission& admission) {
  return is_governed(admission) ? admission.policy->sql : admission.sql;
}

std::vector<sql::TableName> tables_to_read(const guard::Admission& admission) {
  std::set<sql::TableName> tables(admission.tables.begin(), admission.tables.end());
  if (admission.policy)
    tables.insert(admission.policy->lookups.begin(), admission.policy->lookups.end());
  return {tables.begin(), tables.end()};
}

// A model's word counts for more than the unit that a file writes.
void add_meanings(const QueryRequest& request, std::span<engine::Column> columns) {
  for (engine::Column& column : columns) {
    const auto found = request.meanings.find(column.name);
    if (found == request.meanings.end()) continue;
    std::string written = std::exchange(column.meaning, found->second).unit;
    if (column.meaning.unit.empty()) column.meaning.unit = std::move(written);
  }
}

// Each origin gets it, since a copy's may stand in for the statement's own.
void note_model_view(const json::Object& view, Origins& origins, const CallContext& context) {
  if (view.empty()) return;
  for (Origin& origin : origins) {
    origin.policy[kModelViewKey] = view;
    if (context.caller() != nullptr) origin.policy[kModelMakerKey] = context.caller()->id;
  }
}

// Admits the parts of `using`, and puts their stand-ins into `sql`. Null if it has none.
std::shared_ptr<const Inputs> place_inputs(const Warehouse& warehouse, const Source& source,
                                           const QueryRequest& request, std::string& sql,
                                           const CallContext& context) {
  if (request.inputs.empty()) return nullptr;
  if (&source != warehouse.find_source(std::string(kJoiningSource)))
    throw cannot_join(source, warehouse, request, context);
  Inputs inputs = admit_inputs(warehouse, request, context);
  sql = with_stand_ins(sql, source.engine->dialect(), inputs);
  return std::make_shared<const Inputs>(std::move(inputs));
}

}  // namespace

// Users' stores hold this shape: add to it, and never rename.
std::string QueryRequest::encode() const {
  json::Object stored = {
      {"sql", sql}, {"source", source}, {"database", database}, {"params", json::write(params)}};
  if (!inputs.empty()) stored["using"] = json::write(inputs);
  return json::write(stored);
}

QueryRequest QueryRequest::decode(std::string_view encoded) {
  const json::Value stored = json::parse(encoded);
  const auto text = [&](std::string_view key) {
    return std::string(json::text_of(stored.at(key)));
  };
  return {text("sql"), text("source"), text("database"), json::parse(text("params")).as_object(),
          stored.as_object().contains("using") ? json::parse(text("using")).as_object()
                                               : json::Object()};
}

Admitted Admitted::under(const CallContext& context, bool is_long) const {
  Admitted query = *this;
  query.is_long_ = is_long;
  query.context_ = context.on_behalf_of(context_);
  query.stopwatch_ = {};
  return query;
}

std::vector<std::string> Admitted::tables() const {
  std::vector<std::string> names;
  names.reserve(snapshots_.size() + admission_.tables.size());
  for (const RewrittenQuery::Snapshot& snapshot : snapshots_) names.push_back(snapshot.cube.text());
  for (const sql::TableName& table : admission_.tables) names.push_back(table.text());
  if (!inputs_) return names;
  for (const Input& input : inputs_->parts) {
    for (std::string& name : input.tables()) {
      if (!contains(names, name)) names.push_back(std::move(name));
    }
  }
  return names;
}

const Source& Warehouse::source(const std::string& name) const {
  std::vector<std::string> names;
  for (const Source& each : sources_) {
    if (name.empty() || equals_ignoring_case(name, each.name)) return each;
    if (each.is_listed) names.push_back(each.name);
  }
  throw Error(ErrorCode::kNotFound, fmt::format("There is no source {}.", abbreviate(name)),
              nearest_hint(name, names));
}

std::string_view Warehouse::common_dialect() const {
  const engine::Dialect& first = sources_.front().engine->dialect();
  const auto differs = [&](const Source& each) {
    return each.is_listed && &each.engine->dialect() != &first;
  };
  return std::ranges::any_of(sources_, differs) ? "" : first.name();
}

std::optional<RewrittenQuery> Warehouse::rewrite_for(const QueryRequest& request,
                                                     const CallContext& context) const {
  guard::check_size(request.sql);
  if (!request.as_of.empty() && !request.inputs.empty()) {
    throw Error(ErrorCode::kInvalidArgument,
                "The parts of using are read as they are now, so as_of cannot be answered.",
                "Make a cube of the whole statement, and read that with as_of.")
        .about("as_of");
  }
  if (resolver_) return resolver_(source(request.source, context), request, context);
  if (request.as_of.empty()) return std::nullopt;
  throw Error(ErrorCode::kInvalidArgument, "No past state is kept here, so as_of cannot apply.");
}

Admitted Warehouse::admit(QueryRequest request, const CallContext& context) const {
  const bool names_source = !request.source.empty();
  request.source = routed_source(source_for(*this, request), context);
  try {
    Admitted query = admit_resolved(request, context);
    const auto admit_again = [&](QueryRequest own) {
      return admit_resolved(std::move(own), context);
    };
    if (auto limited = limit_groups(*this, request, query, context, admit_again)) {
      // Its receipt and its origins keep the statement as it was written.
      query.request_.grouping = limited->request_.grouping;
      limited->request_ = std::move(query.request_);
      limited->origins_ = std::move(query.origins_);
      query = std::move(*limited);
    } else {
      query.request_.grouping = nullptr;
    }
    note_group_sizes(*this, query.origins_, context);
    const engine::Dialect& dialect = query.source_->engine->dialect();
    if (query.inputs_ && !names_source && &dialect != &source({}, context).engine->dialect()) {
      query.warn(fmt::format("With using, this ran on the source {}, as {} SQL.",
                             query.source_->name, dialect.name()));
    }
    return query;
  } catch (const Error& error) {
    throw with_joining_hint(error, *this, request, context);
  }
}

Admitted Warehouse::admit_resolved(QueryRequest request, const CallContext& context) const {
  std::optional<RewrittenQuery> rewritten = rewrite_for(request, context);
  if (!rewritten) {
    const Source& chosen = source(request.source);
    return admit(chosen, std::move(request), context);
  }
  std::string written = std::exchange(request.sql, std::move(rewritten->sql));
  request.database = rewritten->database;
  Admitted query =
      admit(*rewritten->source, std::move(request), std::move(rewritten->translation), context);
  rewritten->review(query.admission_);
  query.snapshots_ = std::move(rewritten->snapshots);
  // The snapshots will be retired, while the cubes' names last.
  for (Origin& origin : query.origins_) {
    if (origin.sql == query.request_.sql) origin.sql = written;
  }
  // A receipt of the past names its snapshots, so that running it again gives the same rows.
  if (query.request_.as_of.empty()) query.request_.sql = std::move(written);
  return query;
}

void Warehouse::check_outline(const QueryRequest& request, const CallContext& context) const {
  const std::optional<RewrittenQuery> rewritten = rewrite_for(request, context);
  const Source& chosen = rewritten ? *rewritten->source : source(request.source, context);
  const CallContext limited = timed(context);
  const engine::Dialect& dialect = chosen.engine->dialect();
  std::string sql = rewritten && rewritten->translation
                        ? rewritten->translation->sql
                        : dialect.outline(rewritten ? rewritten->sql : request.sql);
  place_inputs(*this, chosen, request, sql, limited);
  const guard::Admission admission = chosen.guard->admit(
      sql, chosen.database(rewritten ? rewritten->database : request.database, limited), limited);
  // With a name among the placeholders, the tables are not known yet.
  if (std::ranges::count(dialect.placeholders(request.sql), "Identifier",
                         &engine::Placeholder::type) > 0)
    return;
  for (const sql::TableName& table : admission.tables) {
    if (!chosen.engine->has_table(table, limited)) chosen.engine->describe(table, limited);
  }
}

Admitted Warehouse::admit(const Source& source, QueryRequest request,
                          const CallContext& context) const {
  return admit(source, std::move(request), std::nullopt, context);
}

Admitted Warehouse::admit(const Source& source, QueryRequest request,
                          std::optional<RewrittenQuery::Translation> translation,
                          const CallContext& context) const {
  guard::check_size(request.sql);
  if (source.wake) source.wake(context);
  Admitted query;
  query.context_ = timed(context);
  query.warehouse_ = this;
  query.source_ = &source;
  request.source = source.name;
  request.database = source.database(request.database, query.context_);
  engine::BoundSql bound = translation ? engine::BoundSql{std::move(translation->sql)}
                                       : source.engine->dialect().bind(request.sql, request.params);
  if (translation) query.translated_names_ = std::move(translation->column_names);
  query.inputs_ = place_inputs(*this, source, request, bound.sql, query.context_);
  query.admission_ = query.source_->guard->admit(bound.sql, request.database, query.context_);
  keep_from_others_queries(query.admission_, context);
  for (const Review& review : reviews_) review(source, query.admission_, query.context_);
  if (request.compiled)
    std::ranges::copy(request.compiled->warnings, std::back_inserter(query.admission_.warnings));
  Origin origin{source.name,
                context.database_role(),
                query.admission_.tables,
                request.sql,
                request.database,
                request.params,
                source_ids_ == nullptr ? "" : source_ids_->id_of(source.name)};
  if (query.admission_.policy) {
    origin.policy = policy::encode_views(*query.admission_.policy,
                                         context.caller() == nullptr ? "" : context.caller()->id);
  }
  query.origins_ = trace(source, std::move(origin));
  if (request.compiled) note_model_view(request.compiled->view, query.origins_, context);
  // The statement's own origin comes last, after those of the copies that it reads.
  if (query.admission_.kind == StatementKind::kSelect && !source.copied_from &&
      !query.origins_.empty() && query.origins_.back().sql == request.sql) {
    grants_.note_access(source, query.origins_.back(), query.context_);
    if (auto reason = why_short_lived(query.origins_.back())) query.warn(std::move(*reason));
  }
  if (query.inputs_) {
    check_stand_ins(query.admission_, request, source.engine->dialect());
    for (const Input& input : query.inputs_->parts) add_origins(query.origins_, input.origins());
  }
  for (std::string& warning : policy_warnings(*this, query.origins_)) {
    if (!contains(query.admission_.warnings, warning)) query.warn(std::move(warning));
  }
  query.parameters_ = std::move(bound.parameters);
  query.request_ = std::move(request);
  if (check_) check_(source, query);
  return query;
}

Result Warehouse::execute(const Admitted& query, std::size_t max_rows, const Caller& caller,
                          std::size_t wrapping_bytes) const {
  const guard::Admission& admission = query.admission_;
  if (!query.request_.lifts_row_ceiling) max_rows = std::min(max_rows, limits_.max_rows);
  // One row more shows whether there are more, and the limit spares the engine a whole sort.
  std::string sql = admission.accepts_limit ? query.source_->engine->dialect().with_limit(
                                                  sql_to_run(admission), max_rows + 1)
                                            : sql_to_run(admission);
  const QueryRequest& request = query.request_;
  std::string recorded = request.compiled && request.compiled->records_limit
                             ? query.source_->engine->dialect().with_limit(request.sql, max_rows)
                             : request.sql;
  return collect(query,
                 {std::move(sql), std::move(recorded), admission.kind == StatementKind::kSelect},
                 max_rows, caller, wrapping_bytes);
}

Result Warehouse::explain(const Admitted& query, const Caller& caller) const {
  const guard::Admission& admission = query.admission_;
  if (admission.kind == StatementKind::kExplain) return execute(query, limits_.max_rows, caller);
  if (admission.kind != StatementKind::kSelect) {
    throw Error(ErrorCode::kInvalidArgument, "Only a SELECT has a plan.",
                "Run this statement with execute_query.");
  }
  if (is_governed(admission)) {
    throw Error(ErrorCode::kNotAllowed,
                "This statement reads a table that the policy governs, so its plan is not shown.",
                "describe_table gives the table's columns and keys.");
  }
  check_plan_is_shown(query);
  const engine::Dialect& dialect = query.source_->engine->dialect();
  return collect(query, {dialect.explain(admission.sql), dialect.explain(query.request_.sql)},
                 limits_.max_rows, caller);
}

void Warehouse::stream(const Admitted& query, engine::RowSink& sink, std::size_t max_cell_bytes) {
  const guard::Admission& admission = query.admission_;
  tell_of_small_groups(query, sink, /*is_reply=*/false);
  for (const std::string& warning : admission.warnings) sink.warn(warning);
  run(query, sql_to_run(admission), admission.kind == StatementKind::kSelect, max_cell_bytes, sink);
}

void Warehouse::stream_columns(const Admitted& query, engine::RowSink& sink) {
  const guard::Admission& admission = query.admission_;
  if (!admission.accepts_limit) return stream(query, sink);
  for (const std::string& warning : admission.warnings) sink.warn(warning);
  run(query, query.source_->engine->dialect().with_limit(sql_to_run(admission), 0),
      admission.kind == StatementKind::kSelect, kMaxStoredBytes, sink);
}

void Warehouse::dry_run(const Admitted& query) const {
  const guard::Admission& admission = query.admission_;
  NoRows sink;
  run(query,
      admission.kind == StatementKind::kSelect
          ? query.source_->engine->dialect().dry_run(sql_to_run(admission))
          : sql_to_run(admission),
      /*is_select=*/false, limits_.reply_bytes, sink);
}

Result Warehouse::collect(const Admitted& query, Statement statement, std::size_t max_rows,
                          const Caller& caller, std::size_t wrapping_bytes) const {
  if (query.database_role() != caller.database_role)
    throw Error(ErrorCode::kInternal, "The query was admitted for another database role.");
  const QueryRequest& request = query.request_;
  Collector collector(
      {.id = new_result_id(),
       .sql = std::move(statement.to_record),
       .params = request.params,
       .source = request.source,
       .database = request.database,
       .tables = query.tables(),
       .origins = query.origins_,
       .inputs = query.inputs_ ? query.inputs_->record : json::Object(),
       .has_model_names = request.compiled && !request.compiled->column_names.empty(),
       .rules = rules_of(query.origins_)},
      {.rows = max_rows,
       .rows_is_ceiling = max_rows == limits_.max_rows,
       .reply_bytes = limits_.reply_bytes - wrapping_bytes,
       .stored_bytes = std::max(kMaxStoredBytes, limits_.reply_bytes)});
  try {
    if (statement.is_select) tell_of_small_groups(query, collector, /*is_reply=*/true);
    for (const std::string& warning : query.admission_.warnings) collector.warn(warning);
    run(query, std::move(statement.to_run), statement.is_select, limits_.reply_bytes, collector);
  } catch (const Error&) {
    watcher_(query, query.stopwatch_.seconds(), std::nullopt);
    throw;
  }
  Result result = std::move(collector).finish();
  add_meanings(request, result.receipt.columns);
  watcher_(query, query.stopwatch_.seconds(), result.receipt.row_count);
  result.receipt.elapsed_seconds = std::round(query.stopwatch_.seconds() * 1e4) / 1e4;
  result.receipt.created_at = unix_milliseconds();
  if (!request.defers_receipt) receipts_.save(result, caller);
  return result;
}

void Warehouse::run(const Admitted& query, std::string sql, bool is_select,
                    std::size_t max_cell_bytes, engine::RowSink& sink) {
  // Each part takes its own turn, and has given it up before the statement waits for one.
  FetchedInputs fetched;
  // The fetcher also knows which columns a copy holds as text, which a stored result must keep.
  const bool reads_copy = std::ranges::count(query.admission_.tables, query.source_->scope.scratch,
                                             &sql::TableName::database) > 0;
  if (query.inputs_ || (reads_copy && query.warehouse_->fetcher_)) {
    const bool is_plan = !is_select && query.admission_.kind == StatementKind::kSelect;
    fetched = query.warehouse_->fetcher_(query, !is_plan, sink);
  }
  engine::Query statement{
      .sql = std::move(sql),
      // With no files served, the default database of the scope may not exist.
      .database = query.inputs_ && query.admission_.tables.empty() ? "" : query.request_.database,
      .parameters = query.parameters_,
      .tables = tables_to_read(query.admission_),
      .reads_catalog = query.admission_.reads_catalog,
      .is_select = is_select,
      .max_cell_bytes = max_cell_bytes,
      .may_write = query.admission_.kind == StatementKind::kWrite,
      .has_client_times = query.request_.has_client_times,
      .has_nullable_joins = query.request_.compiled || query.translated_names_,
      .is_long = query.is_long_,
      .skips_final = trim(query.request_.sql).starts_with(kNoFinalMark),
      .inputs = std::move(fetched.files),
      .hides_values = is_governed(query.admission_) || has_group_limit(query)};
  if (is_select) std::ranges::move(fetched.amounts, std::back_inserter(statement.parameters));
  std::span<const std::string> names;
  if (query.request_.compiled) names = query.request_.compiled->column_names;
  if (query.translated_names_ && is_select) names = *query.translated_names_;
  try {
    std::optional<QueryQueue::Slot> slot;
    if (query.source_->queue) slot.emplace(*query.source_->queue, query.is_long_, query.context_);
    Renaming renaming(sink, names);
    run_within_scan_limits(
        *query.source_, query.warehouse_->receipts_.store(), statement, query.context_, [&] {
          run_with_inputs(*query.source_->engine, statement, query.inputs(), fetched,
                          names.empty() ? sink : renaming, query.context_);
        });
  } catch (const engine::UnknownColumn& error) {
    throw with_nearest_columns(error, *query.source_, query.admission_.tables,
                               std::move(fetched.column_names), query.context_);
  } catch (const Error& error) {
    if (is_select) hide_failure(*query.warehouse_, query, error);
    // The engine quotes a value that it cannot convert.
    std::string message = error.what();
    for (const auto& parameter : query.request_.params) {
      const std::string_view value = json::text_of(parameter.value());
      if (is_secret_name(parameter.key()) && !value.empty())
        message = replace_all(message, value, kRedacted);
    }
    throw with_joining_hint({error.code(), message, error.hint()}, *query.warehouse_,
                            query.request_, query.context_);
  }
}

}  // namespace assay::warehouse
