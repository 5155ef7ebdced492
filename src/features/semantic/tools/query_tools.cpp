#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/tools/common.h"
#include "features/semantic/tools/tools.h"
#include "query/warehouse/page.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::semantic {
namespace {

using mcp::Argument;
using mcp::Call;

struct MetricArguments {
  std::vector<std::string> metrics;
  std::vector<std::string> dimensions;
  json::Array filters;
  std::vector<std::string> where;
  std::string start_time;
  std::string end_time;
  std::vector<std::string> order_by;
  std::int64_t limit = 100;
  std::string saved_query;
  bool allow_candidate = false;
  bool explain_context = false;
  std::string agent_role;
  json::Object query;
};

struct CubeArguments {
  json::Object query;
  std::int64_t max_rows = 100;
};

std::vector<Argument<MetricArguments>> metric_arguments() {
  using A = Argument<MetricArguments>;
  using M = MetricArguments;
  return {
      A("metrics", &M::metrics, "Metric names. With none, the dimensions' values are listed."),
      A("dimensions", &M::dimensions,
        "To group by, such as listing__country, metric_time__month or metric_time__extract_dow."),
      A("filters", &M::filters,
        R"(Such as {"field": "listing__country", "op": "=", "value": "FR"}, on dimensions or metrics.)"),
      A("where", &M::where,
        "For dbt metrics: SQL such as {{ Dimension('listing__country') }} = 'FR'."),
      A("start_time", &M::start_time, "First date or time."),
      A("end_time", &M::end_time, "Last date or time, included."),
      A("order_by", &M::order_by, "Column names. -name or name DESC descends."),
      A("limit", &M::limit, "Most rows.").between(1, std::nullopt),
      A("saved_query", &M::saved_query, "A dbt saved query, in place of metrics."),
      A("allow_candidate", &M::allow_candidate, "Also run a metric that is not approved."),
      A("explain_context", &M::explain_context, "Add the metrics' definitions."),
      agent_role_argument<M>()};
}

const SavedQuery& saved_query(const Models& models, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& loaded : models.all) {
    for (const SavedQuery& saved : loaded->model.saved_queries) {
      if (names.emplace_back(saved.name) == name) return saved;
    }
  }
  throw Error(ErrorCode::kNotFound, "There is no saved query " + abbreviate(name) + ".",
              names.empty() ? "No model has any." : nearest_hint(name, names));
}

// A saved query's own limit is part of it. The caller's is a cap, which is flagged when it cuts.
Query read_query(const Runner& runner, const MetricArguments& given, Faults& faults,
                 const Call& call) {
  if (!given.where.empty() && call.caller.role < Role::kAnalyst)
    throw Error(ErrorCode::kNotAllowed, "where takes SQL, which your role may not send.",
                "Use filters.");
  MetricRequest request{given.metrics,    given.dimensions, given.filters, given.where,
                        given.start_time, given.end_time,   given.order_by};
  std::optional<std::int64_t> limit;
  if (!given.saved_query.empty()) {
    if (!given.metrics.empty() || !given.dimensions.empty())
      faults.add("saved_query stands in place of metrics and dimensions.");
    const Models models = runner.layer().required(runner.warehouse().timed(call.context));
    const SavedQuery& saved = saved_query(models, given.saved_query);
    request.metrics = saved.metrics;
    request.dimensions = saved.dimensions;
    request.where.insert(request.where.end(), saved.where.begin(), saved.where.end());
    if (request.order_by.empty()) request.order_by = saved.order_by;
    limit = saved.limit;
  }
  Query query = read_metric_query(request, faults);
  query.limit = limit;
  query.allows_candidates = given.allow_candidate;
  return query;
}

// Adds `sql` as `key`, or its start and a warning.
void add_sql(json::Object& reply, const char* key, const std::string& sql, std::size_t bytes,
             std::vector<std::string>& warnings) {
  // Escaping can double it.
  const bool fits = json::write(json::Value(sql)).size() <= bytes;
  reply[key] = fits ? sql : abbreviate(sql, bytes / 2);
  if (!fits) warnings.push_back(fmt::format("{} is too long to show whole here.", key));
}

