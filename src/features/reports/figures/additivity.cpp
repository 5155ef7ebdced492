#include "features/reports/figures/additivity.h"

#include <set>

#include "base/text.h"
#include "features/reports/figures/column_names.h"
#include "features/reports/figures/select_lists.h"
#include "query/warehouse/grouping.h"
#include "query/warehouse/inputs.h"

namespace assay::reports {
namespace {

using Weight = Objection::Weight;
using WordList = std::initializer_list<std::string_view>;
using sql::clickhouse::tokenize;

constexpr int kDeepestExpression = 200;

Objection heavier(Objection a, Objection b) {
  return b.weight > a.weight ? std::move(b) : std::move(a);
}

bool has_word(const std::vector<std::string>& words, WordList wanted) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return contains(wanted, word); });
}

bool starts_with_any(std::string_view text, WordList starts) {
  return std::ranges::any_of(starts, [&](std::string_view each) { return text.starts_with(each); });
}

// What any name says of its values, whether it is an alias or a source's column.
Objection by_any_name(std::string_view name, bool spans_periods) {
  const std::vector<std::string> words = words_of_column(name);
  const auto named = [&](Weight weight, const char* what) {
    return Objection{weight, "the name " + abbreviate(name) + " suggests " + what};
  };
  if (has_word(words, {"%", "pct", "percent", "percentage", "ratio", "rate", "bps", "pp"}))
    return named(Weight::kCertain, "a ratio");
  if (has_word(words, {"avg", "average", "mean", "median", "stddev", "p50", "p90", "p95", "p99"}))
    return named(Weight::kCertain, "an average or a quantile");
  if (has_word(words, {"distinct", "unique", "uniq", "uniques", "dau", "wau", "mau"}))
    return named(Weight::kCertain, "a distinct count");
  if (has_word(words, {"cumulative", "cum", "running", "rolling", "rank"}))
    return named(Weight::kDoubt, "a running total or a rank");
  const bool is_stock =
      has_word(words, {"balance", "inventory", "stock", "headcount", "mrr", "arr", "aum", "tvl",
                       "supply", "outstanding", "backlog", "active", "opening", "closing", "ytd",
                       "qtd", "ltm", "ttm", "population"}) &&
      !has_word(words, {"new", "change", "delta", "churned", "added", "lost"});
  if (is_stock && spans_periods)
    return named(Weight::kDoubt, "a balance, and the rows are periods");
  return {};
}

// What the name of a source's column says, when no SQL shows how it was made.
Objection by_source_name(std::string_view name, bool spans_periods) {
  const std::vector<std::string> words = words_of_column(name);
  // A name such as sales_month may be either.
  if (names_id(words) || names_period(words))
    return {names_id(words) || words.size() == 1 ? Weight::kCertain : Weight::kDoubt,
            "the name " + abbreviate(name) + " suggests an id or a period"};
  const bool is_level = has_word(
      words, {"price",       "margin", "share",     "growth",     "yoy",         "mom",
              "per",         "score",  "rating",    "index",      "age",         "min",
              "max",         "lat",    "lon",       "lng",        "latitude",    "longitude",
              "temperature", "yield",  "aov",       "arpu",       "cac",         "ltv",
              "roi",         "roas",   "ctr",       "cpc",        "cpm",         "nps",
              "eps",         "churn",  "retention", "conversion", "utilization", "utilisation",
              "occupancy",   "tenure", "unit",      "fraction",   "probability"});
  const bool counts_people =
      spans_periods && !has_word(words, {"new", "churned", "added", "lost"}) &&
      has_word(words, {"users", "customers", "visitors", "subscribers", "employees", "members",
                       "accounts", "buyers", "clients"});
  if (!is_level && !counts_people) return {};
  return {Weight::kUnlessSummed,
          "the name " + abbreviate(name) + " suggests " +
              (is_level ? "a ratio or a level" : "people who may recur in each period")};
}

// Follows a column's SQL back through its aliases, to what it is made of.
class SumJudge {
 public:
  SumJudge(const SelectLists& lists, bool spans_periods)
      : lists_(lists), spans_periods_(spans_periods) {}

