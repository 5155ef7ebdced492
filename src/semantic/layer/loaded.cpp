#include "semantic/layer/loaded.h"

#include "base/text.h"
#include "semantic/cube/join_tree.h"
#include "semantic/dbt/dbt.h"
#include "semantic/registry/registry.h"

namespace assay::semantic {
namespace {

// Enough to tell what a metric is about. The index would grow with metrics times dimensions.
constexpr std::size_t kIndexedDimensions = 60;

catalog::Entry entry_for(const Model& model, const Member& member, const std::string& source) {
  const MetricFacts facts(model, member);
  const Topic& topic = model.topic_of(member);
  const Table& table = model.tables[member.table];
  catalog::Entry entry{
      .kind = catalog::Entry::Kind::kMetric, .id = member.name, .name = member.name};
  entry.label = member.label;
  entry.source = table.source.empty() ? source : table.source;
  entry.description = member.description + (member.note.empty() ? "" : " " + member.note);
  entry.synonyms = join(facts.metric.synonyms, ", ") + ", " + join(facts.metric.aliases, ", ");
  entry.folders = {table.module.empty() ? topic.name : table.module};
  entry.tier = facts.metric.tier;
  entry.is_executable = facts.objection.empty();
  entry.standing = !entry.is_executable ? 0.7F : topic.is_view ? 1.1F : 1;
  for (const std::string& name :
       std::span(facts.dimensions).first(std::min(facts.dimensions.size(), kIndexedDimensions)))
    entry.columns.push_back({name, name == facts.time ? "time" : ""});
  return entry;
}

search::Index index_topics(const Model& model) {
  enum Field : std::uint8_t { kName, kDescription, kMemberNames, kMemberText };
  search::IndexBuilder builder({{3, 0.5F}, {1, 0.5F}, {2, 0.4F}, {0.6F, 0.7F}});
  for (const Topic& topic : model.topics) {
    const std::vector<const Member*> members = public_members(topic);
    if (!members.empty()) {
      builder.add(kName, topic.name + " " + topic.label);
      builder.add(kDescription, topic.description + " " + topic.note);
    }
    for (const Member* member : members) {
      builder.add(kMemberNames,
                  member->name.substr(member->name.find('.') + 1) + " " + member->label);
      if (member->kind == Member::Kind::kMetric)
        builder.add(kMemberNames, join(model.metrics[member->index].synonyms, " "));
    }
    for (const Member* member : members)
      builder.add(kMemberText, member->description + " " + member->note);
    builder.end_document();
  }
  return std::move(builder).finish();
}

const Definition* unsupported_part(const Model& model, const Metric& metric) {
  if (!metric.unsupported.empty()) return &metric;
  for (const Input& input : metric.inputs) {
    if (const Definition* part = unsupported_part(model, model.metrics[input.metric])) return part;
  }
  return nullptr;
}

void describe_cube_metric(const Model& model, const Member& member, MetricFacts& facts) {
  cube::Hints hints(model);
  hints.add(member);
  if (hints.unsupported() != nullptr) facts.objection = refusal_of(*hints.unsupported());
  const Topic& own = model.topic_of(member);
  // A cube's measure can also be grouped by the cubes that its joins lead to.
  std::vector<const Topic*> topics = {&own};
  for (std::size_t at = 0; !own.is_view && at < topics.size(); ++at) {
    for (const Join& join : model.tables[topics[at] - model.topics.data()].joins) {
      if (!contains(topics, &model.topics[join.target]))
        topics.push_back(&model.topics[join.target]);
    }
  }
  for (const Topic* topic : topics) {
    for (const Member* each : public_members(*topic)) {
      if (each->kind != Member::Kind::kDimension) continue;
      facts.dimensions.push_back(each->name);
      if (facts.time.empty() && each->type == ValueType::kTime && each->table == member.table)
        facts.time = each->name;
    }
  }
  if (!facts.time.empty()) facts.grains = grain_names(Grain::kSecond);
}

void describe_registry_metric(const Model& model, MetricFacts& facts) {
  const Table& root = model.tables[facts.metric.table];
  facts.objection = registry::objection_to(model, facts.metric, /*allows_candidates=*/false);
  facts.dimensions = facts.metric.allowed_dimensions;
  facts.grains = facts.metric.allowed_grains;
  for (const Dimension& dimension : root.dimensions) {
    if (facts.metric.allowed_dimensions.empty()) facts.dimensions.push_back(dimension.name);
    const bool is_time =
        dimension.type == ValueType::kTime && contains(facts.dimensions, dimension.name);
    if (is_time && (facts.time.empty() || dimension.name == root.default_time))
      facts.time = dimension.name;
  }
}

bool reads_any(const Model& model, const Metric& metric, const std::vector<bool>& is_private) {
  if (metric.inputs.empty()) return is_private[metric.table];
  return std::ranges::any_of(metric.inputs, [&](const Input& input) {
    return reads_any(model, model.metrics[input.metric], is_private);
  });
}

}  // namespace

Loaded::Loaded(Model loaded, std::string source)
    : model(std::move(loaded)), topics(index_topics(model)) {
  std::vector<catalog::Entry> entries;
  for (const Topic& topic : model.topics) {
    for (const Member* member : public_members(topic)) {
      if (member->kind == Member::Kind::kMetric)
        entries.push_back(entry_for(model, *member, source));
    }
  }
  metrics = std::make_shared<const catalog::Catalog>(std::move(entries));
}

MetricFacts::MetricFacts(const Model& model, const Member& member)
    : metric(model.metrics[member.index]) {
  if (model.format == Model::Format::kCube) {
    describe_cube_metric(model, member, *this);
  } else if (model.format == Model::Format::kRegistry) {
    describe_registry_metric(model, *this);
  } else if (const Definition* part = unsupported_part(model, metric)) {
    objection = refusal_of(*part);
  } else {
    dimensions = dbt::dimensions_for(model, metric);
    time = dimensions.front();
    grains = dbt::grains_for(model, metric);
  }
}

std::vector<const Member*> public_members(const Topic& topic) {
  std::vector<const Member*> members;
  for (const Member& member : topic.members) {
    if (topic.is_public && member.is_public) members.push_back(&member);
  }
  return members;
}

Model veiled(Model model, const warehouse::PrivateTables& tables) {
  const auto scrub = [&](Definition& definition) {
    definition.description = tables.scrub(definition.description);
    definition.note = tables.scrub(definition.note);
  };
  std::vector<bool> is_private;
  for (Table& table : model.tables) {
    is_private.push_back(!table.relation.table.empty() &&
                         tables.hides(table.relation, /*in_any_database=*/true));
    if (is_private.back()) table.is_public = model.topics[is_private.size() - 1].is_public = false;
    scrub(table);
  }
  for (Metric& metric : model.metrics) {
    if (reads_any(model, metric, is_private)) metric.is_public = false;
    scrub(metric);
  }
  for (Topic& topic : model.topics) {
    scrub(topic);
    for (Member& member : topic.members) {
      const bool is_metric = member.kind == Member::Kind::kMetric;
      if (is_private[member.table] ||
          (is_metric && reads_any(model, model.metrics[member.index], is_private)))
        member.is_public = false;
      scrub(member);
    }
  }
  // The others have no use for a join to a table that they cannot name.
  for (Table& table : model.tables) {
    if (model.format != Model::Format::kCube)
      std::erase_if(table.joins, [&](const Join& join) { return is_private[join.target]; });
    if (model.format != Model::Format::kCube && !table.is_public)
      table = Table{{.is_public = false}};
  }
  return model;
}

}  // namespace assay::semantic
