#include "query/warehouse/policy/inheritance.h"

#include <fmt/core.h>

namespace assay::warehouse {
namespace {

using policy::TableView;
using sql::TableName;

// Visits `start`, and each table that `edges` lead to along those that `follows` accepts, until
// `is_found` holds for one.
template <class Follows, class IsFound>
bool finds(const TableName& start, const std::multimap<TableName, TableName>& edges,
           Follows follows, IsFound is_found) {
  std::set<TableName> seen = {start};
  for (std::vector<TableName> open = {start}; !open.empty();) {
    const TableName table = std::move(open.back());
    open.pop_back();
    if (is_found(table)) return true;
    for (auto [edge, end] = edges.equal_range(table); edge != end; ++edge) {
      if (follows(table, edge->second) && seen.insert(edge->second).second)
        open.push_back(edge->second);
    }
  }
  return false;
}

bool hides_more(const TableView& view, const TableView& other) {
  TableView both = other;
  both.narrow(view);
  return both.is_denied != other.is_denied || both.columns != other.columns ||
         both.rows != other.rows;
}

}  // namespace

std::vector<TableName> ruling_names(const TableName& table, const Dependencies& dependencies) {
  std::vector<TableName> names;
  finds(
      table, dependencies.parents, [](const TableName&, const TableName&) { return true; },
      [&](const TableName& each) {
        names.push_back(each);
        for (auto [place, end] = dependencies.places.equal_range(each); place != end; ++place)
          names.push_back(place->second);
        return false;
      });
  return names;
}

bool is_catalog_table(const TableName& table, const sql::Scope& scope) {
  return scope.has_schemas
             ? sql::is_catalog_schema(table.database)
             : sql::is_catalog_database(table.database) && !sql::is_constant_table(table);
}

std::string rules_text(const TableView& view) {
  std::vector<std::string> names;
  names.reserve(view.rules.size());
  for (const policy::Rule* rule : view.rules) names.push_back(rule->name);
  return fmt::format("the policy ({})", join(names, "; "));
}

TableView Inheritance::with_wholes(const TableName& table) const {
  TableView view;
  // A copy is judged by the tables that its rows came from.
  if (table.database.empty() || table.database == scope_.scratch || sql::is_constant_table(table))
    return view;
  for (const TableName& name : ruling_names(table, dependencies_))
    view.narrow(access_.view(source_, name));
  return view;
}

bool Inheritance::is_part(const TableName& part, const TableName& whole) const {
  const auto [first, end] = dependencies_.parents.equal_range(part);
  return std::any_of(first, end, [&](const auto& edge) { return edge.second == whole; });
}

bool Inheritance::has_narrower_part(const TableName& table, const TableView& view) const {
  return finds(
      table, dependencies_.reads,
      [this](const TableName& whole, const TableName& part) { return is_part(part, whole); },
      [&](const TableName& each) { return each != table && hides_more(with_wholes(each), view); });
}

// A view that a rule names is the operator's to judge, so what it reads is not followed.
bool Inheritance::reads_governed(const TableName& table) const {
  std::set<TableName> own = {table};
  bool is_found = false;
  const auto follows = [&](const TableName& from, const TableName& to) {
    if (own.contains(from) && is_part(to, from)) return own.insert(to).second;
    if (to == from || (access_.names_table(source_, from) && !is_part(to, from))) return false;
    is_found = is_found || to == Dependencies::any_table() || is_catalog_table(to, scope_) ||
               !with_wholes(to).hides_nothing();
    return true;
  };
  finds(table, dependencies_.reads, follows, [&](const TableName&) { return is_found; });
  return is_found;
}

bool Inheritance::is_refused(const TableName& table) const {
  const TableView view = with_wholes(table);
  return view.is_denied || has_narrower_part(table, view) || reads_governed(table);
}

TableView Inheritance::view(const TableName& table) const {
  TableView view = with_wholes(table);
  if (view.is_denied) {
    std::erase_if(view.rules, [](const policy::Rule* rule) { return !rule->denies; });
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("{} is denied to you by {}.", table.text(), rules_text(view)),
                "list_tables shows the tables that you may read.");
  }
  if (has_narrower_part(table, view)) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("The policy hides more of a file, sheet or partition of {} than of the "
                            "whole, so the whole is refused.",
                            table.text()),
                "Read the parts that list_tables shows. The operator can give the rule to the "
                "whole table.");
  }
  if (reads_governed(table)) {
    throw Error(ErrorCode::kNotAllowed,
                fmt::format("{} may get rows from a table that the policy governs, and no rule "
                            "names it.",
                            table.text()),
                "Read the tables themselves. The operator can add a rule that names it.");
  }
  return view;
}

}  // namespace assay::warehouse