  Objection of(Expression expression, int depth = 0) {
    if (depth > kDeepestExpression) return {Weight::kDoubt, "its SQL is nested too deeply"};
    // An alias or the type of a cast changes no value.
    expression = split_at(expression, {"as"}).front();
    // The sum of a condition is a count.
    if (split_at(expression, {"=", "!=", "<>", "<", ">", "<=", ">=", "is", "in", "like"}).size() >
        1)
      return {};
    Objection worst;
    for (const Expression term : split_at(expression, {"+", "-"}))
      worst = heavier(std::move(worst), of_term(without(term, {"+", "-"}), depth + 1));
    return worst;
  }

  Objection of_name(const std::string& name, int depth) {
    Objection worst = by_any_name(name, spans_periods_);
    bool is_defined = false;
    const auto [first, last] = lists_.definitions.equal_range(to_lower(name));
    for (auto each = first; each != last; ++each) {
      const Expression definition = each->second;
      if (definition.empty() || open_.contains(definition.data()) || only_repeats(definition, name))
        continue;
      is_defined = true;
      if (!judged_.contains(definition.data())) {
        open_.insert(definition.data());
        Objection found = of(definition, depth + 1);
        open_.erase(definition.data());
        judged_[definition.data()] = std::move(found);
      }
      worst = heavier(std::move(worst), judged_[definition.data()]);
    }
    return is_defined ? worst : heavier(std::move(worst), by_source_name(name, spans_periods_));
  }

  // The column that `expression` is, as in t.price, or nothing.
  static std::string column_in(Expression expression) {
    for (std::size_t at = 0; at < expression.size(); ++at) {
      if (at % 2 == 0 ? !expression[at].is_name() : !expression[at].is(".")) return {};
    }
    return expression.size() % 2 == 1 ? expression.back().value() : "";
  }

 private:
  static Expression without(Expression part, WordList signs) {
    return !part.empty() && part.front().is_any(signs) ? part.subspan(1) : part;
  }

  static bool only_repeats(Expression definition, std::string_view name) {
    return equals_ignoring_case(column_in(definition), name);
  }

  static bool is_constant(Expression factor) {
    if (!factor.empty() && factor.front().is("{")) return true;
    for (std::size_t at = 0; at < factor.size(); ++at) {
      const bool is_type = at > 0 && factor[at - 1].is_any({"::", "as"});
      const bool is_cast =
          starts_with_any(to_lower(factor[at].text), {"tofloat", "todecimal", "cast"});
      if (factor[at].is_name() && !is_type && !is_cast) return false;
    }
    return true;
  }

  // A quantity times a price adds up, so a product is as good as its best factor.
  Objection of_term(Expression term, int depth) {
    std::optional<Objection> best;
    for (const Expression part : split_at(term, {"*", "/", "%"})) {
      const Expression factor = without(part, {"*", "/", "%"});
      if (is_constant(factor)) continue;
      if (part.front().is_any({"/", "%"})) {
        if (has_word(words_of_column(column_in(factor)), {"fx", "exchange"})) continue;
        return {Weight::kCertain, "it is a ratio"};
      }
      Objection own = of_factor(split_at(factor, {"::"}).front(), depth);
      if (!best || own.weight < best->weight) best = std::move(own);
    }
    return best.value_or(Objection());
  }

  Objection of_factor(Expression factor, int depth) {
    if (const std::string name = column_in(factor); !name.empty()) return of_name(name, depth);
    if (factor.size() < 3) return unknown();
    if (factor.front().is("case")) return of_case(factor.subspan(1, factor.size() - 2), depth);
    if (split_at(factor, {"over"}).size() > 1)
      return {factor.front().is_any({"lag", "lead", "lagInFrame", "leadInFrame"})
                  ? Weight::kDoubt
                  : Weight::kCertain,
              "it is worked out over a window of rows"};
    const bool is_call = factor.front().is_name();
    sql::clickhouse::Cursor cursor(factor, is_call ? 1 : 0);
    if (!cursor.peek().is("(")) return unknown();
    const std::size_t start = cursor.position() + 1;
    cursor.skip_brackets();
    const std::size_t end = std::min(cursor.position(), factor.size());
    const Expression inner = factor.subspan(start, std::max(end, start + 1) - start - 1);
    if (!inner.empty() && inner.front().is_any({"select", "with"}))
      return {Weight::kDoubt, "it comes from a subquery, whose value may repeat in each row"};
    return is_call ? of_call(to_lower(factor.front().value()), inner, depth) : of(inner, depth);
  }

