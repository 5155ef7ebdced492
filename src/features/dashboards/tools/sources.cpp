#include <fmt/core.h>

#include "base/text.h"
#include "features/dashboards/literals.h"
#include "features/dashboards/tools/context.h"

namespace assay::dashboards {
namespace {

// Another audience's crawl would tell which tables they can see.
std::string note_for(const Dashboards& dashboards, const Caller& caller) {
  return "sources " + dashboards.audience_of(caller);
}

std::set<std::string> tables_of(const Sources& sources) {
  std::set<std::string> tables;
  for (const auto& [sql, own] : sources.queries) tables.insert(own.begin(), own.end());
  return tables;
}

void add_written(const warehouse::Warehouse& warehouse, const Dashboard& dashboard,
                 const CallContext& context, Sources& sources) {
  Literals literals;
  literals.scan(dashboard.html);
  literals.scan(json::write(dashboard.manifest));
  for (const auto& file : dashboard.files) literals.scan(json::text_of(file.value()));
  sources.metrics.insert(literals.metrics.begin(), literals.metrics.end());
  for (const auto& [sql, is_whole] : literals.queries) {
    std::vector<std::string>& tables = sources.queries[abbreviate(sql, 4000)];
    try {
      const warehouse::Admitted query = warehouse.admit({.sql = sql}, context);
      tables = as_named(query.tables());
      if (is_whole) warehouse.dry_run(query);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      // Only the page knows the values of its placeholders.
      if (is_whole && warehouse.source({}).engine->dialect().placeholders(sql).empty())
        sources.issues.push_back(
            fmt::format("{}: {}", abbreviate(sql), abbreviate(error.what(), 300)));
    }
  }
}

void add_asked(const Dashboards& dashboards, const Dashboard& dashboard, const Caller& caller,
               Sources& sources) {
  for (const json::Record& event :
       dashboards.events(dashboard.slug, Literals::kMaxQueries, caller, /*wants_all=*/false)) {
    if (event.integer("version") != dashboard.version || !event.truth("ok")) continue;
    // Its text may hold what another caller typed, and a viewer is not shown the log.
    const std::vector<std::string> tables = event.texts("tables");
    sources.queries[caller.role < Role::kAnalyst ? "A query of " + join(tables, ", ")
                                                 : std::string(trim(event.text("sql")))] = tables;
    std::ranges::move(event.texts("metrics"),
                      std::inserter(sources.metrics, sources.metrics.end()));
  }
}

}  // namespace

Sources Sources::crawl(DashboardContext& feature, const Dashboard& dashboard,
                       const mcp::Call& call) {
  const Caller reader = dashboard.runs_as(call.caller);
  Sources sources;
  add_written(feature.warehouse, dashboard,
              feature.warehouse.timed(call.context.on_behalf_of(reader)), sources);
  json::Object queries;
  for (const auto& [sql, tables] : sources.queries) queries[sql] = json::strings(tables);
  feature.dashboards.keep_note(
      dashboard, note_for(feature.dashboards, reader),
      json::write(
          json::Object{{"queries", std::move(queries)},
                       {"metrics", json::Array(sources.metrics.begin(), sources.metrics.end())},
                       {"issues", json::strings(sources.issues)}}));
  add_asked(feature.dashboards, dashboard, reader, sources);
  return sources;
}

Sources Sources::kept(DashboardContext& feature, const Dashboard& dashboard,
                      const mcp::Call& call) {
  const Caller reader = dashboard.runs_as(call.caller);
  const std::string note = feature.dashboards.note(dashboard, note_for(feature.dashboards, reader));
  if (note.empty())
    return crawl(feature, feature.dashboards.get(dashboard.slug, dashboard.version, call.caller),
                 call);
  const auto stored = json::Record::parse(note);
  const json::Record queries(stored["queries"]);
  Sources sources{.issues = stored.texts("issues")};
  for (const auto& query : queries.value().as_object())
    sources.queries[query.key()] = queries.texts(query.key());
  std::ranges::move(stored.texts("metrics"), std::inserter(sources.metrics, sources.metrics.end()));
  add_asked(feature.dashboards, dashboard, reader, sources);
  return sources;
}

json::Object Sources::summary() const {
  constexpr std::size_t kShown = 30;
  const std::set<std::string> tables = tables_of(*this);
  json::Array statements;
  for (const auto& [sql, own] : queries) {
    if (statements.size() < kShown) statements.emplace_back(abbreviate(sql, 300));
  }
  return {{"status", queries.empty() && metrics.empty() ? "materialized" : "live"},
          {"query_count", queries.size()},
          {"queries", std::move(statements)},
          {"tables", json::Array(tables.begin(), tables.end())},
          {"metrics", json::Array(metrics.begin(), metrics.end())},
          {"supports_as_of",
           !tables.empty() && std::ranges::all_of(tables, [](const std::string& table) {
             return table.starts_with("cubes.");
           })}};
}

json::Array Sources::edges() const {
  json::Array all;
  std::set<std::string> seen;
  for (const auto& [sql, tables] : queries) {
    for (const std::string& table : tables) {
      if (seen.insert(table).second)
        all.push_back(json::Object{
            {"kind", "table"}, {"object_ref", table}, {"base_sql", abbreviate(sql, 300)}});
    }
  }
  for (const std::string& metric : metrics)
    all.push_back(json::Object{{"kind", "metric"}, {"object_ref", metric}, {"base_sql", nullptr}});
  return all;
}

json::Object Sources::health() const {
  constexpr std::size_t kShown = 10;
  return {{"ok", issues.empty()},
          {"state", issues.empty() ? "runnable" : "failing"},
          {"issues", json::strings(std::span(issues).first(std::min(kShown, issues.size())))}};
}

}  // namespace assay::dashboards
