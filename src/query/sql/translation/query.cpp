#include "query/sql/translation/query.h"

#include "base/text.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/expressions.h"
#include "query/sql/translation/from.h"
#include "query/sql/translation/groups.h"
#include "query/sql/translation/series.h"

namespace assay::sql::translation {
namespace {

using Over = Expressions::Over;

Relation of_body(Node body, Context& context, const OuterLookup& outer, Use use);

bool is_set_operation(Node body) {
  return body["op"].text() != "SETOP_NONE";
}

bool has_any(Node body, std::initializer_list<std::string_view> clauses) {
  return std::ranges::any_of(clauses, [&](auto clause) { return static_cast<bool>(body[clause]); });
}

// A chain of one operation is one list, so that its length costs no depth.
void gather_branches(Node body, Context& context, const OuterLookup& outer,
                     std::vector<Relation>& branches) {
  const Node left = body["larg"];
  if (left["op"].text() == body["op"].text() && left["all"].number() == body["all"].number() &&
      !has_any(left, {"sortClause", "limitCount", "limitOffset", "withClause", "lockingClause"})) {
    gather_branches(left, context, outer, branches);
  } else {
    branches.push_back(of_body(left, context, outer, Use::kRows));
  }
  branches.push_back(of_body(body["rarg"], context, outer, Use::kRows));
}

// The branches, with each column in its common type.
Relation combined(std::span<const Relation> branches, std::string_view operation,
                  Context& context) {
  Relation whole{{}, branches.front().columns};
  std::vector<std::vector<std::string>> items(branches.size());
  for (std::size_t at = 0; at < whole.columns.size(); ++at) {
    std::vector<Value> values;
    for (const Relation& branch : branches) {
      if (branch.columns.size() != whole.columns.size())
        reject(fmt::format("The parts of a {} differ in their number of columns.", operation));
      values.push_back(branch.columns[at].value);
    }
    unify(values, operation, context.locale);
    const Value& column = whole.columns[at].value = {context.new_alias(), values.front().type};
    for (std::size_t row = 0; row < values.size(); ++row) {
      const Value& value = values[row];
      items[row].push_back(fmt::format(
          "toNullable({}) AS {}",
          operation == "UNION ALL" ? value.sql : equality_key(value, operation), column.sql));
    }
  }
  std::vector<std::string> selects;
  for (const Relation& branch : branches) {
    selects.push_back("SELECT " + join(items[selects.size()], ", ") +
                      (branch.sql.empty() ? "" : " FROM (" + branch.sql + ")"));
  }
  whole.sql = join(selects, fmt::format(" {} ", operation));
  return whole;
}

Relation set_operation(Node body, Context& context, const OuterLookup& outer) {
  std::string_view name = body["op"].text();
  consume(name, "SETOP_");
  if (body["all"] && name != "UNION") refuse(fmt::format("{} ALL", name));
  std::vector<Relation> branches;
  gather_branches(body, context, outer, branches);
  return combined(branches, fmt::format("{} {}", name, body["all"] ? "ALL" : "DISTINCT"), context);
}

Relation values_list(Node body, Context& context, const OuterLookup& outer) {
  Scope scope{.outer = outer};
  const Expressions expressions(context, scope, Over::kRows);
  std::vector<Relation> rows;
  for (const Node row : body["valuesLists"].items()) {
    std::vector<Field>& columns = rows.emplace_back().columns;
    for (const Node item : row["List"]["items"].items())
      columns.push_back({{}, fmt::format("column{}", columns.size() + 1), expressions.value(item)});
  }
  return combined(rows, "UNION ALL", context);
}

// One SELECT. Its groups are computed in a subquery, and all that is made of them outside it.
class Select {
 public:
  Select(Node body, Context& context, const OuterLookup& outer, Use use)
      : body_(body),
        context_(context),
        use_(use),
        scope_{.outer = outer, .windows = body["windowClause"]} {}

  Relation build() {
    read_rows();
    if (scope_.is_correlated) return correlated();
    const bool has_groups = is_grouped();
    std::optional<Groups> groups;
    if (has_groups) groups.emplace(body_["groupClause"], targets_, context_, scope_);
    const Expressions expressions(context_, scope_, has_groups ? Over::kGroups : Over::kRows);
    std::vector<Value> values;
    values.reserve(targets_.size());
    for (const Target& target : targets_) values.push_back(target.value(expressions));
    const std::string having =
        body_["havingClause"] ? " WHERE " + expressions.filter(body_["havingClause"]) : "";
    const std::string ending = order_and_limit(expressions, values);
    check_grouping();
    Relation relation = projection(values);
    relation.sql += (groups ? " FROM " + groups->sql(rows_) : rows_) + having + ending;
    return relation;
  }

 private:
  bool is_grouped() const {
    return has_any(body_, {"groupClause", "havingClause"}) ||
           std::ranges::any_of(
               std::array{"targetList", "sortClause", "distinctClause", "windowClause"},
               [&](const char* clause) { return has_aggregate(body_[clause]); });
  }

