#include "query/warehouse/policy/governed_table.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::warehouse {
namespace {

using policy::Treatment;

// ClickHouse keeps each field of a Nested column as a column "name.field".
std::string outer_name(const std::string& column) {
  return to_lower(column.substr(0, column.find('.')));
}

std::optional<Treatment> treatment_of(const std::string& column, const policy::TableView& view) {
  std::optional<Treatment> strictest;
  for (const std::string& name : {to_lower(column), outer_name(column)}) {
    if (view.columns.contains(name)) strictest = std::max(strictest, {view.columns.at(name)});
  }
  return strictest;
}

bool uses_hidden(const std::string& expression, std::span<const GovernedColumn> columns,
                 const sql::Dialect& dialect) {
  return std::ranges::any_of(dialect.tokenize(expression), [&](const sql::Token& token) {
    return token.is_name() && std::ranges::any_of(columns, [&](const GovernedColumn& column) {
             return column.treatment && outer_name(column.name) == outer_name(token.name);
           });
  });
}

bool is_wanted(const GovernedColumn& column, const GovernedTable::Reading& reading) {
  return column.treatment != Treatment::kDeny &&
         ((column.is_in_star && reading.needs_all) ||
          (reading.names != nullptr && (reading.names->contains(to_lower(column.name)) ||
                                        reading.names->contains(outer_name(column.name)))));
}

}  // namespace

std::vector<GovernedColumn> treat_columns(std::span<const engine::ColumnDescription> columns,
                                          const policy::TableView& view,
                                          const sql::Dialect& dialect) {
  std::vector<GovernedColumn> treated;
  treated.reserve(columns.size());
  for (const engine::ColumnDescription& column : columns) {
    treated.push_back({column.name, column.type, treatment_of(column.name, view),
                       !is_one_of(column.default_kind, {"ALIAS", "MATERIALIZED", "EPHEMERAL"})});
  }
  for (bool has_changed = !view.columns.empty(); std::exchange(has_changed, false);) {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (treated[at].treatment || columns[at].expression.empty() ||
          !uses_hidden(columns[at].expression, treated, dialect))
        continue;
      treated[at].treatment = Treatment::kDeny;
      has_changed = true;
    }
  }
  return treated;
}

std::string GovernedTable::subquery(const Reading& reading, const sql::Dialect& dialect,
                                    const PolicySpelling& spelling, const HashKey& key) const {
  std::vector<std::string> read;
  std::vector<std::string> shown;
  std::vector<std::string> only_named;
  bool has_treated = false;
  for (const GovernedColumn& column : columns) {
    const std::string quoted = dialect.quote_name(column.name);
    const bool is_shown = is_wanted(column, reading);
    // A hidden column is named too, so that the statement fails at once if it is renamed.
    const bool is_named = !is_shown && column.treatment && column.is_in_star && !are_columns_sure;
    if (is_shown || is_named) read.push_back(quoted);
    if (is_named) only_named.push_back(quoted);
    if (!is_shown) continue;
    has_treated = has_treated || column.treatment;
    if (!column.treatment) {
      shown.push_back(quoted);
      continue;
    }
    shown.push_back((column.treatment == Treatment::kHash
                         ? spelling.hashed(quoted, column.type, key.get())
                         : spelling.masked(quoted)) +
                    " AS " + quoted);
  }
  const auto list = [](const std::vector<std::string>& items) {
    return items.empty() ? "1" : join(items, ", ");
  };
  // Each further subquery takes ClickHouse a fifth of a millisecond to plan.
  const std::optional<std::string> at_once = has_treated || shown.empty() || only_named.empty()
                                                 ? std::nullopt
                                                 : spelling.all_but(list(read), list(only_named));
  std::string sql = fmt::format("SELECT {} FROM {}{}{}", at_once.value_or(list(read)),
                                reading.before, dialect.quote_table(name), reading.after);
  if (!condition.empty()) {
    sql += " WHERE " + condition;
    for (const std::string& own : reading.conditions) sql += " AND " + own;
    if (reading.needs_barrier) sql += fmt::format(" {}", spelling.barrier());
  }
  // In ClickHouse, a hash's alias would take the place of its column in the condition.
  return shown == read || at_once
             ? sql
             : fmt::format("SELECT {} FROM ({}) AS governed", list(shown), sql);
}

}  // namespace assay::warehouse