json::Object plan_fields(const Compilation& compilation, const Query& query,
                         const std::optional<Answered::Repair>& repair) {
  json::Array metrics;
  json::Array dimensions;
  json::Array requested;
  for (const Plan::Column& column : compilation.plan.columns)
    (column.is_metric ? metrics : dimensions).emplace_back(column.name);
  for (const Query::Group& group : query.groups) requested.emplace_back(group.member);
  json::Array traces;
  if (repair) {
    traces.push_back(json::Object{{"attempt", 1},
                                  {"sql", abbreviate(repair->failed_sql, 2000)},
                                  {"clickhouse_error", repair->error},
                                  {"repair_action", "qualify_identifiers"},
                                  {"success", true}});
  }
  return {{"requested_metrics", json::strings(query.metrics)},
          {"resolved_metrics", std::move(metrics)},
          {"requested_dimensions", std::move(requested)},
          {"resolved_dimensions", std::move(dimensions)},
          {"planner_mode", mode_of(compilation.plan)},
          {"root_models", json::strings(compilation.plan.roots)},
          {"repair_traces", std::move(traces)}};
}

void add_context(json::Object& reply, const Compilation& compilation, std::size_t bytes) {
  json::Value context = json::Array();
  toolkit::ReplyBudget budget(bytes, {});
  for (const Plan::Column& column : compilation.plan.columns) {
    if (!column.is_metric) continue;
    json::Object details =
        metric_details(*compilation.model, *compilation.model->member(column.name), bytes);
    budget.add(context, json::Object{{"name", column.name},
                                     {"description", details["description"]},
                                     {"definition", details["definition"]}});
  }
  reply["context"] = std::move(context);
}

json::Fields rows_reply(Answered& answered, json::Object extras, std::size_t reply_bytes) {
  warehouse::Receipt& receipt = answered.result.receipt;
  if (!answered.rollup.empty()) extras["rollup"] = answered.rollup;
  const std::size_t used = json::write(extras).size();
  add_sql(extras, "sql", receipt.sql, (reply_bytes / 2) - std::min(used + 300, reply_bytes / 2),
          receipt.warnings);
  return first_page(answered.result, reply_bytes, extras);
}

json::Fields query_metrics(const Runner& runner, const MetricArguments& given, Call& call) {
  const std::size_t bytes = runner.warehouse().limits().reply_bytes;
  Faults faults;
  const Query query = read_query(runner, given, faults, call);
  Answered answered = answer(runner, query, std::move(faults),
                             {static_cast<std::size_t>(given.limit), !query.limit}, call);
  json::Object extras = plan_fields(answered.compilation, query, answered.repair);
  if (given.explain_context) add_context(extras, answered.compilation, bytes / 8);
  return rows_reply(answered, std::move(extras), bytes);
}

json::Fields run_query(const Runner& runner, const CubeArguments& given, Call& call) {
  Faults faults;
  const Query query = read_cube_query(given.query, faults);
  Answered answered =
      answer(runner, query, std::move(faults), {static_cast<std::size_t>(given.max_rows)}, call);
  json::Object extras;
  if (answered.total) {
    extras["total"] = json::parse(answered.total->rows).at(0);
    extras["total_result_id"] = answered.total->receipt.id;
  }
  return rows_reply(answered, std::move(extras), runner.warehouse().limits().reply_bytes);
}

// Throws if the query reads a private table. Other failures are ignored: a plan needs no database.
void check_privacy(const Runner& runner, const Compilation& compilation, const Call& call) {
  try {
    runner.warehouse().admit(compilation.request(), call.context);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotAllowed || error.code() == ErrorCode::kCancelled) throw;
  }
}

