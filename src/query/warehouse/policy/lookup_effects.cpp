#include "query/warehouse/policy/lookup_effects.h"

#include "query/sql/text/sql_text.h"

namespace assay::warehouse {
namespace {

// Whether more values in a list can only let more rows through.
bool is_monotone(const sql::SqlText& text) {
  return std::ranges::none_of(text.tokens(), [](const sql::Token& token) {
    return token.is_any({"not", "case", "xor", "false", "?"});
  });
}

// Whether the subquery from `open` to `close` is the list of an IN that is itself a condition.
bool is_plain_list(const sql::SqlText& text, std::size_t open, std::size_t close) {
  return text.at(open - 1).is("in") && text.at(open).depth == 1 &&
         text.at(close + 1).is_any({")", "and", "or"});
}

// Nothing if a subquery does not run alone, as one that names a column of the outer row.
std::optional<std::set<std::string>> subquery_effects(const sql::SqlText& text, const Probe& probe,
                                                      const PolicySpelling& spelling) {
  std::set<std::string> effects;
  for (std::size_t open = 0; open < text.tokens().size(); ++open) {
    if (!text.at(open).is("(") || !text.at(open + 1).is_any({"select", "with"})) continue;
    std::size_t close = open + 1;
    while (text.at(close).depth > text.at(open).depth) ++close;
    const std::string hashes = spelling.row_hashes(text.between(open, close));
    const std::optional<std::string> effect = is_monotone(text) && is_plain_list(text, open, close)
                                                  ? visible_keys(probe, hashes, hashes)
                                                  : fixed_rows(probe, hashes, hashes);
    if (!effect) return std::nullopt;
    effects.insert(*effect);
    open = close;
  }
  return effects;
}

}  // namespace

std::set<std::string> lookup_effects(const GovernedTable& table, const Probe& probe,
                                     const sql::Dialect& dialect, const PolicySpelling& spelling) {
  if (table.lookups.empty()) return {};
  const sql::SqlText text(table.condition, dialect);
  // ClickHouse also takes `IN table`, which is no subquery.
  const auto is_bare = [](const sql::TableUse& use) { return use.clause == 0; };
  if (std::ranges::none_of(text.table_uses(), is_bare)) {
    if (auto effects = subquery_effects(text, probe, spelling); effects && !effects->empty())
      return std::move(*effects);
  }
  std::set<std::string> effects;
  for (const sql::TableName& lookup : table.lookups) {
    const std::string hashes = spelling.row_hashes(dialect.quote_table(lookup));
    effects.insert(fixed_rows(probe, hashes, hashes).value_or(unknown_effect()));
  }
  return effects;
}

}  // namespace assay::warehouse
