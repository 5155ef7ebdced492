#include "features/catalog/lineage.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/nearest.h"
#include "base/text.h"
#include "features/catalog/flow/trace.h"

namespace assay::catalog {
namespace {

const std::vector<std::uint32_t>& neighbours(const Entry& entry, Direction direction) {
  return direction == Direction::kUpstream ? entry.parents : entry.children;
}

void sort_by_nearness(std::vector<Relative>& relatives) {
  std::ranges::sort(relatives, {},
                    [](const Relative& each) { return std::tie(each.depth, each.entry->name); });
}

class ColumnTracer {
 public:
  ColumnTracer(const Catalog& catalog, Direction direction)
      : catalog_(catalog), direction_(direction) {}

  // An empty column stands for the whole model.
  using Step = std::pair<const Entry*, std::string>;

  std::string checked_name(const Entry& entry, const std::string& column) {
    if (const Column* known = entry.column(column)) return known->name;
    const flow::Relation* flow = entry.compiled_sql.empty() ? nullptr : flow_of(entry);
    std::vector<std::string> names;
    names.reserve(entry.columns.size());
    for (const Column& each : entry.columns) names.push_back(each.name);
    for (const flow::Output& output :
         flow == nullptr ? std::span<const flow::Output>() : flow->outputs) {
      if (equals_ignoring_case(output.name, column)) return output.name;
      names.push_back(output.name);
    }
    if (entry.has_all_columns || (flow != nullptr && flow->open_tables.empty())) {
      throw Error(ErrorCode::kNotFound,
                  fmt::format("{} has no column {}.", entry.name, abbreviate(column)),
                  nearest_hint(column, names));
    }
    warn(fmt::format("{} is not among the known columns of {}. {}", abbreviate(column), entry.name,
                     nearest_hint(column, names)));
    return column;
  }

  // Returns the steps that are new.
  std::vector<Step> follow(const Step& step) {
    const std::size_t known = lineage.edges.size();
    const auto& [entry, column] = step;
    if (direction_ == Direction::kUpstream) {
      add_inputs(*entry, column);
    } else {
      for (const std::uint32_t child : entry->children)
        add_outputs(*entry, column, catalog_.at(child));
    }
    std::vector<Step> next;
    for (const ColumnEdge& edge : std::span(lineage.edges).subspan(known)) {
      Step further = direction_ == Direction::kUpstream ? Step(edge.source, edge.source_column)
                                                        : Step(edge.target, edge.target_column);
      if (visited_.insert(further).second) next.push_back(std::move(further));
    }
    return next;
  }

  ColumnLineage lineage;

 private:
  struct Flow {
    std::optional<flow::Relation> relation;
    std::string obstacle =
        "the manifest has no compiled SQL for it. dbt compile or dbt docs generate adds that.";
  };

  void warn(std::string warning) {
    if (warned_.insert(warning).second) lineage.warnings.push_back(std::move(warning));
  }

  void fall_back(const Entry& entry, std::string_view cause) {
    lineage.has_fallen_back = true;
    warn(fmt::format("{} is traced at model level only: {}", entry.name, cause));
  }

  const Entry* entry_for(const sql::TableName& table, const Entry& reader) const {
    // The reader's parents come first: two of dbt's databases may have the same schema and table.
    for (const std::uint32_t position : reader.parents) {
      const Entry& parent = catalog_.at(position);
      const bool is_meant = table.database.empty()
                                ? equals_ignoring_case(parent.table.table, table.table) ||
                                      equals_ignoring_case(parent.name, table.table)
                                : equals_ignoring_case(parent.table.text(), table.text());
      if (is_meant) return &parent;
    }
    return catalog_.built_as(
        {table.database.empty() ? reader.table.database : table.database, table.table});
  }

  // Without a catalog.json, a model's own SQL may still tell its columns.
  flow::KnownColumns columns_of(const Entry* entry, int depth) {
    constexpr int kMaxDepth = 12;
    flow::KnownColumns known;
    if (entry == nullptr) return known;
    const Flow* own =
        entry->has_all_columns || depth == kMaxDepth ? nullptr : &traced(*entry, depth + 1);
    if (own != nullptr && own->relation) {
      for (const flow::Output& output : own->relation->outputs) known.names.push_back(output.name);
      known.is_complete = own->relation->open_tables.empty();
      if (known.is_complete) return known;
    }
    for (const Column& column : entry->columns) known.names.push_back(column.name);
    known.is_complete = entry->has_all_columns;
    return known;
  }

  const Flow& traced(const Entry& entry, int depth) {
    const auto [slot, is_new] = flows_.try_emplace(&entry);
    if (is_new && entry.kind == Entry::Kind::kTable) slot->second.obstacle = "it is no view.";
    if (!is_new || entry.compiled_sql.empty()) return slot->second;
    try {
      slot->second.relation = flow::trace(
          entry.compiled_sql, entry.dialect,
          [&](const sql::TableName& table) { return columns_of(entry_for(table, entry), depth); });
    } catch (const Error& error) {
      slot->second.obstacle = error.what();
    }
    return slot->second;
  }

  // Null, with a warning, when it cannot be told.
  const flow::Relation* flow_of(const Entry& entry) {
    const Flow& own = traced(entry, 0);
    if (!own.relation) fall_back(entry, own.obstacle);
    return own.relation ? &*own.relation : nullptr;
  }

