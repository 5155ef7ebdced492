#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/catalog/finder/coverage.h"
#include "features/catalog/tools/replies.h"
#include "features/semantic/registry/registry.h"
#include "features/semantic/tools/common.h"
#include "features/semantic/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::semantic {
namespace {

using catalog::Hit;
using mcp::Argument;
using mcp::Call;

struct DiscoverArguments {
  std::string query;
  std::int64_t limit = 10;
  std::string agent_role;
};

struct DetailsArguments {
  std::string metric_name;
  std::string agent_role;
};

struct PreflightArguments {
  std::string query;
  std::string mode = "answer";
  std::string detail = "full";
  std::string agent_role;
};

json::Object discover(Layer& layer, catalog::Finder& finder, const DiscoverArguments& given,
                      Call& call) {
  const CallContext context = finder.warehouse().timed(call.context);
  const Models models = layer.is_configured() ? layer.required(context) : Models();
  catalog::Ranking ranking =
      finder.search_metrics(catalog::without_time_phrases(given.query), context);
  std::erase_if(ranking.hits, [&](const Hit& hit) {
    return hit.entry->sql.empty() && models.find(hit.entry->name).first == nullptr;
  });
  const auto limit = static_cast<std::size_t>(given.limit);
  std::ranges::stable_partition(std::span(ranking.hits).first(std::min(limit, ranking.hits.size())),
                                [&](const Hit& hit) { return ranking.can_run(hit); });
  const auto item = [&](std::size_t at) {
    const catalog::Entry& entry = *ranking.hits[at].entry;
    json::Object result = {{"name", entry.name},
                           {"label", entry.label.empty() ? entry.name : entry.label},
                           {"description", brief(entry.description, 160)},
                           {"module", nullptr},
                           {"root_model", nullptr},
                           {"score", catalog::rounded(ranking.hits[at].score)},
                           {"quality_tier", entry.tier.empty() ? "approved" : entry.tier},
                           {"executable", ranking.can_run(ranking.hits[at])},
                           {"provisional", false},
                           {"tool", entry.sql.empty() ? "query_metrics" : "metric"}};
    if (!entry.sql.empty()) return result;
    const auto [loaded, member] = models.find(entry.name);
    const Table& table = loaded->model.tables[member->table];
    result["description"] = brief(member->description, 160);
    result["module"] = json::string_or_null(table.module);
    result["root_model"] = table.name;
    result["provisional"] = !loaded->model.metrics[member->index].is_approved || !table.is_approved;
    return result;
  };
  return toolkit::with_page({{"query", abbreviate(given.query, 300)}},
                            {"results", ranking.hits.size(), item, limit}, ranking.warnings,
                            finder.warehouse().limits().reply_bytes);
}

json::Object details(Layer& layer, const warehouse::Warehouse& warehouse, const std::string& name,
                     Call& call) {
  const Models models = layer.required(warehouse.timed(call.context));
  std::vector<std::string> called = {std::string(trim(name))};
  std::vector<std::string> all;
  for (const auto& loaded : models.all) {
    if (models.find(called.front()).first != nullptr) break;
    for (const Metric* metric : registry::metrics_called(loaded->model, name))
      called.push_back(metric->name);
    std::ranges::move(loaded->model.member_names(Member::Kind::kMetric), std::back_inserter(all));
  }
  std::erase_if(called, [&](const std::string& each) {
    const Member* member = models.find(each).second;
    return member == nullptr || member->kind != Member::Kind::kMetric;
  });
  if (called.empty())
    throw Error(ErrorCode::kNotFound, "There is no metric " + abbreviate(name, 200) + ".",
                nearest_hint(abbreviate(name, 200), all));
  if (called.size() > 1) {
    throw Error(
        ErrorCode::kInvalidArgument, fmt::format("{} metrics are called {}.", called.size(), name),
        "Name one, such as " +
            join(std::span(called).first(std::min<std::size_t>(called.size(), 8)), ", ") + ".");
  }
  const auto [loaded, member] = models.find(called.front());
  json::Object reply =
      metric_details(loaded->model, *member, warehouse.limits().reply_bytes - 1000);
  if (const std::string reason = layer.stale_reason(loaded->model, warehouse.timed(call.context));
      !reason.empty()) {
    reply["executable"] = false;
    reply["refusal"] = reason;
  }
  reply["warnings"] = json::Array();
  if (!models.problems.empty())
    reply["warnings"].as_array().emplace_back(abbreviate(join(models.problems, " "), 400));
  return reply;
}

// Why no metric can run, if none can.
std::string outage(Layer& layer, const Models& models, const catalog::Coverage& coverage,
                   const CallContext& context) {
  if (models.all.empty())
    return layer.is_configured() ? "semantic_unavailable" : "semantic_disabled";
  const Loaded* loaded =
      coverage.metrics.empty() ? nullptr : models.find(coverage.metrics.front()).first;
  if (loaded == nullptr && models.all.size() == 1) loaded = models.all.front().get();
  return loaded == nullptr ? "" : layer.stale_reason(loaded->model, context);
}

json::Object preflight(Layer& layer, catalog::Finder& finder, const PreflightArguments& given,
                       Call& call) {
  const std::string mode = to_lower(given.mode);
  if (!is_one_of(mode, {"auto", "answer", "chart", "report"}) ||
      !is_one_of(to_lower(given.detail), {"full", "slim"})) {
    throw Error(ErrorCode::kInvalidArgument,
                "mode must be answer, chart or report, and detail full or slim.",
                "Leave them out for the defaults.");
  }
  const CallContext context = finder.warehouse().timed(call.context);
  const Models models = layer.current(context);
  const catalog::Ranking ranking =
      finder.search_metrics(catalog::without_time_phrases(given.query), context);
  catalog::Coverage coverage = catalog::cover(given.query, ranking.hits);
  const bool is_in_sql =
      !coverage.metrics.empty() && ranking.is_defined_in_sql(coverage.metrics.front());
  std::string reason = is_in_sql ? "" : outage(layer, models, coverage, context);
  std::string route(coverage.route());
  if (!reason.empty()) {
    route = reason == "semantic_disabled" ? reason : "semantic_unavailable";
    coverage = catalog::cover(given.query, {});
  } else if (coverage.metrics.empty()) {
    reason = registry::kCoverageGap;
  }
  call.facts.routing = mcp::Facts::Routing{route, mode};
  json::Object reply = {{"query", abbreviate(given.query, 300)},
                        {"mode", mode},
                        {"route", route},
                        {"hybrid_ready", route == "hybrid_ready"},
                        {"covered_topics", json::strings(coverage.covered)},
                        {"uncovered_topics", json::strings(coverage.uncovered)},
                        {"provisional_topics", json::strings(coverage.provisional)},
                        {"recommended_metrics", json::strings(coverage.metrics)},
                        {"recommended_dimensions", json::strings(coverage.dimensions)},
                        {"recommended_next_tool", coverage.metrics.empty() ? "discover_models"
                                                  : is_in_sql              ? "metric"
                                                                           : "query_metrics"},
                        {"fallback_reason", reason},
                        {"warnings", json::strings(models.problems)}};
  if (to_lower(given.detail) == "full") {
    reply["advice"] = is_in_sql ? "Check the metric with get_metric, then call metric."
                      : route == "semantic_ready"
                          ? "Check the metrics with get_metric_details, then call query_metrics."
                      : route == "hybrid_ready"
                          ? "An uncovered word may be a value to filter on. If not, that part "
                            "needs raw SQL: tell the user which figures are not governed."
                          : "No governed metric can answer. If you use raw SQL, tell the user that "
                            "its figures are not governed.";
  }
  return reply;
}

}  // namespace

