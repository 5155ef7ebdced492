#include "features/catalog/lineage.h"
#include "features/catalog/tools/replies.h"
#include "features/catalog/tools/tools.h"
#include "toolkit/paging.h"

namespace assay::catalog {
namespace {

using mcp::Argument;
using mcp::Call;

constexpr std::size_t kMaxNodes = 300;
constexpr double kPatienceSeconds = 5;

std::vector<Direction> directions_of(const std::string& written) {
  const std::string word = to_lower(written);
  if (word == "both") return {Direction::kUpstream, Direction::kDownstream};
  if (is_one_of(word, {"upstream", "downstream"}))
    return {word == "upstream" ? Direction::kUpstream : Direction::kDownstream};
  throw Error(ErrorCode::kInvalidArgument, "direction must be upstream, downstream or both.",
              "Upstream is where the data comes from.");
}

struct ClosureArguments {
  std::string model_name;
  std::int64_t max_results = 100;
  std::string page_token;
};

json::Object closure(Finder& finder, Direction direction, const ClosureArguments& arguments,
                     Call& call) {
  const CallContext context = finder.warehouse().timed(call.context);
  const Found found = finder.find(arguments.model_name, context);
  std::vector<Relative> relatives = relatives_of(*found.catalog, *found.entry, direction);
  std::vector<std::string> warnings = warnings_of(found, relatives);
  std::shared_ptr<const Catalog> live;
  try {
    if (direction == Direction::kDownstream && found.entry->kind != Entry::Kind::kTable) {
      live = finder.tables_of(finder.warehouse().source(found.entry->source, context),
                              context.with_timeout(kPatienceSeconds));
      add_unmanaged_views(*found.catalog, *found.entry, *live, relatives);
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    warnings.push_back(std::string("Views that dbt does not know of are not counted. ") +
                       error.what());
  }
  const char* name = direction == Direction::kUpstream ? "upstream" : "downstream";
  const auto item = [&](std::size_t at) {
    const auto& [entry, depth] = relatives[at];
    return json::Object{{"name", entry->name}, {"kind", entry->kind_name()}, {"depth", depth}};
  };
  return toolkit::with_page(
      {{"model", found.entry->name}, {"direction", name}},
      {"results", relatives.size(), item, static_cast<std::size_t>(arguments.max_results),
       found.entry->id + name, arguments.page_token},
      warnings, finder.warehouse().limits().reply_bytes);
}

struct SubgraphArguments {
  std::string model_name;
  std::string direction = "both";
  std::int64_t depth = 1;
  std::vector<std::string> include_kinds;
  std::vector<std::string> tags;
};

// The seed, then the nearest.
std::vector<Relative> members_of(const Found& found, const SubgraphArguments& arguments) {
  for (const std::string& kind : arguments.include_kinds) {
    if (is_one_of(to_lower(kind),
                  {"model", "seed", "snapshot", "source", "table", "metric", "exposure"}))
      continue;
    throw Error(ErrorCode::kInvalidArgument, fmt::format("There is no kind {}.", abbreviate(kind)),
                "Choose from model, seed, snapshot, source, table, metric and exposure.");
  }
  std::vector<Relative> members = {{found.entry, 0}};
  std::set<const Entry*> seen = {found.entry};
  for (const Direction direction : directions_of(arguments.direction)) {
    for (const Relative& relative :
         relatives_of(*found.catalog, *found.entry, direction, arguments.depth)) {
      const Entry& entry = *relative.entry;
      const bool has_tag =
          arguments.tags.empty() ||
          std::ranges::any_of(entry.tags, std::bind_front(is_among, std::span(arguments.tags)));
      const bool is_of_kind =
          arguments.include_kinds.empty() || is_among(arguments.include_kinds, entry.kind_name());
      if (has_tag && is_of_kind && seen.insert(&entry).second) members.push_back(relative);
    }
  }
  std::ranges::stable_sort(members, {}, &Relative::depth);
  return members;
}

json::Object node_of(const Entry& entry) {
  return {{"id", entry.id},
          {"name", entry.name},
          {"kind", entry.kind_name()},
          {"materialized", json::string_or_null(entry.materialized)},
          {"schema", json::string_or_null(entry.table.database)},
          {"tags", json::strings(entry.tags)},
          {"description", brief(entry.description, 60)},
          {"column_count", entry.columns.size()},
          {"test_count", entry.tests.size()}};
}

json::Array edges_to(const Catalog& catalog, const Entry& entry,
                     const std::set<const Entry*>& shown) {
  json::Array edges;
  const auto add = [&](const Entry& source, const Entry& target) {
    edges.push_back(json::Object{
        {"id", source.name + "->" + target.name}, {"source", source.id}, {"target", target.id}});
  };
  for (const std::uint32_t parent : entry.parents) {
    if (shown.contains(&catalog.at(parent))) add(catalog.at(parent), entry);
  }
  for (const std::uint32_t child : entry.children) {
    if (shown.contains(&catalog.at(child))) add(entry, catalog.at(child));
  }
  return edges;
}

json::Object subgraph(Finder& finder, const SubgraphArguments& arguments, Call& call) {
  const Found found = finder.find(arguments.model_name, finder.warehouse().timed(call.context));
  const std::vector<Relative> members = members_of(found, arguments);
  json::Object reply = {{"seed", found.entry->name},
                        {"seed_id", found.entry->id},
                        {"direction", to_lower(arguments.direction)},
                        {"depth", arguments.depth},
                        {"nodes", json::Array()},
                        {"edges", json::Array()},
                        {"total", members.size()},
                        {"truncated", false},
                        {"warnings", json::Array()}};
  toolkit::ReplyBudget budget(finder.warehouse().limits().reply_bytes, reply);
  budget.add_remarks(reply["warnings"], warnings_of(found, members));
  // A node goes in with all its edges to those before it, or not at all.
  std::set<const Entry*> shown;
  for (const Relative& member : members) {
    json::Array edges = edges_to(*found.catalog, *member.entry, shown);
    json::Value spent = json::Array();
    if (shown.size() == kMaxNodes || !budget.add(spent, edges) ||
        !budget.add(reply["nodes"], node_of(*member.entry))) {
      reply["truncated"] = true;
      reply["warnings"].as_array().emplace_back(
          fmt::format("Only the nearest {} nodes fit. Lower the depth, or filter.", shown.size()));
      break;
    }
    std::ranges::move(edges, std::back_inserter(reply["edges"].as_array()));
    shown.insert(member.entry);
  }
  return reply;
}

struct ColumnArguments {
  std::string model_name;
  std::string column;
  std::string direction = "upstream";
  std::int64_t depth = 1;
  std::string page_token;
};

json::Object describe_edge(const ColumnEdge& edge) {
  const auto end = [](const Entry& entry, const std::string& column) {
    return column.empty() ? entry.name : entry.name + "." + column;
  };
  return {
      {"id", end(*edge.source, edge.source_column) + "->" + end(*edge.target, edge.target_column)},
      {"source_model", edge.source->name},
      {"source_column", json::string_or_null(edge.source_column)},
      {"target_model", edge.target->name},
      {"target_column", json::string_or_null(edge.target_column)},
      {"level", edge.is_exact() ? "column" : "model"}};
}

json::Object column_lineage(Finder& finder, const ColumnArguments& arguments, Call& call) {
  if (trim(arguments.column).empty())
    throw Error(ErrorCode::kInvalidArgument, "column is empty.",
                "get_model_details shows the columns.");
  const CallContext context = finder.warehouse().timed(call.context);
  const Found found = finder.find(arguments.model_name, context);
  ColumnLineage all{.warnings = found.warnings};
  for (const Direction direction : directions_of(arguments.direction)) {
    ColumnLineage part = trace_column(*found.catalog, *found.entry, arguments.column, direction,
                                      arguments.depth, context);
    all.has_fallen_back = all.has_fallen_back || part.has_fallen_back;
    std::ranges::move(part.edges, std::back_inserter(all.edges));
    std::ranges::copy_if(part.warnings, std::back_inserter(all.warnings),
                         [&](const std::string& each) { return !contains(all.warnings, each); });
  }
  // What the tracer could not follow may be a private table's name.
  const auto hidden = finder.private_tables(context);
  for (std::string& warning : all.warnings) warning = hidden->scrub(warning);
  const auto exact = std::ranges::count_if(all.edges, &ColumnEdge::is_exact);
  return toolkit::with_page(
      {{"model", found.entry->name},
       {"column", abbreviate(arguments.column, 200)},
       {"direction", to_lower(arguments.direction)},
       {"level", exact == std::ssize(all.edges) && !all.has_fallen_back ? "column"
                 : exact == 0                                           ? "model"
                                                                        : "mixed"}},
      {.list = "edges",
       .total = all.edges.size(),
       .item = [&](std::size_t at) { return describe_edge(all.edges[at]); },
       .scope = json::write(
           json::Array{found.entry->id, arguments.column, arguments.direction, arguments.depth}),
       .token = arguments.page_token},
      all.warnings, finder.warehouse().limits().reply_bytes);
}

mcp::Tool closure_tool(Finder& finder, Direction direction, mcp::ToolInfo info) {
  return mcp::make_tool<ClosureArguments>(
      std::move(info),
      {model_argument<ClosureArguments>(),
       Argument<ClosureArguments>("max_results", &ClosureArguments::max_results,
                                  "Most results a page.")
           .between(1, 1000),
       toolkit::page_token_argument<ClosureArguments>()},
      std::bind_front(closure, std::ref(finder), direction));
}

}  // namespace

void add_lineage_tools(mcp::Registry& registry, Finder& finder) {
  registry.add(closure_tool(
      finder, Direction::kUpstream,
      {.name = "get_upstream_lineage",
       .title = "Trace a model's inputs",
       .toolset = "lineage",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List everything that a model or view is built from, the nearest first.",
       .example = R"({"model_name": "flights"})"}));
  registry.add(closure_tool(
      finder, Direction::kDownstream,
      {.name = "get_downstream_impact",
       .title = "See what depends on a model",
       .toolset = "lineage",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the models, metrics and exposures that a change to a model "
                      "or table would reach, the nearest first.",
       .example = R"({"model_name": "flights"})"}));
  using S = Argument<SubgraphArguments>;
  registry.add(mcp::make_tool<SubgraphArguments>(
      {.name = "get_model_subgraph",
       .title = "Get the graph around a model",
       .toolset = "lineage",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = fmt::format("Get the lineage around a model as nodes and edges, the nearest "
                                  "that fit a reply, up to {}.",
                                  kMaxNodes),
       .example = R"({"model_name": "flights", "depth": 2})"},
      {model_argument<SubgraphArguments>(),
       S("direction", &SubgraphArguments::direction, "upstream, downstream or both."),
       S("depth", &SubgraphArguments::depth, "Steps from the model.").between(0, 5),
       S("include_kinds", &SubgraphArguments::include_kinds,
         "Only these, such as model or source."),
       S("tags", &SubgraphArguments::tags, "Only nodes with one of these.")},
      std::bind_front(subgraph, std::ref(finder))));
  using C = Argument<ColumnArguments>;
  registry.add(mcp::make_tool<ColumnArguments>(
      {.name = "get_column_lineage",
       .title = "Trace a column",
       .toolset = "lineage",
       .role = Role::kViewer,
       .risk = mcp::Risk::kReadOnly,
       .description = "Trace where a column's values come from or go to, through the compiled SQL. "
                      "Where that cannot be followed, "
                      "an edge's level is model and a warning says why.",
       .example = R"({"model_name": "flights", "column": "delay", "direction": "downstream"})"},
      {model_argument<ColumnArguments>(),
       C("column", &ColumnArguments::column, "One of its columns.").required(),
       C("direction", &ColumnArguments::direction, "upstream, downstream or both."),
       C("depth", &ColumnArguments::depth, "Steps from the model.").between(1, 5),
       toolkit::page_token_argument<ColumnArguments>()},
      std::bind_front(column_lineage, std::ref(finder))));
}

}  // namespace assay::catalog
