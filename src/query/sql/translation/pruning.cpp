#include "query/sql/translation/pruning.h"

#include <functional>
#include <ranges>

#include "base/text.h"

namespace assay::sql::translation {
namespace {

// Calls `visit` with each alias's number, and the text from the last one up to its end. Returns the
// rest.
std::string_view each_alias(std::string_view sql,
                            const std::function<void(std::size_t, std::string_view)>& visit) {
  for (std::size_t at = sql.find(kAliasPrefix); at != std::string_view::npos;
       at = sql.find(kAliasPrefix)) {
    std::string_view rest = sql.substr(at + kAliasPrefix.size());
    const std::size_t number = parse_number<std::size_t>(consume_digits(rest)).value_or(0);
    visit(number, {sql.begin(), rest.begin()});
    sql = rest;
  }
  return sql;
}

}  // namespace

std::string without_unread(std::string_view sql, const std::map<std::size_t, std::string>& items) {
  std::map<std::size_t, std::size_t> counts;
  each_alias(sql, [&](std::size_t number, std::string_view) { ++counts[number]; });
  for (const auto& [own, item] : std::views::reverse(items)) {
    if (counts[own] == 1)
      each_alias(item, [&](std::size_t number, std::string_view) { --counts[number]; });
  }
  std::string kept;
  const std::string_view rest = each_alias(sql, [&](std::size_t number, std::string_view text) {
    kept += text;
    const auto item = items.find(number);
    if (item != items.end() && counts[number] == 0 && kept.ends_with(item->second))
      kept.resize(kept.size() - item->second.size());
  });
  return kept.append(rest);
}

}  // namespace assay::sql::translation
