#include <fmt/core.h>

#include <ranges>

#include "base/calendar/instant.h"
#include "base/nearest.h"
#include "base/text.h"
#include "features/rollups/tools/tools.h"
#include "features/snapshots/definitions.h"
#include "query/warehouse/kept_policy.h"
#include "toolkit/listing.h"
#include "toolkit/paging.h"

namespace assay::rollups {
namespace {

using warehouse::Warehouse;

// The builds of all a rollup's tables, for one database role.
struct Standing {
  void add(const Build& build) {
    is_missing = is_missing || build.segments.empty();
    if (error.empty()) error = build.error;
    rows += build.row_count();
    for (const Segment& segment : build.segments)
      as_of = std::min(as_of, segment.snapshot.taken_at);
    refreshed_at = std::min(refreshed_at, build.read_at());
  }

  const char* status() const {
    if (!error.empty()) return "failing";
    if (is_missing) return "missing";
    return is_stale ? "stale" : "fresh";
  }

  bool is_missing = false;
  bool is_stale = false;
  std::string error;
  std::int64_t rows = 0;
  std::int64_t as_of = INT64_MAX;
  std::int64_t refreshed_at = INT64_MAX;
};

Standing standing_of(Builder& builder, const Rollup& rollup, const std::string& database_role,
                     const CallContext& context) {
  Standing standing{.is_missing = rollup.zones.empty()};
  for (const Design& design : rollup.zones | std::views::join) {
    const Build build = builder.build_of(design, database_role);
    standing.add(build);
    standing.is_missing = standing.is_missing || !builder.is_whole(build);
    try {
      standing.is_stale = standing.is_stale ||
                          !builder.freshness().is_fresh(rollup.declaration, design, build, context);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      standing.error = error.what();
    }
  }
  return standing;
}

json::Object entry_of(Rollups& rollups, const Warehouse& warehouse, const Rollup& rollup,
                      const std::string& database_role, const CallContext& context) {
  const Standing standing = standing_of(rollups.builder(), rollup, database_role, context);
  json::Array zones;
  for (const std::vector<Design>& designs : rollup.zones)
    zones.emplace_back(designs.front().zone.name());
  const bool shows_rows = !standing.is_missing && warehouse::has_common_view(warehouse, context);
  const std::string problem = rollup.fault
                                  ? rollup.fault->with_hint()
                                  : warehouse::stored_error(warehouse, standing.error, context);
  return {{"name", rollup.name},
          {"database_role", json::string_or_null(database_role)},
          {"status", rollup.fault ? "invalid" : standing.status()},
          {"as_of", instant_or_null(standing.is_missing ? 0 : standing.as_of)},
          {"refreshed_at", instant_or_null(standing.is_missing ? 0 : standing.refreshed_at)},
          {"rows", shows_rows ? json::Value(standing.rows) : json::Value()},
          {"time_zones", std::move(zones)},
          {"declared_at", rollup.place.text()},
          {"problem", json::string_or_null(abbreviate(problem, 1000))},
          {"remarks", json::strings(rollup.remarks)}};
}

struct ListArguments {
  std::string page_token;
};

json::Object list_rollups(Rollups& rollups, const Warehouse& warehouse, const ListArguments& given,
                          mcp::Call& call) {
  const std::string& own = call.caller.database_role;
  const std::vector<Build> builds = rollups.builder().builds().all();
  json::Array entries;
  for (const auto& rollup : rollups.all(call.context)) {
    for (const std::string& role : own.empty() ? Rollups::roles_of(*rollup, builds) : std::set{own})
      entries.push_back(entry_of(rollups, warehouse, *rollup, role, call.context));
  }
  return toolkit::with_list({}, "rollups", entries, warehouse, {}, &given.page_token);
}

struct RefreshArguments {
  std::string name;
  std::string database_role;
  bool full = false;
};

Rollups::List rollups_named(Rollups::List list, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& rollup : list) names.push_back(rollup->name);
  if (name.empty()) return list;
  std::erase_if(list, [&](const auto& rollup) { return rollup->name != name; });
  if (!list.empty()) return list;
  throw Error(ErrorCode::kNotFound, fmt::format("There is no rollup {}.", abbreviate(name)),
              names.empty() ? "No model declares pre_aggregations."
                            : nearest_hint(abbreviate(name, 200), names));
}

json::Object refresh_rollup(Rollups& rollups, const Warehouse& warehouse,
                            const RefreshArguments& given, mcp::Call& call) {
  const std::string& own = call.caller.database_role;
  const std::string& role = given.database_role.empty() ? own : given.database_role;
  if (!own.empty() && role != own) {
    throw Error(ErrorCode::kNotAllowed, "You may refresh a rollup only for your own database role.",
                "Leave database_role out.");
  }
  snapshots::check_text("database_role", role, 200);
  json::Array entries;
  for (const auto& rollup : rollups_named(rollups.all(call.context), given.name)) {
    try {
      rollups.refresh(*rollup, role, given.full, call.context);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      if (!given.name.empty()) {
        throw Error(
            error.code(),
            fmt::format("The rollup {} was not built. {}", rollup->name,
                        warehouse::has_common_view(warehouse, call.context)
                            ? error.with_hint()
                            : warehouse::stored_error(warehouse, error.what(), call.context)),
            "Its queries go to the source.");
      }
    }
    entries.push_back(entry_of(rollups, warehouse, *rollup, role, call.context));
  }
  return toolkit::with_list({}, "rollups", entries, warehouse);
}

}  // namespace

void add_rollup_tools(mcp::Registry& registry, Rollups& rollups, const Warehouse& warehouse) {
  registry.add(mcp::make_tool<ListArguments>(
      {.name = "list_rollups",
       .title = "List rollups",
       .toolset = "rollups",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the models' pre_aggregations: whether each is fresh, as of when, and "
                      "why one cannot be built.",
       .example = R"({})"},
      {toolkit::page_token_argument<ListArguments>()},
      std::bind_front(list_rollups, std::ref(rollups), std::cref(warehouse))));
  registry.add(mcp::make_tool<RefreshArguments>(
      {.name = "refresh_rollup",
       .title = "Build a rollup now",
       .toolset = "rollups",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Build a rollup now, or all of them. If that fails, the last build answers "
                      "for as long as it is fresh.",
       .example = R"({})"},
      {{"name", &RefreshArguments::name, "Such as orders.by_day. Leave out for all."},
       {"database_role", &RefreshArguments::database_role,
        "Build it as this database role, for the callers who have it."},
       {"full", &RefreshArguments::full, "Also read the partitions before its update_window."}},
      std::bind_front(refresh_rollup, std::ref(rollups), std::cref(warehouse))));
}

}  // namespace assay::rollups
