#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/definitions.h"
#include "features/semantic/cube/expansion.h"
#include "features/semantic/cube/join_tree.h"
#include "features/semantic/cube/stages.h"

namespace assay::semantic::cube {
namespace {

// A cube's measures, which stand side by side.
std::span<const Metric> metrics_of(const Model& model, std::size_t table) {
  const std::string prefix = model.tables[table].name + ".";
  const auto first = model.metric_positions.lower_bound(prefix);
  std::size_t start = model.metrics.size();
  std::size_t count = 0;
  for (auto at = first; at != model.metric_positions.end() && at->first.starts_with(prefix); ++at) {
    if (model.metrics[at->second].table != table) continue;
    start = std::min(start, at->second);
    ++count;
  }
  return std::span(model.metrics).subspan(start, count);
}

class Linker {
 public:
  explicit Linker(Model& model) : model_(model) {}

  void link_table(std::size_t position) {
    Table& table = model_.tables[position];
    link_or_disable(table.sql, position, table, /*takes_metrics=*/false);
    for (Dimension& dimension : table.dimensions)
      link_or_disable(dimension.sql, position, dimension, dimension.is_sub_query);
    for (Join& join : table.joins) {
      if (join.is_faulty) join.condition = {};
      link_or_disable(join.condition, position, join, /*takes_metrics=*/false);
    }
  }

  void link_metric(Metric& metric) {
    const bool is_staged = metric.kind == Metric::Kind::kStaged;
    link(metric.sql, metric.table, metric, metric.kind != Metric::Kind::kAggregate);
    for (Fragment& filter : metric.filters) link(filter, metric.table, metric, is_staged);
    if (is_staged) link_stage(metric, [&](Piece& piece) { resolve(piece, metric.table, metric); });
    for (Shift& shift : metric.shifts) {
      if (shift.dimension.empty()) continue;
      Piece named{Piece::Kind::kBraces, shift.dimension};
      resolve(named, metric.table, metric);
      const Table& table = model_.tables[named.table];
      if (named.kind != Piece::Kind::kDimension ||
          table.dimensions[named.index].type != ValueType::kTime)
        throw metric.place.fault(shift.dimension +
                                 " is no time dimension, so it cannot be shifted.");
      shift.dimension = table.name + "." + table.dimensions[named.index].name;
    }
    if (!metric.shifts.empty() && !is_composite(metric) && !is_staged && metric.unsupported.empty())
      metric.unsupported = "time_shift on a measure that is not made of other measures";
  }

  void link(Fragment& sql, std::size_t table, Definition& owner, bool takes_metrics) {
    for (Piece& piece : sql.pieces) {
      if (piece.kind != Piece::Kind::kBraces) continue;
      const std::string first = split(piece.text, '.').front();
      if (is_one_of(first, {"SECURITY_CONTEXT", "COMPILE_CONTEXT", "SQL_UTILS", "USER_CONTEXT",
                            "securityContext", "security_context"})) {
        if (owner.unsupported.empty()) owner.unsupported = split(first, '(').front();
        continue;
      }
      resolve(piece, table, owner);
    }
    if (!takes_metrics && owner.unsupported.empty()) write_out_measures(sql, owner);
  }

 private:
  // A calculated measure that aggregates nothing has a value for each row, like a dimension.
  static bool is_of_one_row(const Metric& metric) {
    return metric.kind == Metric::Kind::kFormula && !metric.sql.has_aggregate &&
           metric.shifts.empty() && metric.unsupported.empty();
  }

