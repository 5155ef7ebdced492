#include <fmt/core.h>

#include "base/calendar/instant.h"
#include "base/text.h"
#include "base/time.h"
#include "features/snapshots/pivot/dimension.h"
#include "features/snapshots/timeline.h"
#include "features/snapshots/tools/replies.h"
#include "features/snapshots/tools/tools.h"
#include "query/warehouse/kept_policy.h"
#include "query/warehouse/query_session.h"
#include "toolkit/listing.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::snapshots {
namespace {

using mcp::Call;
using mcp::Risk;

json::Object summary_of(const Version& version, const std::optional<Snapshot>& snapshot,
                        std::size_t description_bytes) {
  const Definition definition = Definition::read(version.body);
  json::Object entry = {{"name", version.name},
                        {"table", "cubes." + version.name},
                        {"grain", json::string_or_null(definition.grain)},
                        {"description", abbreviate(definition.description, description_bytes)},
                        {"version", version.number},
                        {"refresh_minutes", definition.every_minutes},
                        {"refreshed_at", instant_or_null(snapshot ? snapshot->taken_at : 0)},
                        {"rows", snapshot ? json::Value(snapshot->row_count) : json::Value()}};
  add_category(entry, version.category);
  return entry;
}

struct ListArguments {
  std::string category;
  std::string page_token;
};

json::Object list_cubes(const CubesContext& feature, const catalog::Finder& finder,
                        const ListArguments& given, Call& call) {
  json::Array entries;
  for (const Version& version : feature.definitions.all(Kind::kCube)) {
    if (!is_in(version.category, given.category)) continue;
    try {
      entries.push_back(redact_private_names(
          summary_of(version, feature.cubes.readable(version.name, call.context), 300), finder,
          call));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotAllowed) throw;
    }
  }
  return toolkit::with_list({}, "cubes", entries, feature.warehouse, {}, &given.page_token);
}

json::Object health_of(const CubesContext& feature, const Version& version,
                       std::span<const Snapshot> kept, const Call& call) {
  const Attempts::Attempt last =
      feature.cubes.last_refresh(version.name, call.caller.database_role);
  const std::int64_t period = version.body.integer("every_minutes") * kMinute;
  const bool is_stale =
      !kept.empty() &&
      (kept.front().version < feature.definitions.oldest_in_service(version) ||
       (period > 0 && has_passed(2 * period, kept.front().taken_at, unix_milliseconds())));
  return {{"status", !last.error.empty() ? "failing"
                     : kept.empty()      ? "missing"
                     : is_stale          ? "stale"
                                         : "ok"},
          {"last_attempt_at", instant_or_null(last.at)},
          {"last_error", json::string_or_null(warehouse::stored_error(
                             feature.warehouse, abbreviate(last.error, 500), call.context))},
          {"snapshots", kept.size()},
          {"oldest_snapshot_at", instant_or_null(kept.empty() ? 0 : kept.back().taken_at)}};
}

// What the tables that a snapshot was copied from say of their columns, by name.
std::map<std::string, std::string> column_docs(const catalog::Finder& finder,
                                               const Snapshot& snapshot,
                                               const CallContext& context) {
  std::map<std::string, std::string> docs;
  try {
    const warehouse::Source& source = finder.warehouse().source(snapshot.source);
    for (const std::string& name : snapshot.source_tables) {
      const sql::TableName table{name.substr(0, name.find('.')), name.substr(name.find('.') + 1)};
      if (const auto model = finder.documentation_of(source, table, context)) {
        for (const catalog::Column& column : model->entry->columns)
          docs.emplace(column.name, column.description);
      }
      for (const auto& column : source.engine->describe(table, context).columns) {
        if (docs[column.name].empty()) docs[column.name] = column.comment;
      }
    }
  } catch (const Error& error) {
    // A cube outlasts the tables behind it.
    if (error.code() == ErrorCode::kCancelled) throw;
  }
  return docs;
}

bool may_read_rows(const CubesContext& feature, const std::string& all_rows, const Call& call) {
  try {
    feature.warehouse.admit({all_rows, feature.cubes.resolver().reader().name}, call.context);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotAllowed) throw;
    return false;
  }
}

