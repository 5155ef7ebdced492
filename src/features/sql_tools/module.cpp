#include "features/sql_tools/module.h"

#include "features/sql_tools/tools.h"
#include "query/warehouse/sandbox/sandboxes.h"
#include "toolkit/downloads.h"

namespace assay::sql_tools {
namespace {

Error no_export() {
  return {ErrorCode::kNotFound, "There is no such export. It may have expired."};
}

}  // namespace

config::Settings Module::settings() {
  return {
      {.name = "max_sandbox_gb",
       .type = config::number(max_sandbox_gb_, 0.0001, 100'000),
       .fallback = "2",
       .help = "GiB in one sandbox."},
  };
}

void Module::open() {
  saved_queries_ = &services().owner.make<warehouse::SavedQueries>(services().store);
  toolkit::note_callers(services());
}

void Module::add_tools(mcp::Registry& registry) {
  const toolkit::Services& all = services();
  add_schema_tools(registry, all.warehouse);
  add_query_tools(registry, all.warehouse);
  add_batch_tool(registry, all.warehouse);
  add_job_tools(registry, all.warehouse, all.exports, all.jobs);
  add_export_tool(registry, all.warehouse, all.exports, all.jobs);
  add_saved_query_tools(registry, all.warehouse, *saved_queries_);
  add_scratch_tools(registry, all.warehouse, all.scratch);
  add_sandbox_tools(
      registry, all.warehouse,
      all.owner.make<warehouse::Sandboxes>(all.store, all.warehouse, all.scratch,
                                           copier_for(all.settings, max_sandbox_gb_)));
  add_resources(registry, all.warehouse);
}

void Module::add_routes(const toolkit::Routes& routes) {
  const toolkit::Services& all = services();
  const auto owner = [&all](const std::string& name) {
    const auto found =
        all.store.run("SELECT owner FROM exports WHERE blob_key = $1", {"exports/" + name});
    return found.empty() ? throw no_export() : found.front().text(0);
  };
  const auto find = [&all, owner](const std::string& name, const Caller& caller) {
    const std::optional<fs::path> file =
        all.exports.find(name, caller.has_link ? nullptr : &caller);
    if (!file) throw no_export();
    check_download(all, caller, owner(name), [&](const CallContext& each) {
      all.exports.check_still_readable(name, all.warehouse, each);
    });
    return *file;
  };
  add_export_route(routes.list, {find, owner}, routes.gate);
}

}  // namespace assay::sql_tools
