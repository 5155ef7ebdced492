#include "query/sql/translation/subqueries.h"

#include "base/text.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/query.h"

namespace assay::sql::translation {
namespace {

// ClickHouse's IN is false, and not NULL, when the list holds a NULL and not the value.
Value membership(Node body, const Expressions& around, bool is_filter) {
  Context& context = around.context();
  const Node row = body["testexpr"]["RowExpr"];
  if (row && !is_filter) refuse("NOT IN, or IN as a value, with several columns", "Use EXISTS.");
  const Relation rows =
      query(body["subselect"], context, refusing(around.lookup(), "IN with a correlated subquery"));
  const std::vector<Node> tested = row ? row["args"].items() : std::vector{body["testexpr"]};
  if (tested.size() != rows.columns.size())
    reject("The subquery of IN has the wrong number of columns.");
  std::array<std::vector<std::string>, 2> sides;
  std::vector<std::string> items;
  for (std::size_t at = 0; at < tested.size(); ++at) {
    std::array pair{around.value(tested[at]), resolved(rows.columns[at].value)};
    unify_operands(pair, "IN", context.locale);
    sides[0].push_back(equality_key(pair[0], "IN"));
    sides[1].push_back(context.new_alias());
    items.push_back(equality_key(pair[1], "IN") + " AS " + sides[1].back());
  }
  const std::string list =
      context.hoist(fmt::format("SELECT {} FROM ({})", join(items, ", "), rows.sql));
  std::string found = fmt::format("(({}) IN (SELECT {} FROM {}))", join(sides[0], ", "),
                                  join(sides[1], ", "), list);
  if (is_filter) return {std::move(found), {Kind::kBool}};
  return {fmt::format("multiIf((SELECT count() FROM {0}) = 0, false, {1}, true, "
                      "isNull({2}) OR (SELECT countIf(isNull({3})) FROM {0}) > 0, NULL, false)",
                      list, found, sides[0][0], sides[1][0]),
          {Kind::kBool}};
}

}  // namespace

Value subquery(Node body, const Expressions& around, bool is_filter) {
  const std::string_view kind = body["subLinkType"].text();
  if (kind == "EXISTS_SUBLINK") {
    return {"exists(" +
                query(body["subselect"], around.context(), around.lookup(), Use::kExists).sql + ")",
            {Kind::kBool}};
  }
  if (kind == "EXPR_SUBLINK") {
    const Relation rows = query(body["subselect"], around.context(), around.lookup(), Use::kValue);
    if (rows.columns.size() != 1) reject("A subquery that is a value must give only one column.");
    const Value value = resolved(rows.columns.front().value);
    return {rows.sql.empty() ? value.sql : "(" + rows.sql + ")", value.type};
  }
  const std::string sign = body["operName"] ? body["operName"].name() : "=";
  if (kind == "ANY_SUBLINK" && sign == "=") return membership(body, around, is_filter);
  if (kind == "ALL_SUBLINK" && sign == "<>")
    return {"(NOT " + membership(body, around, false).sql + ")", {Kind::kBool}};
  if (!is_one_of(kind, {"ANY_SUBLINK", "ALL_SUBLINK"})) refuse_node(kind);
  refuse(fmt::format("{} {} with a subquery", abbreviate(sign), kind.substr(0, 3)),
         "Compare with its min() or max().");
}

}  // namespace assay::sql::translation
