#include "compat/cerebro/tools.h"

#include "base/json_record.h"
#include "base/text.h"
#include "base/wording.h"
#include "compat/cerebro/summary.h"

namespace assay::compat::cerebro {
namespace {

using mcp::Call;
using mcp::ValueType;

constexpr auto kLeanCore = std::to_array<std::string_view>({"find",
                                                            "preflight_analytics_request",
                                                            "query_metrics",
                                                            "explain_metric_query",
                                                            "get_metric_details",
                                                            "execute_query",
                                                            "describe_table",
                                                            "get_model_details",
                                                            "generate_chart",
                                                            "generate_charts",
                                                            "quick_chart",
                                                            "quick_metric_chart",
                                                            "generate_metric_charts",
                                                            "generate_report",
                                                            "get_help",
                                                            "system_status",
                                                            "verify_numbers",
                                                            "load_tools",
                                                            "call_tool",
                                                            "read_page"});
constexpr auto kSummarised = std::to_array<std::string_view>(
    {"execute_query", "explain_query", "get_query_results", "list_tables", "describe_table",
     "preflight_analytics_request", "discover_metrics", "get_metric_details",
     "explain_metric_query", "query_metrics", "start_research_project", "get_research_project",
     "plan_research_phase", "execute_research_phase", "get_research_memory",
     "get_research_findings", "get_research_evidence", "verify_research_phase",
     "publish_research_report"});
constexpr auto kReporting = std::to_array<std::string_view>(
    {"generate_report", "generate_research_report", "generate_case_study_report", "open_report",
     "storyteller_generate_story_report"});

// Adds Cerebro's fields to the reply of one call.
class ReplyAdapter {
 public:
  ReplyAdapter(const mcp::Registry& registry, reports::ReportContext& reports,
               std::size_t shown_rows, const json::Object& arguments, Call& call)
      : registry_(registry),
        reports_(reports),
        shown_rows_(shown_rows),
        given_(arguments),
        call_(call) {}

  void apply(const std::string& tool, json::Object& reply) const {
    if (is_one_of(tool, {"execute_query", "query_metrics"})) add_query_fields(reply);
    if (tool == "query_metrics") add_plan(reply);
    if (tool == "get_query_results" && reply["result"].is_object()) {
      json::Object& page = reply["result"].get_object();
      page["rows_returned"] = page.at("rows").as_array().size();
      page["fetch_mode"] = "rows";
      page["result_ref_id"] = nullptr;
      page["summary_markdown"] = summary_of(page);
    }
    if (given_.truth("explain_context") && !reply.contains("context")) add_context(reply);
    if (contains(kReporting, tool)) add_report_fields(reply);
    if (is_one_of(tool, {"start_research_project", "get_research_project"}) &&
        reply["peer_review_status"].is_null())
      reply["peer_review_status"] = "pending";
    if (contains(kSummarised, tool)) reply["summary_markdown"] = summary_of(reply);
    if (tool == "verify_numbers")
      reply["summary_markdown"] = summary_of_claims(claims(), reply.at("results").as_array());
  }

 private:
  json::Array claims() const {
    json::Array all(given_.list("claims").begin(), given_.list("claims").end());
    if (given_.text("claims_json").empty()) return all;
    const json::Value more = json::parse(given_.text("claims_json"));
    for (const json::Value& claim : more.is_array() ? more.get_array() : json::Array(1, more))
      all.push_back(claim);
    return all;
  }

  void add_query_fields(json::Object& reply) const {
    const warehouse::Receipt receipt =
        reports_.warehouse.receipts()
            .load(std::string(json::text_of(reply.at("result_id"))), call_.caller)
            .receipt;
    json::Array codes;
    if (std::cmp_greater(given_.integer("max_rows"), reports_.warehouse.limits().max_rows))
      codes.emplace_back("max_rows_capped");
    if (receipt.truncated) codes.insert(codes.end(), {"limit_applied", "more_rows_available"});
    json::Array& rows = reply.at("rows").as_array();
    const bool is_capped = rows.size() > shown_rows_;
    rows.resize(std::min(rows.size(), shown_rows_));
    const std::size_t shown = rows.size();
    if (is_capped) {
      codes.insert(codes.end(), {"tool_row_cap_applied", "get_result has all the rows."});
      reply["truncated"] = true;
      reply["next_page_token"] = nullptr;
    } else if (!reply["next_page_token"].is_null()) {
      codes.emplace_back("response_truncated");
    }
    json::Array& warnings = reply["warnings"].as_array();
    warnings.insert(warnings.begin(), codes.begin(), codes.end());
    reply.emplace("sql", receipt.sql);
    reply["database"] = receipt.database;
    reply["row_count"] = receipt.row_count;
    reply["rows_returned"] = shown;
    reply["fetch_mode"] = "rows";
    reply.emplace("result_ref_id", nullptr);
  }

  static void add_plan(json::Object& reply) {
    json::Object plan;
    for (const char* key : {"requested_metrics", "resolved_metrics", "requested_dimensions",
                            "resolved_dimensions", "planner_mode", "root_models"})
      plan[key] = reply.at(key);
    reply["semantic_plan"] = std::move(plan);
  }