  Objection of_case(Expression branches, int depth) {
    Objection worst;
    for (const Expression part : split_at(branches, {"when", "then", "else"})) {
      if (!part.empty() && part.front().is_any({"then", "else"}))
        worst = heavier(std::move(worst), of(part.subspan(1), depth));
    }
    return worst;
  }

  Objection of_call(const std::string& name, Expression inner, int depth) {
    std::vector<Expression> arguments = split_at(inner, {","});
    for (Expression& argument : arguments) argument = without(argument, {","});
    if (name.starts_with("uniq") || name.find("distinct") != std::string::npos ||
        (!inner.empty() && inner.front().is("distinct")))
      return {Weight::kCertain, "it is a distinct count"};
    if (starts_with_any(name, {"avg", "median", "quantile", "percentile", "stddev", "var", "corr"}))
      return {Weight::kCertain, "it is an average or another statistic"};
    if (name.starts_with("count")) return {};
    if (name.starts_with("sum")) {
      const Objection own = of(arguments.front(), depth);
      return own.weight == Weight::kUnlessSummed ? Objection() : own;
    }
    if (is_one_of(name, {"divide", "intdiv", "div"}) && !is_constant(arguments.back()))
      return {Weight::kCertain, "it is a ratio"};
    if (is_one_of(name, {"extract", "date_part", "year", "month", "quarter"}) ||
        starts_with_any(name, {"toyear", "toyyyy", "toquarter", "tomonth", "toweek", "today"}))
      return {Weight::kCertain, "it is part of a date"};
    if (is_one_of(name, {"if", "multiif", "coalesce", "ifnull"}))
      return of_choice(name, arguments, depth);
    // The compiler of metrics stacks totals that it has computed apart, and merges them with max().
    const bool merges =
        name.starts_with("max") && !inner.empty() && inner.front().value().ends_with("_stacked");
    const bool keeps_value =
        is_one_of(name, {"round", "floor", "ceil", "trunc", "abs", "cast", "nullif", "divide",
                         "assumenotnull", "tonullable", "accuratecast"}) ||
        starts_with_any(name, {"toint", "touint", "tofloat", "todecimal"});
    if (merges || keeps_value) return of(arguments.front(), depth);
    return {Weight::kDoubt, "it is made with " + abbreviate(name) + "()"};
  }

  Objection of_choice(const std::string& name, const std::vector<Expression>& arguments,
                      int depth) {
    Objection worst;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const bool is_condition = name.ends_with("if") && at % 2 == 0 && at + 1 < arguments.size();
      if (!is_condition) worst = heavier(std::move(worst), of(arguments[at], depth));
    }
    return worst;
  }

  static Objection unknown() { return {Weight::kDoubt, "its SQL does not show that it adds up"}; }

  const SelectLists& lists_;
  bool spans_periods_;
  // Definitions, by their first token.
  std::set<const void*> open_;
  std::map<const void*, Objection> judged_;
};

bool varies(const ResultTable& table, std::size_t column, std::span<const std::size_t> rows) {
  return std::ranges::any_of(rows, [&](std::size_t row) {
    return table.cell(row, column) != table.cell(rows.front(), column);
  });
}

Objection by_sql(const ResultTable& table, std::size_t column, bool spans_periods) {
  const warehouse::Receipt& receipt = table.receipt();
  const std::string whole = warehouse::sql_with_parts(receipt);
  const auto all_tokens = tokenize(whole);
  const SelectLists all(all_tokens);
  SumJudge judge(all, spans_periods);
  const std::string& name = table.name(column);
  // ClickHouse names a column that has no alias after its expression.
  const auto name_tokens = tokenize(name);
  const bool is_expression =
      name_tokens.size() > 2 && name_tokens[1].is("(") && name.find(" (") == std::string::npos;
  Objection worst = is_expression ? judge.of(name_tokens) : by_any_name(name, spans_periods);

  const auto own_tokens = tokenize(receipt.sql);
  const SelectLists own(own_tokens);
  bool is_placed = false;
  for (const std::vector<Expression>& items : own.outermost) {
    const bool has_star = std::ranges::any_of(items, [](Expression item) {
      return item.empty() || item.front().is("*") || item.back().is("*");
    });
    if (has_star || items.size() != table.width()) continue;
    is_placed = true;
    worst = heavier(std::move(worst), judge.of(items[column]));
    if (own.is_grouped && !SumJudge::column_in(items[column]).empty())
      worst = heavier(std::move(worst), {Weight::kDoubt, "the query groups by it"});
  }
  return is_placed || is_expression ? worst : heavier(std::move(worst), judge.of_name(name, 0));
}

