#include "base/hash.h"
#include "base/wording.h"
#include "features/dashboards/tools/context.h"

namespace assay::dashboards {
namespace {

using mcp::Call;
using mcp::Risk;

constexpr std::size_t kMaxNameBytes = 200;
constexpr std::size_t kMaxNoteBytes = 2000;

struct PublishingArguments {
  std::string slug;
  std::string name;
  std::string html;
  std::string artifact_id;
  std::string sha256;
  bool append = false;
  std::string team;
  std::string description;
  std::string kind;
  std::string notes;
  std::string runtime_kind;
  std::string app_kind;
  std::optional<bool> shared;
  std::optional<json::Object> manifest;
  std::optional<json::Object> source_files;
};
using PublishingArgument = mcp::Argument<PublishingArguments>;

json::Object upload(DashboardContext& feature, const PublishingArguments& given, Call& call) {
  if (given.append && given.artifact_id.empty())
    throw Error(ErrorCode::kInvalidArgument, "append needs the artifact_id of the first chunk.");
  const Uploads::Upload kept =
      feature.uploads.put(given.artifact_id, given.html, given.append, given.sha256, call.caller);
  return {{"artifact_id", kept.id},
          {"bytes", kept.content.size()},
          {"sha256", sha256(kept.content)},
          {"expires_after_hours", Uploads::kHours}};
}

void take_files(const json::Object& files, Dashboard& dashboard) {
  for (const auto& file : files) {
    if (!file.value().is_string())
      throw Error(ErrorCode::kInvalidArgument,
                  "source_files must give each file's text by its name.");
  }
  dashboard.files = files;
  if (!files.contains("index.html")) return;
  dashboard.html = json::text_of(files.at("index.html"));
  dashboard.files.erase("index.html");
}

// What is not given stays as it was.
void take(const DashboardContext& feature, const PublishingArguments& given, Dashboard& dashboard,
          const Caller& caller) {
  if (!given.runtime_kind.empty() && !equals_ignoring_case(given.runtime_kind, "html"))
    throw Error(ErrorCode::kInvalidArgument, "The only runtime is html: assay runs no Python.",
                "Query through rvbbitQuery in the page. See live_app_template.");
  if (given.source_files) take_files(*given.source_files, dashboard);
  if (std::string html = page_text(feature, given.html, given.artifact_id, given.sha256, caller);
      !html.empty() || !given.artifact_id.empty())
    dashboard.html = std::move(html);
  if (trim(dashboard.html).empty())
    throw Error(ErrorCode::kInvalidArgument, "The page is empty.",
                "Give html, or source_artifact_id.");
  check_page_text(dashboard.files.empty() ? dashboard.html
                                          : dashboard.html + json::write(dashboard.files));
  dashboard.manifest = given.manifest.value_or(dashboard.manifest);
  wording::prose("manifest", json::write(dashboard.manifest), 2 * wording::kMaxProseBytes);
  if (!given.kind.empty())
    dashboard.kind = wording::one_of("kind", given.kind, std::array{"live", "materialized"});
  if (!given.app_kind.empty())
    dashboard.app_kind = wording::filled("app_kind", given.app_kind, kMaxNameBytes);
  dashboard.is_shared = given.shared.value_or(dashboard.is_shared);
  dashboard.notes = wording::prose("notes", given.notes, kMaxNoteBytes);
}

json::Object published(DashboardContext& feature, const Dashboard& dashboard, Call& call) {
  call.trail["slug"] = dashboard.slug;
  const Sources sources = Sources::crawl(feature, dashboard, call);
  json::Object reply = describe(dashboard, call);
  json::Array warnings;
  if (dashboard.kind == "live" && sources.queries.empty() && sources.metrics.empty())
    warnings.emplace_back(
        "No query was found in it. Figures that are typed in a page have no receipt, and "
        "whoever can open it reads them.");
  reply.insert({{"version", dashboard.version},
                {"hub_url", page_url(call, "/")},
                {"sha256", sha256(dashboard.html)},
                {"manifest", dashboard.manifest},
                {"deps", sources.summary()},
                {"health", sources.health()},
                {"warnings", std::move(warnings)}});
  return reply;
}

json::Object create(DashboardContext& feature, const PublishingArguments& given, Call& call) {
  Dashboard dashboard{
      .name = wording::filled("name", given.name, kMaxNameBytes),
      .team = wording::prose("team", given.team, kMaxNameBytes),
      .description = wording::prose("description", given.description, kMaxNoteBytes)};
  take(feature, given, dashboard, call.caller);
  feature.dashboards.create(dashboard, call.caller);
  return published(feature, dashboard, call);
}

json::Object update(DashboardContext& feature, const PublishingArguments& given, Call& call) {
  if (given.html.empty() && given.artifact_id.empty() && !given.manifest && !given.source_files &&
      given.app_kind.empty() && given.runtime_kind.empty() && given.notes.empty() && !given.shared)
    throw Error(ErrorCode::kInvalidArgument, "There is nothing to change.",
                "Give html, or source_artifact_id.");
  Dashboard dashboard = feature.dashboards.get(given.slug, 0, call.caller);
  take(feature, given, dashboard, call.caller);
  feature.dashboards.update(dashboard, call.caller);
  return published(feature, dashboard, call);
}

json::Object remove(DashboardContext& feature, const PublishingArguments& given, Call& call) {
  feature.dashboards.remove(given.slug, call.caller);
  return {{"slug", given.slug}, {"deleted", true}};
}

using List = std::vector<PublishingArgument>;

List joined(std::initializer_list<List> lists) {
  List arguments;
  for (const List& list : lists) arguments.insert(arguments.end(), list.begin(), list.end());
  return arguments;
}

}  // namespace

void add_publishing_tools(mcp::Registry& registry, DashboardContext& feature) {
  const PublishingArgument checksum("sha256", &PublishingArguments::sha256,
                                    "Of the whole page. If it differs, nothing is changed.");
  const List slug = {
      PublishingArgument("slug", &PublishingArguments::slug, "As it was published.").required()};
  const List page = {
      PublishingArgument("html", &PublishingArguments::html, "The whole page."),
      PublishingArgument("source_artifact_id", &PublishingArguments::artifact_id,
                         "From upload_artifact, in place of html."),
      checksum,
      PublishingArgument("shared", &PublishingArguments::shared,
                         "Show it to every database role. By default only yours sees it.")};
  const List naming = {
      PublishingArgument("name", &PublishingArguments::name,
                         "Its title, from which its slug is made.")
          .required(),
      PublishingArgument("team", &PublishingArguments::team, "Whom it is for."),
      PublishingArgument("description", &PublishingArguments::description, "What it shows.")};
  const List app = {
      PublishingArgument("manifest", &PublishingArguments::manifest,
                         "Any JSON, which the page reads as RVBBIT_DASHBOARD.manifest."),
      PublishingArgument("source_files", &PublishingArguments::source_files,
                         "Scripts and style sheets that the page names, by name."),
      PublishingArgument("runtime_kind", &PublishingArguments::runtime_kind, "Only html."),
      PublishingArgument("app_kind", &PublishingArguments::app_kind,
                         "A label, by default dashboard.")};
  const List notes = {PublishingArgument("notes", &PublishingArguments::notes, "What changed.")};
  registry.add(mcp::make_tool<PublishingArguments>(
      {.name = "upload_artifact",
       .title = "Upload a large page",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Stage a page's HTML of up to 8 MB, whole or in chunks, for 48 hours. "
                      "Publish it by its artifact_id.",
       .example = R"({"content": "<p id=n></p><script>rvbbitQuery('SELECT count() AS n FROM )"
                  R"(flights').then(r => n.textContent = r.rows[0].n + ' flights')</script>"})"},
      {PublishingArgument("content", &PublishingArguments::html, "The text, or its next chunk.")
           .required(),
       PublishingArgument("name", &PublishingArguments::name, "For the audit log."),
       PublishingArgument("artifact_id", &PublishingArguments::artifact_id,
                          "One to replace or add to."),
       PublishingArgument("append", &PublishingArguments::append, "Add to its end."), checksum},
      std::bind_front(upload, std::ref(feature))));
  registry.add(mcp::make_tool<PublishingArguments>(
      {.name = "publish_dashboard",
       .title = "Publish a dashboard",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Publish an HTML page that queries live data, for those with your database "
                      "role. Start from dashboard_template.",
       .example = R"({"name": "Flight count", "html": "<p id=n></p><script>rvbbitQuery('SELECT )"
                  R"(count() AS n FROM flights').then(r => n.textContent = )"
                  R"(r.rows[0].n)</script>"})"},
      joined({naming,
              page,
              {PublishingArgument("kind", &PublishingArguments::kind,
                                  "live, or materialized for a page that holds data.")}}),
      std::bind_front(create, std::ref(feature))));
  registry.add(mcp::make_tool<PublishingArguments>(
      {.name = "update_dashboard",
       .title = "Publish a dashboard's next version",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Publish a new version of a dashboard. The earlier ones stay as they are.",
       .example = R"({"slug": "flight-count", "source_artifact_id": "art_6b0f3d81c9e2a754", )"
                  R"("notes": "Name the unit."})"},
      joined({slug, page, notes}), std::bind_front(update, std::ref(feature))));
  registry.add(mcp::make_tool<PublishingArguments>(
      {.name = "create_live_app",
       .title = "Publish a live app",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description =
           "Publish an HTML app, which is a dashboard with a manifest and further files.",
       .example = R"({"name": "Airport count", "html": "<p id=n></p><script )"
                  R"(src=app.js></script>", "source_files": {"app.js": "rvbbitQuery('SELECT )"
                  R"x(count() AS n FROM airports').then(r => n.textContent = r.rows[0].n)"}})x"},
      joined({naming, page, app}), std::bind_front(create, std::ref(feature))));
  registry.add(mcp::make_tool<PublishingArguments>(
      {.name = "update_live_app",
       .title = "Publish a live app's next version",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Publish a new version of a live app. What you leave out is kept.",
       .example = R"({"slug": "airport-count", "html": "<h1>Airports</h1><p id=n></p><script )"
                  R"(src=app.js></script>"})"},
      joined({slug, page, app, notes}), std::bind_front(update, std::ref(feature))));
  registry.add(mcp::make_tool<PublishingArguments>(
      {.name = "delete_dashboard",
       .title = "Delete a dashboard",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kServerStateWrite,
       .description = "Delete a dashboard or a live app of yours, with all its versions.",
       .example = R"({"slug": "flight-count"})"},
      slug, std::bind_front(remove, std::ref(feature))));
}

}  // namespace assay::dashboards
