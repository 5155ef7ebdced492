#include "base/json_record.h"
#include "base/text.h"
#include "base/time.h"
#include "base/url.h"
#include "features/reports/tools/context.h"
#include "features/reports/tools/listing.h"
#include "features/reports/tools/titles.h"
#include "toolkit/paging.h"

namespace assay::reports {
namespace {

using mcp::Call;
using mcp::Risk;

struct ReadingArguments {
  std::string report_ref;
  std::string report_id;
  bool include_markdown = false;
  std::int64_t limit = 20;
  std::vector<std::string> ids;
  std::string page_token;
};
using ReadingArgument = mcp::Argument<ReadingArguments>;

json::Object open_report(ReportContext& feature, const ReadingArguments& given, const Call& call) {
  const SavedReport report =
      load_report(feature, given.report_ref.empty() ? given.report_id : given.report_ref, call);
  if (!given.include_markdown && given.page_token.empty())
    return report_reply(feature, report, call);
  const std::size_t bytes = feature.warehouse.limits().reply_bytes * 3 / 4;
  const json::Object piece = toolkit::with_text(
      {}, feature.reports.recipe_of(report.id).draft.markdown, bytes, given.page_token, bytes);
  return report_reply(feature, report, call,
                      {{"markdown", piece.at("text")},
                       {"truncated", piece.at("truncated")},
                       {"next_page_token", piece.at("next_page_token")}});
}

json::Object list_reports(ReportContext& feature, const ReadingArguments& given, const Call& call) {
  return listing("reports", feature.reports.latest(call.caller, given.limit + 1), given.limit,
                 feature.warehouse.limits().reply_bytes, [&](const SavedReport& report) {
                   return json::Object{{"report_id", report.id},
                                       {"title", title_to_list(feature, report, call.context)},
                                       {"version", report.version},
                                       {"first_report_id", report.first_id},
                                       {"presentation_mode", report.mode},
                                       {"timestamp", format_instant(report.created_at)}};
                 });
}

json::Object page_of_charts(ReportContext& feature, const std::vector<std::string>& ids,
                            const Call& call) {
  Draft draft{.layout = Draft::Layout::kAnswer};
  for (const std::string& id : ids)
    draft.markdown += "{{chart:" + feature.charts.load(id, call.caller).id + "}}\n\n";
  Tables tables(feature.warehouse, call.caller, call.context);
  json::Object data =
      make_page(draft, Sheet(tables, feature.charts, call.caller), tables, {},
                [](const std::vector<Chart>&, bool) { return std::vector<std::string>(); })
          .data;
  // Each piece is cut from a page that is made anew, so no clock may be in it.
  data["timestamp"] = format_instant(feature.charts.load(ids.front(), call.caller).created_at);
  return data;
}

json::Object read_page(ReportContext& feature, const ReadingArguments& given, const Call& call) {
  if (given.ids.empty())
    throw Error(ErrorCode::kInvalidArgument, "ids is empty.",
                "Give a report's id, or charts' ids.");
  const json::Object data = given.ids.front().starts_with("chart_")
                                ? page_of_charts(feature, given.ids, call)
                                : load_report(feature, given.ids.front(), call).data;
  const std::size_t bytes = feature.warehouse.limits().reply_bytes;
  return toolkit::with_text({}, json::write(data), bytes, given.page_token, bytes);
}

}  // namespace

std::string file_uri(const fs::path& path) {
  std::string uri = "file://";
  for (const fs::path& part : path.relative_path()) uri += "/" + percent_encode(part.string());
  return uri;
}

warehouse::Origins origins_of(const ReportContext& feature, const SavedReport& report) {
  warehouse::Origins all;
  for (const auto& [id, result] : report.data.at("results").as_object()) {
    warehouse::Origins origins = feature.warehouse.receipts().origins(id);
    if (origins.empty()) {
      const json::Record entry(result);
      origins = {warehouse::origin_of_tables(entry.text("source"), entry.texts("tables"))};
    }
    warehouse::add_origins(all, origins);
  }
  return all;
}

void check_still_public(const ReportContext& feature, const SavedReport& report,
                        const CallContext& context) {
  feature.warehouse.check_still_readable(origins_of(feature, report), "A result in that report",
                                         context);
}

SavedReport load_report(ReportContext& feature, const std::string& reference, const Call& call) {
  SavedReport report = feature.reports.load(reference, call.caller);
  check_still_public(feature, report, call.context);
  return report;
}

json::Object report_reply(ReportContext& feature, const SavedReport& report, const Call& call,
                          const json::Object& further) {
  const fs::path path = feature.reports.file(report);
  json::Object reply = {{"report_id", report.id},
                        {"title", report.title},
                        {"version", report.version},
                        {"first_report_id", report.first_id},
                        {"timestamp", report.data.at("timestamp")},
                        {"presentation_mode", report.mode},
                        {"path", path.string()},
                        {"file_uri", file_uri(path)},
                        {"url", mcp::url_of(call.link, "/reports/" + report.id)},
                        {"figures", report.outcome.at("figures")},
                        {"truncated", false}};
  for (const auto& [key, value] : further) reply[key] = value;
  const auto lists = {"unverified", "warnings", "limitations", "unmet_gates"};
  for (const char* list : lists) reply[list] = json::Array();
  reply["charts"] = json::Array();
  toolkit::ReplyBudget budget(feature.warehouse.limits().reply_bytes, reply);
  const auto add = [&](const char* list, json::Value item) {
    if (!budget.add(reply[list], std::move(item))) reply["truncated"] = true;
  };
  for (const char* list : lists) {
    for (const json::Value& item : report.outcome.at(list).as_array()) add(list, item);
  }
  for (const auto& [id, query] : report.data.at("queries").as_object()) {
    json::Object chart = query.as_object();
    chart["chart_id"] = id;
    add("charts", std::move(chart));
  }
  return reply;
}

void add_reading_tools(mcp::Registry& registry, ReportContext& feature) {
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "open_report",
       .title = "Open a report",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Show a saved report again, or get its Markdown to revise it.",
       .example = R"({"report_id": "rep_3f6a1c9e0b7d4825"})",
       .app_uri = kAppUri},
      {report_argument<ReadingArguments>(), report_id_argument<ReadingArguments>(),
       ReadingArgument("include_markdown", &ReadingArguments::include_markdown,
                       "Add the Markdown that it was written in."),
       toolkit::page_token_argument<ReadingArguments>()},
      std::bind_front(open_report, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "list_reports",
       .title = "List your reports",
       .toolset = "reports",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List your saved reports, newest first.",
       .example = R"({})"},
      {ReadingArgument("limit", &ReadingArguments::limit, "Most reports.").between(1, 1000)},
      [&feature](const ReadingArguments& given, Call& call) {
        return list_reports(feature, given, call);
      }));
  // A host lets an app call only the tools that are listed.
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "read_page",
       .title = "Read a page",
       .toolset = "reports",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = Risk::kAppOnly,
       .description = "For the report viewer.",
       .example = R"({"ids": ["rep_3f6a1c9e0b7d4825"]})"},
      {ReadingArgument("ids", &ReadingArguments::ids, "A report, or charts.").required(),
       toolkit::page_token_argument<ReadingArguments>()},
      [&feature](const ReadingArguments& given, Call& call) {
        return read_page(feature, given, call);
      }));
  registry.add(
      mcp::Resource{.uri = kAppUri,
                    .name = "Report viewer",
                    .description = "Shows charts and reports inside a host.",
                    .app_html = [&feature] { return app_file(feature.reports.assets()); }});
}

}  // namespace assay::reports
