#include "query/sql/translation/from.h"

#include <ranges>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/expressions.h"
#include "query/sql/translation/query.h"
#include "query/sql/translation/series.h"

namespace assay::sql::translation {
namespace {

void append(std::vector<Field>& fields, std::span<const Field> more) {
  fields.insert(fields.end(), more.begin(), more.end());
}

Tables named(std::string sql, std::vector<Field> fields, std::string_view name) {
  for (Field& field : fields) field.table = name;
  return {std::move(sql), {fields, fields}};
}

// `source` is a name or a query in brackets.
Tables of_columns(const std::string& source, std::vector<Field> columns, std::string_view name,
                  Context& context) {
  const std::string alias = context.new_alias();
  for (Field& column : columns)
    column.value = {alias + "." + column.value.sql, resolved(column.value).type};
  return named(source + " AS " + alias, std::move(columns), name);
}

bool equates_sides(Node condition, const Tables& left, const Tables& right) {
  if (condition["BoolExpr"]["boolop"].text() == "AND_EXPR") {
    return std::ranges::any_of(condition["BoolExpr"]["args"].items(),
                               [&](Node part) { return equates_sides(part, left, right); });
  }
  const Node test = condition["A_Expr"];
  const auto is_of = [&](const char* operand, const Tables& side) {
    const Field* field = side.columns.find(test[operand]["ColumnRef"]["fields"].names());
    // Floats are compared with a test for NaN, which is no equality.
    return field != nullptr && field->value.kind() != Kind::kFloat &&
           field->value.kind() != Kind::kReal;
  };
  return test["kind"].text() == "AEXPR_OP" && test["name"].name() == "=" &&
         ((is_of("lexpr", left) && is_of("rexpr", right)) ||
          (is_of("lexpr", right) && is_of("rexpr", left)));
}

class Reader {
 public:
  Reader(Context& context, const OuterLookup& outer)
      : context_(context), outer_(refusing(outer, "A column of an outer query inside FROM")) {}

  // ClickHouse joins from left to right, and takes no brackets.
  Tables list(Node items) {
    std::optional<Tables> all;
    for (const Node item : items.items()) {
      follows_comma_ = all.has_value();
      Tables next = read(item);
      if (!all) {
        all = std::move(next);
        continue;
      }
      all->sql += " CROSS JOIN " + next.sql;
      append(all->columns.qualified, next.columns.qualified);
      append(all->columns.visible, next.columns.visible);
    }
    return std::move(all).value_or(Tables());
  }

 private:
  Tables read(Node node) {
    const Node body = node.body();
    if (node["JoinExpr"]) return join_of(body);
    if (node["RangeVar"]) return table(body);
    if (!node["RangeSubselect"] && !node["RangeFunction"]) refuse_node(node.kind());
    body.allow_only({"subquery", "functions", "alias"});
    const std::string_view name = body["alias"]["aliasname"].text();
    Relation rows = body["subquery"] ? query(body["subquery"], context_, outer_)
                                     : function(body["functions"].items().at(0), name);
    rename(rows.columns, body["alias"]["colnames"]);
    return as_table(std::move(rows), name, context_);
  }

  Relation function(Node entry, std::string_view alias) {
    const Node call = entry["List"]["items"].items().at(0);
    Relation rows = series(call, context_, outer_);
    if (!alias.empty()) rows.columns.front().name = alias;
    return rows;
  }

  Tables table(Node body) {
    body.allow_only({"schemaname", "relname", "inh", "relpersistence", "alias"});
    const TableName wanted{std::string(body["schemaname"].text()),
                           std::string(body["relname"].text())};
    const std::string_view name = body["alias"] ? body["alias"]["aliasname"].text() : wanted.table;
    for (const auto& [own, relation] : std::views::reverse(context_.common_tables)) {
      if (!wanted.database.empty() || own != wanted.table) continue;
      std::vector<Field> columns = relation.columns;
      rename(columns, body["alias"]["colnames"]);
      return of_columns(relation.sql, std::move(columns), name, context_);
    }
    const auto found = std::ranges::find(context_.tables, wanted, &Table::name);
    if (found == context_.tables.end())
      throw ForeignTable(fmt::format("{} is no cube", abbreviate(wanted.table)));
    const std::string alias = context_.new_alias();
    std::vector<Field> fields;
    for (const Column& column : found->columns) {
      fields.push_back({{},
                        column.name,
                        read_column(alias + "." + clickhouse::quote_name(column.name), column)});
    }
    rename(fields, body["alias"]["colnames"]);
    return named(clickhouse::quote_table(wanted) + " AS " + alias, std::move(fields), name);
  }

