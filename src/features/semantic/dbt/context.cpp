#include "features/semantic/dbt/context.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/sql/names.h"

namespace assay::semantic::dbt {
namespace {

std::optional<Item> metric_item(const Model& model, const Piece& piece,
                                std::span<const Metric* const> metrics, Faults& faults) {
  const Metric* metric = model.metric(piece.text);
  if (metric == nullptr || !metric->is_public) {
    faults.add_unknown("metric", piece.text, model.member_names(Member::Kind::kMetric));
    return std::nullopt;
  }
  const auto inner = resolve(model, piece.detail, {&metric, 1}, faults);
  if (inner && inner->kind != Item::Kind::kEntity)
    faults.add(fmt::format("A Metric filter groups by an entity, and {} is none.", piece.detail));
  if (!inner || inner->kind != Item::Kind::kEntity) return std::nullopt;
  std::optional<Item> item = resolve_entity(model, inner->element, metrics, faults);
  if (!item) return std::nullopt;
  item->kind = Item::Kind::kMetric;
  item->metric = metric;
  item->grouped_by = inner->name();
  return item;
}

}  // namespace

const Condition* Context::bind(const Fragment& filter, std::span<const Metric* const> metrics,
                               const Items& groups) {
  Condition& condition = conditions.emplace_back(Condition{.signature = filter.text});
  std::vector<std::optional<Item>> named;
  for (const Piece& piece : filter.pieces) {
    std::optional<Item>& item = named.emplace_back();
    const std::string word =
        piece.kind == Piece::Kind::kWord ? to_lower(sql::unquoted(piece.text)) : "";
    const auto group = std::ranges::find(groups, word, &Item::name);
    if (piece.is_column && group != groups.end()) {
      item = *group;
    } else if (piece.kind == Piece::Kind::kMetricItem) {
      item = metric_item(model, piece, metrics, faults);
    } else if (piece.kind == Piece::Kind::kItem) {
      item = resolve(model, piece.text, metrics, faults);
    } else if (piece.is_column && (word == kMetricTime || word.find("__") != std::string::npos)) {
      item = resolve(model, word, metrics, faults);
    } else if (piece.is_column && !metrics.empty()) {
      const Table& table = model.tables[metrics.front()->table];
      if (table.dimension(word) != nullptr)
        faults.add(fmt::format("In a filter, write {} as {{{{ Dimension('{}__{}') }}}}.", word,
                               table.primary_entity, word));
    }
    if (!item) continue;
    condition.signature += " " + item->name();
    condition.items.push_back(*item);
  }
  condition.sql = [pieces = filter.pieces, named = std::move(named)](const Relation& rows) {
    std::vector<Expr> parts;
    for (const std::optional<Item>& item : named) {
      const Piece& piece = pieces[parts.size()];
      Expr& part = parts.emplace_back(item ? rows[item->column()] : as_written(piece));
      if (!item || item->kind != Item::Kind::kTime || !item->has_standard_grain()) continue;
      part = wrap(Expr::Kind::kAsSession, std::move(part));
      part.grain = item->grain;
    }
    return sequence(std::move(parts));
  };
  return &condition;
}

Conditions Context::bind(std::span<const Fragment> filters, const Metric& owner) {
  const std::array owners = {&owner};
  Conditions bound;
  for (const Fragment& filter : filters) bound.push_back(bind(filter, owners));
  faults.check();
  return bound;
}

Names Frame::keys() const {
  Names names;
  for (const Item& group : groups) names.push_back(group.column());
  return names;
}

Conditions operator+(Conditions first, const Conditions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Expr> sql_of(const Conditions& conditions, const Relation& rows) {
  std::vector<Expr> all;
  all.reserve(conditions.size());
  for (const Condition* condition : conditions) all.push_back(condition->sql(rows));
  return all;
}

Expr filled(Expr value, const Metric& metric) {
  if (metric.null_value.empty()) return value;
  // ClickHouse has no one type for an unsigned count and a negative number, or a Decimal and a
  // float.
  if (metric.null_value.starts_with('-')) value = infix(std::move(value), "-", number(0));
  if (contains(metric.null_value, '.')) value = wrap(Expr::Kind::kAsFloat, std::move(value));
  return call("COALESCE", {std::move(value), verbatim(metric.null_value)});
}

}  // namespace assay::semantic::dbt
