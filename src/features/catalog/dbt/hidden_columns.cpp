#include "features/catalog/dbt/hidden_columns.h"

#include <map>
#include <set>

#include "base/json_record.h"
#include "base/text.h"

namespace assay::catalog::dbt {

HiddenColumns::HiddenColumns(std::span<const Node* const> nodes) {
  // By table, and then by database. Several nodes may stand for one table.
  std::map<std::string, std::map<std::string, std::set<std::string>>> marked;
  for (const Node* node : nodes) {
    const sql::TableName& table = node->entry.table;
    marked[to_lower(table.table)][to_lower(table.database)].insert(node->hidden_columns.begin(),
                                                                   node->hidden_columns.end());
  }
  for (const auto& [table, databases] : marked) {
    for (const auto& own : databases) {
      if (own.second.empty()) continue;
      const auto hides_as_much = [&](const auto& other) {
        return std::ranges::includes(other.second, own.second);
      };
      tables_.push_back({{own.first, table},
                         std::vector(own.second.begin(), own.second.end()),
                         std::ranges::all_of(databases, hides_as_much)});
    }
  }
}

HiddenColumns::HiddenColumns(std::string_view encoded) {
  const json::Value stored = json::parse(encoded);
  for (const json::Value& each : stored.as_array()) {
    const json::Record table(each);
    tables_.push_back({{table.text("database"), table.text("table")},
                       table.texts("columns"),
                       table.truth("is_in_any_database")});
  }
}

std::string HiddenColumns::encode() const {
  json::Array all;
  for (const Table& table : tables_) {
    all.push_back(json::Object{{"database", table.name.database},
                               {"table", table.name.table},
                               {"columns", json::strings(table.columns)},
                               {"is_in_any_database", table.is_in_any_database}});
  }
  return json::write(all);
}

std::vector<policy::Rule> HiddenColumns::rules(const std::string& dbt_source,
                                               std::span<const std::string> sources) const {
  std::vector<policy::Rule> all;
  for (const Table& table : tables_) {
    policy::Rule rule{.name = "dbt:expose_to_mcp",
                      .place = "the dbt manifest",
                      .to = {"*"},
                      .may_lack_columns = true};
    for (const std::string& column : table.columns) rule.columns[column] = policy::Treatment::kDeny;
    for (const std::string& source : sources) {
      rule.source = source;
      rule.table = source == dbt_source && table.is_in_any_database ? "*." + table.name.table
                                                                    : table.name.text();
      all.push_back(rule);
    }
  }
  return all;
}

}  // namespace assay::catalog::dbt
