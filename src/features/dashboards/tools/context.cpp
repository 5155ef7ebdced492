#include "features/dashboards/tools/context.h"

#include "base/time.h"
#include "base/url.h"
#include "query/warehouse/copies/scratch.h"

namespace assay::dashboards {

std::vector<std::string> as_named(std::vector<std::string> tables) {
  std::erase_if(tables, [](std::string_view table) {
    return warehouse::Scratch::is_snapshot(table.substr(table.find('.') + 1));
  });
  return tables;
}

json::Object describe(const Dashboard& dashboard, const mcp::Call& call) {
  return {{"slug", dashboard.slug},
          {"name", dashboard.name},
          {"team", json::string_or_null(dashboard.team)},
          {"description", dashboard.description},
          {"kind", dashboard.kind},
          {"status", dashboard.kind},
          {"runtime_kind", "html"},
          {"app_kind", dashboard.app_kind},
          {"owner_email", dashboard.owner},
          {"shared", dashboard.is_shared},
          {"latest_version", dashboard.version},
          {"updated_at", format_instant(dashboard.created_at)},
          {"url", page_url(call, "/app/dashboard", "slug=" + percent_encode(dashboard.slug))}};
}

std::string page_text(const DashboardContext& feature, const std::string& html,
                      const std::string& artifact_id, const std::string& checksum,
                      const Caller& caller) {
  std::string text = artifact_id.empty() ? html : feature.uploads.read(artifact_id, caller);
  check_page_text(text);
  check_checksum(text, checksum);
  return text;
}

}  // namespace assay::dashboards
