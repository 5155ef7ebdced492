#include "features/grafana/macros.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::grafana {
namespace {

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

std::string without_macros(std::string_view sql, const Plugin& plugin) {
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
    const auto macro = plugin.macros.find(name);
    if (macro == plugin.macros.end())
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("The macro $__{} is not allowed here.", abbreviate(name)),
                  std::string(plugin.macro_hint));
    text += replace_all(macro->second, "%", take_first_argument(sql, name));
  }
  return text.append(sql);
}

}  // namespace assay::grafana
