#include "query/groups/size_test.h"

#include <fmt/core.h>

#include "query/groups/functions.h"
#include "query/sql/text/edits.h"

namespace assay::groups {
namespace {

using sql::SqlText;
using sql::Token;

std::span<const Token> tokens_in(const SqlText& text, Range range) {
  return text.tokens().subspan(range.first, range.end - range.first);
}

bool strip(std::string& name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name.resize(name.size() - suffix.size());
  return true;
}

// Whether a value may be 0 for the rows that it is meant to leave out.
bool may_be_weighted(std::span<const Token> value) {
  return std::ranges::any_of(value, [](const Token& token) {
    return token.is_any({"case", "if", "multiif", "coalesce", "ifnull", "*", "=", "==", "<", ">",
                         "<=", ">=", "<>", "!=", "in", "is", "like", "ilike"});
  });
}

// A column, or two with a sign between them. Anything more could single out a row, as
// salary / (1 + 1e9 * abs(id - 7)) does.
bool is_plain_value(std::span<const Token> value, bool may_be_cast) {
  std::size_t signs = 0;
  bool expects_name = true;
  for (const Token& token : value) {
    if (token.is_name() != expects_name) return false;
    expects_name = !expects_name;
    if (token.is_any({"+", "-", "*", "/"})) {
      ++signs;
    } else if (!token.is_name() && !token.is(".") && !(may_be_cast && token.is("::"))) {
      return false;
    }
  }
  return signs <= 1 && !expects_name;
}

bool is_every_row(std::span<const Token> value) {
  return value.empty() || (value.size() == 1 && value[0].is_any({"*", "1"}));
}

}  // namespace

std::size_t closing(const SqlText& text, std::size_t open) {
  std::size_t at = open + 1;
  while (at < text.tokens().size() && text.at(at).depth > text.at(open).depth) ++at;
  return at;
}

std::vector<Range> items_of(const SqlText& text, Range list) {
  std::vector<Range> items;
  if (list.empty()) return items;
  items.push_back(list);
  for (std::size_t at = list.first; at < list.end; ++at) {
    if (!text.at(at).is(",") || text.at(at).depth != text.at(list.first).depth) continue;
    items.back().end = at;
    items.push_back({at + 1, list.end});
  }
  return items;
}

void SizeTest::qualify(std::set<std::string> aliases, std::string table) {
  aliases_ = std::move(aliases);
  table_ = std::move(table);
}

std::optional<SizeTest::Aggregate> SizeTest::aggregate_at(const SqlText& text,
                                                          std::size_t position) {
  if (text.at(position).kind != Token::Kind::kWord || !text.at(position + 1).is("(") ||
      text.at(position - 1).is("."))
    return std::nullopt;
  Aggregate aggregate{to_lower(text.at(position).text)};
  strip(aggregate.name, "ornull");
  const bool has_condition = strip(aggregate.name, "if");
  strip(aggregate.name, "ornull");
  strip(aggregate.name, "distinct");
  if (!is_summary(aggregate.name) && !is_vetted_summary(aggregate.name)) return std::nullopt;

  Range list{position + 2, closing(text, position + 1)};
  if (text.at(list.end + 1).is("(")) {  // quantile(0.9)(x)
    list = {list.end + 2, closing(text, list.end + 1)};
  } else if (text.at(list.end + 1).is("within")) {  // WITHIN GROUP (ORDER BY x)
    list = {list.end + 6, closing(text, list.end + 3)};
  }
  aggregate.end = list.end + 1;
  if (text.at(list.first).is_any({"distinct", "all"})) ++list.first;
  if (text.at(list.end - 1).is_any({"asc", "desc"})) --list.end;
  aggregate.arguments = items_of(text, list);
  if (has_condition && !aggregate.arguments.empty()) {
    aggregate.condition = aggregate.arguments.back();
    aggregate.arguments.pop_back();
  } else if (text.at(aggregate.end).is("filter") && text.at(aggregate.end + 1).is("(")) {
    aggregate.condition = {aggregate.end + 3, closing(text, aggregate.end + 1)};
    aggregate.end = aggregate.condition.end + 1;
  }
  return aggregate;
}

void SizeTest::check_token(const SqlText& text, std::size_t position) const {
  const Token& token = text.at(position);
  const Token& before = text.at(position - 1);
  const Token& after = text.at(position + 1);
  if (token.is("over") && before.is(")")) {
    throw limit_.refusal("a window could give one away",
                         "Aggregate in a subquery, and put the window in the query around it.");
  }
  if (token.is("select"))
    throw limit_.refusal("a subquery beside an aggregate could give one away", "Leave it out.");
  if ((token.is("with") && !after.is("time")) ||
      (token.is_any({"rollup", "cube", "sets"}) && after.is("("))) {
    throw limit_.refusal("a subtotal could give one away",
                         "Use a plain GROUP BY, without ROLLUP, CUBE, GROUPING SETS or WITH.");
  }
  if (!token.is_name()) return;
  // A function needs no brackets in ClickHouse's * APPLY any, or in PostgreSQL's staff.json_agg.
  const bool is_call =
      after.is("(") || (token.is("apply") && after.is_name() && !before.is_any({"as", "."})) ||
      (before.is(".") && (token.name.ends_with("agg") || token.name == "any_value"));
  if (!is_call || before.is_any({"as", "::"}) || (!before.is(".") && is_scalar(token.text))) return;
  throw limit_.refusal(
      fmt::format("{} cannot be shown to keep single rows hidden", abbreviate(token.name)),
      "Use count, sum, avg, min, max, median, stddev or variance, with common functions of "
      "numbers, texts and dates.");
}

void SizeTest::check_callers(const SqlText& text, const Aggregate& aggregate) const {
  if (!is_summary(aggregate.name)) {
    throw limit_.refusal(fmt::format("{} could pick out one row", aggregate.name),
                         "Use avg or median. An admin can publish it as a metric.");
  }
  const auto is_plain = [&](Range range) {
    const std::span<const Token> value = tokens_in(text, range);
    return (aggregate.name == "count" && is_every_row(value)) ||
           is_plain_value(value, is_one_of(aggregate.name, {"sum", "avg"}));
  };
  if (aggregate.condition.empty() && std::ranges::all_of(aggregate.arguments, is_plain)) return;
  throw limit_.refusal(
      fmt::format("a condition or a formula inside {} could pick out one row", aggregate.name),
      "Aggregate a column, or two with + - * or / between them, and put conditions in WHERE or "
      "GROUP BY. An admin can publish other forms as a metric.");
}

std::string SizeTest::copy(const SqlText& text, Range range) {
  sql::Edits edits(text.between(range.first, range.end - 1));
  for (std::size_t at = range.first; at < range.end; ++at) {
    const Token& token = text.at(at);
    if (token.is("{")) at = closing(text, at);
    if (!token.is_name() || text.at(at - 1).is_any({".", "::", "as"}) ||
        text.at(at + 1).is_any({".", "("}))
      continue;
    columns_.insert(token.name);
    if (aliases_.contains(token.name))
      edits.replace(token.text, table_ + "." + std::string(token.text));
  }
  return edits.apply();
}

void SizeTest::add(const SqlText& text, const Aggregate& aggregate) {
  has_aggregates_ = true;
  if (!limit_.is_vetted) check_callers(text, aggregate);
  std::vector<std::string> conditions;
  if (!aggregate.condition.empty())
    conditions.push_back("(" + copy(text, aggregate.condition) + ")");
  for (const Range argument : aggregate.arguments) {
    const std::span<const Token> value = tokens_in(text, argument);
    if (is_every_row(value)) continue;
    const bool is_weighted = is_one_of(aggregate.name, {"sum", "avg"}) && may_be_weighted(value);
    conditions.push_back(
        fmt::format("({}) {}", copy(text, argument), is_weighted ? "<> 0" : "IS NOT NULL"));
  }
  if (!conditions.empty())
    add_count(fmt::format("count(CASE WHEN {} THEN 1 END)", join(conditions, " AND ")));
}

void SizeTest::read(const SqlText& text, Range range) {
  for (std::size_t at = range.first; at < range.end; ++at) {
    const bool is_subquery = text.at(at).is("(") && text.at(at + 1).is_any({"select", "with"});
    if (text.at(at).is("{") || (is_subquery && limit_.is_vetted)) {
      at = closing(text, at);
    } else if (const std::optional<Aggregate> aggregate = aggregate_at(text, at)) {
      add(text, *aggregate);
      at = aggregate->end - 1;
    } else {
      check_token(text, at);
    }
  }
}

std::string SizeTest::sql() const {
  std::string sql = fmt::format("count(*) >= {}", limit_.size);
  for (const std::string& count : counts_)
    sql += fmt::format(" AND ({0} = 0 OR {0} >= {1})", count, limit_.size);
  return sql;
}

}  // namespace assay::groups
