#include "features/grafana/macros.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::grafana {
namespace {

struct Macro {
  std::string_view name;
  std::string_view
      clickhouse;  // "%" stands for its first argument. Empty where there is none such.
  std::string_view postgres;
};

constexpr auto kMacros = std::to_array<Macro>(
    {{"timeFilter", "% >= toDateTime(0) AND % <= toDateTime(1)",
      "% BETWEEN '2000-01-01T00:00:00Z' AND '2000-01-02T00:00:00Z'"},
     {"dateFilter", "% >= toDate('2000-01-01') AND % <= toDate('2000-01-02')", ""},
     {"timeInterval", "toStartOfInterval(toDateTime(%), INTERVAL 60 second)", ""},
     {"fromTime", "toDateTime(0)", ""},
     {"toTime", "toDateTime(1)", ""},
     {"timeFrom", "", "'2000-01-01T00:00:00Z'"},
     {"timeTo", "", "'2000-01-02T00:00:00Z'"},
     {"timeGroup", "", "floor(extract(epoch from %)/60)*60"},
     {"timeGroupAlias", "", "floor(extract(epoch from %)/60)*60 AS \"time\""},
     {"interval", "1m", "1m"},
     {"interval_ms", "60000", "60000"},
     {"interval_s", "60", ""}});

std::string_view take_word(std::string_view& rest) {
  const std::string_view word =
      rest.substr(0, std::ranges::find_if_not(rest, is_word_char) - rest.begin());
  rest.remove_prefix(word.size());
  return word;
}

std::string filled(std::string_view rest, const std::string& name, const std::string& value) {
  std::string text;
  for (std::size_t at = rest.find('$'); at != std::string_view::npos; at = rest.find('$')) {
    text += rest.substr(0, at);
    rest.remove_prefix(at + 1);
    std::string_view after = rest;
    const bool is_own =
        consume(rest, "{" + name + "}") || (take_word(after) == name && consume(rest, name));
    text += is_own ? value : "$";
  }
  return replace_all(text.append(rest), "[[" + name + "]]", value);
}

// The data sources split arguments at commas, whatever they stand in, so each must be plain.
std::string take_first_argument(std::string_view& rest, std::string_view macro) {
  if (!consume(rest, "(")) return {};
  const std::size_t end = rest.find(')');
  const std::string all = replace_all(rest.substr(0, end), "$__interval", "1m");
  const bool is_plain = std::ranges::all_of(all, [](char c) {
    return is_word_char(c) || !is_ascii(c) || contains(std::string_view(" .,\"'`"), c);
  });
  if (end == std::string_view::npos || !is_plain ||
      std::ranges::any_of(split(all, ','), [](const std::string& each) {
        return std::ranges::any_of(std::string_view("\"'`"), [&](char quote) {
          return std::ranges::count(each, quote) % 2 != 0;
        });
      }))
    throw Error(ErrorCode::kInvalidArgument, fmt::format("$__{} takes a plain column.", macro),
                "Name the expression in a subquery.");
  rest.remove_prefix(end + 1);
  return all.substr(0, all.find(','));
}

}  // namespace

std::vector<std::string> fillings_of(const std::string& sql, std::span<const Variable> variables) {
  constexpr std::size_t kMost = 500;
  std::vector<std::string> all = {sql};
  for (const Variable& variable : variables) {
    if (filled(sql, variable.name, "") == sql) continue;
    if (all.size() * variable.options.size() > kMost)
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format(
              "Its variables give more than {} different queries, and each must be checked.",
              kMost));
    std::vector<std::string> next;
    for (const std::string& text : all) {
      for (const std::string& option : variable.options)
        next.push_back(filled(text, variable.name, option));
    }
    all = std::move(next);
  }
  return all;
}

std::string without_macros(std::string_view sql, bool is_postgres) {
  std::string text;
  for (std::size_t at = sql.find('$'); at != std::string_view::npos; at = sql.find('$')) {
    text += sql.substr(0, at);
    sql.remove_prefix(at + 1);
    if (sql.starts_with('{') || (!sql.empty() && is_letter(sql.front())))
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("${} is no variable of the dashboard.",
                              abbreviate(sql.substr(0, sql.find_first_of("' )")), 20)),
                  "Declare it, and write it as $name or ${name}. For a plain dollar sign, write "
                  "concat('$', 'USD').");
    if (!consume(sql, "__")) {
      text += '$';
      continue;
    }
    const std::string_view name = take_word(sql);
    const auto* macro = std::ranges::find(kMacros, name, &Macro::name);
    const std::string_view form = macro == kMacros.end() ? ""
                                  : is_postgres          ? macro->postgres
                                                         : macro->clickhouse;
    if (form.empty())
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("The macro $__{} is not allowed here.", abbreviate(name)),
                  is_postgres
                      ? "Use $__timeFilter, $__timeFrom, $__timeTo, $__timeGroup or $__interval."
                      : "Use $__timeFilter, $__dateFilter, $__timeInterval, $__fromTime, $__toTime "
                        "or $__interval_s.");
    text += replace_all(form, "%", take_first_argument(sql, name));
  }
  return text.append(sql);
}

}  // namespace assay::grafana
