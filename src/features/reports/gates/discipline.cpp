#include "features/reports/gates/discipline.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::reports {
namespace {

using sql::clickhouse::Token;
using sql::clickhouse::TokenKind;
using Tokens = std::span<const Token>;
using Words = std::initializer_list<std::string_view>;

bool has_any(std::string_view text, Words parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

// Whether a name has one of the words, between its underscores.
bool is_named(const Token& token, Words words) {
  return token.is_name() &&
         std::ranges::any_of(split(to_lower(token.value()), '_'),
                             [&](const std::string& word) { return contains(words, word); });
}

bool names_any(Tokens tokens, Words words) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return is_named(token, words); });
}

bool is_time(const Token& token) {
  return is_named(token, {"date", "day", "week", "month", "time", "timestamp", "ts"});
}

bool calls(Tokens tokens, Words starts) {
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (!tokens[at + 1].is("(")) continue;
    const std::string name = to_lower(tokens[at].text);
    if (std::ranges::any_of(starts,
                            [&](std::string_view start) { return name.starts_with(start); }))
      return true;
  }
  return false;
}

// Whether a sum's first argument starts with a column of that kind. A change in a stock is a flow.
bool sums(Tokens tokens, Words words) {
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (!tokens[at].is_any({"sum", "sumIf"}) || !tokens[at + 1].is("(")) continue;
    const bool is_qualified = at + 4 < tokens.size() && tokens[at + 3].is(".");
    const Token& column = tokens[at + (is_qualified ? 4 : 2)];
    if (is_named(column, words) && !is_named(column, {"change", "delta", "diff", "flow"}))
      return true;
  }
  return false;
}

// Whether the statement groups by the date as it stands, or filters to one date.
bool keeps_dates_apart(Tokens tokens) {
  const bool has_buckets =
      calls(tokens, {"tostartof", "tomonday", "date_trunc", "toyyyymm", "toyear", "tomonth"});
  bool is_in_grouping = false;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (is_time(tokens[at]) && tokens[at + 1].is("=")) return true;
    if (tokens[at].is_any({"group", "order", "having", "select"}))
      is_in_grouping = tokens[at].is("group");
    const Token& key = tokens[at + 1];
    const bool is_positional = key.kind == TokenKind::kNumber || key.is("all");
    if (is_in_grouping && !has_buckets &&
        (is_time(key) || (is_positional && tokens.size() > 1 && is_time(tokens[1]))))
      return true;
  }
  return false;
}

bool sums_stock_over_dates(Tokens tokens) {
  return sums(tokens, {"tvl", "balance", "balances", "supply", "inventory", "headcount", "mrr",
                       "arr", "aum"}) &&
         (std::ranges::any_of(tokens, is_time) ||
          names_any(tokens, {"daily", "weekly", "monthly", "snapshot", "snapshots"})) &&
         !keeps_dates_apart(tokens);
}

bool drops_unlabelled(Tokens tokens) {
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const Tokens rest = tokens.subspan(at);
    if (rest[0].is_any({"!=", "<>"}) && rest[1].text == "''") return true;
    if (rest.size() > 2 && rest[0].is("is") && rest[1].is("not") && rest[2].is("null")) return true;
    if (rest.size() > 3 && rest[0].is("not") && rest[1].is("in") &&
        is_one_of(to_lower(rest[3].text), {"'unknown'", "'other'", "''"}))
      return true;
  }
  return false;
}

bool correlates_levels(Tokens tokens) {
  return calls(tokens, {"corr"}) && std::ranges::any_of(tokens, is_time) &&
         !calls(tokens, {"lag", "neighbor", "runningdifference"}) &&
         !names_any(tokens, {"diff", "delta", "change", "return", "returns", "growth"});
}

bool sums_routed_volume(Tokens tokens, const std::vector<std::string>& tables) {
  return sums(tokens, {"volume"}) && std::ranges::any_of(tokens, [&](const Token& token) {
           return token.is_name() && contains(tables, token.value());
         });
}

}  // namespace

QueryTraits traits_of(std::string_view sql) {
  const std::vector<Token> tokens = sql::clickhouse::tokenize(sql);
  const bool relates =
      calls(tokens, {"corr", "covar", "simplelinearregression", "regr_", "rankcorr"});
  return {relates || calls(tokens, {"quantile", "median", "stddev", "varpop", "varsamp", "var_",
                                    "variance", "percentile_"}),
          relates};
}

std::vector<Gap> check_discipline(const Rules& rules, const std::string& chart_id,
                                  const std::string& title, std::string_view sql) {
  const std::vector<Token> tokens = sql::clickhouse::tokenize(sql);
  const std::string said = to_lower(title);
  std::vector<Gap> gaps;
  const auto add = [&](const char* gate, const char* fault, const char* remedy) {
    gaps.push_back({gate, fmt::format("{} {}: {}.", chart_id, fault, remedy),
                    fmt::format("{} {}.", title.empty() ? "A chart" : "“" + title + "”", fault),
                    /*is_hard=*/true, /*is_about_data=*/true});
  };
  if (rules.checks_stock_flow && !has_any(said, {"summed", "across dates", "sum of daily"}) &&
      sums_stock_over_dates(tokens))
    add("stock_flow_discipline", "seems to add up a balance across dates",
        "take its last or mean value, or say \"summed across dates\" in the title");
  if (rules.checks_residual_bucket &&
      !has_any(said, {"exclud", "without", "only", "known", "labeled", "labelled"}) &&
      drops_unlabelled(tokens))
    add("residual_bucket_disclosure", "leaves out rows that have no value or label",
        "keep them as their own group, or say \"excluding\" what in the title");
  if (rules.checks_stationarity && !has_any(said, {"levels", "stationary", "spurious"}) &&
      correlates_levels(tokens))
    add("stationarity_on_correlations", "correlates series that may only share a trend",
        "correlate their changes, or say \"levels\" in the title");
  if (rules.checks_aggregator_volume && !has_any(said, {"gross", "dedup", "double", "hop"}) &&
      sums_routed_volume(tokens, rules.routed_volume_tables))
    add("aggregator_volume_dedup", "counts a routed trade once for each pool",
        "count each trade once, or say \"gross\" in the title");
  return gaps;
}

}  // namespace assay::reports
