#include "base/text.h"
#include "features/semantic/manifest/parts.h"
#include "features/semantic/registry/registry.h"

namespace assay::semantic::registry {
namespace {

using manifest::Part;

// In tenths.
constexpr int kManyToOneCost = 10;
constexpr int kOneToOneCost = 12;
constexpr int kRepeatingCost = 50;
constexpr int kBridgeCost = 5;
constexpr int kOtherModuleCost = 5;

class Loader {
 public:
  void add_model(const std::string& key, const Part& part) {
    Table table{{key, {}, std::string(trim(part["description"].text()))}};
    table.place = part.place();
    table.relation = relation_named(part["relation_name"] ? part["relation_name"].text() : key);
    table.module = part["module"].text();
    table.is_approved = part["semantic_status"].text() == "approved";
    table.default_time = part["semantic"]["defaults"]["agg_time_dimension"].text();
    for (const Part& item : part["dimensions"].items())
      table.dimensions.push_back(manifest::read_dimension(item));
    for (const Part& item : part["measures"].items()) {
      Metric measure{{.name = item.required("name"), .place = item.place()}};
      measure.sql = manifest::read_expression(item, measure.name);
      manifest::read_aggregation(item, measure);
      for (const char* feature : {"non_additive_dimension", "filter"}) {
        if (item[feature]) measure.unsupported = feature;
      }
      measures_.try_emplace({key, measure.name}, std::move(measure));
    }
    manifest::add_pre_aggregations(part, key, model_);
    positions_[key] = model_.tables.size();
    model_.tables.push_back(std::move(table));
  }

  void add_metric(const std::string& key, const Part& part) {
    const std::string root = part["root_model"].text();
    const std::string type = part["type"] ? part["type"].text() : "simple";
    Metric metric = type == "simple" ? simple(root, part) : composed(type, part["type_params"]);
    metric.name = key;
    metric.label = part["label"].text();
    metric.description = trim(part["description"].text());
    metric.place = part.place();
    if (positions_.contains(root)) metric.table = positions_.at(root);
    metric.tier = part["quality_tier"].text();
    metric.is_approved = metric.tier == "approved" && part["semantic_status"].text() == "approved";
    metric.synonyms = part["question_synonyms"].texts();
    metric.allowed_dimensions = part["allowed_dimensions"].texts();
    metric.allowed_grains = part["supported_time_grains"].texts();
    if (part["filter"]) metric.unsupported = "filter";
    Faults faults;
    metric.default_filters = Filter::read(part["default_filters"].value(), faults);
    if (!faults.empty()) metric.unsupported = "default_filters that are not {field, op, value}";
    model_.metrics.push_back(std::move(metric));
  }

  void add_relationship(const Part& part) {
    const auto left = positions_.find(part["left_model"].text());
    const auto right = positions_.find(part["right_model"].text());
    if (left == positions_.end() || right == positions_.end()) return;
    Join join{manifest::read_definition(part), right->second};
    const std::string cardinality = part["cardinality"].text();
    join.repeats_own_rows = !is_one_of(cardinality, {"many_to_one", "one_to_one"});
    join.repeats_target_rows = !is_one_of(cardinality, {"one_to_many", "one_to_one"});
    join.is_inner = part["join_semantics"].text() == "inner";
    const std::vector<std::string> own = part["left_keys"].texts();
    const std::vector<std::string> other = part["right_keys"].texts();
    for (std::size_t at = 0; at < std::min(own.size(), other.size()); ++at)
      join.keys.emplace_back(manifest::read_sql(own[at], join.place),
                             manifest::read_sql(other[at], join.place));
    join.unsupported = part["quality_tier"].text() != "approved"    ? "is not approved"
                       : own.empty() || own.size() != other.size()  ? "has no matching keys"
                       : part["aggregate_then_join_only"].is_true() ? "may only join totals"
                       : part["safe_for_dimension_enrichment"].value() == false
                           ? "is not marked safe for dimensions"
                           : "";
    const bool is_bridge = part["preferred_bridge"].is_true();
    add_join(left->second, join, is_bridge);
    join.target = left->second;
    join.is_reversed = true;
    std::swap(join.repeats_own_rows, join.repeats_target_rows);
    for (auto& [first, second] : join.keys) std::swap(first, second);
    add_join(right->second, std::move(join), is_bridge);
  }