void add_discovery_tool(mcp::Registry& registry, Layer& layer, catalog::Finder& finder) {
  registry.add(mcp::make_tool<DiscoverArguments>(
      {.name = "discover_metrics",
       .title = "Search the metrics",
       .toolset = "semantic",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Find the governed metrics that fit a question. Those that can run come first.",
       .example = R"({"query": "flights on time"})"},
      {catalog::query_argument<DiscoverArguments>().required(),
       Argument<DiscoverArguments>("limit", &DiscoverArguments::limit, "Most results.")
           .between(1, 20),
       agent_role_argument<DiscoverArguments>()},
      [&](const DiscoverArguments& given, Call& call) {
        return discover(layer, finder, given, call);
      }));
}

void add_details_tool(mcp::Registry& registry, Layer& layer, catalog::Finder& finder) {
  registry.add(mcp::make_tool<DetailsArguments>(
      {.name = "get_metric_details",
       .title = "Read a metric's definition",
       .toolset = "semantic",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Get a metric's definition, and the dimensions and time grains that it can be "
           "grouped by.",
       .example = R"({"metric_name": "flights.on_time_percent"})"},
      {Argument<DetailsArguments>("metric_name", &DetailsArguments::metric_name,
                                  "Its name, or a synonym.")
           .required(),
       agent_role_argument<DetailsArguments>()},
      [&](const DetailsArguments& given, Call& call) {
        if (finder.search_metrics("", call.context).is_defined_in_sql(trim(given.metric_name))) {
          call.forward = {"get_metric", {{"name", given.metric_name}}};
          return json::Object();
        }
        return details(layer, finder.warehouse(), given.metric_name, call);
      }));
}

void add_preflight_tool(mcp::Registry& registry, Layer& layer, catalog::Finder& finder) {
  using A = Argument<PreflightArguments>;
  registry.add(mcp::make_tool<PreflightArguments>(
      {.name = "preflight_analytics_request",
       .title = "Check whether metrics cover a question",
       .toolset = "semantic",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .activity = mcp::Activity::kPreflight,
       .description =
           "Learn whether governed metrics can answer a question, with which dimensions, "
           "and if not, why.",
       .example = R"({"query": "mean delay by origin"})"},
      {catalog::query_argument<PreflightArguments>().required(),
       A("mode", &PreflightArguments::mode, "answer, chart or report."),
       A("detail", &PreflightArguments::detail, "full, or slim for no advice."),
       agent_role_argument<PreflightArguments>()},
      [&](const PreflightArguments& given, Call& call) {
        return preflight(layer, finder, given, call);
      }));
}

}  // namespace assay::semantic