  void add_context(json::Object& reply) const {
    constexpr std::size_t kMaxTables = 10;
    json::Array context;
    for (const std::string& table : json::Record(call_.trail).texts("tables")) {
      if (context.size() == kMaxTables) break;
      try {
        Call own{.caller = call_.caller, .context = call_.context};
        const auto model = json::Record(
            registry_.invoke("get_model_details", json::Object{{"model_name", table}}, own));
        context.push_back(json::Object{
            {"name", table}, {"description", abbreviate(model.text("description"), 1000)}});
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kNotFound) throw;
      }
    }
    reply["context"] = std::move(context);
  }

  void add_report_fields(json::Object& reply) const {
    const json::Record page(
        reports_.reports.load(json::text_of(reply.at("report_id")), call_.caller).data);
    json::Object queries;
    for (const auto& [id, chart] : page.object("queries")) {
      const json::Record result(
          json::member(page["results"], json::text_of(chart.at("result_id"))));
      queries[id] = json::Object{
          {"sql", result["sql"]},
          {"database", result["database"]},
          {"title", chart.at("title")},
          {"source", reports_.charts.load(id, call_.caller).is_governed ? "semantic" : "raw"},
          {"source_model", join(result.texts("tables"), ", ")},
          {"rationale", ""},
          {"result_id", chart.at("result_id")}};
    }
    json::Object charts = page.object("charts");
    for (const auto& [id, query] : queries)
      charts.emplace(id, json::Object{{"type", "numberDisplay"}, {"title", query.at("title")}});
    reply["charts"] = std::move(charts);
    reply["queries"] = std::move(queries);
    reply["sections_html"] = page["body_html"];
    reply["analysis_path"] = reply.at("path");
    if (!given_.text("subtitle").empty()) reply["subtitle"] = given_["subtitle"];
    if (given_.text("deck").empty()) return;
    json::Object metadata = given_.value().as_object();
    for (const char* key : {"title", "content_markdown", "result_ids", "analysis_id"})
      metadata.erase(key);
    reply[page["presentation_mode"] == "research" ? "research_metadata" : "case_study_metadata"] =
        std::move(metadata);
  }

  const mcp::Registry& registry_;
  reports::ReportContext& reports_;
  std::size_t shown_rows_;
  json::Record given_;
  Call& call_;
};

mcp::Tool list_tool(const mcp::Registry& registry) {
  mcp::Tool tool{
      {.name = "list",
       .title = "List things of a kind",
       .toolset = "server",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "List tables, databases, charts, reports or saved_queries, as the tool for each does.",
       .example = R"({"kind": "tables", "name_pattern": "%flight%"})"},
      registry.find_tool("list_tables")->parameters};
  tool.parameters.insert(tool.parameters.begin(),
                         {"kind", ValueType::kString, "Which of those.", true});
  tool.parameters.push_back(
      {"limit", ValueType::kInteger, "Most charts or reports.", false, 20, 1});
  tool.handler = [&registry](const json::Object& given, Call& call) {
    const std::string name = "list_" + wording::one_of("kind", json::text_of(given.at("kind")),
                                                       std::array{"tables", "databases", "charts",
                                                                  "reports", "saved_queries"});
    json::Object arguments;
    for (const mcp::Parameter& parameter : registry.find_tool(name)->parameters) {
      if (given.contains(parameter.name)) arguments[parameter.name] = given.at(parameter.name);
    }
    call.forward = {name, std::move(arguments)};
    return json::Fields();
  };
  return tool;
}

}  // namespace

void adapt_tools(mcp::Registry& registry, reports::ReportContext& reports, std::size_t shown_rows) {
  registry.add(list_tool(registry));
  registry.adapt_tools([&](mcp::Tool& tool) {
    const std::string& name = tool.info.name;
    tool.info.listing =
        contains(kLeanCore, name) ? mcp::Listing::kWithCore : mcp::Listing::kWithToolset;
    tool.info.core_priority = mcp::CorePriority::kEssential;
    const bool explains = is_one_of(name, {"execute_query", "explain_query", "start_query"});
    if (explains)
      tool.parameters.push_back(
          {"explain_context", ValueType::kBoolean, "Add its tables' descriptions.", false, false});
    if (!explains && !contains(kSummarised, name) && !contains(kReporting, name) &&
        name != "verify_numbers")
      return;
    tool.handler = [&registry, &reports, shown_rows, name, run = std::move(tool.handler)](
                       const json::Object& given, Call& call) -> json::Fields {
      json::Object reply = json::parse(run(given, call).write()).as_object();
      ReplyAdapter(registry, reports, shown_rows, given, call).apply(name, reply);
      return reply;
    };
  });
  mcp::Resource viewer =
      *std::ranges::find(registry.resources(), reports::kAppUri, &mcp::Resource::uri);
  for (const char* uri : {"ui://cerebro/report", "ui://cerebro/visualization"}) {
    viewer.uri = uri;
    registry.add(viewer);
  }
}

}  // namespace assay::compat::cerebro
