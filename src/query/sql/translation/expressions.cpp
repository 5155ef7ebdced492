#include "query/sql/translation/expressions.h"

#include "base/text.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/intervals.h"
#include "query/sql/translation/numbers.h"
#include "query/sql/translation/subqueries.h"
#include "query/sql/translation/texts.h"
#include "query/sql/translation/times.h"

namespace assay::sql::translation {
namespace {

Value boolean(std::string sql) {
  return {std::move(sql), {Kind::kBool}};
}

Value negated_if(bool is_negated, const Value& truth) {
  return is_negated ? boolean("(NOT " + truth.sql + ")") : truth;
}

// The items of an array's text, such as {a,"b c",NULL}.
std::vector<Value> read_array(std::string_view text) {
  text = trim(text);
  if (!text.ends_with('}') || !consume(text, "{")) refuse("That form of an array");
  std::vector<Value> items;
  for (text = trim(text); text.size() > 1; text = trim(text)) {
    std::string item;
    const bool is_quoted = consume(text, "\"");
    const std::string_view endings = is_quoted ? "\"" : ",}";
    while (text.size() > 1 && !contains(endings, text.front())) {
      if (!is_quoted && contains(std::string_view("{\"\\"), text.front()))
        refuse("That form of an array");
      consume(text, "\\");
      item += text.front();
      text.remove_prefix(1);
    }
    consume(text, "\"");
    text = trim(text);
    consume(text, ",");
    const bool is_null = !is_quoted && equals_ignoring_case(trim(item), "null");
    items.push_back(is_null ? Value{"NULL"} : text_constant(is_quoted ? item : trim(item)));
  }
  return items;
}

}  // namespace

bool has_aggregate(Node node) {
  const Node call = node["FuncCall"];
  if (call && !call["over"] && is_aggregate(call["funcname"].name())) return true;
  return std::ranges::any_of(node.items(), has_aggregate) ||
         std::ranges::any_of(node.members(), [](const auto& member) {
           return member.first != "subselect" && has_aggregate(member.second);
         });
}

const Scope::Key* Expressions::key_of(Node node) const {
  if (over_ == Over::kRows || scope_.keys.empty()) return nullptr;
  const auto key =
      std::ranges::find(scope_.keys, fingerprint(node, scope_.columns), &Scope::Key::fingerprint);
  return key == scope_.keys.end() ? nullptr : &*key;
}

Value Expressions::target(Node node) const {
  const Scope::Key* key = key_of(node);
  return key == nullptr ? value(node) : key->value;
}

Value Expressions::value(Node node) const {
  if (const Scope::Key* key = node["A_Const"] || node["ParamRef"] ? nullptr : key_of(node))
    return key->value;
  Value result = compute(node);
  // Some constructs repeat an operand, so nesting can multiply the text.
  constexpr std::size_t kMaxBytes = std::size_t{256} << 10U;
  if (result.sql.size() > kMaxBytes) {
    throw Error(ErrorCode::kTooLarge, "An expression is too large to run over a cube.",
                "Name its inner parts in a WITH clause.");
  }
  return result;
}

Value Expressions::value(const Field& field) const {
  if (over_ == Over::kRows) return field.value;
  const auto key = std::ranges::find(scope_.keys, field.value.sql, &Scope::Key::fingerprint);
  if (key != scope_.keys.end()) return key->value;
  if (scope_.ungrouped.empty()) scope_.ungrouped = field.name;
  return field.value;
}

Value Expressions::compute(Node node) const {
  const std::string_view kind = node.kind();
  const Node body = node.body();
  if (kind == "ColumnRef") return column(body);
  if (kind == "A_Const") return constant(body);
  if (kind == "ParamRef") return parameter(body);
  if (kind == "SQLValueFunction") return clock(body);
  if (kind == "BoolExpr") return logic(body);
  if (kind == "SubLink") return subquery(body, inner(), is_filter_);
  Expressions strict = inner();
  strict.may_correlate_ = may_correlate_;
  if (kind == "TypeCast") return strict.type_cast(body);
  if (kind == "A_Expr") return strict.operation(body);
  if (is_one_of(kind, {"NullTest", "BooleanTest"})) return inner().test(kind, body);
  if (kind == "CaseExpr") return inner().choice(body);
  if (is_one_of(kind, {"CoalesceExpr", "MinMaxExpr"})) return inner().first_fit(kind, body);
  if (kind == "FuncCall") return inner().call(body);
  if (kind == "GroupingFunc") return grouping(body);
  refuse_node(kind);
}

std::vector<Value> Expressions::values(Node list) const {
  std::vector<Value> all;
  for (const Node item : list["List"] ? list["List"]["items"].items() : list.items())
    all.push_back(value(item));
  return all;
}

std::string Expressions::truth(Node node) const {
  const Value condition = value(node);
  // ClickHouse takes any number for a condition.
  if (condition.kind() != Kind::kBool && condition.kind() != Kind::kUnknown)
    throw NotPostgres(
        fmt::format("PostgreSQL takes no {} as a condition", name_of(condition.type)));
  return convert(condition, Kind::kBool, locale_).sql;
}

std::string Expressions::filter(Node node) const {
  Expressions filtering = *this;
  filtering.is_filter_ = true;
  return filtering.truth(node);
}

std::string Expressions::where(Node node) const {
  Expressions correlating = *this;
  correlating.may_correlate_ = true;
  return correlating.filter(node);
}

Ordering Expressions::ordering(Node sort_by, const Value& value) {
  sort_by.allow_only({"node", "sortby_dir", "sortby_nulls"});
  const bool is_descending = sort_by["sortby_dir"].text() == "SORTBY_DESC";
  const std::string_view nulls = sort_by["sortby_nulls"].text();
  return {resolved(value), is_descending,
          nulls == "SORTBY_NULLS_DEFAULT" ? is_descending : nulls == "SORTBY_NULLS_FIRST"};
}

OuterLookup Expressions::lookup() const {
  return [*this](std::span<const std::string> name) -> std::optional<Value> {
    if (const Field* field = scope_.columns.find(name)) return value(*field);
    if (scope_.outer(name)) refuse("A column of a query two levels further out");
    return std::nullopt;
  };
}

Value Expressions::column(Node body) const {
  const std::vector<std::string> name = body["fields"].names();
  if (const Field* field = scope_.columns.find(name)) return value(*field);
  std::optional<Value> outer = scope_.outer(name);
  if (!outer) unknown_column(name, scope_, context_);
  if (!may_correlate_) {
    refuse("A subquery that names an outer column anywhere but in a plain comparison of its WHERE",
           "Write it as a join.");
  }
  scope_.is_correlated = true;
  return std::move(*outer);
}

Value Expressions::constant(Node body) const {
  if (body["isnull"]) return {"NULL"};
  if (body["boolval"]) return boolean(body["boolval"]["boolval"].number() != 0 ? "true" : "false");
  if (body["ival"]) return number_constant(std::to_string(body["ival"]["ival"].number()));
  if (body["fval"]) return number_constant(body["fval"]["fval"].text());
  if (!body["sval"]) refuse("A string of bits");
  return text_constant(body["sval"]["sval"].text());
}

Value Expressions::parameter(Node body) const {
  const auto number = static_cast<std::size_t>(body["number"].number());
  if (number == 0 || number > context_.parameters.size())
    reject(fmt::format("There is no parameter ${}.", number));
  const std::optional<std::string>& text = context_.parameters[number - 1];
  return text ? text_constant(*text) : Value{"NULL"};
}

Value Expressions::clock(Node body) const {
  std::string_view name = body["op"].text();
  consume(name, "SVFOP_");
  if (!is_one_of(name, {"CURRENT_DATE", "LOCALTIMESTAMP", "CURRENT_TIMESTAMP"})) refuse(name);
  const Kind kind = name == "CURRENT_DATE"     ? Kind::kDate
                    : name == "LOCALTIMESTAMP" ? Kind::kTimestamp
                                               : Kind::kInstant;
  return to_time(now(locale_), kind, locale_);
}

Value Expressions::type_cast(Node body) const {
  const std::string type = body["typeName"]["names"].name();
  const Node inside = body["arg"]["A_Expr"];
  const std::string sign = inside["kind"].text() == "AEXPR_OP" ? inside["name"].name() : "";
  // (n || ' days')::interval is the usual way to write n * interval '1 day'.
  if (type == "interval" && sign == "||" && !body["typeName"]["typmods"]) {
    const Value count = value(inside["lexpr"]);
    const std::string unit(trim(value(inside["rexpr"]).literal.value_or("")));
    if (is_whole(count.kind()) && !unit.empty() && std::ranges::all_of(unit, is_letter))
      return scale_interval(interval_constant("1 " + unit), "*", count);
  }
  const Value given = value(body["arg"]);
  // Rounding the fraction that / keeps would give a whole number that PostgreSQL does not.
  if (is_one_of(type, {"int2", "int4", "int8"}) && given.whole_quotient) {
    if (sign == "/") --context_.kept_fractions;
    return cast({*given.whole_quotient, {Kind::kBigint}}, body["typeName"], locale_);
  }
  return cast(given, body["typeName"], locale_);
}

Value Expressions::logic(Node body) const {
  const std::string_view operation = body["boolop"].text();
  Expressions operands = inner();
  operands.is_filter_ = is_filter_ && operation != "NOT_EXPR";
  operands.may_correlate_ = may_correlate_ && is_filter_ && operation == "AND_EXPR";
  std::vector<std::string> parts;
  for (const Node operand : body["args"].items()) parts.push_back(operands.truth(operand));
  if (operation == "NOT_EXPR") return negated_if(true, boolean(parts.at(0)));
  return boolean("(" + join(parts, operation == "AND_EXPR" ? " AND " : " OR ") + ")");
}

Value Expressions::test(std::string_view kind, Node body) const {
  const std::string_view wanted = body[kind == "NullTest" ? "nulltesttype" : "booltesttype"].text();
  const std::string sql = kind == "NullTest" ? value(body["arg"]).sql : truth(body["arg"]);
  const std::string_view pattern = wanted.ends_with("TRUE")    ? "ifNull($1, false)"
                                   : wanted.ends_with("FALSE") ? "ifNull(NOT $1, false)"
                                                               : "isNull($1)";
  return negated_if(wanted.starts_with("IS_NOT"), boolean(fill(pattern, {sql})));
}

Value Expressions::plain_operation(const std::string& sign, Node body) const {
  const Value right = value(body["rexpr"]);
  if (!body["lexpr"]) {
    if (is_one_of(sign, {"+", "-"}) && (is_number(right.kind()) || right.kind() == Kind::kInterval))
      return sign == "+" ? right : negative(right, locale_);
    refuse(fmt::format("The operator {} for {}", abbreviate(sign), name_of(right.type)));
  }
  const Value left = value(body["lexpr"]);
  if (is_comparison(sign)) return compare(left, sign, right, locale_);
  if (is_one_of(sign, {"+", "-", "*", "/", "%", "^"})) {
    Value result = arithmetic(left, sign, right, locale_);
    if (sign == "/" && result.whole_quotient) ++context_.kept_fractions;
    return result;
  }
  if (auto text = text_operator(left, sign, right, locale_)) return std::move(*text);
  refuse(
      fmt::format("The operator {} for {}", abbreviate(sign), types_of(std::array{left, right})));
}

std::vector<Value> Expressions::array_items(Node array) const {
  if (array["A_ArrayExpr"]) return values(array["A_ArrayExpr"]["elements"]);
  const Node type = array["TypeCast"]["typeName"];
  if (!type["arrayBounds"]) return read_array(constant_text(value(array), "An array"));
  std::vector<Value> items = array_items(array["TypeCast"]["arg"]);
  for (Value& item : items) item = cast_item(item, type, locale_);
  return items;
}

Value Expressions::quantified(const std::string& sign, Node body) const {
  const bool is_any = body["kind"].text() == "AEXPR_OP_ANY";
  const Value left = value(body["lexpr"]);
  const std::vector<Value> items = array_items(body["rexpr"]);
  if (sign == (is_any ? "=" : "<>")) return negated_if(!is_any, is_among(left, items, locale_));
  std::vector<std::string> tests = {is_any ? "false" : "true"};
  for (const Value& item : items) {
    const std::optional<Value> test = is_comparison(sign)
                                          ? compare(left, sign, item, locale_)
                                          : text_operator(left, sign, item, locale_);
    if (!test) refuse(fmt::format("ANY or ALL with {}", abbreviate(sign)));
    tests.push_back(test->sql);
  }
  return boolean("(" + join(tests, is_any ? " OR " : " AND ") + ")");
}

Value Expressions::operation(Node body) const {
  const std::string_view kind = body["kind"].text();
  const std::string sign = body["name"].name();
  if (is_one_of(kind, {"AEXPR_OP", "AEXPR_LIKE", "AEXPR_ILIKE"}))
    return plain_operation(sign, body);
  if (kind == "AEXPR_BETWEEN" || kind == "AEXPR_NOT_BETWEEN") {
    const Expressions operands = kind == "AEXPR_BETWEEN" ? *this : inner();
    const Value tested = operands.value(body["lexpr"]);
    const std::vector<Value> ends = operands.values(body["rexpr"]);
    // ClickHouse's Parquet reader fails on two conditions that share a computed operand.
    const bool is_computed = !body["lexpr"]["ColumnRef"];
    return negated_if(kind != "AEXPR_BETWEEN",
                      boolean(fmt::format("{}({} AND {})", is_computed ? "toBool" : "",
                                          compare(tested, ">=", ends[0], locale_).sql,
                                          compare(tested, "<=", ends[1], locale_).sql)));
  }
  if (is_one_of(kind, {"AEXPR_OP_ANY", "AEXPR_OP_ALL"})) return inner().quantified(sign, body);
  if (!is_one_of(kind, {"AEXPR_IN", "AEXPR_NULLIF", "AEXPR_DISTINCT", "AEXPR_NOT_DISTINCT"}))
    refuse_node(kind);
  const Value left = inner().value(body["lexpr"]);
  if (kind == "AEXPR_IN")
    return negated_if(sign == "<>", is_among(left, inner().values(body["rexpr"]), locale_));
  const Value right = inner().value(body["rexpr"]);
  if (kind == "AEXPR_NULLIF") return null_if(left, right, locale_);
  return negated_if(kind == "AEXPR_DISTINCT", is_same(left, right, locale_));
}

Value Expressions::choice(Node body) const {
  const std::optional<Value> tested =
      body["arg"] ? std::optional(value(body["arg"])) : std::nullopt;
  std::vector<std::string> conditions;
  std::vector<Value> results;
  for (const Node branch : body["args"].items()) {
    const Node condition = branch["CaseWhen"]["expr"];
    conditions.push_back(tested ? compare(*tested, "=", value(condition), locale_).sql
                                : filter(condition));
    results.push_back(value(branch["CaseWhen"]["result"]));
  }
  results.push_back(body["defresult"] ? value(body["defresult"]) : Value{"NULL"});
  unify(results, "CASE", locale_);
  std::string sql = "multiIf(";
  for (std::size_t at = 0; at < conditions.size(); ++at)
    sql += fmt::format("{}, {}, ", conditions[at], results[at].sql);
  return {sql + results.back().sql + ")", results.back().type};
}

Value Expressions::first_fit(std::string_view kind, Node body) const {
  std::vector<Value> all = values(body["args"]);
  unify(all, kind == "CoalesceExpr" ? "COALESCE" : "GREATEST or LEAST", locale_);
  const Type& type = all.front().type;
  if (kind == "CoalesceExpr") return {"coalesce(" + join(sql_of(all), ", ") + ")", type};
  const Value is_better =
      compare({"$2", type}, body["op"].text() == "IS_GREATEST" ? ">" : "<", {"$1", type}, locale_);
  const std::string pattern = fmt::format("if(isNull($1) OR {}, $2, $1)", is_better.sql);
  std::string best = all.front().sql;
  for (const Value& next : std::span(all).subspan(1)) best = fill(pattern, {best, next.sql});
  return {best, type};
}

AggregateCall Expressions::read_call(Node body) const {
  AggregateCall call{.name = body["funcname"].name(),
                     .arguments = values(body["args"]),
                     .is_distinct = static_cast<bool>(body["agg_distinct"]),
                     .filter = body["agg_filter"] ? filter(body["agg_filter"]) : "",
                     .is_within_group = static_cast<bool>(body["agg_within_group"])};
  for (const Node each : body["agg_order"].items())
    call.order.push_back(ordering(each["SortBy"], value(each["SortBy"]["node"])));
  return call;
}

Window Expressions::window(Node definition) const {
  const auto named = [&](std::string_view name) {
    for (const Node each : scope_.windows.items()) {
      const Node other = each["WindowDef"];
      // A definition sees only those before it, so none can refer to itself.
      const bool is_before = !definition["name"] || !definition["refname"] ||
                             other["location"].number() < definition["location"].number();
      if (other["name"].text() == name && is_before) return other;
    }
    reject(fmt::format("There is no window {}.", abbreviate(name)));
  };
  // OVER w has the name of its definition, and another place in the text.
  if (definition["name"] && !definition["refname"]) definition = named(definition["name"].text());
  Window result = definition["refname"] ? window(named(definition["refname"].text())) : Window();
  for (const Value& key : values(definition["partitionClause"]))
    result.partition.push_back(resolved(key));
  for (const Node each : definition["orderClause"].items())
    result.order.push_back(ordering(each["SortBy"], value(each["SortBy"]["node"])));
  result.frame = definition["frameOptions"].number();
  if (definition["startOffset"]) result.start = value(definition["startOffset"]);
  if (definition["endOffset"]) result.end = value(definition["endOffset"]);
  return result;
}

Value Expressions::call(Node body) const {
  body.allow_only({"funcname", "args", "funcformat", "over", "agg_order", "agg_filter", "agg_star",
                   "agg_distinct", "agg_within_group"});
  if (body["over"]) return over_window(read_call(body), window(body["over"]), locale_);
  const std::string name = body["funcname"].name();
  if (is_aggregate(name)) {
    if (over_ == Over::kRows) reject(fmt::format("The aggregate {} is not allowed here.", name));
    return aggregate(Expressions(context_, scope_, Over::kRows).read_call(body), scope_.aggregator,
                     locale_);
  }
  const AggregateCall given = read_call(body);
  if (!given.is_distinct && given.filter.empty() && given.order.empty()) {
    for (const auto family : {number_function, text_function, time_function}) {
      if (auto result = family(name, given.arguments, locale_)) return std::move(*result);
    }
  }
  refuse(fmt::format("The function {}{}", abbreviate(name), types_of(given.arguments)));
}

Value Expressions::grouping(Node body) const {
  std::string bits = "0";
  for (const Node argument : body["args"].items()) {
    const Scope::Key* key = key_of(argument);
    if (key == nullptr) reject("The arguments of GROUPING must be in the GROUP BY.");
    bits = fmt::format("({} * 2 + toInt64({}))", bits,
                       scope_.aggregator("grouping(" + key->alias + ")"));
  }
  return {bits, {Kind::kInteger}};
}

}  // namespace assay::sql::translation
