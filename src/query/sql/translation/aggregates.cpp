#include "query/sql/translation/aggregates.h"

#include <cmath>
#include <map>

#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/intervals.h"
#include "query/sql/translation/numbers.h"

namespace assay::sql::translation {
namespace {

const std::map<std::string_view, std::string_view>& spreads() {
  static const std::map<std::string_view, std::string_view> functions = {
      {"stddev", "stddevSampStable"},    {"stddev_samp", "stddevSampStable"},
      {"stddev_pop", "stddevPopStable"}, {"variance", "varSampStable"},
      {"var_samp", "varSampStable"},     {"var_pop", "varPopStable"}};
  return functions;
}

// Each argument is made Nullable. ClickHouse then skips NULLs, and gives NULL for no rows.
class AggregateBuilder {
 public:
  AggregateBuilder(const AggregateCall& call, const Aggregator& aggregator, const Locale& locale)
      : call_(call), aggregator_(aggregator), locale_(locale) {}

  std::optional<Value> build() const {
    const std::string& name = call_.name;
    const std::vector<Value>& arguments = call_.arguments;
    if (call_.is_within_group) return of_ordered_set();
    if (name == "count" && arguments.size() <= 1)
      return count(arguments.empty() ? Value{"1", {Kind::kInteger}} : resolved(arguments[0]));
    if (arguments.size() == 2 && name == "string_agg") return string_agg();
    if (arguments.size() == 2) return of_pairs();
    if (arguments.size() != 1) return std::nullopt;
    const Value value = resolved(arguments[0]);
    if (is_one_of(name, {"min", "max"})) return extreme(name, value);
    if (is_one_of(name, {"bool_and", "every", "bool_or"}) && value.kind() == Kind::kBool)
      return extreme(name == "bool_or" ? "max" : "min", value);
    if (name == "bit_or" && is_whole(value.kind()))
      return Value{"toInt64(" + over_rows("groupBitOr", value.sql) + ")", value.type};
    if (!is_number(value.kind()) && value.kind() != Kind::kInterval) return std::nullopt;
    if (name == "sum") return sum(value);
    if (name == "avg") return average(value);
    if (spreads().contains(name) && is_number(value.kind())) return spread(value);
    return std::nullopt;
  }

 private:
  std::string kept(const std::string& sql) const {
    return call_.filter.empty() ? "toNullable(" + sql + ")"
                                : fmt::format("if({}, {}, NULL)", call_.filter, sql);
  }

  std::string over_rows(std::string_view function, const std::string& sql) const {
    return aggregator_(
        fmt::format("{}{}({})", function, call_.is_distinct ? "Distinct" : "", kept(sql)));
  }

  Value count(const Value& value) const {
    const std::string call = call_.is_distinct
                                 ? "uniqExact(" + kept(equality_key(value, "DISTINCT")) + ")"
                             : value.kind() == Kind::kOpaque
                                 ? "count(" + kept("nullIf(isNull(" + value.sql + "), 1)") + ")"
                                 : "count(" + kept(value.sql) + ")";
    // A correlated subquery gives NULL for no rows.
    return {"toInt64(ifNull(" + aggregator_(call) + ", 0))", {Kind::kBigint}};
  }

  Value sum(Value value) const {
    if (value.kind() == Kind::kBigint) value = convert(value, Kind::kNumeric, locale_);
    Value total{over_rows("sum", value.sql), value.type};
    if (value.kind() == Kind::kInteger) total.type.kind = Kind::kBigint;
    total.type.interval = std::min(value.type.interval, Type::Interval::kWithoutMonths);
    return value.kind() == Kind::kReal ? convert({total.sql, {Kind::kFloat}}, Kind::kReal, locale_)
                                       : total;
  }

  Value average(const Value& value) const {
    const Value total = sum(value.kind() == Kind::kReal ? Value{value.sql, {Kind::kFloat}} : value);
    const Value rows{"nullIf(" + count(value).sql + ", 0)", {Kind::kBigint}};
    return arithmetic(is_whole(total.kind()) ? convert(total, Kind::kNumeric, locale_) : total, "/",
                      rows, locale_);
  }

  Value spread(const Value& value) const {
    const std::string doubles = convert(value, Kind::kFloat, locale_).sql;
    const Value result{
        fmt::format("if({} < {}, NULL, {})", count(value).sql, call_.name.ends_with("_pop") ? 1 : 2,
                    over_rows(spreads().at(call_.name), doubles)),
        {Kind::kFloat}};
    return value.kind() <= Kind::kNumeric ? convert(result, Kind::kNumeric, locale_) : result;
  }

  Value extreme(std::string_view function, const Value& value) const {
    const std::string key = ordering_key(value, function, locale_);
    const auto of = [&](const std::string& sql) {
      return aggregator_(fmt::format("{}({})", function, kept(sql)));
    };
    if (value.kind() == Kind::kReal || value.kind() == Kind::kFloat) {
      return {fmt::format("if({}, nan, {})", of("isNaN(" + value.sql + ")"),
                          of(fill("if(isNaN($1), NULL, $1)", {value.sql}))),
              value.type};
    }
    if (key == value.sql) return {of(key), value.type};
    return {aggregator_(fmt::format("arg{}({}, {})", function == "min" ? "Min" : "Max",
                                    kept(value.sql), key)),
            value.type};
  }

