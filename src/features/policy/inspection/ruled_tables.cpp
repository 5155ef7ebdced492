#include "features/policy/inspection/ruled_tables.h"

#include <fmt/core.h>

#include "query/policy/enforcer.h"
#include "query/warehouse/policy/inheritance.h"

namespace assay::policy {

RuledTables::RuledTables(const warehouse::Source& source, const CallContext& context)
    : source_(&source) {
  engine::Engine& engine = source.policy->ungoverned();
  for (const engine::DatabaseSummary& database : engine.databases(context)) {
    for (const std::string& table : engine.tables(database.name, context).names)
      tables_.push_back({database.name, table});
  }
  dependencies_ = source.is_server()
                      ? std::make_shared<const warehouse::Dependencies>()
                      : warehouse::make_file_dependency_reader(engine)->read({}, context);
}

bool RuledTables::reaches(const Rule& rule, const sql::TableName& table) const {
  return std::ranges::any_of(
      warehouse::ruling_names(table, *dependencies_),
      [&](const sql::TableName& name) { return matches(rule, source_->name, name); });
}

bool RuledTables::hides(const Policy& policy, const sql::TableName& table,
                        const std::string& column) const {
  return std::ranges::any_of(policy.rules, [&](const Rule& rule) {
    return (rule.denies || rule.columns.contains(column)) && reaches(rule, table);
  });
}

std::vector<sql::TableName> RuledTables::reached_by(const Rule& rule,
                                                    const CallContext& context) const {
  std::vector<sql::TableName> reached;
  std::ranges::copy_if(tables_, std::back_inserter(reached),
                       [&](const sql::TableName& table) { return reaches(rule, table); });
  const std::size_t dot = rule.table.find('.');
  if (!reached.empty() || dot == std::string::npos || contains(rule.table, '*')) return reached;
  // Listings leave out some tables that can be read, such as a system's own.
  const sql::TableName named{rule.table.substr(0, dot), rule.table.substr(dot + 1)};
  if (matches(rule, source_->name, named) &&
      source_->policy->ungoverned().has_table(named, context))
    reached.push_back(named);
  return reached;
}

std::vector<std::string> idle_rules(const Policy& policy, const warehouse::Warehouse& warehouse,
                                    const CallContext& context) {
  std::vector<const Rule*> idle;
  for (const Rule& rule : policy.rules) {
    if (!rule.may_lack_columns && !rule.table.empty()) idle.push_back(&rule);
  }
  try {
    for (const warehouse::Source& source : warehouse.sources()) {
      if (!source.is_listed || idle.empty()) continue;
      const RuledTables tables(source, context);
      std::erase_if(idle,
                    [&](const Rule* rule) { return !tables.reached_by(*rule, context).empty(); });
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return {};  // The source's own status says what is wrong with it.
  }
  std::vector<std::string> sentences;
  sentences.reserve(idle.size());
  for (const Rule* rule : idle) {
    sentences.push_back(fmt::format("The rule {} hides nothing, since {} matches no table.",
                                    rule->name, rule->table));
  }
  return sentences;
}

}  // namespace assay::policy