  // Takes the columns of USING out of both sides, and adds each once to `joined`.
  std::string merge(std::span<const std::string> names, std::string_view kind, Columns& left,
                    Columns& right, Columns& joined) const {
    std::vector<std::string> tests;
    for (const std::string& name : names) {
      const auto take = [&](Columns& side) {
        const Field* field = side.find({&name, 1});
        if (field == nullptr)
          reject(fmt::format("The column {} of USING is not in both tables.", abbreviate(name)));
        Value value = field->value;
        std::erase_if(side.visible, [&](const Field& each) { return each.name == name; });
        return value;
      };
      std::array sides{take(left), take(right)};
      tests.push_back(compare(sides[0], "=", sides[1], context_.locale).sql);
      unify(sides, "USING", context_.locale);
      if (kind == "FULL")
        sides[0].sql = fmt::format("coalesce({}, {})", sides[0].sql, sides[1].sql);
      joined.visible.push_back({{}, name, sides.at(kind == "RIGHT" ? 1 : 0)});
    }
    return join(tests, " AND ");
  }

  Tables join_of(Node body) {
    body.allow_only({"jointype", "isNatural", "larg", "rarg", "usingClause", "quals"});
    std::string_view kind = body["jointype"].text();
    consume(kind, "JOIN_");
    if (body["rarg"]["JoinExpr"] || (follows_comma_ && is_one_of(kind, {"RIGHT", "FULL"})))
      refuse("A join that is the right side of another", "Make it a subquery.");
    Tables left = read(body["larg"]);
    Tables right = read(body["rarg"]);
    std::vector<std::string> shared = body["usingClause"].names();
    for (const Field& field : left.columns.visible) {
      if (body["isNatural"] && right.columns.find({&field.name, 1}) != nullptr)
        shared.push_back(field.name);
    }
    Scope scope{.outer = outer_};
    std::string condition = merge(shared, kind, left.columns, right.columns, scope.columns);
    for (const Tables* side : {&left, &right}) {
      append(scope.columns.qualified, side->columns.qualified);
      append(scope.columns.visible, side->columns.visible);
    }
    if (body["quals"])
      condition = Expressions(context_, scope, Expressions::Over::kRows).filter(body["quals"]);
    // ClickHouse's outer join needs an equality of its sides, so it gets one that always holds.
    if (kind != "INNER" && shared.empty() && body["quals"] &&
        !equates_sides(body["quals"], left, right)) {
      condition = fmt::format("isNull({}) * 0 = isNull({}) * 0 AND {}",
                              left.columns.qualified.front().value.sql,
                              right.columns.qualified.front().value.sql, condition);
    }
    const std::string sql = condition.empty() && kind == "INNER"
                                ? fmt::format("{} CROSS JOIN {}", left.sql, right.sql)
                                : fmt::format("{} ALL {} JOIN {} ON {}", left.sql, kind, right.sql,
                                              condition.empty() ? "true" : condition);
    return {sql, std::move(scope.columns)};
  }

  Context& context_;
  OuterLookup outer_;
  bool follows_comma_ = false;
};

}  // namespace

Tables from_clause(Node list, Context& context, const OuterLookup& outer) {
  return Reader(context, outer).list(list);
}

Tables as_table(Relation relation, std::string_view name, Context& context) {
  return of_columns("(" + relation.sql + ")", std::move(relation.columns), name, context);
}

void rename(std::vector<Field>& columns, Node names) {
  std::vector<std::string> given = names.names();
  if (given.size() > columns.size()) reject("An alias names more columns than there are.");
  for (std::size_t at = 0; at < given.size(); ++at) columns[at].name = std::move(given[at]);
}

}  // namespace assay::sql::translation