Objection by_values(const ResultTable& table, std::size_t column,
                    std::span<const std::size_t> rows) {
  if (holds_keys(table, column)) return {Weight::kCertain, "it holds ids or periods"};
  if (meaning_of(table, column).scale != ColumnMeaning::Scale::kUnknown)
    return {Weight::kCertain, "it holds percentages"};
  if (Objection units = objection_to_units(table, column, rows)) return units;
  bool has_fraction = false;
  for (const std::size_t row : rows) {
    const Decimal number = table.number(row, column).value_or(Decimal());
    if (number.integer_digits() > 0 && number.text() != "1") return {};
    has_fraction |= number.scale() > 0;
  }
  if (has_fraction) return {Weight::kDoubt, "its values are all fractions, as ratios are"};
  return {};
}

Objection by_label(std::string_view label) {
  const std::string text = to_lower(trim(label));
  const bool is_total =
      is_one_of(text, {"total", "totals", "grand total", "subtotal", "sub-total", "total:"});
  if (!is_total && !is_one_of(text, {"all", "overall"}) &&
      !starts_with_any(text, {"total ", "subtotal ", "all "}) && !text.ends_with(" total"))
    return {};
  return {is_total ? Weight::kCertain : Weight::kDoubt,
          "the row \"" + abbreviate(label) + "\" seems to be a total of others"};
}

}  // namespace

Objection objection_to_rows(const ResultTable& table, std::span<const std::size_t> rows) {
  if (table.receipt().truncated) return {Weight::kCertain, "the result was cut short"};
  if (warehouse::withholds_groups(table.receipt()))
    return {Weight::kCertain, "its small groups are withheld"};
  const std::string sql = warehouse::sql_with_parts(table.receipt());
  if (SelectLists(tokenize(sql)).has_subtotals)
    return {Weight::kCertain, "the query makes subtotals of its own"};
  Objection worst;
  for (std::size_t column = 0; column < table.width(); ++column) {
    if (table.kind(column) != ResultTable::Kind::kLabel || !varies(table, column, rows)) continue;
    for (const std::size_t row : rows)
      worst = heavier(std::move(worst), by_label(json::text_of(table.cell(row, column))));
  }
  return worst;
}

Objection objection_to_units(const ResultTable& table, std::size_t column,
                             std::span<const std::size_t> rows) {
  // Percentages, counts and converted amounts have one unit, whatever their rows' currency.
  if (meaning_of(table, column).scale != ColumnMeaning::Scale::kUnknown) return {};
  if (has_word(words_of_column(table.name(column)),
               {"usd", "eur", "gbp", "jpy", "chf", "converted", "count", "n"}))
    return {};
  for (std::size_t other = 0; other < table.width(); ++other) {
    const std::vector<std::string> words = words_of_column(table.name(other));
    const bool is_unit = !words.empty() && (has_word(words, {"currency", "ccy", "uom"}) ||
                                            is_one_of(words.back(), {"metric", "measure", "kpi"}));
    if (is_unit && table.kind(other) == ResultTable::Kind::kLabel && varies(table, other, rows))
      return {Weight::kDoubt, "the rows differ in " + abbreviate(table.name(other))};
  }
  return {};
}

Objection objection_to_sum(const ResultTable& table, std::size_t column,
                           std::span<const std::size_t> rows) {
  bool spans_periods = false;
  for (std::size_t other = 0; other < table.width(); ++other)
    spans_periods |= holds_periods(table, other) && varies(table, other, rows);
  return heavier(heavier(objection_to_rows(table, rows), by_sql(table, column, spans_periods)),
                 by_values(table, column, rows));
}

bool may_be_first_rows(const ResultTable& table) {
  const auto tokens = tokenize(table.receipt().sql);
  const std::string count = std::to_string(table.size());
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const bool is_bound = tokens[at + 1].text == count || tokens[at + 1].is("{");
    if (tokens[at].is("offset") || (tokens[at].is_any({"limit", "first", "top"}) && is_bound))
      return true;
  }
  return false;
}

}  // namespace assay::reports
