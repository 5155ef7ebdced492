#include "base/json_record.h"
#include "base/text.h"
#include "base/url.h"
#include "features/apps/apps.h"

namespace assay::apps {
namespace {

using mcp::Parameter;
using mcp::ValueType;

struct Opener {
  const char* name = "";
  const char* app = "";
  const char* description = "";
  std::vector<Parameter> parameters;  // They are the view's state, and its address's query.
  // A tool that is called first, so that a view that would fail is an error here. It is left out
  // unless `subject` is given, which is passed to it as `as`.
  const char* check = "";
  const char* subject = "";
  const char* as = "";
};

std::vector<Opener> openers() {
  const auto text = [](const char* name, const char* description, bool is_required = false) {
    return Parameter{name, ValueType::kString, description, is_required};
  };
  const Parameter query = text("query", "Words to search for.");
  const Parameter title = text("title", "A heading for the view.");
  return {{"open_hub",
           "hub",
           "Show the user the hub: their reports and the team's dashboards.",
           {query}},
          {"open_report_studio",
           "report_studio",
           "Show the user their reports, to preview, rename, share, export or delete.",
           {query, text("kind", "report, research or case_study."),
            text("report", "The id of one to preview.")},
           "get_report_archive_entry",
           "report",
           "report_ref"},
          {"open_data_catalog",
           "data_catalog",
           "Show the user the data catalog: search, profiles, samples, freshness and test results.",
           {query, text("entity", "A model, table or metric to open."),
            text("entity_type", "model or metric."), text("etype", "The same.")}},
          {"open_model_lineage",
           "model_lineage",
           "Show the user a graph of what a model is made from and feeds, down to its columns.",
           {text("seed_model", "The model to start at."),
            text("direction", "upstream, downstream or both."),
            {"depth", ValueType::kInteger, "Steps from it.", false, 1, 0, 5},
            text("layer", "model, or semantic to show metrics too."),
            title},
           "get_model_details",
           "seed_model",
           "model_name"},
          {"open_metric_lab",
           "metric_lab",
           "Show the user a workbench to slice a metric or a table, as a chart, table or pivot.",
           {query, text("table", "A table to start with."), title}},
          {"open_metric_lab_from_sql",
           "metric_lab",
           "Show the user a query's rows in the Metric Lab.",
           {text("sql", "One read-only statement.", true),
            text("database", "Of unqualified table names."),
            text("source", "By default the default one."), title}},
          {"open_metric_lab_from_metrics",
           "metric_lab",
           "Show the user governed metrics in the Metric Lab.",
           {{"metrics", ValueType::kStrings, "Their names.", true},
            {"dimensions", ValueType::kStrings, "To group by."},
            {"filters", ValueType::kObjects, "Each {field, op, value}."},
            {"order_by", ValueType::kStrings, "Column names. -name descends."},
            {"limit", ValueType::kInteger, "Most rows.", false, 2000, 1},
            title}},
          {"open_contract_explorer",
           "contract_explorer",
           "Show the user an EVM contract: a form for each getter, its history, and its "
           "transactions decoded.",
           {text("address", "The contract."),
            text("target", "Whose ABI, for a proxy: auto, implementation or proxy."), title,
            text("chain", "Its key, name or id.")}},
          {"open_dashboard",
           "dashboard",
           "Show the user a published dashboard, with live data.",
           {text("slug", "As it was published.", true),
            {"version", ValueType::kInteger, "By default the latest.", false, nullptr, 1},
            text("as_of", "Read its cubes as they stood at this instant.")},
           "get_dashboard_frame",
           "slug",
           "slug"}};
}

// The rows that the Metric Lab will show, as far as a model needs to know of them.
void try_exploration(const mcp::Registry& registry, json::Object arguments, json::Object& reply,
                     mcp::Call& call) {
  arguments.erase("title");
  arguments.erase("query");
  const json::Record given(arguments);
  for (const json::Value& filter : given.list("filters")) {
    if (!json::member(filter, "field").is_string() || !json::member(filter, "op").is_string())
      throw Error(ErrorCode::kInvalidArgument, "Each of filters needs field and op.",
                  R"(Write it as {"field": "region", "op": "=", "value": "north"}.)");
  }
  if (!arguments.contains("sql") && !arguments.contains("metrics") && !arguments.contains("table"))
    return;
  const auto rows =
      json::Record::parse(registry.find_tool("explore")->handler(arguments, call).write());
  for (const char* key : {"result_id", "columns", "row_count", "truncated"}) reply[key] = rows[key];
}

void try_contract(const mcp::Registry& registry, json::Object arguments, json::Object& reply,
                  mcp::Call& call) {
  if (json::text_of(arguments["address"]).empty()) return;
  const auto contract =
      json::Record::parse(registry.find_tool("contract_explore")->handler(arguments, call).write());
  for (const char* key :
       {"address", "contract_name", "implementation_address", "function_count", "warnings"})
    reply[key] = contract[key];
}

json::Object open(const mcp::Registry& registry, const Opener& opener, const json::Object& given,
                  mcp::Call& call) {
  json::Object reply = {{"type", "INITIAL_LOAD"},
                        {"app_id", opener.app},
                        {"title", find_app(registry, opener.app)->title},
                        {"status", "ready"}};
  if (const json::Value& subject = json::member(given, opener.subject);
      !json::text_of(subject).empty())
    registry.find_tool(opener.check)->handler({{opener.as, subject}}, call);
  if (reply["app_id"] == "metric_lab") try_exploration(registry, given, reply, call);
  if (reply["app_id"] == "contract_explorer") try_contract(registry, given, reply, call);
  json::Object state;
  std::vector<std::string> pairs;
  for (const auto& [key, value] : given) {
    if (value == "") continue;
    const std::string text =
        value.is_string() ? std::string(json::text_of(value)) : json::write(value);
    state[key] = text;
    pairs.push_back(std::string(key) + "=" + percent_encode(text));
  }
  reply.insert(
      {{"view_state", std::move(state)},
       {"url", mcp::page_url(call, std::string("/app/") + opener.app, join(pairs, "&"))},
       {"note",
        call.link
            ? "A host that shows MCP Apps has it in the chat. Otherwise give the user the url."
            : "A host that shows MCP Apps has it in the chat. For a browser, serve with `assay "
              "--http`."}});
  return reply;
}

}  // namespace

void add_openers(mcp::Registry& registry) {
  for (const Opener& opener : openers()) {
    const App* app = declared_app(opener.app);
    const std::string off_reason = registry.off_reason(app->tools.front());
    if (off_reason.empty() && find_app(registry, opener.app) == nullptr) continue;
    registry.add_unless(off_reason, [&] {
      registry.add(mcp::Tool{
          {.name = opener.name,
           .title = "Open " + std::string(app->title),
           .toolset = "apps",
           .role = app->id == "contract_explorer" ? Role::kAnalyst : Role::kViewer,
           .risk = mcp::Risk::kReadOnly,
           .description = opener.description,
           .app_uri = uri_of(opener.app)},
          opener.parameters,
          [&registry, opener](const json::Object& given, mcp::Call& call) -> json::Fields {
            return open(registry, opener, given, call);
          }});
    });
  }
}

}  // namespace assay::apps
