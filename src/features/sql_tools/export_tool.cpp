#include <cmath>
#include "base/text.h"
#include "base/time.h"
#include "features/sql_tools/tools.h"
#include "query/warehouse/copies/exports.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/names.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::sql_tools {
namespace {

using mcp::Argument;
using mcp::Call;
using mcp::Risk;

struct ExportArguments {
  std::string sql;
  std::string source;
  std::string database;
  json::Object params;
  json::Object inputs;
  std::string format = "csv";
  std::string name = "export";
  bool background = false;
  std::string as_of;
  bool final = true;
};

json::Object export_query(const warehouse::Warehouse& warehouse, warehouse::Exports& exports,
                          warehouse::Jobs& jobs, const ExportArguments& arguments, Call& call) {
  const std::string format = to_lower(arguments.format);
  if (!is_one_of(format, {"csv", "parquet", "xlsx"}))
    throw Error(ErrorCode::kInvalidArgument, "format must be csv, parquet or xlsx.",
                "Parquet keeps types; xlsx is for a spreadsheet.");
  warehouse::check_label("name", arguments.name);
  warehouse::QueryRequest request = toolkit::request_of(arguments);
  request.grouping = warehouse::Grouping::exported();

  warehouse::Jobs::Work work =
      [&warehouse, &exports, format, name = arguments.name, caller = call.caller, link = call.link,
       query = toolkit::admit(warehouse, std::move(request), call).under({})](
          const CallContext& context) {
        using enum warehouse::Export::Format;
        const Stopwatch stopwatch;
        const warehouse::Export made =
            exports.make(query,
                         format == "csv"    ? kCsv
                         : format == "xlsx" ? kXlsx
                                            : kParquet,
                         name, caller, warehouse.timed_for_background(context));
        constexpr std::size_t kJobBytes = 200;
        return json::Object{
            {"export", toolkit::describe_copy(
                           {{"path", made.path.string()},
                            {"url", mcp::url_of(link, "/exports/" + made.path.filename().string())},
                            {"format", format},
                            {"bytes", made.bytes},
                            {"sha256", made.sha256},
                            {"expires_at", format_instant(made.expires_at)},
                            {"elapsed_seconds", std::round(stopwatch.seconds() * 1e3) / 1e3}},
                           made.content, warehouse.limits().reply_bytes - kJobBytes)}};
      };
  if (arguments.background) return toolkit::start_job(jobs, call, std::move(work));
  json::Object reply = work(call.context).at("export").as_object();
  call.trail["path"] = reply.at("path");
  return reply;
}

struct FileArguments {
  std::string name;
  std::string page_token;
};

mcp::Tool list_exports(const warehouse::Warehouse& warehouse, warehouse::Exports& exports) {
  return mcp::make_tool<FileArguments>(
      {.name = "list_exports",
       .title = "List exported files",
       .toolset = "export",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List your exported files with their sizes. An admin gets everyone's.",
       .example = R"({})"},
      {toolkit::page_token_argument<FileArguments>()},
      [&warehouse, &exports](const FileArguments& arguments, Call& call) {
        json::Array entries;
        for (const warehouse::Exports::Summary& each : exports.list(call.caller)) {
          entries.push_back(json::Object{{"name", each.name},
                                         {"owner", each.owner},
                                         {"bytes", each.bytes},
                                         {"created_at", format_instant(each.created_at)}});
        }
        return toolkit::with_page(
            {}, toolkit::sorted_page("exports", std::move(entries), "name", arguments.page_token),
            {}, warehouse.limits().reply_bytes);
      });
}

mcp::Tool delete_export(warehouse::Exports& exports) {
  return mcp::make_tool<FileArguments>(
      {.name = "delete_export",
       .title = "Delete an exported file",
       .toolset = "export",
       .role = Role::kViewer,
       .risk = Risk::kServerStateWrite,
       .description = "Delete one of your exported files, which ends its links. An admin may "
                      "delete anyone's.",
       .example = R"({"name": "texas_4e7a90c2d15b83f6.csv"})"},
      {Argument<FileArguments>("name", &FileArguments::name, "The file's name, path or link.")
           .required()},
      [&exports](const FileArguments& arguments, Call& call) {
        const std::string path = arguments.name.substr(0, arguments.name.find('?'));
        const std::string name = path.substr(path.rfind('/') + 1);
        exports.remove(name, call.caller);
        return json::Object{{"name", name}, {"deleted", true}};
      });
}

}  // namespace

void add_export_tool(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                     warehouse::Exports& exports, warehouse::Jobs& jobs) {
  using A = Argument<ExportArguments>;
  registry.add(mcp::make_tool<ExportArguments>(
      {.name = "export_query",
       .title = "Export a whole result to a file",
       .toolset = "export",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Write every row of a read-only query to a CSV, Parquet or Excel file on the "
                      "server, and get its path and, over HTTP, a link. No row limit applies.",
       .example = R"({"sql": "SELECT iata, city FROM airports WHERE state = 'TX'", "name": )"
                  R"("texas"})"},
      toolkit::statement_arguments<ExportArguments>(
          {A("format", &ExportArguments::format, "csv, parquet or xlsx."),
           A("name", &ExportArguments::name,
             "The start of the file's name: letters, digits and _."),
           A("background", &ExportArguments::background,
             "Return a query_id at once, for get_query_results.")}),
      std::bind_front(export_query, std::cref(warehouse), std::ref(exports), std::ref(jobs))));
  registry.add(list_exports(warehouse, exports));
  registry.add(delete_export(exports));
}

}  // namespace assay::sql_tools
