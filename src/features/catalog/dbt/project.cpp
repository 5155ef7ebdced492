#include "features/catalog/dbt/project.h"

#include <set>

#include "base/text.h"

namespace assay::catalog::dbt {
namespace {

using Kind = Entry::Kind;
using warehouse::PrivateTables;

constexpr float kCurated = 1.1F;
constexpr float kOutgoing = 0.7F;
constexpr float kOfAnotherPackage = 0.7F;

// The nodes, with their dependencies as positions.
struct Graph {
  explicit Graph(std::vector<Node>& all) : nodes(all), parents(all.size()) {
    search::TextMap<std::size_t> positions;
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      if (!nodes[at].is_disabled) positions.emplace(nodes[at].entry.id, at);
    }
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      for (const std::string& id : nodes[at].depends_on) {
        if (const auto found = positions.find(id); found != positions.end())
          parents[at].push_back(found->second);
      }
    }
  }

  // A test or a metric is as private as what it reads. A model is its author's to judge.
  void spread_privacy() {
    for (bool has_spread = true; std::exchange(has_spread, false);) {
      for (std::size_t at = 0; at < nodes.size(); ++at) {
        if (nodes[at].is_private ||
            !is_one_of(nodes[at].type, {"test", "semantic_model", "metric"}))
          continue;
        nodes[at].is_private = std::ranges::any_of(
            parents[at], [this](std::size_t parent) { return nodes[parent].is_private; });
        has_spread = has_spread || nodes[at].is_private;
      }
    }
  }

  // The nearest ancestors that have a place in the catalog.
  std::vector<std::uint32_t> shown_parents(
      std::size_t at, std::span<const std::optional<std::uint32_t>> places) const {
    std::vector<std::uint32_t> shown;
    std::set<std::size_t> passed;
    for (std::vector<std::size_t> open = parents[at]; !open.empty();) {
      const std::size_t parent = open.back();
      open.pop_back();
      if (places[parent]) {
        shown.push_back(*places[parent]);
      } else if (passed.insert(parent).second) {
        open.insert(open.end(), parents[parent].begin(), parents[parent].end());
      }
    }
    return shown;
  }

  std::vector<Node>& nodes;
  std::vector<std::vector<std::size_t>> parents;
};

bool has_table(const Node& node) {
  // A test has one when it stores its failing rows.
  if (node.type == "test") return node.is_built;
  return node.has_entry() && node.entry.has_rows() && node.entry.materialized != "ephemeral";
}

PrivateTables private_tables_of(std::span<const Node> nodes,
                                const std::string& elementary_database) {
  PrivateTables tables;
  if (!elementary_database.empty()) tables.add_closed({elementary_database});
  for (const Node& node : nodes) {
    if (!node.is_private) continue;
    if (has_table(node)) tables.add(node.entry.table);
    if (node.has_entry() && node.entry.has_rows()) tables.add_name(node.entry.name);
  }
  for (const Node& node : nodes) {
    if (node.is_private || node.is_disabled || !has_table(node)) continue;
    tables.add_public(node.entry.table);
    if (node.type == "model") tables.remove_name(node.entry.name);
    if (is_one_of(node.type, {"model", "snapshot"})) tables.add_public_model(node.entry.table);
    if (node.package == "elementary") tables.add_closed(node.entry.table);
  }
  return tables;
}

std::shared_ptr<const HiddenColumns> hidden_columns_of(std::span<const Node> nodes) {
  std::vector<const Node*> built;
  for (const Node& node : nodes) {
    if (has_table(node) && !node.is_private) built.push_back(&node);
  }
  return std::make_shared<const HiddenColumns>(built);
}

json::Object facts_of(const Manifest& manifest, bool has_catalog) {
  std::map<std::string, std::size_t> counts;
  for (const Node& node : manifest.nodes) {
    ++counts[node.is_disabled ? "disabled " + node.type : node.type];
    if (node.is_private && !node.is_disabled && node.type == "model") ++counts["private"];
  }
  return {{"project", json::string_or_null(manifest.project)},
          {"schema_version", manifest.schema_version},
          {"dbt_version", manifest.dbt_version},
          {"generated_at", manifest.generated_at},
          {"has_catalog", has_catalog},
          {"models", counts["model"]},
          {"private_models", counts["private"]},
          {"disabled_models", counts["disabled model"]},
          {"sources", counts["source"]},
          {"seeds", counts["seed"]},
          {"snapshots", counts["snapshot"]},
          {"tests", counts["test"]},
          {"metrics", counts["metric"]},
          {"exposures", counts["exposure"]}};
}

// The warehouse's columns, in its order and with its types, then any that are only documented.
void merge_columns(Entry& entry, const Built& built) {
  if (entry.description.empty()) entry.description = built.comment;
  search::TextMap<Column*> documented;
  for (Column& column : entry.columns) documented.emplace(to_lower(column.name), &column);
  std::vector<Column> columns = built.columns;
  for (Column& column : columns) {
    const auto found = documented.extract(to_lower(column.name));
    if (found.empty()) continue;
    Column& own = *found.mapped();
    if (!own.description.empty()) column.description = std::move(own.description);
    if (column.type.empty()) column.type = std::move(own.type);
    column.synonyms = std::move(own.synonyms);
  }
  for (Column& column : entry.columns) {
    if (documented.contains(to_lower(column.name))) columns.push_back(std::move(column));
  }
  entry.has_all_columns = documented.empty() && !columns.empty();
  entry.columns = std::move(columns);
}

