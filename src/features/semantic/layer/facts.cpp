#include "features/semantic/layer/facts.h"

#include "base/text.h"
#include "features/semantic/cube/join_tree.h"
#include "features/semantic/dbt/dbt.h"
#include "features/semantic/registry/registry.h"

namespace assay::semantic {
namespace {

const Definition* unsupported_part(const Model& model, const Metric& metric) {
  if (!metric.unsupported.empty()) return &metric;
  for (const Input& input : metric.inputs) {
    if (const Definition* part = unsupported_part(model, model.metrics[input.metric])) return part;
  }
  return nullptr;
}

void describe_cube_metric(const Model& model, const Member& member, std::size_t enough,
                          MetricFacts& facts) {
  cube::Hints hints(model);
  hints.add(member);
  if (hints.unsupported() != nullptr) facts.objection = refusal_of(*hints.unsupported());
  const Topic& own = model.topic_of(member);
  // A cube's measure can also be grouped by the cubes that its joins lead to.
  std::vector<const Topic*> topics = {&own};
  std::set<const Topic*> reached = {&own};
  for (std::size_t at = 0; at < topics.size() && std::max(at, facts.dimensions.size()) < enough;
       ++at) {
    for (const Member* each : public_members(*topics[at])) {
      if (each->kind != Member::Kind::kDimension || each->is_faulty) continue;
      if (facts.dimensions.size() < enough) facts.dimensions.push_back(each->name);
      if (facts.time.empty() && each->type == ValueType::kTime && each->table == member.table)
        facts.time = each->name;
    }
    if (own.is_view) break;
    for (const Join& join : model.tables[topics[at] - model.topics.data()].joins) {
      const Topic& target = model.topics[join.target];
      if (!join.is_faulty && !target.is_faulty && topics.size() < enough &&
          reached.insert(&target).second)
        topics.push_back(&target);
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

}  // namespace

MetricFacts::MetricFacts(const Model& model, const Member& member, std::size_t enough)
    : metric(model.metrics[member.index]) {
  if (model.format == Model::Format::kCube) {
    describe_cube_metric(model, member, enough, *this);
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

}  // namespace assay::semantic
