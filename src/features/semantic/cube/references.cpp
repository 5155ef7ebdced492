#include <fmt/core.h>

#include "base/nearest.h"
#include "base/text.h"
#include "features/semantic/cube/definitions.h"
#include "features/semantic/cube/expansion.h"

namespace assay::semantic::cube {
namespace {

class Linker {
 public:
  explicit Linker(Model& model) : model_(model) {
    for (const Table& table : model.tables) positions_.emplace(table.name, positions_.size());
  }

  void link_table(std::size_t position) {
    Table& table = model_.tables[position];
    link(table.sql, position, table, /*takes_metrics=*/false);
    for (Dimension& dimension : table.dimensions) {
      link(dimension.sql, position, dimension, dimension.is_sub_query);
      if (dimension.is_sub_query) require_key(table, dimension, "has a sub_query dimension");
    }
    for (Join& join : table.joins) {
      const auto target = positions_.find(join.name);
      if (target == positions_.end())
        throw join.place.fault("There is no cube " + join.name + " to join.",
                               nearest_hint(join.name, cube_names()));
      join.target = target->second;
      if (join.target == position) {
        throw join.place.fault(table.name + " joins itself.", "Join a cube that extends it.");
      }
      link(join.condition, position, join, /*takes_metrics=*/false);
      for (const std::size_t side : {position, join.target}) {
        // Without measures, there is nothing that a join could multiply.
        if (std::ranges::count(model_.metrics, side, &Metric::table) > 0)
          require_key(model_.tables[side], join, "is joined");
      }
    }
  }

  void link_metric(Metric& metric) {
    link(metric.sql, metric.table, metric, metric.kind == Metric::Kind::kFormula);
    for (Fragment& filter : metric.filters)
      link(filter, metric.table, metric, /*takes_metrics=*/false);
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
    if (!metric.shifts.empty() && !is_composite(metric) && metric.unsupported.empty())
      metric.unsupported = "time_shift on a measure that is not made of other measures";
  }

  void link(Fragment& sql, std::size_t table, Definition& owner, bool takes_metrics) {
    for (Piece& piece : sql.pieces) {
      if (piece.kind != Piece::Kind::kBraces) continue;
      const std::string first = split(piece.text, '.').front();
      if (is_one_of(first, {"FILTER_PARAMS", "SECURITY_CONTEXT", "COMPILE_CONTEXT", "SQL_UTILS",
                            "USER_CONTEXT", "securityContext", "security_context"}) ||
          first.starts_with("FILTER_GROUP")) {
        if (owner.unsupported.empty()) owner.unsupported = split(first, '(').front();
        continue;
      }
      resolve(piece, table, owner);
      if (piece.kind != Piece::Kind::kMetric || takes_metrics || !owner.unsupported.empty())
        continue;
      throw owner.place.fault(
          fmt::format("{} refers to the measure {}.", owner.name, model_.metrics[piece.index].name),
          "Only a measure of type number, string, time or boolean, or a sub_query dimension, can.");
    }
  }

 private:
  Names cube_names() const {
    Names names;
    for (const Table& table : model_.tables) names.push_back(table.name);
    return names;
  }

  static void require_key(const Table& table, const Definition& cause, std::string_view reason) {
    if (!table.with_role(Dimension::Role::kKey).empty()) return;
    throw cause.place.fault(
        fmt::format("The cube {} {}, so it needs a primary key.", table.name, reason),
        "Set primary_key: true on the dimension that tells its rows apart.");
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
      const auto cube = positions_.find(parts[at]);
      const bool is_own = at == 0 && is_one_of(parts[at], {"CUBE", "TABLE"});
      const bool is_last = at + 1 == parts.size() && (at > 0 || piece.detail.empty());
      if (is_last && find_member(piece, piece.path.empty() ? table : piece.path.back(), parts[at]))
        break;
      if (!is_own && cube == positions_.end()) break;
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
    Names choices = cube_names();
    for (const Dimension& dimension : model_.tables[table].dimensions)
      choices.push_back(dimension.name);
    for (const Metric& metric : model_.metrics) {
      if (metric.table == table) choices.push_back(metric.name.substr(metric.name.find('.') + 1));
    }
    return owner.place.fault(
        fmt::format("{} refers to {{{}}}, which is not defined.", owner.name, abbreviate(written)),
        nearest_hint(name, choices));
  }

  Model& model_;
  std::map<std::string, std::size_t> positions_;
};

Topic topic_of(const Model& model, std::size_t position) {
  const Table& table = model.tables[position];
  Topic topic{table};
  if (topic.label.empty()) topic.label = title_of(topic.name);
  for (std::size_t at = 0; at < model.metrics.size(); ++at) {
    const Metric& metric = model.metrics[at];
    if (metric.table == position)
      topic.members.push_back(
          {metric, Member::Kind::kMetric, metric.type, position, at, {position}});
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

// What a cube's SELECT is built on is as unsupported as that.
void inherit_unsupported(Model& model, Table& table) {
  for (const Piece& piece : table.sql.pieces) {
    if (piece.kind != Piece::Kind::kSource) continue;
    inherit_unsupported(model, model.tables[piece.table]);
    if (table.unsupported.empty()) table.unsupported = model.tables[piece.table].unsupported;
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
  for (Metric& metric : model.metrics) linker.link_metric(metric);
  model.check_references();
  for (Table& table : model.tables) inherit_unsupported(model, table);
  for (std::size_t at = 0; at < model.tables.size(); ++at)
    model.topics.push_back(topic_of(model, at));
}

}  // namespace assay::semantic::cube