  std::optional<Value> of_pairs() const {
    const std::vector<Value>& arguments = call_.arguments;
    if (call_.is_distinct || !std::ranges::all_of(arguments, is_number, &Value::kind))
      return std::nullopt;
    const std::string y = kept(convert(arguments[0], Kind::kFloat, locale_).sql);
    const std::string x = kept(convert(arguments[1], Kind::kFloat, locale_).sql);
    // A row counts only if it has both.
    const auto paired = [](const std::string& one, const std::string& other) {
      return fmt::format("if(isNull({}), NULL, {})", other, one);
    };
    const std::string moments = fmt::format("covarPopStable({}, {})", y, x);
    const auto variance = [&](const std::string& one, const std::string& other) {
      return "nullIf(" + aggregator_("varPopStable(" + paired(one, other) + ")") + ", 0)";
    };
    std::string sql;
    if (call_.name == "covar_pop") {
      sql = aggregator_(moments);
    } else if (call_.name == "covar_samp") {
      sql = fill("($1 * $2 / nullIf($2 - 1, 0))",
                 {aggregator_(moments), aggregator_("count(" + paired(y, x) + ")")});
    } else if (call_.name == "regr_slope") {
      sql = fmt::format("({} / {})", aggregator_(moments), variance(x, y));
    } else if (call_.name == "corr") {
      sql =
          fmt::format("({} / sqrt({} * {}))", aggregator_(moments), variance(x, y), variance(y, x));
    } else {
      return std::nullopt;
    }
    return Value{sql, {Kind::kFloat}};
  }

  // An array of the values that are not NULL, in the call's order.
  std::string sorted(const Value& value) const {
    std::vector<std::string> fields = {kept(value.sql)};
    const auto& order = call_.order;
    const bool is_descending = !order.empty() && order.front().is_descending;
    for (const Ordering& each : order) {
      if (each.is_descending != is_descending)
        refuse(fmt::format("{} with both ASC and DESC", call_.name));
      const std::string key = ordering_key(each.value, call_.name, locale_);
      fields.push_back(fmt::format(
          "{}({})", each.puts_nulls_first == is_descending ? "isNull" : "isNotNull", key));
      fields.push_back(key);
    }
    // PostgreSQL sorts the values to find those that are distinct.
    if (order.empty())
      fields.push_back(call_.is_distinct ? ordering_key(value, call_.name, locale_) : "0");
    std::rotate(fields.begin(), fields.begin() + 1, fields.end());
    const std::string rows = aggregator_(fmt::format(
        "group{}Array(tuple({}))", call_.is_distinct ? "Uniq" : "", join(fields, ", ")));
    const std::string_view sort = is_descending                         ? "arrayReverseSort"
                                  : order.empty() && !call_.is_distinct ? ""
                                                                        : "arraySort";
    return fmt::format(
        "arrayFilter(_item -> isNotNull(_item), arrayMap(_row -> tupleElement(_row, {}), {}({})))",
        fields.size(), sort, rows);
  }

  std::optional<Value> string_agg() const {
    const Value value = resolved(call_.arguments[0]);
    if (!is_text(value.kind())) return std::nullopt;
    return Value{fill("if(empty($1), NULL, arrayStringConcat($1, $2))",
                      {sorted(value), clickhouse::quote_string(constant_text(
                                          call_.arguments[1], "A separator of string_agg"))}),
                 {.kind = Kind::kText, .collation = value.type.collation}};
  }

  std::optional<Value> of_ordered_set() const {
    if (call_.order.size() != 1) return std::nullopt;
    const Value& value = call_.order.front().value;
    if (call_.name == "mode" && call_.arguments.empty()) {
      // The first of the most frequent.
      return Value{fill("$1[indexOf(arrayEnumerateUniq($1), arrayMax(arrayEnumerateUniq($1)))]",
                        {sorted(value)}),
                   value.type};
    }
    if (call_.arguments.size() != 1) return std::nullopt;
    const double fraction =
        parse_number<double>(call_.arguments[0].literal.value_or("")).value_or(-1);
    if (std::isnan(fraction) || fraction < 0 || fraction > 1)
      refuse("A percentile that is no constant from 0 to 1");
    if (call_.name == "percentile_disc") {
      return Value{
          fill(fmt::format("$1[greatest(toInt64(ceil({:.17e} * length($1))), 1)]", fraction),
               {sorted(value)}),
          value.type};
    }
    if (call_.name != "percentile_cont" || !is_number(value.kind())) return std::nullopt;
    const std::string place = fmt::format("({:.17e} * (length($1) - 1))", fraction);
    return Value{
        fill(fmt::format("if({0} = floor({0}), {1}, {1} + ({0} - floor({0})) * ({2} - {1}))", place,
                         "$1[toInt64(floor(" + place + ")) + 1]",
                         "$1[toInt64(ceil(" + place + ")) + 1]"),
             {sorted(convert(value, Kind::kFloat, locale_))}),
        {Kind::kFloat}};
  }

  const AggregateCall& call_;
  const Aggregator& aggregator_;
  const Locale& locale_;
};

}  // namespace

bool is_aggregate(std::string_view name) {
  return spreads().contains(name) ||
         is_one_of(name, {"count", "sum", "avg", "min", "max", "bool_and", "every", "bool_or",
                          "bit_or", "string_agg", "corr", "covar_pop", "covar_samp", "regr_slope",
                          "mode", "percentile_cont", "percentile_disc"});
}

Value aggregate(const AggregateCall& call, const Aggregator& aggregator, const Locale& locale) {
  std::optional<Value> value = AggregateBuilder(call, aggregator, locale).build();
  if (!value) refuse(fmt::format("The aggregate {}{}", call.name, types_of(call.arguments)));
  return std::move(*value);
}

}  // namespace assay::sql::translation
