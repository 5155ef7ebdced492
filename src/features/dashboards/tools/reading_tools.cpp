#include "base/text.h"
#include "base/time.h"
#include "features/dashboards/frame.h"
#include "features/dashboards/tools/context.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::dashboards {
namespace {

using mcp::Call;
using mcp::Risk;

struct ReadingArguments {
  std::string slug;
  std::optional<std::int64_t> version;
  std::string team;
  std::string search;
  std::string runtime_kind;
  std::string app_kind;
  std::string object;
  std::string file;
  bool include_source = true;
  bool run_crawl = true;
  bool can_leak = true;
  bool include_activity = true;
  std::int64_t limit = 50;
  std::string tool = "run_sql";
  json::Object arguments;
  std::string page_token;
};
using ReadingArgument = mcp::Argument<ReadingArguments>;

json::Object page_of(const DashboardContext& feature, std::string_view list,
                     const json::Array& items, const ReadingArguments& given) {
  return toolkit::with_page(
      {},
      {list, items.size(), [&](std::size_t at) { return items[at]; }, SIZE_MAX,
       given.slug + given.team + given.search + given.object + "/", given.page_token, "count"},
      {}, feature.warehouse.limits().reply_bytes);
}

json::Object list(const char* name, DashboardContext& feature, const ReadingArguments& given,
                  Call& call) {
  const auto fits = [](const std::string& wanted, std::string_view value) {
    return wanted.empty() || equals_ignoring_case(wanted, value);
  };
  json::Array found;
  for (const Dashboard& each : feature.dashboards.list(call.caller)) {
    const std::string text =
        to_lower(each.slug + " " + each.name + " " + each.team + " " + each.description);
    if (fits(given.team, each.team) && fits(given.app_kind, each.app_kind) &&
        fits(given.runtime_kind, "html") &&
        std::ranges::all_of(split(to_lower(given.search), ' '), [&](const std::string& word) {
          return text.find(word) != std::string::npos;
        }))
      found.push_back(describe(each, call));
  }
  return page_of(feature, name, found, given);
}

// Logged queries are shown only to a caller who could have sent that SQL.
json::Array events_of(const DashboardContext& feature, const std::string& slug, std::int64_t limit,
                      std::size_t sql_bytes, const Caller& caller) {
  json::Array events;
  for (const json::Record& event :
       feature.dashboards.events(slug, caller.role < Role::kAnalyst ? 0 : limit, caller))
    events.emplace_back(event.value()).as_object()["sql"] =
        abbreviate(event.text("sql"), sql_bytes);
  return events;
}

json::Object get(DashboardContext& feature, const ReadingArguments& given, Call& call) {
  const Dashboard shown =
      feature.dashboards.get(given.slug, given.version.value_or(0), call.caller);
  json::Object reply = describe(feature.dashboards.head(given.slug, 0, call.caller), call);
  json::Array files;
  for (const auto& file : shown.files) files.emplace_back(file.key());
  if (!given.file.empty() && !shown.files.contains(given.file))
    throw Error(ErrorCode::kNotFound, "It has no file " + abbreviate(given.file) + ".",
                "It has " + abbreviate(json::write(files), 500) + ".");
  reply.insert({{"manifest", shown.manifest},
                {"source_files", std::move(files)},
                {"sources", Sources::kept(feature, shown, call).edges()},
                {"recent_queries", events_of(feature, shown.slug, 5, 200, call.caller)},
                {"version", json::Object{{"version", shown.version},
                                         {"notes", shown.notes},
                                         {"created_by", shown.author},
                                         {"created_at", format_instant(shown.created_at)}}}});
  if (!given.include_source) return reply;
  const std::size_t bytes = feature.warehouse.limits().reply_bytes;
  reply = toolkit::with_text(
      std::move(reply), given.file.empty() ? shown.html : json::text_of(shown.files.at(given.file)),
      bytes, given.page_token, bytes);
  reply["version"].as_object()["html"] = std::move(reply.at("text"));
  reply.erase("text");
  return reply;
}

json::Object crawl(DashboardContext& feature, const ReadingArguments& given, Call& call) {
  const Dashboard dashboard = feature.dashboards.get(given.slug, 0, call.caller);
  const Sources sources = Sources::crawl(feature, dashboard, call);
  json::Object reply = sources.summary();
  reply.insert({{"slug", dashboard.slug}, {"health", sources.health()}});
  return reply;
}

json::Object dependents(DashboardContext& feature, const ReadingArguments& given, Call& call) {
  const std::string wanted = to_lower(trim(given.object));
  json::Array found;
  for (const Dashboard& each : feature.dashboards.list(call.caller)) {
    const auto is_wanted = [&](const json::Value& edge) {
      const std::string name = to_lower(json::text_of(edge.at("object_ref")));
      return name == wanted || name.ends_with("." + wanted);
    };
    try {
      if (std::ranges::any_of(Sources::kept(feature, each, call).edges(), is_wanted))
        found.push_back(describe(each, call));
    } catch (const Error& error) {
      // The policy keeps that page from the caller.
      if (error.code() != ErrorCode::kNotAllowed) throw;
    }
  }
  json::Object reply = page_of(feature, "dashboards", found, given);
  reply["object"] = abbreviate(given.object, 100);
  return reply;
}

json::Object logs(DashboardContext& feature, const ReadingArguments& given, Call& call) {
  return page_of(feature, "events",
                 events_of(feature, feature.dashboards.head(given.slug, 0, call.caller).slug,
                           given.limit, 1000, call.caller),
                 given);
}

json::Object debug(DashboardContext& feature, const ReadingArguments& given, Call& call) {
  constexpr std::int64_t kRecent = 20;
  const Dashboard dashboard = feature.dashboards.get(given.slug, 0, call.caller);
  Sources sources = (given.run_crawl ? Sources::crawl : Sources::kept)(feature, dashboard, call);
  json::Array events = events_of(feature, dashboard.slug, kRecent, 300, call.caller);
  std::set<std::string_view> seen;
  for (const json::Value& event : events) {
    if (seen.insert(json::text_of(event.at("sql"))).second && event.at("ok") == false &&
        event.at("version") == dashboard.version)
      sources.issues.push_back("When it last ran: " +
                               std::string(json::text_of(event.at("error"))));
  }
  return {{"slug", dashboard.slug},
          {"version", dashboard.version},
          {"health", sources.health()},
          {"deps", sources.summary()},
          {"runner", json::Object{{"state", "hosted"}, {"running", true}}},
          {"recent_activity", given.include_activity ? std::move(events) : json::Array()}};
}

json::Object frame(DashboardContext& feature, const ReadingArguments& given, Call& call) {
  const Dashboard shown =
      feature.dashboards.get(given.slug, given.version.value_or(0), call.caller);
  json::Object reply = describe(feature.dashboards.head(given.slug, 0, call.caller), call);
  reply.insert({{"version", shown.version}, {"document", frame_document(shown, feature.runtime)}});
  return reply;
}

Error not_confined(const Dashboard& dashboard) {
  return {ErrorCode::kNotAllowed,
          fmt::format("This dashboard's author {}, and here the page could send them your data. "
                      "Open it at assay's own address in Chrome or Edge 152 or later, or ask for a "
                      "capture of it.",
                      dashboard.has_lost_writer()
                          ? "no longer has access"
                          : "has a lower role than you, or another database role or view"),
          "capture_live_app and render_pdf show it with your data. Or publish a copy of your own."};
}

}  // namespace

