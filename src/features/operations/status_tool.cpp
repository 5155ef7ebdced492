#include "features/operations/status_tool.h"

#include "base/program.h"
#include "query/warehouse/routed_source.h"
#include "query/warehouse/scan_limits.h"
#include "server/mcp/hosts.h"
#include "toolkit/paging.h"

namespace assay::operations {
namespace {

// A source that is down should not hold up the news of it.
constexpr double kTimeoutSeconds = 5;

json::Object source_status(const warehouse::Source& source, store::Store& store,
                           std::vector<std::string>& problems, const CallContext& context) {
  const bool is_for_viewer = context.caller()->role == Role::kViewer;
  json::Object entry = {{"name", source.name},
                        {"engine", source.engine->name()},
                        {"default_database", nullptr},
                        {"warnings", json::Array()}};
  try {
    entry["default_database"] = source.database({}, context);
    if (json::Object limits = warehouse::scan_limits_status(source, store, context);
        !limits.empty())
      entry["scan_limits"] = std::move(limits);
    engine::Status status = source.engine->status(context);
    entry.insert(status.facts.begin(), status.facts.end());
    if (is_for_viewer) entry.erase("address");
    entry["warnings"] = json::strings(status.warnings);
    std::ranges::move(status.problems, std::back_inserter(problems));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    problems.push_back("Source " + source.name + ": " +
                       (is_for_viewer ? mcp::without_hosts(error) : error).what());
  }
  return entry;
}

json::Value store_status(const warehouse::Warehouse& warehouse, store::Store& store,
                         std::vector<std::string>& problems) {
  try {
    const auto usage = warehouse.receipts().usage();
    return json::Object{{"format_version", store.version()},
                        {"results", usage.results},
                        {"result_bytes", usage.bytes}};
  } catch (const Error& error) {
    problems.push_back(error.with_hint());
    return nullptr;
  }
}

json::Object system_status(const warehouse::Warehouse& warehouse, store::Store& store,
                           const toolkit::Modules& modules, const CallContext& context) {
  toolkit::Status status;
  std::vector<std::string>& problems = status.problems;
  json::Value stored = store_status(warehouse, store, problems);
  for (toolkit::Module* module : modules.all())
    module->add_status(status, warehouse.timed(context).with_timeout(2 * kTimeoutSeconds));
  json::Array sources;
  for (const warehouse::Source& source : warehouse.sources()) {
    if (warehouse::is_listed_for(source, context))
      sources.push_back(source_status(source, store, problems,
                                      warehouse.timed(context).with_timeout(kTimeoutSeconds)));
  }
  const warehouse::Limits& limits = warehouse.limits();
  json::Object reply = {
      {"version", program_version()},
      {"healthy", problems.empty()},
      {"sources", std::move(sources)},
      {"store", std::move(stored)},
      {"limits", json::Object{{"query_timeout_seconds", limits.timeout_seconds},
                              {"background_timeout_seconds", limits.background_seconds},
                              {"max_rows", limits.max_rows},
                              {"max_response_bytes", limits.reply_bytes}}},
      {"problems", json::Array()}};
  reply.insert(status.fields.begin(), status.fields.end());
  toolkit::ReplyBudget(limits.reply_bytes, reply).add_remarks(reply["problems"], problems);
  return reply;
}

}  // namespace

mcp::Tool status_tool(const warehouse::Warehouse& warehouse, store::Store& store,
                      const toolkit::Modules& modules) {
  return mcp::make_tool<mcp::NoArguments>(
      {.name = "system_status",
       .title = "Check the server",
       .toolset = "server",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the server's health: its sources, its limits, and any problems, such as "
                      "files that cannot be read.",
       .example = R"({})"},
      {}, [&](const mcp::NoArguments& /*arguments*/, mcp::Call& call) {
        json::Value status = system_status(warehouse, store, modules, call.context);
        if (call.caller.role == Role::kViewer) mcp::hide_hosts(status);
        return std::move(status.as_object());
      });
}

}  // namespace assay::operations