  void add_override(const Part& part) {
    const std::string target = part["target"].text();
    const auto metric = std::ranges::find(model_.metrics, target, &Metric::name);
    if (metric != model_.metrics.end())
      std::ranges::move(part["aliases"].texts(), std::back_inserter(metric->aliases));
    Definition* described = metric != model_.metrics.end() ? &*metric : nullptr;
    if (positions_.contains(target)) described = &model_.tables[positions_.at(target)];
    if (described != nullptr && part["summary"]) described->note = part["summary"].text();
  }

  Model finish(const watched_files::Artifact& file, const std::vector<Part>& metadata) && {
    if (model_.tables.empty()) throw file.fault("it has no models");
    model_.format = Model::Format::kRegistry;
    model_.origin = file.origin;
    for (const Part& part : metadata) {
      model_.manifest_hash = part["manifest_hash"].text();
      model_.catalog_hash = part["catalog_hash"].text();
    }
    model_.link_inputs();
    model_.check_references();
    model_.list_tables();
    model_.index_members();
    return std::move(model_);
  }

 private:
  void add_join(std::size_t from, Join join, bool is_bridge) {
    join.cost = join.repeats_own_rows      ? kRepeatingCost
                : is_bridge                ? kBridgeCost
                : join.repeats_target_rows ? kManyToOneCost
                                           : kOneToOneCost;
    if (model_.tables[from].module != model_.tables[join.target].module)
      join.cost += kOtherModuleCost;
    model_.tables[from].joins.push_back(std::move(join));
  }

  Metric simple(const std::string& root, const Part& part) const {
    const Part given = part["measure"] ? part["measure"] : part["type_params"]["measure"];
    const std::string name = given["name"] ? given["name"].text() : given.text();
    const auto found = measures_.find({root, name});
    if (found == measures_.end())
      return {{.unsupported = "the measure " + name + ", which its root model lacks"}};
    Metric metric = found->second;
    if (part["type_params"]["measure"]["filter"]) metric.unsupported = "a filter on its measure";
    return metric;
  }

  static Metric composed(const std::string& type, const Part& params) {
    Metric metric;
    metric.kind = type == "ratio" ? Metric::Kind::kRatio : Metric::Kind::kFormula;
    std::vector<Part> inputs;
    if (type == "ratio") {
      inputs = {params["numerator"], params["denominator"]};
    } else if (type == "derived") {
      metric.sql = manifest::read_sql(params.required("expr"), params.place());
      inputs = params["metrics"].items();
    }
    if (inputs.empty())
      metric.unsupported = "the metric type " + abbreviate(type) + " in this form";
    for (const Part& input : inputs) {
      metric.inputs.push_back({input.value().is_string() ? input.text() : input.required("name"), 0,
                               input["alias"].text()});
      for (const char* feature : {"filter", "offset_window", "offset_to_grain"}) {
        if (input[feature]) metric.unsupported = feature + std::string(" on an input");
      }
    }
    return metric;
  }

  Model model_;
  std::map<std::string, std::size_t> positions_;
  std::map<std::pair<std::string, std::string>, Metric> measures_;  // By model and name.
};

}  // namespace

Model load(watched_files::Artifact registry) {
  using watched_files::JsonCursor;
  Loader loader;
  manifest::PartReader reader(registry);
  std::vector<std::pair<std::string, Part>> metrics;
  std::map<std::string, std::vector<Part>> others;
  JsonCursor::read(registry, [&](JsonCursor root) {
    root.members([&](std::string_view key, JsonCursor value) {
      std::vector<Part>& own = others[std::string(key)];
      if (key == "models") {
        value.members([&](std::string_view name, JsonCursor model) {
          loader.add_model(std::string(name), reader.read(model, {"columns", "lineage", "fqn",
                                                                  "metric_names", "entities"}));
        });
      } else if (key == "metrics") {
        value.members([&](std::string_view name, JsonCursor metric) {
          metrics.emplace_back(name, reader.read(metric));
        });
      } else if (key == "metadata") {
        own.push_back(reader.read(value));
      } else if (is_one_of(key, {"relationships", "overrides"})) {
        value.items([&](JsonCursor item) { own.push_back(reader.read(item)); });
      }
    });
  });
  for (const auto& [name, part] : metrics) loader.add_metric(name, part);
  for (const Part& part : others["relationships"]) loader.add_relationship(part);
  for (const Part& part : others["overrides"]) loader.add_override(part);
  return std::move(loader).finish(registry, others["metadata"]);
}

}  // namespace assay::semantic::registry
