#include "features/semantic/layer/runner.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/plan/small_groups.h"
#include "features/semantic/project/project.h"
#include "query/groups/plain_sql.h"
#include "query/warehouse/grouping.h"

namespace assay::semantic {
namespace {

// Whether quoting a name could help. A query that failed for another cause is not run twice.
bool is_about_a_name(const Error& error) {
  const std::string message = to_lower(error.what());
  return error.code() == ErrorCode::kInvalidSql ||
         (contains(std::array{ErrorCode::kNotFound, ErrorCode::kQueryFailed}, error.code()) &&
          (message.find("column") != std::string::npos ||
           message.find("identifier") != std::string::npos));
}

// The warehouse's hints are for the author of the SQL, which the caller is not.
Error of_the_model(const Error& error) {
  if (error.code() == ErrorCode::kTooLarge)
    return {error.code(), error.what(), "Ask for fewer members, or filter by fewer values."};
  if (!contains(std::array{ErrorCode::kInvalidSql, ErrorCode::kNotFound, ErrorCode::kQueryFailed},
                error.code()))
    return error;
  return {error.code(), error.what(),
          (error.code() == ErrorCode::kNotFound ? error.hint() + " " : "") +
              "Check the filters' values. If the model does not fit the warehouse, `assay doctor` "
              "names the file and line."};
}

// `write` turns a plan into the statement that is asked for. Only the plain plan says how many
// rows each group rests on.
std::shared_ptr<const warehouse::Grouping> grouping_for(
    const Compilation& compilation,
    std::function<std::string(const Plan&, const sql::Dialect&)> write) {
  return warehouse::Grouping::written_by([plan = compilation.plain_plan(),
                                          dialect = compilation.dialect, where = compilation.where,
                                          write = std::move(write)](groups::Limit limit) {
    for (const std::string& condition : where) groups::check_condition(condition, *dialect, limit);
    const LimitedPlan limited = limit_plan(plan, *dialect, limit);
    groups::Statements statements{write(limited.shown, *dialect)};
    if (limited.count) statements.counts.push_back(sql_of(*limited.count, *dialect));
    return statements;
  });
}

// A model that names no source is read from the caller's own, if the hook has given them one.
Compilation on_callers_source(Compilation compilation, const Runner& runner,
                              const CallContext& context) {
  const std::string& named =
      compilation.plan.source.empty() ? runner.layer().source() : compilation.plan.source;
  const warehouse::Source& source = runner.warehouse().source(named, context);
  if (source.name == compilation.source) return compilation;
  compilation.source = source.name;
  compilation.dialect = &source.engine->dialect();
  compilation.sql = sql_of(compilation.plan, *compilation.dialect);
  return compilation;
}

// The faults that may have left a member of the query out of the model.
void add_faults_behind(const Model& model, const Query& query, std::vector<std::string>& told) {
  constexpr std::size_t kMostTold = 5;
  if (model.faults.empty()) return;
  Names names = query.metrics;
  std::ranges::copy(query.segments, std::back_inserter(names));
  for (const Query::Group& group : query.groups) names.push_back(group.member);
  for (const Query::Period& period : query.periods) names.push_back(period.member);
  for (const Filter& filter : query.filters) {
    for (const Filter* test : filter.tests()) names.push_back(test->member);
  }
  for (const ModelFault& fault : model.faults) {
    const auto is_left_out = [&](const std::string& name) {
      return std::ranges::any_of(fault.left_out,
                                 [&](const std::string& start) { return name.starts_with(start); });
    };
    if (told.size() < kMostTold && std::ranges::any_of(names, is_left_out))
      told.emplace_back(fault.error.what());
  }
}

}  // namespace

warehouse::QueryRequest Compilation::request() const {
  warehouse::Compiled compiled{.warnings = plan.warnings, .view = view};
  std::map<std::string, engine::Meaning> meanings;
  for (const Plan::Column& column : plan.columns) {
    compiled.column_names.push_back(column.name);
    meanings[column.name] = {column.label == column.name ? "" : column.label, column.synonyms,
                             column.unit};
  }
  return {.sql = sql,
          .source = source,
          .compiled = std::move(compiled),
          .meanings = std::move(meanings),
          .grouping = grouping_for(*this, sql_of)};
}

void Compilation::note_cut(const Query& asked, warehouse::Receipt& receipt) const {
  if (!query.limit || query.limit == asked.limit || std::cmp_less(receipt.row_count, *query.limit))
    return;
  receipt.truncated = true;
  receipt.warnings.push_back(fmt::format(
      "The Cube project's queryRewrite allows only {} rows, so there may be more.", *query.limit));
}

warehouse::QueryRequest Compilation::count_request() const {
  return {.sql = count_sql_of(plan, *dialect),
          .source = source,
          .compiled = warehouse::Compiled{.view = view},
          .grouping = grouping_for(*this, count_sql_of)};
}

Compilation Runner::compile(const Query& query, Faults faults, const CallContext& context) const {
  Models models = layer_.required(context);
  const Model& model = choose_model(models, query, faults).model;
  if (const std::string reason = layer_.stale_reason(model, context); !reason.empty()) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("{}: The semantic registry was made from another dbt {} than the one "
                            "in use, so none of its metrics runs.",
                            reason, split(reason, '_').front()),
                "Build the registry again, then call reload_semantic_registry. A figure from raw "
                "SQL is not a governed one: say so if you use one.");
  }
  std::vector<std::string> problems = models.problems;
  for (const auto& loaded : models.all) add_faults_behind(loaded->model, query, problems);
  try {
    project::Project::Governed governed =
        model.format == Model::Format::kCube
            ? layer_.project()->govern(model, query, faults, context)
            : project::Project::Governed{query};
    Compilation compilation = compile(std::move(models), model, governed.query, std::move(faults));
    compilation.view = std::move(governed.view);
    compilation = made_quick(on_callers_source(std::move(compilation), *this, context), context);
    if (const auto typed = time_types_.added_to(compilation.plan, model,
                                                warehouse_.source(compilation.source), context))
      compilation.sql = sql_of(*typed, *compilation.dialect);
    return compilation;
  } catch (const Rejection& rejection) {
    if (problems.empty() || rejection.code() != ErrorCode::kNotFound) throw;
    // The member may be in a file that did not load.
    std::vector<std::string> all = rejection.faults();
    all.insert(all.end(), problems.begin(), problems.end());
    throw Rejection(rejection.code(), std::move(all), rejection.reason());
  }
}

