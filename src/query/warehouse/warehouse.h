#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "platform/store/source_ids.h"
#include "query/warehouse/grants.h"
#include "query/warehouse/receipts.h"
#include "query/warehouse/source.h"

namespace assay::warehouse {

// inputs.h defines them.
struct Inputs;
struct FetchedInputs;
struct Grouping;   // grouping.h defines it.
class ModelRules;  // model_rules.h defines it.

struct Limits {
  double timeout_seconds = 0;
  std::size_t max_rows = 0;
  std::size_t reply_bytes = 0;
  double background_seconds = 0;
};

// What is known of a statement that assay wrote from a model, beyond its text.
struct Compiled {
  std::vector<std::string> column_names;  // In place of the statement's, which an engine may cut.
  std::vector<std::string> warnings;
  // Whether its receipt ends in a LIMIT of the rows asked for. It is run for one row more.
  bool records_limit = false;
  json::Object view;  // How the model's own rules bore on it. ModelRules reads it back.
};

// Starts a statement that reads the rows that a table has yet to merge away. As part of the SQL, it
// stays with a receipt or a saved query.
inline constexpr std::string_view kNoFinalMark = "/* no FINAL */";

// Empty names mean the defaults.
struct QueryRequest {
  std::string sql;
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;            // The argument `using`: subqueries or stored results, by name.
  bool has_client_times = false;  // As engine::Query has it.
  std::optional<Compiled> compiled;
  std::string as_of;  // The instant whose data it must read, as the caller wrote it.
  // Without `as_of`: Unix milliseconds at which its cubes are read, so that several queries agree.
  std::optional<std::int64_t> cubes_at;
  // For rows that assay itself works on.
  bool lifts_row_ceiling = false;
  bool defers_receipt = false;                      // Whoever shows the rows must save it first.
  std::map<std::string, engine::Meaning> meanings;  // What a model says of its columns, by name.
  std::shared_ptr<const Grouping> grouping;         // Of a statement that assay wrote, if it says.

  // The request as the store keeps it.
  std::string encode() const;
  static QueryRequest decode(std::string_view encoded);
};

// How a request that reads cubes, or the past, is run.
struct RewrittenQuery {
  struct Snapshot {
    sql::TableName cube;
    std::int64_t taken_at = 0;
    std::int64_t version = 0;
  };

  // What runs in place of `sql`, which is still what a receipt records. It has no placeholders.
  struct Translation {
    std::string sql;
    std::vector<std::string> column_names;
  };

  const Source* source = nullptr;
  std::string sql;
  std::string database;
  std::vector<Snapshot> snapshots;
  std::function<void(guard::Admission&)> review;  // May warn or throw.
  std::optional<Translation> translation;
};

class Warehouse;

// A request that the guard has passed. Only a Warehouse can make one, and it runs nothing else.
class Admitted {
 public:
  std::vector<std::string> tables() const;
  // The request, with its source and database resolved.
  const QueryRequest& request() const { return request_; }
  const guard::Admission& admission() const { return admission_; }
  const std::vector<RewrittenQuery::Snapshot>& snapshots() const { return snapshots_; }
  const Origins& origins() const { return origins_; }
  // The parts of `using` that it reads. Null for a request without any.
  const Inputs* inputs() const { return inputs_.get(); }
  // Whether assay wrote admission().sql from a statement in another dialect.
  bool is_translated() const { return translated_names_.has_value(); }

  void warn(std::string warning) { admission_.warnings.push_back(std::move(warning)); }

  const std::string& database_role() const { return context_.database_role(); }

  // This query, for the same caller, to be run from now on under `context` and its time limit
  // alone. A long query leaves room for short ones.
  Admitted under(const CallContext& context, bool is_long = true) const;
  // This query, to be run as a step of `whole` and within its time limit.
  Admitted within(const Admitted& whole) const { return under(whole.context_, whole.is_long_); }

 private:
  friend class Warehouse;
  Admitted() = default;

