#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "features/semantic/cube/expansion.h"
#include "features/semantic/dbt/dbt.h"
#include "features/semantic/layer/runner.h"
#include "features/semantic/plan/joined_tables.h"
#include "features/semantic/registry/registry.h"
#include "query/warehouse/grouping.h"

namespace assay::semantic {
namespace {

// Resolves a model's SQL in the warehouse, and reads no rows but for a sample of each key. A
// table's parts are tried together, and one by one only if that fails.
class Checker {
 public:
  Checker(const Runner& runner, const Models& models, const Model& model)
      : runner_(runner), models_(models), model_(model) {}

  std::vector<std::string> check() && {
    for (const ModelFault& fault : model_.faults) told_.insert(fault.error.what());
    find_repeated();
    for (std::size_t at = 0; at < model_.tables.size(); ++at) {
      const Table& table = model_.tables[at];
      const bool is_used =
          model_.format == Model::Format::kCube || (table.is_public && table.is_approved);
      if (is_used && !check_table(table, at)) broken_.insert(&table);
    }
    for (const Spine& spine : model_.spines) check_table(spine, SIZE_MAX);
    for (const Topic& topic : model_.topics) {
      if (topic.is_view && !topic.unsupported.empty()) tell(refusal_of(topic));
    }
    for (std::size_t at = 0; model_.format == Model::Format::kCube && at < model_.tables.size();
         ++at) {
      check_key(at);
      check_joins(at);
    }
    for (const Metric& metric : model_.metrics) check_metric(metric);
    return std::move(findings_);
  }

 private:
  using Part = std::pair<const Definition*, Expr>;

  // Many definitions can be disabled by one fault.
  void tell(const std::string& finding) {
    if (told_.insert(finding).second) findings_.push_back(finding);
  }

  void find_repeated() {
    for (std::size_t at = 0; at < model_.tables.size(); ++at) {
      const std::vector<Join>& joins = model_.tables[at].joins;
      for (const Join& join : joins) {
        if (join.repeats_own_rows) repeated_.insert(at);
        if (join.repeats_target_rows || join.repeats_own_rows || joins.size() > 1)
          repeated_.insert(join.target);
      }
    }
  }

  // Nothing when it resolves. A source that is down ends the whole check.
  std::optional<std::string> failure_of(
      const std::function<warehouse::QueryRequest()>& request) const {
    try {
      runner_.warehouse().dry_run(runner_.warehouse().admit(request(), {}));
      return std::nullopt;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kUnavailable) throw;
      const bool has_names = error.hint().starts_with("Nearest");
      return error.what() + (has_names ? " " + error.hint() : "");
    }
  }

  bool passes(const Definition& definition, const std::optional<std::string>& failure) {
    const std::string subject =
        failure && failure->starts_with(definition.name + " ") ? "" : definition.name + ": ";
    // What it rests on has a fault, which has been told where it is.
    if (failure && !told_.contains(*failure))
      findings_.push_back(fmt::format("{}: {}{}", definition.place.text(), subject, *failure));
    if (failure) broken_.insert(&definition);
    return !failure;
  }

  warehouse::QueryRequest request_for(const Table& table, std::span<const Step> steps,
                                      const Select& select) const {
    const warehouse::Source& source =
        runner_.warehouse().source(table.source.empty() ? runner_.layer().source() : table.source);
    warehouse::QueryRequest request{render(steps, select, source.engine->dialect()), source.name};
    // A check shows no row, so min_group_size has nothing to withhold.
    request.grouping = warehouse::Grouping::written_by(
        [sql = request.sql](groups::Limit /*limit*/) { return groups::Statements{sql}; });
    return request;
  }

  // Where a join repeats a cube's rows, a key that is NULL or shared changes its totals.
  void check_key(std::size_t position) {
    constexpr std::int64_t kSampledRows = 1'000'000;
    const Table& table = model_.tables[position];
    const auto keys = table.with_role(Dimension::Role::kKey);
    const auto is_sound = [&](const Dimension* key) {
      return !broken_.contains(key) && key->unsupported.empty() && is_local(key->sql, position);
    };
    if (!repeated_.contains(position) || keys.empty() || broken_.contains(&table) ||
        !std::ranges::all_of(keys, is_sound))
      return;
    const cube::Expansion expansion(model_, clock_, /*has_joins=*/false);
    Step sample{"_sample", "", {.from = expansion.source(position), .limit = kSampledRows}};
    Select faulty{.from = {.alias = sample.name}, .grouped_outputs = keys.size(), .limit = 1};
    std::vector<Expr> faults = {verbatim("count(*) > 1")};
    for (const Dimension* key : keys) {
      sample.select.outputs.push_back({"_" + key->name, expansion.dimension(position, *key)});
      faults.push_back(is_null(
          faulty.outputs
              .emplace_back(Output{"_key_" + key->name, column(sample.name, "_" + key->name)})
              .value));
    }
    faulty.group_condition = any_of(std::move(faults));
    engine::TextRows rows;
    warehouse::Warehouse::stream(
        runner_.warehouse().admit(request_for(table, {&sample, 1}, faulty), {}), rows);
    if (rows.rows().empty()) return;
    findings_.push_back(
        fmt::format("{}: The primary key of {} is NULL in a row, or the same in two, so a join "
                    "changes its totals.",
                    keys.front()->place.text(), table.name));
  }