  void read_rows() {
    if (is_set_operation(body_) || body_["valuesLists"]) {
      const OuterLookup outer = refusing(scope_.outer, "A correlated UNION or VALUES");
      take(as_table(body_["valuesLists"] ? values_list(body_, context_, outer)
                                         : set_operation(body_, context_, outer),
                    {}, context_));
      for (const Field& field : scope_.columns.visible) targets_.push_back({field.name, {}, field});
      return;
    }
    if (reads_series()) return;
    if (body_["fromClause"]) take(from_clause(body_["fromClause"], context_, scope_.outer));
    for (const Node each : body_["targetList"].items()) add_target(each["ResTarget"]);
    if (body_["whereClause"])
      rows_ += " WHERE " + Expressions(context_, scope_, Over::kRows).where(body_["whereClause"]);
  }

  // SELECT generate_series(...), alone or in a cast, is how a calendar is often written.
  bool reads_series() {
    const std::vector<Node> list = body_["targetList"].items();
    if (list.size() != 1 || has_any(body_, {"fromClause", "whereClause"})) return false;
    const Node expression = list.front()["ResTarget"]["val"];
    const Node call = expression["TypeCast"] ? expression["TypeCast"]["arg"] : expression;
    if (call["FuncCall"]["funcname"].name() != "generate_series") return false;
    take(as_table(series(call, context_, scope_.outer), {}, context_));
    add_target(list.front()["ResTarget"]);
    Value value = scope_.columns.visible.front().value;
    if (expression["TypeCast"])
      value = cast(value, expression["TypeCast"]["typeName"], context_.locale);
    targets_.front() = {targets_.front().name, {}, {.value = std::move(value)}};
    return true;
  }

  void take(Tables tables) {
    rows_ = " FROM " + tables.sql;
    scope_.columns = std::move(tables.columns);
  }

  void add_target(Node target) {
    const Node expression = target["val"];
    const std::vector<std::string> name = expression["ColumnRef"]["fields"].names();
    if (name.empty() || name.back() != "*") {
      targets_.push_back(
          {target["name"] ? std::string(target["name"].text()) : default_name(expression),
           expression});
      return;
    }
    const std::size_t before = targets_.size();
    for (const Field& field :
         name.size() == 1 ? scope_.columns.visible : scope_.columns.qualified) {
      if (name.size() == 1 || field.table == name[name.size() - 2])
        targets_.push_back({field.name, {}, field});
    }
    if (targets_.size() == before)
      reject(fmt::format("{} names no table.", abbreviate(join(name, "."))));
  }

  // ClickHouse gives NULL for a correlated subquery without rows, whatever it would compute of
  // none. So each aggregate is a subquery of its own, and the rest is computed outside.
  Relation correlated() {
    if (has_any(body_, {"groupClause", "havingClause", "limitOffset", "distinctClause"}) ||
        (use_ == Use::kValue && body_["limitCount"]) || (use_ == Use::kExists && is_grouped()) ||
        (body_["limitCount"] && count_of("limitCount") == 0)) {
      refuse("A correlated subquery with GROUP BY, HAVING, DISTINCT or LIMIT",
             "Write it as a join, or with a window function.");
    }
    if (use_ == Use::kExists) return {"SELECT 1" + rows_};
    scope_.aggregator = [&](const std::string& call) {
      return fmt::format("(SELECT {}{})", call, rows_);
    };
    const bool is_aggregated = is_grouped();
    Relation relation;
    for (const Target& target : targets_) {
      Value value = resolved(
          target.value(Expressions(context_, scope_, is_aggregated ? Over::kGroups : Over::kRows)));
      if (value.sql.find(" OVER (") != std::string::npos)
        refuse("A window function in a correlated subquery");
      if (!is_aggregated) {
        value.sql = failing_if(scope_.aggregator("count()") + " > 1",
                               "more than one row returned by a subquery used as an expression",
                               scope_.aggregator("any(toNullable(" + value.sql + "))"));
      }
      relation.columns.push_back({{}, target.name, std::move(value)});
    }
    check_grouping();
    return relation;
  }

  void check_grouping() const {
    const std::string& name = scope_.ungrouped;
    if (name.empty()) return;
    // To ClickHouse, the name of sum(x) AS x is that sum.
    if (context_.output_names.contains(name))
      throw NotPostgres(fmt::format(
          "PostgreSQL takes {} for the column, which is not in the GROUP BY, and not for the alias",
          abbreviate(name)));
    reject(fmt::format("The column {} must be in the GROUP BY, or inside an aggregate.",
                       abbreviate(name)));
  }

  // A number is a column of the result, and so is its name.
  Value sort_key(Node node, const Expressions& expressions, std::span<const Value> values) const {
    const std::optional<std::size_t> place = target_named(node, targets_);
    return resolved(place ? values[*place] : expressions.value(node));
  }