  void add(ColumnEdge edge) {
    if (edge.source == edge.target) return;
    if (const Column* known = edge.source->column(edge.source_column))
      edge.source_column = known->name;
    if (const Column* known = edge.target->column(edge.target_column))
      edge.target_column = known->name;
    if (added_.emplace(Step(edge.source, edge.source_column), Step(edge.target, edge.target_column))
            .second)
      lineage.edges.push_back(std::move(edge));
  }

  void add_origin(const flow::Origin& origin, const Entry& target, const std::string& column) {
    const Entry* source = entry_for(origin.table, target);
    if (source == nullptr) {
      warn(fmt::format("{}.{} also comes from a table that is not shown.", target.name, column));
      return;
    }
    if (!origin.is_certain)
      fall_back(target, fmt::format("its SQL does not say which table {} is in.",
                                    abbreviate(origin.column)));
    add({source, origin.is_certain ? origin.column : "", &target, column});
  }

  void add_inputs(const Entry& entry, const std::string& column) {
    if (entry.parents.empty() && entry.compiled_sql.empty()) return;
    const flow::Relation* flow = column.empty() ? nullptr : flow_of(entry);
    if (const auto origins = flow == nullptr ? std::nullopt : flow->origins_of(column)) {
      for (const flow::Origin& origin : *origins) add_origin(origin, entry, column);
      return;
    }
    if (flow != nullptr)
      fall_back(entry, fmt::format("its SQL has no column {}.", abbreviate(column)));
    for (const std::uint32_t parent : entry.parents) add({&catalog_.at(parent), "", &entry, ""});
  }

  void add_outputs(const Entry& entry, const std::string& column, const Entry& child) {
    if (!child.has_rows()) return;
    const flow::Relation* flow = column.empty() ? nullptr : flow_of(child);
    const auto is_own = [&](const sql::TableName& table) {
      return entry_for(table, child) == &entry;
    };
    if (flow != nullptr &&
        std::ranges::none_of(flow::tables_in(child.compiled_sql, child.dialect), is_own)) {
      fall_back(child, fmt::format("its SQL does not name {}.", entry.name));
      flow = nullptr;
    }
    if (flow == nullptr) {
      add({&entry, "", &child, ""});
      return;
    }
    std::vector<std::string> names = {column};
    for (const flow::Output& output : flow->outputs) names.push_back(output.name);
    for (const std::string& name : names) {
      for (const flow::Origin& origin : flow->origins_of(name).value_or(flow::Origins())) {
        if (!name.empty() && equals_ignoring_case(origin.column, column) && is_own(origin.table))
          add_origin(origin, child, name);
      }
    }
  }

  const Catalog& catalog_;
  Direction direction_;
  std::map<const Entry*, Flow> flows_;
  std::set<Step> visited_;
  std::set<std::pair<Step, Step>> added_;
  std::set<std::string> warned_;
};

}  // namespace

std::vector<Relative> relatives_of(const Catalog& catalog, const Entry& entry, Direction direction,
                                   std::size_t max_depth) {
  std::vector<bool> is_seen(catalog.entries().size());
  is_seen[catalog.position_of(entry)] = true;
  std::vector<Relative> found = {{&entry, 0}};
  for (std::size_t next = 0; next < found.size() && found[next].depth < max_depth; ++next) {
    for (const std::uint32_t position : neighbours(*found[next].entry, direction)) {
      if (is_seen[position]) continue;
      is_seen[position] = true;
      found.push_back({&catalog.at(position), found[next].depth + 1});
    }
  }
  found.erase(found.begin());
  sort_by_nearness(found);
  return found;
}

void add_unmanaged_views(const Catalog& project, const Entry& entry, const Catalog& live,
                         std::vector<Relative>& descendants) {
  std::vector<Relative> known = descendants;
  known.push_back({&entry, 0});
  std::map<const Entry*, std::size_t> depths;
  for (const auto& [model, depth] : known) {
    const Entry* table = live.built_as(model->table);
    if (table == nullptr) continue;
    for (const auto& [view, steps] : relatives_of(live, *table, Direction::kDownstream)) {
      if (project.built_as(view->table) != nullptr) continue;
      std::size_t& least = depths.try_emplace(view, depth + steps).first->second;
      least = std::min(least, depth + steps);
    }
  }
  for (const auto& [view, depth] : depths) descendants.push_back({view, depth});
  sort_by_nearness(descendants);
}

std::vector<std::string> cycle_warnings(const Catalog& catalog, const Entry& entry,
                                        std::span<const Relative> relatives) {
  std::vector<std::string> warnings;
  for (const auto& cycle : catalog.cycles()) {
    const auto is_in = [&](const Entry* each) {
      return contains(cycle, catalog.position_of(*each));
    };
    if (is_in(&entry) || std::ranges::any_of(relatives, is_in, &Relative::entry))
      warnings.push_back(catalog.describe_cycle(cycle));
  }
  return warnings;
}

ColumnLineage trace_column(const Catalog& catalog, const Entry& entry, const std::string& column,
                           Direction direction, std::size_t depth, const CallContext& context) {
  ColumnTracer tracer(catalog, direction);
  std::vector<ColumnTracer::Step> front = {{&entry, tracer.checked_name(entry, column)}};
  for (; depth > 0; --depth) {
    for (const ColumnTracer::Step& step : std::exchange(front, {})) {
      context.check();
      std::ranges::move(tracer.follow(step), std::back_inserter(front));
    }
  }
  return std::move(tracer.lineage);
}

}  // namespace assay::catalog
