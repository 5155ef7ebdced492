#include "app/status_tool.h"

#include "warehouse/tools/common.h"

namespace assay::app {
namespace {

json::Object source_status(const warehouse::Source& source, std::vector<std::string>& problems,
                           const Control& control) {
  json::Object entry = {{"name", source.name},
                        {"engine", source.engine->name()},
                        {"default_database", source.default_database}};
  try {
    engine::Status status = source.engine->status(control);
    entry.insert(status.facts.begin(), status.facts.end());
    std::ranges::move(status.problems, std::back_inserter(problems));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    problems.emplace_back(error.what());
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
    problems.push_back(error.what() + (error.hint().empty() ? "" : " " + error.hint()));
    return nullptr;
  }
}

json::Object system_status(const warehouse::Warehouse& warehouse, store::Store& store,
                           const Control& control) {
  std::vector<std::string> problems;
  json::Value stored = store_status(warehouse, store, problems);
  json::Array sources;
  for (const warehouse::Source& source : warehouse.sources())
    sources.push_back(source_status(source, problems, warehouse.timed(control)));
  const warehouse::Limits& limits = warehouse.limits();
  json::Object reply = {{"version", ASSAY_VERSION},
                        {"healthy", problems.empty()},
                        {"sources", std::move(sources)},
                        {"store", std::move(stored)},
                        {"limits", json::Object{{"query_timeout_seconds", limits.timeout_seconds},
                                                {"max_rows", limits.max_rows},
                                                {"max_response_bytes", limits.reply_bytes}}},
                        {"problems", json::Array()}};
  warehouse::Room(limits.reply_bytes, reply).add_remarks(reply["problems"], problems);
  return reply;
}

}  // namespace

mcp::Tool status_tool(const warehouse::Warehouse& warehouse, store::Store& store) {
  return mcp::make_tool<mcp::NoArguments>(
      {.name = "system_status",
       .title = "Check the server",
       .toolset = "server",
       .listing = mcp::Listing::kWithCore,
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Get the server's health: its sources, its limits, and any problems, such as "
                      "files that cannot be read."},
      {}, [&](const mcp::NoArguments& /*arguments*/, mcp::Call& call) {
        return system_status(warehouse, store, call.control);
      });
}

}  // namespace assay::app