  std::optional<std::int64_t> count_of(std::string_view clause) const {
    if (!body_[clause]) return std::nullopt;
    Scope empty{.outer = scope_.outer};
    const Value count = Expressions(context_, empty, Over::kRows).value(body_[clause]);
    if (count.is_null()) return std::nullopt;
    const std::int64_t number = whole_constant(count, "A LIMIT or OFFSET");
    if (number < 0) reject("LIMIT and OFFSET must not be negative.");
    return number;
  }

  std::string order_and_limit(const Expressions& expressions, std::span<const Value> values) const {
    std::vector<Ordering> orderings;
    for (const Node each : body_["sortClause"].items()) {
      const Node sort_by = each["SortBy"];
      orderings.push_back(
          Expressions::ordering(sort_by, sort_key(sort_by["node"], expressions, values)));
    }
    std::string sql = orderings.empty() ? "" : " ORDER BY " + order_by(orderings, context_.locale);
    std::vector<std::string> keys;
    for (const Node each : body_["distinctClause"].items()) {
      if (!each.kind().empty())
        keys.push_back(equality_key(sort_key(each, expressions, values), "DISTINCT ON"));
    }
    if (!keys.empty()) sql += " LIMIT 1 BY " + join(keys, ", ");
    if (body_["limitOption"].text() == "LIMIT_OPTION_WITH_TIES") refuse("WITH TIES");
    const std::optional<std::int64_t> limit = count_of("limitCount");
    const std::optional<std::int64_t> offset = count_of("limitOffset");
    if (!limit && !offset) return sql;
    // ClickHouse adds the two, so the limit leaves room.
    constexpr std::int64_t kAllRows = INT64_MAX / 2;
    return fmt::format("{} LIMIT {} OFFSET {}", sql, limit.value_or(kAllRows), offset.value_or(0));
  }

  Relation projection(std::span<const Value> values) const {
    const std::vector<Node> distinct = body_["distinctClause"].items();
    const bool is_distinct = !distinct.empty() && distinct.front().kind().empty();
    if (values.empty() && use_ != Use::kExists) refuse("A SELECT without columns");
    Relation relation;
    std::vector<std::string> items;
    for (const Value& given : values) {
      Value value = resolved(given);
      if (is_distinct) value.sql = equality_key(value, "DISTINCT");
      // A string or NULL may still get its type from a UNION.
      Value column{context_.new_alias(), given.type};
      if (given.kind() == Kind::kUnknown) column.literal = given.literal;
      const std::string sql = use_ == Use::kResult            ? shown(value)
                              : value.kind() == Kind::kOpaque ? value.sql
                                                              : "toNullable(" + value.sql + ")";
      items.push_back(sql + " AS " + column.sql);
      if (use_ == Use::kRows && !is_distinct && items.size() > 1 &&
          !targets_[relation.columns.size()].expression)
        context_.make_optional(items.back());
      relation.columns.push_back({{}, targets_[relation.columns.size()].name, std::move(column)});
    }
    relation.sql = fmt::format("SELECT {}{}", is_distinct ? "DISTINCT " : "",
                               items.empty() ? "1" : join(items, ", "));
    return relation;
  }

  Node body_;
  Context& context_;
  Use use_;
  Scope scope_;
  std::vector<Target> targets_;
  std::string rows_;  // Its FROM and WHERE.
};

void declare(Node with, Context& context, const OuterLookup& outer) {
  with.allow_only({"ctes"});
  for (const Node each : with["ctes"].items()) {
    const Node entry = each["CommonTableExpr"];
    entry.allow_only({"ctename", "aliascolnames", "ctematerialized", "ctequery"});
    Relation relation =
        query(entry["ctequery"], context, refusing(outer, "A correlated WITH query"));
    rename(relation.columns, entry["aliascolnames"]);
    relation.sql = context.hoist(relation.sql);
    context.common_tables.emplace_back(entry["ctename"].text(), std::move(relation));
  }
}

Relation of_body(Node body, Context& context, const OuterLookup& outer, Use use) {
  body.allow_only({"withClause", "distinctClause", "targetList", "fromClause", "whereClause",
                   "groupClause", "havingClause", "windowClause", "valuesLists", "sortClause",
                   "limitOffset", "limitCount", "limitOption", "op", "all", "larg", "rarg"});
  const std::size_t in_sight = context.common_tables.size();
  declare(body["withClause"], context, outer);
  Relation relation = Select(body, context, outer, use).build();
  context.common_tables.resize(in_sight);
  return relation;
}

}  // namespace

Relation query(Node statement, Context& context, const OuterLookup& outer, Use use) {
  if (statement.kind() != "SelectStmt") refuse_node(statement.kind());
  return of_body(statement.body(), context, outer, use);
}

OuterLookup refusing(OuterLookup outer, std::string_view construct) {
  return [outer = std::move(outer), construct](std::span<const std::string> name) {
    if (outer(name)) refuse(construct, "Write it as a join, or with EXISTS.");
    return std::optional<Value>();
  };
}

}  // namespace assay::sql::translation