json::Object describe_cube(const CubesContext& feature, const catalog::Finder& finder,
                           const toolkit::NameArguments& given, Call& call) {
  constexpr std::size_t kSampleRows = 5;
  constexpr std::size_t kShownSnapshots = 20;
  const Version version = feature.cube_named(given.name);
  feature.cubes.snapshots().try_to_catch_up(version.name, call.context);
  const std::optional<Snapshot> current = feature.cubes.readable(version.name, call.context);
  const std::vector<Snapshot> kept =
      feature.cubes.snapshots().of(version.name, call.caller.database_role);
  const warehouse::Source& reader = feature.cubes.resolver().reader();
  const std::string all_rows =
      "SELECT * FROM cubes." + reader.engine->dialect().double_quote(version.name);
  const std::size_t reply_bytes = feature.warehouse.limits().reply_bytes;
  const bool is_restricted = !warehouse::view_key(feature.warehouse, call.context).empty();
  json::Array snapshots;
  for (const Snapshot& snapshot : std::span(kept).first(std::min(kept.size(), kShownSnapshots))) {
    // An older one may count rows that a rule has hidden since.
    if (is_restricted && !feature.cubes.is_readable(snapshot, call.context)) continue;
    snapshots.push_back(json::Object{{"taken_at", format_instant(snapshot.taken_at)},
                                     {"version", snapshot.version},
                                     {"rows", snapshot.row_count}});
  }
  json::Object reply = summary_of(version, current, reply_bytes / 8);
  reply.insert(
      {{"sql", abbreviate(version.body.text("sql"), reply_bytes / 4)},
       {"source", json::string_or_null(version.body.text("source"))},
       {"dimensions", json::strings(version.body.texts("dimensions"))},
       {"source_tables", json::strings(current.value_or(Snapshot()).source_tables)},
       {"dialect", feature.cubes.resolver().dialect_for(reader, all_rows, {}).name()},
       {"health", health_of(feature, version, kept, call)},
       {"snapshots", std::move(snapshots)},
       {"versions", version_entries(feature.definitions.history(Kind::kCube, version.name))},
       {"columns", json::Array()},
       {"sample", json::Array()},
       {"truncated", false}});
  toolkit::add_inputs(reply, version.body.object("using"), reply_bytes / 8);
  reply = redact_private_names(std::move(reply), finder, call);
  if (!current) return reply;

  // A viewer reads no raw rows, and nor does a caller with a min_group_size.
  const bool samples = call.caller.role >= Role::kAnalyst && may_read_rows(feature, all_rows, call);
  warehouse::QuerySession session(feature.warehouse, call.context, call.trail);
  const warehouse::ResultTable sample =
      session.run({.sql = fmt::format("{} LIMIT {}", all_rows, samples ? kSampleRows : 0),
                   .source = reader.name,
                   .defers_receipt = !samples},
                  kSampleRows);
  reply["result_id"] = json::string_or_null(samples ? sample.receipt().id : "");
  std::map<std::string, std::string> docs =
      column_docs(finder, *current, feature.warehouse.timed(call.context));
  toolkit::ReplyBudget budget(reply_bytes, reply);
  for (const engine::Column& column : sample.receipt().columns) {
    if (!budget.add(reply["columns"],
                    json::Object{{"name", column.name},
                                 {"type", column.type},
                                 {"doc", json::string_or_null(brief(docs[column.name], 300))},
                                 {"semantics", Dimension::of(column).kind}}))
      reply["truncated"] = true;
  }
  for (json::Value& row : sample.named_rows()) budget.add(reply["sample"], std::move(row));
  return reply;
}

struct RefreshArguments {
  std::string name;
  std::string database_role;
};

