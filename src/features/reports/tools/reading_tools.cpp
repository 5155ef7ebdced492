#include "base/json_record.h"
#include "base/text.h"
#include "base/time.h"
#include "base/url.h"
#include "features/catalog/tools/replies.h"
#include "features/reports/tools/context.h"
#include "features/reports/tools/listing.h"
#include "toolkit/queries.h"

namespace assay::report {
namespace {

using mcp::Call;
using mcp::Risk;

struct Arguments {
  std::string report_ref;
  std::string report_id;
  std::int64_t limit = 20;
  std::vector<std::string> ids;
  std::string page_token;
};
using A = mcp::Argument<Arguments>;

std::string file_uri(const fs::path& path) {
  std::string uri = "file://";
  for (const fs::path& part : path.relative_path()) uri += "/" + percent_encode(part.string());
  return uri;
}

SavedReport load(Studio& studio, const std::string& reference, const Call& call) {
  SavedReport report = studio.reports.load(reference, call.caller);
  check_still_public(studio, report, call.control);
  return report;
}

json::Object list_reports(Studio& studio, const Arguments& given, const Call& call) {
  return listing("reports", studio.reports.latest(call.caller, given.limit + 1), given.limit,
                 studio.warehouse.limits().reply_bytes, [](const SavedReport& report) {
                   return json::Object{{"report_id", report.id},
                                       {"title", report.title},
                                       {"presentation_mode", report.mode},
                                       {"timestamp", format_instant(report.created_at)}};
                 });
}

json::Object page_of_charts(Studio& studio, const std::vector<std::string>& ids, const Call& call) {
  Draft draft{.layout = Draft::Layout::kAnswer};
  for (const std::string& id : ids)
    draft.markdown += "{{chart:" + studio.charts.load(id, call.caller).id + "}}\n\n";
  Tables tables(studio.warehouse, call.caller, call.control);
  json::Object data =
      make_page(draft, Sheet(tables, studio.charts, call.caller), tables, {},
                [](const std::vector<Chart>&, bool) { return std::vector<std::string>(); })
          .data;
  // Each piece is cut from a page that is made anew, so no clock may be in it.
  data["timestamp"] = format_instant(studio.charts.load(ids.front(), call.caller).created_at);
  return data;
}

json::Object read_page(Studio& studio, const Arguments& given, const Call& call) {
  if (given.ids.empty())
    throw Error(ErrorCode::kInvalidArgument, "ids is empty.",
                "Give a report's id, or charts' ids.");
  const json::Object data = given.ids.front().starts_with("chart_")
                                ? page_of_charts(studio, given.ids, call)
                                : load(studio, given.ids.front(), call).data;
  const std::size_t bytes = studio.warehouse.limits().reply_bytes;
  return catalog::with_text({}, json::write(data), bytes, given.page_token, bytes);
}

mcp::ToolInfo info(const char* name, const char* title, Risk risk, const char* description,
                   const char* app_uri = "") {
  return {.name = name,
          .title = title,
          .toolset = "reports",
          .role = Role::kViewer,
          .risk = risk,
          .description = description,
          .app_uri = app_uri};
}

}  // namespace

void check_still_public(const Studio& studio, const SavedReport& report, const Control& control) {
  for (const auto& [id, result] : report.data.at("results").as_object()) {
    warehouse::Origins origins = studio.warehouse.receipts().origins(id);
    if (origins.empty()) {
      const json::Record entry(result);
      origins = {warehouse::origin_of_tables(entry.text("source"), entry.texts("tables"))};
    }
    studio.warehouse.check_still_readable(origins, "A result in that report", control);
  }
}

json::Object report_reply(Studio& studio, const SavedReport& report, const Call& call) {
  const fs::path path = studio.reports.file(report);
  json::Object reply = {{"report_id", report.id},
                        {"title", report.title},
                        {"timestamp", report.data.at("timestamp")},
                        {"presentation_mode", report.mode},
                        {"path", path.string()},
                        {"file_uri", file_uri(path)},
                        {"url", mcp::url_of(call.link, "/reports/" + report.id)},
                        {"figures", report.outcome.at("figures")},
                        {"truncated", false}};
  const auto lists = {"unverified", "warnings", "limitations", "unmet_gates"};
  for (const char* list : lists) reply[list] = json::Array();
  reply["charts"] = json::Array();
  warehouse::Room room(studio.warehouse.limits().reply_bytes, reply);
  const auto add = [&](const char* list, json::Value item) {
    if (!room.add(reply[list], std::move(item))) reply["truncated"] = true;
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

void add_reading_tools(mcp::Registry& registry, Studio& studio) {
  const std::vector<A> reference = {
      A("report_ref", &Arguments::report_ref,
        "A report's id, or the start of it. By default your newest."),
      A("report_id", &Arguments::report_id, "The same, by another name.")};
  const auto open = [&studio](const Arguments& given, Call& call) {
    return report_reply(
        studio, load(studio, given.report_ref.empty() ? given.report_id : given.report_ref, call),
        call);
  };
  registry.add(
      mcp::make_tool<Arguments>(info("open_report", "Open a report", Risk::kServerStateWrite,
                                     "Show a saved report again.", kAppUri),
                                reference, open));
  registry.add(mcp::make_tool<Arguments>(
      info("export_report", "Export a report", Risk::kServerStateWrite,
           "Get the path of a report's HTML file, which works offline and can be shared."),
      reference, open));
  registry.add(mcp::make_tool<Arguments>(
      info("list_reports", "List your reports", Risk::kReadOnly,
           "List your saved reports, newest first."),
      {A("limit", &Arguments::limit, "Most reports.").between(1, 1000)},
      [&studio](const Arguments& given, Call& call) { return list_reports(studio, given, call); }));
  // A host lets an app call only the tools that are listed.
  mcp::ToolInfo reader = info("read_page", "Read a page", Risk::kAppOnly, "For the report viewer.");
  reader.listing = mcp::Listing::kWithCore;
  registry.add(mcp::make_tool<Arguments>(
      std::move(reader),
      {A("ids", &Arguments::ids, "A report, or charts.").required(),
       warehouse::page_token_argument<Arguments>()},
      [&studio](const Arguments& given, Call& call) { return read_page(studio, given, call); }));
  registry.add(mcp::Resource{.uri = kAppUri,
                             .name = "Report viewer",
                             .description = "Shows charts and reports inside a host.",
                             .app_html = [&studio] { return app_file(studio.reports.assets()); }});
}

}  // namespace assay::report