  // Puts the SQL of each such measure in its place. Any other measure is a fault.
  void write_out_measures(Fragment& sql, const Definition& owner) const {
    constexpr std::size_t kMostWrittenOut = 200;  // It ends a cycle.
    std::size_t count = 0;
    for (auto at = sql.pieces.begin(); at != sql.pieces.end(); ++at) {
      if (at->kind != Piece::Kind::kMetric) continue;
      const Metric& metric = model_.metrics[at->index];
      if (metric.is_faulty) throw fault_of(metric);
      if (!is_of_one_row(metric) || ++count > kMostWrittenOut) {
        throw owner.place.fault(
            fmt::format("{} refers to the measure {}.", owner.name, metric.name),
            "Only a measure of type number, string, time or boolean, or a sub_query dimension, "
            "can.");
      }
      std::vector<Piece> pieces = metric.sql.pieces;
      for (Piece& piece : pieces) {
        if (piece.kind == Piece::Kind::kBraces) resolve(piece, metric.table, metric);
        if (piece.is_column)
          piece = {.kind = Piece::Kind::kColumn,
                   .text = piece.text,
                   .table = metric.table,
                   .path = {metric.table}};
        if (piece.path == std::vector{metric.table}) piece.path = at->path;
      }
      pieces.push_back({.text = ")"});
      *at = {.text = "("};
      at = sql.pieces.insert(at + 1, pieces.begin(), pieces.end()) - 1;
    }
  }

  void link_or_disable(Fragment& sql, std::size_t table, Definition& owner, bool takes_metrics) {
    attempt(model_, owner, [&] { link(sql, table, owner, takes_metrics); });
    if (owner.is_faulty) sql = {};
  }

  bool find_member(Piece& piece, std::size_t table, const std::string& name) const {
    const Table& own = model_.tables[table];
    if (const Dimension* dimension = own.dimension(name)) {
      piece.kind = Piece::Kind::kDimension;
      piece.index = dimension - own.dimensions.data();
    } else if (const Metric* metric = model_.metric(own.name + "." + name)) {
      piece.kind = Piece::Kind::kMetric;
      piece.index = metric - model_.metrics.data();
    }
    return piece.kind != Piece::Kind::kBraces;
  }

  // Cubes, then perhaps a member, then perhaps a granularity. A cube's name hides a member's.
  void resolve(Piece& piece, std::size_t table, const Definition& owner) const {
    const std::string written = std::exchange(piece.text, {});
    const Names parts = split(written, '.');
    std::size_t at = 0;
    for (; at < parts.size(); ++at) {
      const auto cube = model_.table_positions.find(parts[at]);
      const bool is_own = at == 0 && is_one_of(parts[at], {"CUBE", "TABLE"});
      const bool is_last = at + 1 == parts.size() && (at > 0 || piece.detail.empty());
      if (is_last && find_member(piece, piece.path.empty() ? table : piece.path.back(), parts[at]))
        break;
      if (!is_own && cube == model_.table_positions.end()) break;
      piece.path.push_back(is_own ? table : cube->second);
    }
    if (piece.path.empty()) piece.path.push_back(table);
    piece.table = piece.path.back();
    if (at == parts.size()) {
      piece.kind = piece.detail.empty() ? Piece::Kind::kAlias : Piece::Kind::kColumn;
      piece.text = piece.detail;
    } else if (at + 1 == parts.size() && parts[at] == "sql()") {
      piece.kind = Piece::Kind::kSource;
      piece.path.clear();
    } else if (!find_member(piece, piece.table, parts[at]) ||
               !take_grain(piece, std::span(parts).subspan(at + 1))) {
      throw unknown(written, parts[at], piece.table, owner);
    }
  }

  bool take_grain(Piece& piece, std::span<const std::string> rest) const {
    if (rest.empty()) return piece.detail.empty();
    if (rest.size() > 1 || piece.kind != Piece::Kind::kDimension) return false;
    const Dimension& dimension = model_.tables[piece.table].dimensions[piece.index];
    piece.text = rest.front();
    return dimension.type == ValueType::kTime && grain_length(dimension, piece.text);
  }

  Error unknown(const std::string& written, const std::string& name, std::size_t table,
                const Definition& owner) const {
    const Table& own = model_.tables[table];
    // The member may be one that the cube failed to inherit.
    if (own.is_faulty) return fault_of(own);
    Names choices;
    for (const Dimension& dimension : own.dimensions) choices.push_back(dimension.name);
    for (const Metric& metric : metrics_of(model_, table))
      choices.push_back(metric.name.substr(own.name.size() + 1));
    return owner.place.fault(
        fmt::format("{} refers to {{{}}}, which is not defined.", owner.name, abbreviate(written)),
        nearest_cubes(model_, name, std::move(choices)));
  }