  const Warehouse* warehouse_ = nullptr;
  const Source* source_ = nullptr;
  QueryRequest request_;
  std::shared_ptr<const Inputs> inputs_;
  std::vector<engine::Parameter> parameters_;
  guard::Admission admission_;
  std::vector<RewrittenQuery::Snapshot> snapshots_;
  Origins origins_;
  std::optional<std::vector<std::string>> translated_names_;
  bool is_long_ = false;
  CallContext context_;  // The time limit runs from the start of admission.
  Stopwatch stopwatch_;
};

// The one road to data: guard, engine, caps, receipt. Thread-safe.
class Warehouse {
 public:
  // The first source is the default.
  Warehouse(std::vector<Source> sources, Receipts& receipts, Limits limits)
      : sources_(std::move(sources)),
        receipts_(receipts),
        limits_(limits),
        grants_(receipts.store()) {}

  // Sees what a guard has admitted, and may warn of it or throw. Add them before the first query.
  using Review = std::function<void(const Source&, guard::Admission&, const CallContext&)>;
  void add_review(Review review) { reviews_.push_back(std::move(review)); }

  // Sees each query last, with its parameters, and may throw. Set it before the first query.
  using Check = std::function<void(const Source&, const Admitted&)>;
  void check_with(Check check) { check_ = std::move(check); }

  // Sees each request first, with the source that it names. Set it before the first query.
  using Resolver = std::function<std::optional<RewrittenQuery>(const Source&, const QueryRequest&,
                                                               const CallContext&)>;
  void resolve_with(Resolver resolver) { resolver_ = std::move(resolver); }

  // Gives the origins of a table that assay copied, and nothing for any other. Set it before the
  // first query.
  using Tracer = std::function<std::optional<Origins>(const Source&, const sql::TableName&)>;
  void trace_with(Tracer tracer) { tracer_ = std::move(tracer); }

  // Fetches the rows of a query's inputs, or with `wants_rows` false only their types. It tells
  // the sink of their warnings. Set it before the first query.
  using Fetcher = std::function<FetchedInputs(const Admitted&, bool wants_rows, engine::RowSink&)>;
  void fetch_inputs_with(Fetcher fetcher) { fetcher_ = std::move(fetcher); }

  // Asked before a model's stored rows are shown. Set it before the first query.
  void govern_models_with(const ModelRules& rules) { model_rules_ = &rules; }
  const ModelRules* model_rules() const { return model_rules_; }

  // From now on, rows are bound to the sources that they came from. Call it before the first query.
  void identify_with(store::SourceIds& ids) { source_ids_ = &ids; }

  // Hears of each query whose result is stored, or would have been: `rows` is empty for a failure.
  using Watcher =
      std::function<void(const Admitted&, double seconds, std::optional<std::size_t> rows)>;
  void watch(Watcher watcher) { watcher_ = std::move(watcher); }

  Admitted admit(QueryRequest request, const CallContext& context) const;

  // For a source that is not one of sources(), and that outlives the result.
  Admitted admit(const Source& source, QueryRequest request, const CallContext& context) const;
  // Judges SQL whose placeholders have no values yet.
  void check_outline(const QueryRequest& request, const CallContext& context) const;

  // execute() and explain() store the result before they return it. `wrapping_bytes` of a reply are
  // kept free.
  Result execute(const Admitted& query, std::size_t max_rows, const Caller& caller,
                 std::size_t wrapping_bytes = 0) const;
  Result explain(const Admitted& query, const Caller& caller) const;
  // Every row, uncut and with no receipt, for a copy that keeps its own record.
  static void stream(const Admitted& query, engine::RowSink& sink,
                     std::size_t max_cell_bytes = std::size_t{256} << 20U);
  // As stream(), but only for the columns: it gives no rows where a LIMIT can spare them.
  static void stream_columns(const Admitted& query, engine::RowSink& sink);