void scrub(Entry& entry, const PrivateTables& hidden) {
  if (hidden.empty()) return;
  for (std::string* text : {&entry.description, &entry.synonyms, &entry.label, &entry.sql})
    *text = hidden.scrub(*text);
  for (Column& column : entry.columns) column.description = hidden.scrub(column.description);
  for (std::string& tag : entry.tags) tag = hidden.scrub(tag);
  if (entry.meta.empty()) return;
  json::Value meta = json::parse(entry.meta);
  hidden.scrub_strings(meta);
  entry.meta = json::write(meta);
}

Entry entry_of(Node& node, const std::string& project) {
  const bool is_built = has_table(node);
  Entry entry = std::move(node.entry);
  if (!is_built) entry.table = {};
  entry.other_names = {entry.name, node.package + "." + entry.name};
  if (entry.kind == Kind::kSource) entry.name = node.source_name + "." + entry.name;
  if (!node.version.empty()) entry.other_names.push_back(entry.name + ".v" + node.version);
  const bool is_superseded = node.version != node.latest_version && !node.latest_version.empty();
  if (is_superseded) entry.name = entry.other_names.back();

  const Layer layer = layer_of(entry);
  if (entry.tier.empty()) entry.tier = layer.name;
  entry.standing = layer.standing * (node.is_curated ? kCurated : 1) *
                   (node.is_deprecated || is_superseded ? kOutgoing : 1) *
                   (project.empty() || node.package == project ? 1 : kOfAnotherPackage);
  return entry;
}

void attach_tests(const Graph& graph, std::span<const std::optional<std::uint32_t>> places,
                  std::vector<Entry>& entries) {
  for (std::size_t at = 0; at < graph.nodes.size(); ++at) {
    const Node& node = graph.nodes[at];
    if (node.type != "test" || node.is_private || node.is_disabled) continue;
    for (const std::size_t parent : std::set(graph.parents[at].begin(), graph.parents[at].end())) {
      if (!places[parent]) continue;
      Entry& entry = entries[*places[parent]];
      // Without attached_node, a column's test reads its own model last.
      const bool is_own = node.tested.empty()
                              ? node.test.column.empty() || parent == graph.parents[at].back()
                              : node.tested == entry.id;
      if (is_own) entry.tests.push_back({node.entry.id, node.test.name, node.test.column});
    }
  }
}

}  // namespace

Project make_project(Manifest manifest, const BuiltTables& built, const Setting& setting) {
  Graph graph(manifest.nodes);
  graph.spread_privacy();
  Project project{.private_tables = std::make_shared<const PrivateTables>(
                      private_tables_of(manifest.nodes, setting.elementary_database)),
                  .facts = facts_of(manifest, !built.empty())};
  const PrivateTables& hidden = *project.private_tables;
  project.hidden_columns = hidden_columns_of(manifest.nodes);
  project.column_rules = std::make_shared<const std::vector<policy::Rule>>(
      project.hidden_columns->rules(setting.source, setting.all_sources));

  std::vector<std::size_t> shown;
  for (std::size_t at = 0; at < graph.nodes.size(); ++at) {
    const Node& node = graph.nodes[at];
    if (node.entry.id == "model.elementary.dbt_run_results")
      project.elementary_database = node.entry.table.database;
    const bool is_barred = has_table(node) && (!setting.scope.permits(node.entry.table.database) ||
                                               hidden.hides(node.entry.table, true));
    if (node.has_entry() && !node.is_private && !node.is_disabled && !is_barred)
      shown.push_back(at);
  }
  if (!setting.elementary_database.empty())
    project.elementary_database = setting.elementary_database;
  // The project's own models have the first claim to a name or a table.
  std::ranges::sort(shown, {}, [&](std::size_t at) {
    const Node& node = graph.nodes[at];
    return std::tuple(node.entry.kind, node.package != manifest.project,
                      std::string_view(node.entry.id));
  });

  std::vector<std::optional<std::uint32_t>> places(graph.nodes.size());
  std::vector<Entry> entries;
  entries.reserve(shown.size());
  for (const std::size_t at : shown) {
    places[at] = entries.size();
    Entry& entry = entries.emplace_back(entry_of(graph.nodes[at], manifest.project));
    entry.source = setting.source;
    entry.dialect = flow::syntax_named(manifest.adapter);
    if (const auto found = built.find(entry.id); found != built.end())
      merge_columns(entry, found->second);
    scrub(entry, hidden);
  }
  for (const std::size_t at : shown) entries[*places[at]].parents = graph.shown_parents(at, places);
  attach_tests(graph, places, entries);
  manifest.nodes = {};
  project.catalog = std::make_shared<const Catalog>(std::move(entries));
  return project;
}

}  // namespace assay::catalog::dbt