json::Object explain(const Runner& runner, const MetricArguments& given, Call& call) {
  const warehouse::Limits& limits = runner.warehouse().limits();
  Faults faults;
  const bool is_cube = !given.query.empty();
  if (is_cube && !(given.metrics.empty() && given.dimensions.empty() && given.filters.empty() &&
                   given.saved_query.empty()))
    faults.add("query stands in place of the other arguments.");
  const Query query =
      is_cube ? read_cube_query(given.query, faults) : read_query(runner, given, faults, call);
  const Compilation compilation =
      runner.compile(query, std::move(faults), runner.warehouse().timed(call.context));
  // The compiled SQL would tell of a private table's columns.
  if (runner.warehouse().source(compilation.source).is_private)
    check_privacy(runner, compilation, call);
  const Plan& plan = compilation.plan;
  std::string sql = compilation.sql;
  if (!is_cube && !query.limit) {
    sql = runner.warehouse()
              .source(compilation.source)
              .engine->dialect()
              .with_limit(sql, std::min<std::size_t>(given.limit, limits.max_rows));
  }
  json::Object reply = plan_fields(compilation, query, {});
  if (runner.shortcut() != nullptr) {
    for (const auto& [key, value] :
         runner.shortcut()->explain(compilation, runner.warehouse().timed(call.context)))
      reply[key] = value;
  }
  std::vector<std::string> warnings = plan.warnings;
  add_sql(reply, "compiled_sql", sql, limits.reply_bytes * 2 / 3, warnings);
  if (given.explain_context) add_context(reply, compilation, limits.reply_bytes / 8);
  reply.insert({{"source", compilation.source},
                {"warnings", json::Array()},
                {"selected_paths", json::Array()},
                {"rejected_paths", json::Array()},
                {"plan", json::Array()}});
  toolkit::ReplyBudget budget(limits.reply_bytes, reply);
  budget.add_remarks(reply["warnings"], warnings);
  for (const Plan::Path& path : plan.paths) {
    budget.add(reply["selected_paths"], json::Object{{"dimension", path.dimension},
                                                     {"root_model", path.tables.front()},
                                                     {"provider_model", path.tables.back()},
                                                     {"path", json::strings(path.tables)}});
  }
  for (const Plan::RejectedPath& path : plan.rejected_paths) {
    budget.add(reply["rejected_paths"],
               json::Object{{"dimension", json::string_or_null(path.dimension)},
                            {"provider_model", path.provider},
                            {"reason", path.reason}});
  }
  for (const Step& step : plan.steps)
    budget.add(reply["plan"], json::Object{{"step", step.name}, {"does", step.purpose}});
  return reply;
}

}  // namespace

Answered answer(const Runner& runner, const Query& query, Faults faults, Runner::Caps caps,
                mcp::Call& call) {
  Answered answered = runner.run(query, std::move(faults), caps, call.caller, call.context,
                                 [&](const warehouse::QueryRequest& request) {
                                   call.trail["sql"] = request.sql;
                                   call.trail["source"] = request.source;
                                 });
  toolkit::note_receipt(answered.result.receipt, call);
  if (!answered.rollup.empty()) call.trail["rollup"] = answered.rollup;
  return answered;
}

void add_query_tools(mcp::Registry& registry, const Runner& runner) {
  registry.add(mcp::make_tool<MetricArguments>(
      {.name = "query_metrics",
       .title = "Compute governed metrics",
       .toolset = "semantic",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .activity = mcp::Activity::kMetricQuery,
       .description = "Compute metrics as the team has defined them. Prefer this to SQL whenever a "
                      "metric fits. "
                      "Gives rows, their SQL and a result_id. When truncated is true, raise limit.",
       .example = R"({"metrics": ["flights.mean_delay"], "dimensions": ["flights.haul"]})"},
      metric_arguments(), [&runner](const MetricArguments& given, Call& call) {
        return query_metrics(runner, given, call);
      }));

  std::vector<Argument<MetricArguments>> explained = metric_arguments();
  explained.emplace_back("query", &MetricArguments::query,
                         "A query as run_query takes it, in place of the rest.");
  registry.add(mcp::make_tool<MetricArguments>(
      {.name = "explain_metric_query",
       .title = "Show how metrics would be computed",
       .toolset = "semantic",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the plan of a metric query, the join paths that were chosen and "
                      "rejected, and its SQL. Nothing is run.",
       .example = R"({"metrics": ["flights.departures"], "dimensions": ["airports.state"]})"},
      std::move(explained), [&runner](const MetricArguments& given, Call& call) {
        return explain(runner, given, call);
      }));

  registry.add(mcp::make_tool<CubeArguments>(
      {.name = "run_query",
       .title = "Run a Cube query",
       .toolset = "semantic",
       .listing = runner.layer().has_cubes() ? mcp::Listing::kWithCore : mcp::Listing::kWithToolset,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .activity = mcp::Activity::kMetricQuery,
       .description =
           "Compute governed measures from a Cube JSON query, with member ids from search_model. "
           "Gives rows, their SQL and a result_id.",
       .example = R"({"query": {"measures": ["flights.departures"], "dimensions": )"
                  R"(["flights.haul"]}})"},
      {Argument<CubeArguments>("query", &CubeArguments::query,
                               "Keys: measures, dimensions, segments, filters [{member, operator, "
                               "values}, or {and|or: [...]}], "
                               "timeDimensions [{dimension, granularity, dateRange}], order, "
                               "limit, offset, timezone, total, ungrouped.")
           .required(),
       toolkit::max_rows_argument<CubeArguments>(runner.warehouse())},
      [&runner](const CubeArguments& given, Call& call) {
        return run_query(runner, given, call);
      }));
}

}  // namespace assay::semantic
