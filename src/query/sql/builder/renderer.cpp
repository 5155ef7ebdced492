#include "query/sql/builder/renderer.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"

namespace assay::sql::builder {

using Kind = Expr::Kind;

std::string render(std::span<const Step> steps, const Select& result, const Dialect& dialect) {
  return dialect.renderer().statement(steps, result);
}

std::string render(const Expr& expr, const Dialect& dialect) {
  return dialect.renderer().write(expr);
}

std::string Renderer::statement(std::span<const Step> steps, const Select& result) const {
  std::string sql;
  for (const Step& step : steps) {
    sql += fmt::format("{}{} AS (\n  {}\n)", sql.empty() ? "WITH " : ", ", name(step.name),
                       write(step.select, "\n  "));
  }
  return sql + (sql.empty() ? "" : "\n") + write(result, "\n");
}

std::string Renderer::name(const std::string& name) const {
  constexpr std::size_t kLongestEverywhere = 63;
  // No keyword starts with "_" or has two in a row.
  const bool is_safe = is_plain_name(name) && name.size() <= kLongestEverywhere &&
                       std::ranges::none_of(name, is_upper) &&
                       (name.starts_with('_') || name.find("__") != std::string::npos);
  return is_safe ? name : quote_name(name);
}

std::string Renderer::list(std::span<const Expr> parts, std::string_view separator) const {
  std::string sql;
  for (const Expr& part : parts) sql.append(&part == parts.data() ? "" : separator) += write(part);
  return sql;
}

std::string Renderer::operand(const Expr& expr) const {
  return write(enclosed(expr));
}

std::string Renderer::write(const Expr& expr) const {
  switch (expr.kind) {
    case Kind::kVerbatim: return expr.text;
    case Kind::kSequence: return list(expr.parts, "");
    case Kind::kColumn: return name(expr.table) + "." + name(expr.text);
    case Kind::kOwnColumn: return name(expr.table) + "." + expr.text;
    case Kind::kName: return name(expr.text);
    case Kind::kTyped: return write(expr.parts[0]);
    case Kind::kInfix: return list(expr.parts, " " + expr.text + " ");
    case Kind::kCall: return expr.text + "(" + list(expr.parts, ", ") + ")";
    // "*" has the same precedence as "/", so all that stands before it is converted.
    case Kind::kTrueDivide: return " * 1.0 /";
    default: return spell(expr);
  }
}

std::string Renderer::source(const From& from) const {
  switch (from.kind) {
    case From::Kind::kStep: return name(from.step.empty() ? from.alias : from.step);
    case From::Kind::kTable: return write(from.sql);
    case From::Kind::kSelect: return "(" + write(from.sql) + ")";
    case From::Kind::kCount: break;
  }
  return "(SELECT " + write(wrap(Kind::kCountUp, from.sql)) + " AS number)";
}

std::string Renderer::from_clause(const Select& select, const std::string& line) const {
  const auto aliased = [&](const From& from, bool is_optional) {
    const std::string sql = is_optional ? optional_source(from, select) : source(from);
    const std::string alias = name(from.alias);
    return sql == alias ? sql : sql + " AS " + alias;
  };
  const bool has_full_join =
      std::ranges::count(select.joins, JoinClause::Kind::kFull, &JoinClause::kind) > 0;
  std::string sql = line + "FROM " + aliased(select.from, has_full_join);
  for (const JoinClause& join : select.joins) {
    const bool is_outer =
        join.kind == JoinClause::Kind::kLeft || join.kind == JoinClause::Kind::kFull;
    sql += fmt::format(
        "{}{}{} JOIN {}", line, join_prefix(select),
        std::array{"INNER", "LEFT", "FULL", "CROSS"}.at(static_cast<std::size_t>(join.kind)),
        aliased(join.from, is_outer));
    if (join.kind != JoinClause::Kind::kCross) sql += " ON " + write(join.condition);
  }
  return sql;
}

std::string Renderer::write(const Select& select, const std::string& line) const {
  if (select.ends_in_key) {
    Select quickest = distinct_keys(select);
    quickest.ends_in_key = false;
    return write(quickest, line);
  }
  std::vector<std::string> items;
  items.reserve(select.outputs.size());
  for (const auto& [alias, value] : select.outputs) {
    const bool is_plain_sum = select.is_partial && select.grouped_outputs > 0 &&
                              value.kind == Kind::kAggregate &&
                              value.aggregation == Aggregation::kSum;
    items.push_back(write(is_plain_sum ? call("sum", value.parts) : value) + " AS " + name(alias));
  }
  std::string sql = (select.is_distinct ? "SELECT DISTINCT " : "SELECT ") + join(items, ", ") +
                    from_clause(select, line);
  if (const Expr condition = all_of(select.conditions); !condition.empty())
    sql += line + "WHERE " + write(condition);
  for (std::size_t at = 0; at < select.grouped_outputs; ++at)
    sql += (at == 0 ? line + "GROUP BY " : ", ") + group_key(select, at);
  if (!select.group_condition.empty()) sql += line + "HAVING " + write(select.group_condition);
  for (const Select::Order& key : select.order) {
    sql += fmt::format("{}{}{}", &key == select.order.data() ? line + "ORDER BY " : ", ",
                       name(key.output),
                       !key.descends         ? ""
                       : key.has_nulls_first ? " DESC NULLS FIRST"
                                             : " DESC NULLS LAST");
  }
  if (select.limit) sql += fmt::format("{}LIMIT {}", line, *select.limit);
  if (select.offset > 0) sql += fmt::format("{}OFFSET {}", line, select.offset);
  for (const Select& next : select.appended) sql += line + "UNION ALL" + line + write(next, line);
  return sql;
}

}  // namespace assay::sql::builder
