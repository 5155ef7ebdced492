#include "app/assembly.h"

#include <malloc.h>
#include <unistd.h>

#include <cmath>

#include "app/commands.h"
#include "app/guidance.h"
#include "app/status_tool.h"
#include "base/log.h"
#include "base/time.h"
#include "engine/embedded/embedded_engine.h"
#include "files/listing.h"
#include "guard/clickhouse/clickhouse_guard.h"
#include "mcp/stdio.h"
#include "mcp/tool_tools.h"
#include "store/local_store.h"
#include "warehouse/tools/tools.h"

namespace assay::app {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kGibibyte = 1 << 30;

warehouse::Source local_source(const Settings& settings) {
  warehouse::Source source{.name = "local", .scope = {settings.databases}};
  source.default_database = source.scope.permits(files::kTopDatabase)
                                ? std::string(files::kTopDatabase)
                                : settings.databases.front();
  source.engine = engine::embedded::make_engine({
      // This path stays the running program, even after an upgrade has replaced its file.
      .program = "/proc/self/exe",
      .library = program_path().parent_path() / "lib/libchdb.so",
      .work_root = settings.home / "engine",
      .data = settings.data,
      .hidden = {settings.home, settings.audit_dir},
      .scope = source.scope,
      .memory_bytes = std::llround(settings.max_query_memory_gb * kGibibyte),
  });
  source.guard = guard::clickhouse::make_guard(*source.engine, source.scope);
  return source;
}

std::vector<warehouse::Source> sources_for(const Settings& settings) {
  std::vector<warehouse::Source> sources;
  sources.push_back(local_source(settings));
  return sources;
}

}  // namespace

Assembly::Assembly(const Settings& settings)
    : store(store::make_local_store(settings.home)),
      receipts(*store, {.milliseconds = std::llround(settings.result_days * kSecondsPerDay * 1000),
                        .bytes = std::llround(settings.result_megabytes * kMebibyte)}),
      warehouse(sources_for(settings), receipts,
                {.timeout_seconds = settings.query_timeout,
                 .max_rows = static_cast<std::size_t>(settings.max_rows),
                 .reply_bytes = static_cast<std::size_t>(settings.max_response_bytes)}),
      audit_log(settings.audit_dir),
      dispatcher(registry, audit_log, settings.max_response_bytes),
      server(dispatcher, {"assay", ASSAY_VERSION, std::string(server_instructions())}) {
  warehouse::add_schema_tools(registry, warehouse);
  warehouse::add_query_tools(registry, warehouse);
  warehouse::add_resources(registry, warehouse);
  registry.add(status_tool(warehouse, *store));
  add_guidance(registry, warehouse::database_blank(warehouse));
  mcp::add_tool_tools(registry);
  try {
    registry.show_toolsets(settings.toolsets);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("ASSAY_TOOLSETS: ") + error.what(), error.hint());
  }
}

int serve(const Settings& settings) {
  // Otherwise each large reply's buffers go back to the kernel, and are faulted in again.
  constexpr int kKeptBytes = 4 << 20;
  mallopt(M_MMAP_THRESHOLD, kKeptBytes / 4);
  mallopt(M_TRIM_THRESHOLD, kKeptBytes);
  const Assembly assembly(settings);
  if (isatty(STDIN_FILENO) != 0) {
    log::info(
        "Waiting for an MCP client on standard input. `assay connect HOST` prints a host's set-up, "
        "and `assay --help` the other commands.");
  }
  mcp::serve_stdio(assembly.server);
  return 0;
}

}  // namespace assay::app