json::Object refresh_cube(const CubesContext& feature, const RefreshArguments& given, Call& call) {
  Caller reader = call.caller;
  if (!given.database_role.empty() && given.database_role != reader.database_role) {
    if (!reader.database_role.empty())
      throw Error(ErrorCode::kNotAllowed, "You may refresh a cube only for your own database role.",
                  "Leave database_role out.");
    check_text("database_role", given.database_role, 200);
    reader.database_role = given.database_role;
  }
  const Version version = feature.cube_named(given.name);
  call.trail["sql"] = version.body["sql"];
  const Cubes::Refreshed made =
      feature.cubes.refresh(version.name, call.context.on_behalf_of(reader));
  call.trail["source"] = made.snapshot.source;
  call.trail["tables"] = json::strings(made.snapshot.source_tables);
  return {{"cube", version.name},
          {"version", made.snapshot.version},
          {"refreshed_at", format_instant(made.snapshot.taken_at)},
          {"rows", made.snapshot.row_count},
          {"warnings", json::strings(made.warnings)}};
}

struct DropArguments {
  std::string name;
  std::string before;
  std::optional<std::string> database_role;
};

json::Object drop_snapshots(const CubesContext& feature, const DropArguments& given, Call& call) {
  const std::string& own = call.caller.database_role;
  if (!own.empty() && given.database_role.value_or(own) != own)
    throw Error(ErrorCode::kNotAllowed,
                "You may drop only the snapshots of your own database role.",
                "Leave database_role out.");
  const std::string cube = checked_name(Kind::kCube, given.name);
  if (!feature.definitions.is_retired(Kind::kCube, cube)) feature.cube_named(cube);
  return {{"cube", cube},
          {"dropped",
           feature.cubes.drop_snapshots(cube, read_instant("before", given.before),
                                        own.empty() ? given.database_role : own, call.context)}};
}

}  // namespace

void add_cube_tools(mcp::Registry& registry, const CubesContext& feature,
                    const catalog::Finder& finder) {
  registry.add(mcp::make_tool<ListArguments>(
      {.name = "list_cubes",
       .title = "List cubes",
       .toolset = "cubes",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description =
           "List the cubes: curated tables, read as cubes.<name>, whose snapshots answer as_of.",
       .example = R"({})"},
      {{"category", &ListArguments::category, "Only those of this category."},
       toolkit::page_token_argument<ListArguments>()},
      std::bind_front(list_cubes, std::cref(feature), std::cref(finder))));
  registry.add(mcp::make_tool<toolkit::NameArguments>(
      {.name = "describe_cube",
       .title = "Describe a cube",
       .toolset = "cubes",
       .role = Role::kViewer,
       .risk = Risk::kReadOnly,
       .description = "Get a cube's SQL, columns, sample rows, health and snapshots, and the SQL "
                      "dialect that reads it.",
       .example = R"({"name": "long_flights"})"},
      {toolkit::name_argument<toolkit::NameArguments>("The cube.")},
      std::bind_front(describe_cube, std::cref(feature), std::cref(finder))));
  registry.add(mcp::make_tool<RefreshArguments>(
      {.name = "refresh_cube",
       .title = "Refresh a cube",
       .toolset = "cubes",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description =
           "Take a new snapshot of a cube now. If that fails, the last one stays in service.",
       .example = R"({"name": "long_flights"})"},
      {toolkit::name_argument<RefreshArguments>("The cube."),
       {"database_role", &RefreshArguments::database_role,
        "Take it as this database role, for the callers who have it."}},
      std::bind_front(refresh_cube, std::cref(feature))));
  registry.add(mcp::make_tool<DropArguments>(
      {.name = "drop_cube_snapshots",
       .title = "Drop a cube's snapshots",
       .toolset = "cubes",
       .role = Role::kAdmin,
       .risk = Risk::kServerStateWrite,
       .description = "Delete a cube's copied rows for good. With none left, it cannot be read and "
                      "is not refreshed until refresh_cube.",
       .example = R"({"name": "long_flights", "before": "2026-03-01T00:00:00Z"})"},
      {toolkit::name_argument<DropArguments>("The cube."),
       {"before", &DropArguments::before,
        "Keep those that as_of needs from this ISO 8601 instant on. Leave out to drop all."},
       {"database_role", &DropArguments::database_role, "Only this role's."}},
      std::bind_front(drop_snapshots, std::cref(feature))));
}

}  // namespace assay::snapshots