  Model& model_;
};

Topic topic_of(const Model& model, std::size_t position) {
  const Table& table = model.tables[position];
  Topic topic{table};
  if (topic.label.empty()) topic.label = title_of(topic.name);
  for (const Metric& metric : metrics_of(model, position)) {
    const auto at = static_cast<std::size_t>(&metric - model.metrics.data());
    topic.members.push_back({metric, Member::Kind::kMetric, metric.type, position, at, {position}});
  }
  for (std::size_t at = 0; at < table.dimensions.size(); ++at) {
    const Dimension& dimension = table.dimensions[at];
    const bool is_segment = dimension.role == Dimension::Role::kSegment;
    Member& member = topic.members.emplace_back(
        Member{dimension, is_segment ? Member::Kind::kSegment : Member::Kind::kDimension,
               dimension.type, position, at});
    member.path = {position};
    if (member.label.empty()) member.label = title_of(member.name);
    member.name.insert(0, table.name + ".");
  }
  return topic;
}

// The first definition that `sql` rests on and that no query may use. May be null.
const Definition* unusable_part(const Model& model, const Fragment& sql) {
  Hints hints(model);
  hints.add(sql);
  return hints.unsupported();
}

// A query reads a cube's SELECT and its key without naming them, so what they rest on counts too.
void inherit_unsupported(const Model& model, Definition& definition, const Fragment& sql) {
  const Definition* part = definition.unsupported.empty() ? unusable_part(model, sql) : nullptr;
  if (part == nullptr) return;
  definition.unsupported = part->unsupported;
  definition.is_faulty = part->is_faulty;
}

// Whether a row that a join repeats would count twice in it.
bool counts_repeats(const Metric& metric) {
  if (metric.kind != Metric::Kind::kAggregate) return !is_composite(metric);
  return !contains(std::array{Aggregation::kMin, Aggregation::kMax, Aggregation::kCountDistinct},
                   metric.aggregation);
}

void require_keys(Model& model) {
  std::vector<bool> needs_key(model.tables.size());
  for (Metric& metric : model.metrics) {
    if (!metric.unsupported.empty()) continue;
    if (counts_repeats(metric)) needs_key[metric.table] = true;
    const Table& table = model.tables[metric.table];
    if (metric.sql.empty() && metric.kind == Metric::Kind::kAggregate &&
        !table.with_role(Dimension::Role::kKey).empty())
      require_key(model, table, metric, "counts its rows");
  }
  for (std::size_t at = 0; at < model.tables.size(); ++at) {
    Table& table = model.tables[at];
    for (Dimension& dimension : table.dimensions) {
      if (dimension.is_sub_query) require_key(model, table, dimension, "has a sub_query dimension");
    }
    for (Join& join : table.joins) {
      for (const std::size_t side : {at, join.target}) {
        const bool has_key = !model.tables[side].with_role(Dimension::Role::kKey).empty();
        if ((needs_key[side] || has_key) && !join.is_faulty)
          require_key(model, model.tables[side], join, "is joined");
      }
    }
  }
}

}  // namespace

void link_sql(Model& model, Fragment& sql, std::size_t table, Definition& owner,
              bool takes_metrics) {
  Linker(model).link(sql, table, owner, takes_metrics);
}

void link_cubes(Model& model) {
  model.link_inputs();
  Linker linker(model);
  for (std::size_t at = 0; at < model.tables.size(); ++at) linker.link_table(at);
  for (Metric& metric : model.metrics) {
    attempt(model, metric, [&] { linker.link_metric(metric); });
    if (!metric.is_faulty) continue;
    // Some of its references may be still as written.
    Metric outline{static_cast<const Definition&>(metric)};
    outline.table = metric.table;
    metric = std::move(outline);
  }
  model.check_references(std::bind_front(disable, std::ref(model)));
  for (Table& table : model.tables) inherit_unsupported(model, table, table.sql);
  for (Table& table : model.tables) {
    for (Dimension& key : table.dimensions) {
      if (key.role == Dimension::Role::kKey && table.unsupported.empty())
        inherit_unsupported(model, key, key.sql);
    }
  }
  require_keys(model);
  for (std::size_t at = 0; at < model.tables.size(); ++at)
    model.topics.push_back(topic_of(model, at));
}

}  // namespace assay::semantic::cube