  // Whether rows that were read earlier came from this process's sources, and not from those of
  // another set-up that shares the store.
  bool are_own(std::span<const Origin> origins) const;
  // Whether rows that were read earlier may be shown to the caller of `context`: they are own, no
  // table of theirs has become private or left the scope, and no grant or row policy now hides
  // them.
  bool may_still_read(std::span<const Origin> origins, const CallContext& context) const;
  // Throw NOT_ALLOWED unless are_own(), or may_still_read(). `what` starts a sentence, as "The
  // sandbox s" does.
  void check_own(std::span<const Origin> origins, std::string_view what) const;
  void check_still_readable(std::span<const Origin> origins, std::string_view what,
                            const CallContext& context) const;
  // Asks the sources about their grants before any stored rows are wanted. See Grants::recheck().
  void recheck_grants(const CallContext& context) const;
  // `origins` with each copy among their tables replaced by the origins of that copy.
  Origins trace(std::span<const Origin> origins) const;
  // Whether a table that was listed earlier is now private, or a copy that may not be read.
  bool is_hidden(const std::string& source, const sql::TableName& table,
                 const CallContext& context) const;
  // A stored result that may still be read. Throws as Receipts::load() does, or NOT_ALLOWED.
  Result recall(const std::string& id, const Caller& caller, const CallContext& context) const;

  // Throws what running `query` would, as far as names and types decide that.
  void dry_run(const Admitted& query) const;

  // The source of that name, or the default one for an empty name. Throws NOT_FOUND.
  const Source& source(const std::string& name) const;
  // As above, for a caller whom the hook may have given a source of their own. That is then the
  // default, and the only one that they can name.
  const Source& source(const std::string& name, const CallContext& context) const;
  // The source with exactly that name, or null.
  const Source* find_source(const std::string& name) const;
  // A source that may be changed, but only before the first query.
  Source& source_to_extend(const std::string& name) {
    return sources_.at(static_cast<std::size_t>(&source(name) - sources_.data()));
  }
  const std::vector<Source>& sources() const { return sources_; }
  // The SQL dialect of the listed sources, such as "PostgreSQL". Empty when they differ.
  std::string_view common_dialect() const;
  Receipts& receipts() const { return receipts_; }
  const Limits& limits() const { return limits_; }
  // `context`, ending at the time limit for a query.
  CallContext timed(const CallContext& context) const {
    return context.with_timeout(limits_.timeout_seconds);
  }

  CallContext timed_for_background(const CallContext& context) const {
    return context.with_timeout(limits_.background_seconds);
  }

 private:
  struct Statement {
    std::string to_run;
    std::string to_record;
    bool is_select = false;
  };

  std::optional<RewrittenQuery> rewrite_for(const QueryRequest& request,
                                            const CallContext& context) const;
  Admitted admit_resolved(QueryRequest request, const CallContext& context) const;
  Admitted admit(const Source& source, QueryRequest request,
                 std::optional<RewrittenQuery::Translation> translation,
                 const CallContext& context) const;
  // `origin` without the copies among its tables, and the origins of those.
  Origins trace(const Source& source, Origin origin) const;
  void plan(const Source& source, const Origin& origin, const CallContext& context) const;
  Result collect(const Admitted& query, Statement statement, std::size_t max_rows,
                 const Caller& caller, std::size_t wrapping_bytes = 0) const;
  static void run(const Admitted& query, std::string sql, bool is_select,
                  std::size_t max_cell_bytes, engine::RowSink& sink);

  std::vector<Source> sources_;
  Receipts& receipts_;
  Limits limits_;
  std::vector<Review> reviews_;
  Check check_;
  Resolver resolver_;
  Tracer tracer_;
  Fetcher fetcher_;
  const ModelRules* model_rules_ = nullptr;
  store::SourceIds* source_ids_ = nullptr;
  mutable Grants grants_;
  Watcher watcher_ = [](const Admitted&, double, std::optional<std::size_t>) {};
};

}  // namespace assay::warehouse
