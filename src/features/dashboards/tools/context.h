#pragma once

#include <set>
#include "features/dashboards/capture/screenshotter.h"
#include "features/dashboards/dashboards.h"
#include "features/dashboards/uploads.h"
#include "query/warehouse/copies/exports.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/registry.h"

namespace assay::dashboards {

// What the dashboard tools share. Making it touches nothing.
struct DashboardContext {
  const warehouse::Warehouse& warehouse;
  warehouse::Exports& exports;
  Uploads uploads;
  Dashboards dashboards;
  Screenshotter screenshotter;
  const char* runtime = "";  // The script of a page's frame.
};

// The one way from a page to data. It narrows the caller by Dashboard::runs_as(), and logs the
// query if the page is published. `registry` has the metric tools.
json::Object ask_for_page(DashboardContext& feature, const mcp::Registry& registry,
                          const Dashboard& dashboard, std::string_view tool,
                          const json::Object& arguments, mcp::Call& call);

// What a version of a dashboard reads, going by its source text and by the queries that it has
// sent.
struct Sources {
  static Sources crawl(DashboardContext& feature, const Dashboard& dashboard,
                       const mcp::Call& call);
  // The sources as the last crawl stored them.
  static Sources kept(DashboardContext& feature, const Dashboard& dashboard, const mcp::Call& call);

  // {status, queries, tables, metrics, supports_as_of}
  json::Object summary() const;
  // Each {kind, object_ref, base_sql}.
  json::Array edges() const;
  // {ok, state, issues}
  json::Object health() const;

  std::map<std::string, std::vector<std::string>> queries;  // The tables, by query.
  std::set<std::string> metrics;
  std::vector<std::string> issues;
};

// `tables` without those that hold cubes' snapshots, for which the cubes' own names stand.
std::vector<std::string> as_named(std::vector<std::string> tables);
// {slug, name, team, description, kind, owner_email, latest_version, url, ...}
json::Object describe(const Dashboard& dashboard, const mcp::Call& call);
// The text of the upload `artifact_id`, or else `html`. Empty when neither is given.
std::string page_text(const DashboardContext& feature, const std::string& html,
                      const std::string& artifact_id, const std::string& checksum,
                      const Caller& caller);

// `feature` must outlive the registry.
void add_publishing_tools(mcp::Registry& registry, DashboardContext& feature);
void add_reading_tools(mcp::Registry& registry, DashboardContext& feature);
void add_capture_tools(mcp::Registry& registry, DashboardContext& feature);
void add_template_tools(mcp::Registry& registry);

}  // namespace assay::dashboards