  std::optional<std::string> failure_of(const Table& table, const From& from,
                                        std::span<const Part> parts) const {
    return failure_of([&] {
      Select select{{{"_one", number(1)}}, from};
      for (const Part& part : parts)
        select.outputs.push_back({fmt::format("_{}", select.outputs.size()), part.second});
      return request_for(table, {}, select);
    });
  }

  std::optional<std::string> failure_of(Query query) const {
    query.is_check = true;
    return failure_of([&] { return runner_.compile(models_, model_, query, {}).request(); });
  }

  static bool is_local(const Fragment& sql, std::size_t table) {
    return std::ranges::all_of(sql.pieces, [&](const Piece& piece) {
      return piece.path.empty() || (piece.table == table && piece.kind != Piece::Kind::kDimension &&
                                    piece.kind != Piece::Kind::kMetric);
    });
  }

  bool check_table(const Table& table, std::size_t position) {
    if (!table.unsupported.empty()) {
      tell(refusal_of(table));
      return false;
    }
    const bool is_cube = model_.format == Model::Format::kCube;
    const cube::Expansion expansion(model_, clock_, /*has_joins=*/false);
    const JoinedTables plain(table);
    const From from = is_cube ? expansion.source(position) : plain.root_select().from;
    std::vector<Part> parts;
    for (const Dimension& dimension : table.dimensions) {
      if (!dimension.unsupported.empty() || !is_local(dimension.sql, position)) continue;
      Expr value =
          is_cube ? expansion.dimension(position, dimension) : plain.own(table, dimension.sql);
      parts.emplace_back(&dimension, dimension.type == ValueType::kTime
                                         ? truncated(std::move(value), Grain::kDay)
                                         : value);
    }
    for (const Entity& entity : table.entities)
      parts.emplace_back(&entity, plain.own(table, entity.sql));
    if (!failure_of(table, from, parts)) return true;
    if (!passes(table, failure_of(table, from, {}))) return false;
    for (const Part& part : parts) passes(*part.first, failure_of(table, from, {&part, 1}));
    return true;
  }

  // A cube's joins, and its dimensions that refer to other members.
  void check_joins(std::size_t position) {
    const Table& table = model_.tables[position];
    if (broken_.contains(&table)) return;
    for (const Join& join : table.joins) {
      const Table& target = model_.tables[join.target];
      if (!join.is_faulty && !broken_.contains(&target) && !table.dimensions.empty() &&
          !broken_.contains(table.dimensions.data()))
        passes(join, failure_of({.groups = {{table.name + "." + table.dimensions.front().name}},
                                 .join_paths = {{table.name, target.name}}}));
    }
    for (const Dimension& dimension : table.dimensions) {
      if (!dimension.unsupported.empty()) tell(refusal_of(dimension));
      if (!dimension.unsupported.empty() || is_local(dimension.sql, position) ||
          rests_on_broken(dimension.sql))
        continue;
      Query query;
      // A view's own has the view's name already.
      const std::string name =
          (contains(dimension.name, '.') ? "" : table.name + ".") + dimension.name;
      if (dimension.role == Dimension::Role::kSegment) {
        query.segments = {name};
        query.groups = {{table.name + "." + table.dimensions.front().name}};
      } else {
        query.groups = {{name}};
      }
      passes(dimension, failure_of(std::move(query)));
    }
  }

  // What is wrong has been told already, where it is.
  bool rests_on_broken(const Fragment& sql) const {
    return std::ranges::any_of(sql.pieces, [&](const Piece& piece) {
      if (piece.path.empty()) return false;
      const Table& table = model_.tables[piece.table];
      return broken_.contains(&table) ||
             (piece.kind == Piece::Kind::kMetric &&
              broken_.contains(&model_.metrics[piece.index])) ||
             (piece.kind == Piece::Kind::kDimension &&
              broken_.contains(&table.dimensions[piece.index]));
    });
  }

  void check_metric(const Metric& metric) {
    const bool is_registry = model_.format == Model::Format::kRegistry;
    const Table& table = model_.tables[metric.table];
    if (!seen_.insert(&metric).second ||
        (is_registry && !(metric.is_approved && table.is_approved)))
      return;
    bool is_moot =
        broken_.contains(&table) || (model_.format != Model::Format::kCube && !table.is_public);
    for (const Input& input : metric.inputs) {
      check_metric(model_.metrics[input.metric]);
      is_moot |= broken_.contains(&model_.metrics[input.metric]);
    }
    for (const Piece& piece : metric.sql.pieces) {
      if (piece.kind == Piece::Kind::kMetric) check_metric(model_.metrics[piece.index]);
    }
    if (!metric.unsupported.empty()) tell(refusal_of(metric));
    if (is_moot || !metric.unsupported.empty() || rests_on_broken(metric.sql))
      return void(broken_.insert(&metric));
    Query query{{metric.name}};
    if (model_.format == Model::Format::kDbt && dbt::needs_time(model_, metric))
      query.groups = {{"metric_time", dbt::grains_for(model_, metric).front()}};
    passes(metric, failure_of(std::move(query)));
  }

  const Runner& runner_;
  const Models& models_;
  const Model& model_;
  Clock clock_ = Clock::now_in({});
  std::set<const Definition*> broken_;
  std::set<const Metric*> seen_;
  std::set<std::size_t> repeated_;  // The tables whose rows a join can repeat.
  std::set<std::string> told_;
  std::vector<std::string> findings_;
};

}  // namespace

std::vector<std::string> check_against_warehouse(const Runner& runner, const Models& models,
                                                 const Model& model) {
  return Checker(runner, models, model).check();
}

}  // namespace assay::semantic