void add_reading_tools(mcp::Registry& registry, DashboardContext& feature) {
  const ReadingArgument slug =
      ReadingArgument("slug", &ReadingArguments::slug, "As it was published.").required();
  const ReadingArgument version =
      ReadingArgument("version", &ReadingArguments::version, "By default the latest.")
          .between(1, std::nullopt);
  const ReadingArgument team("team", &ReadingArguments::team, "Only this team's.");
  const ReadingArgument search("search", &ReadingArguments::search,
                               "Words of its name or description.");
  const ReadingArgument token = toolkit::page_token_argument<ReadingArguments>();
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "list_dashboards",
       .title = "List dashboards",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the published dashboards, the last changed first.",
       .example = R"({"search": "flight"})"},
      {team, search, token}, std::bind_front(list, "dashboards", std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "list_live_apps",
       .title = "List live apps",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "List the published live apps, which include the dashboards.",
       .example = R"({"search": "airport"})"},
      {team, search,
       ReadingArgument("runtime_kind", &ReadingArguments::runtime_kind, "All are html."),
       ReadingArgument("app_kind", &ReadingArguments::app_kind, "Only those with this label."),
       token},
      std::bind_front(list, "live_apps", std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "get_dashboard",
       .title = "Read a dashboard's source",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get one version of a dashboard: its HTML, in pieces, and what it reads.",
       .example = R"({"slug": "flight-count"})"},
      {slug, version, token}, std::bind_front(get, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "get_live_app",
       .title = "Read a live app's source",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get one version of a live app, with its manifest and its latest queries.",
       .example = R"({"slug": "airport-count", "file": "app.js"})"},
      {slug, version,
       ReadingArgument("include_source", &ReadingArguments::include_source,
                       "Whether to give its text."),
       ReadingArgument("file", &ReadingArguments::file,
                       "One of its source_files, in place of the page."),
       token},
      std::bind_front(get, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "dashboard_crawl",
       .title = "Find what a dashboard reads",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "Work out again which queries, tables and metrics a dashboard uses.",
       .example = R"({"slug": "flight-count"})"},
      {slug}, std::bind_front(crawl, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "dashboard_dependents",
       .title = "Find the dashboards on a table",
       .toolset = "dashboards",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "List the dashboards that a change of a table, a cube or a metric would touch.",
       .example = R"({"object": "flights"})"},
      {ReadingArgument("object", &ReadingArguments::object, "Its name.").required(), token},
      std::bind_front(dependents, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "live_app_logs",
       .title = "Read a dashboard's queries",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "List the queries that a dashboard or a live app has sent, newest first.",
       .example = R"({"slug": "flight-count"})"},
      {slug,
       ReadingArgument("limit", &ReadingArguments::limit, "Most events.")
           .between(1, Dashboards::kKeptEvents),
       token},
      std::bind_front(logs, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "debug_live_app",
       .title = "Check a dashboard",
       .toolset = "dashboards",
       .role = Role::kAnalyst,
       .risk = Risk::kReadOnly,
       .description = "Check that a dashboard's queries still resolve, and show those that failed.",
       .example = R"({"slug": "flight-count"})"},
      {slug, ReadingArgument("run_crawl", &ReadingArguments::run_crawl, "Check its queries again."),
       ReadingArgument("include_activity", &ReadingArguments::include_activity,
                       "Add its latest queries.")},
      std::bind_front(debug, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>({.name = "get_dashboard_frame",
                                                 .role = Role::kViewer,
                                                 .risk = Risk::kAppOnly,
                                                 .example = R"({"slug": "flight-count"})"},
                                                {slug, version},
                                                std::bind_front(frame, std::ref(feature))));
  registry.add(mcp::make_tool<ReadingArguments>(
      {.name = "dashboard_query",
       .role = Role::kViewer,
       .risk = Risk::kAppOnly,
       .example = R"({"slug": "flight-count", "tool": "run_sql", "arguments": {"sql": "SELECT )"
                  R"(count() AS n FROM flights"}})"},
      {slug, version, ReadingArgument("tool", &ReadingArguments::tool, ""),
       ReadingArgument("arguments", &ReadingArguments::arguments, ""),
       ReadingArgument("can_leak", &ReadingArguments::can_leak,
                       "The rows go to a frame that may be able to send them on.")},
      [&registry, &feature](const ReadingArguments& given, Call& call) {
        const Dashboard dashboard =
            feature.dashboards.head(given.slug, given.version.value_or(0), call.caller);
        call.trail["slug"] = dashboard.slug;
        if (given.can_leak && !feature.dashboards.is_open_to_writers(dashboard, call.caller))
          throw not_confined(dashboard);
        return ask_for_page(feature, registry, dashboard, given.tool, given.arguments, call);
      }));
}

}  // namespace assay::dashboards