Compilation Runner::compile(Models models, const Model& model, const Query& query, Faults faults,
                            bool quotes_names) const {
  Compilation compilation{std::move(models), &model};
  compilation.query = query;
  compilation.plan = plan(model, query, faults, quotes_names);
  std::vector<std::string>& warnings = compilation.plan.warnings;
  warnings.insert(warnings.end(), compilation.models.problems.begin(),
                  compilation.models.problems.end());
  const warehouse::Source& source = warehouse_.source(
      compilation.plan.source.empty() ? layer_.source() : compilation.plan.source);
  compilation.source = source.name;
  compilation.where = query.where;
  compilation.dialect = &source.engine->dialect();
  compilation.sql = sql_of(compilation.plan, *compilation.dialect);
  return compilation;
}

Compilation Runner::made_quick(Compilation compilation, const CallContext& context) const {
  std::optional<Plan> quick =
      quick_plans_.instead_of(compilation.plan, *compilation.model, compilation.query,
                              warehouse_.source(compilation.source), context);
  if (!quick) return compilation;
  // Each of its passes repeats the filters, so it can be too long where the plain one is not.
  std::string sql = sql_of(*quick, *compilation.dialect);
  if (sql.size() > guard::kMaxSqlBytes) return compilation;
  compilation.plain = std::exchange(compilation.plan, std::move(*quick));
  compilation.sql = std::move(sql);
  return compilation;
}

Answered Runner::run(const Query& query, Faults faults, Caps caps, const Caller& caller,
                     const CallContext& context,
                     const std::function<void(const warehouse::QueryRequest&)>& on_admit) const {
  if (query.is_ungrouped && caller.role < Role::kAnalyst) {
    throw Error(ErrorCode::kNotAllowed,
                "An ungrouped query gives raw rows, so it needs the analyst role.",
                "Leave ungrouped out.");
  }
  const CallContext limited = warehouse_.timed(context);
  // A reply also holds the SQL, up to this much of it.
  const std::size_t beside_rows = warehouse_.limits().reply_bytes / 2;
  const auto execute = [&](const Compilation& compilation) {
    warehouse::QueryRequest request = compilation.request();
    request.compiled->records_limit = caps.is_limit && !compilation.query.limit;
    on_admit(request);
    return warehouse_.execute(warehouse_.admit(std::move(request), limited), caps.rows, caller,
                              beside_rows);
  };
  Answered answered{compile(query, std::move(faults), limited)};
  Compilation& compilation = answered.compilation;
  if (shortcut_ != nullptr && shortcut_->answer(answered, caps, caller, limited)) {
    on_admit(compilation.request());
    compilation.note_cut(query, answered.result.receipt);
    return answered;
  }
  try {
    answered.result = execute(compilation);
  } catch (const Error& error) {
    if (compilation.model->format != Model::Format::kRegistry || !is_about_a_name(error))
      throw of_the_model(error);
    answered.repair = {compilation.sql, error.what()};
    compilation = on_callers_source(
        compile(compilation.models, *compilation.model, query, {}, /*quotes_names=*/true), *this,
        context);
    try {
      if (compilation.sql == answered.repair->failed_sql) throw;
      answered.result = execute(compilation);
    } catch (const Error& again) {
      throw of_the_model(is_about_a_name(again) ? error : again);
    }
  }
  compilation.note_cut(query, answered.result.receipt);
  if (query.wants_total) {
    answered.total =
        warehouse_.execute(warehouse_.admit(compilation.count_request(), limited), 1, caller);
  }
  return answered;
}

}  // namespace assay::semantic
