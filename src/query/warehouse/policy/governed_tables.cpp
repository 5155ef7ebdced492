#include "query/warehouse/policy/governed_tables.h"

#include <fmt/core.h>

#include "query/sql/text/edits.h"
#include "query/sql/text/sql_text.h"
#include "query/warehouse/policy/lookup_effects.h"

namespace assay::warehouse {
namespace {

using policy::TableView;
using sql::TableName;

Error unfit_rule(const TableName& table, const TableView& view, std::string_view cause) {
  return {ErrorCode::kNotAllowed,
          fmt::format("{} is refused, since {} cannot be applied to it: {}", table.text(),
                      rules_text(view), cause),
          "The operator can run `assay policy check`."};
}

void check_columns(const GovernedTable& table, const TableView& view) {
  for (const policy::Rule* rule : view.rules) {
    if (rule->may_lack_columns) continue;
    for (const auto& [name, treatment] : rule->columns) {
      const auto is_named = [&name](const GovernedColumn& column) {
        const std::string lower = to_lower(column.name);
        return lower == name || lower.starts_with(name + '.');
      };
      if (std::ranges::none_of(table.columns, is_named)) {
        throw unfit_rule(table.name, view,
                         fmt::format("it has no column {}, which may have been renamed.", name));
      }
    }
  }
  const auto is_shown = [](const GovernedColumn& column) {
    return column.is_in_star && column.treatment != policy::Treatment::kDeny;
  };
  if (std::ranges::none_of(table.columns, is_shown))
    throw unfit_rule(table.name, view, "every column is denied.");
}

json::Object attributes_for(const std::string& condition, const TableView& view,
                            const sql::Dialect& dialect) {
  json::Object values;
  for (const sql::Placeholder& placeholder : dialect.placeholders(condition)) {
    const json::Value* value = view.attributes.if_contains(placeholder.name);
    if (value == nullptr || value->is_null() || placeholder.type == "Identifier") {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("you have no attribute {}.", placeholder.name));
    }
    // Many providers write a list of one as that one.
    const bool is_list = placeholder.type.starts_with("Array") || placeholder.type.ends_with("[]");
    values[placeholder.name] =
        is_list && !value->is_array() ? json::Value(json::Array(1, *value)) : *value;
  }
  return values;
}

}  // namespace

GovernedTables::GovernedTables(const Source& source, policy::AccessNow access,
                               std::function<std::string()> hash_key)
    : source_(source.name),
      scope_(source.scope),
      are_files_(!source.is_server()),
      engine_(*source.engine),
      guard_(*source.guard),
      spelling_(scope_.has_schemas ? postgres_policy_spelling() : clickhouse_policy_spelling()),
      access_(std::move(access)),
      key_(std::move(hash_key)),
      reader_(make_dependency_reader(source)) {}

std::string GovernedTables::cache_key(const TableName& table, const CallContext& context) const {
  return join(
      std::array{context.account_key(), table.database, table.table, engine_.table_version(table)},
      {"\0", 1});
}

TableView GovernedTables::view(const policy::Access& access, const TableName& table,
                               const CallContext& context) const {
  if (!access.restricts(source_)) return {};
  // The rules may refuse the table by its name, and then the source need not be asked.
  inheritance(access, {}).view(table);
  if (table.database == scope_.scratch || sql::is_constant_table(table)) return {};
  const auto read = [&] { return reader_->read({&table, 1}, context); };
  return inheritance(access, *dependencies_.get(cache_key(table, context), read)).view(table);
}

std::shared_ptr<const Dependencies> GovernedTables::all_dependencies(
    const CallContext& context) const {
  const auto read = [&] { return reader_->read({}, context); };
  return are_files_ ? read() : dependencies_.get(context.account_key(), read);
}

engine::TableList GovernedTables::tables(const policy::Access& access, const std::string& database,
                                         const CallContext& context) const {
  engine::TableList list = engine_.tables(database, context);
  const auto dependencies = all_dependencies(context);
  const Inheritance rules = inheritance(access, *dependencies);
  std::erase_if(list.names,
                [&](const std::string& name) { return rules.is_refused({database, name}); });
  // They may name a file that is denied.
  if (!list.problems.empty())
    list.problems = {"Some files are not served. `assay doctor` says why."};
  return list;
}

std::set<std::string> GovernedTables::effects(const policy::Access& access, const TableName& table,
                                              const CallContext& context) const {
  const TableView seen = view(access, table, context);
  return seen.rows.empty() ? std::set<std::string>()
                           : governed(access, seen, table, context)->effects;
}

std::shared_ptr<const GovernedTable> GovernedTables::governed(const policy::Access& access,
                                                              const TableView& view,
                                                              const TableName& table,
                                                              const CallContext& context) const {
  std::string key = access.key() + rules_text(view) + cache_key(table, context);
  return governed_.get(key, [&] {
    GovernedTable found{
        .name = table,
        .columns = treat_columns(columns_of(access, table, context), view, dialect()),
        .are_columns_sure = are_files_};
    check_columns(found, view);
    for (const GovernedColumn& column : found.columns) {
      if (column.treatment) found.own_names.insert(column.name);
    }
    try {
      if (!view.rows.empty()) add_condition(found, view, context);
    } catch (const Error& error) {
      using enum ErrorCode;
      if (contains(std::array{kTimeout, kCancelled, kUnavailable}, error.code())) throw;
      throw unfit_rule(table, view, error.what());
    }
    return std::make_shared<const GovernedTable>(std::move(found));
  });
}

std::vector<engine::ColumnDescription> GovernedTables::columns_of(
    const policy::Access& access, const TableName& table, const CallContext& context) const {
  try {
    return engine_.describe(table, context).columns;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) {
      // The engine's own hint may name a denied table.
      std::vector<TableName> known;
      for (const engine::DatabaseSummary& database : engine_.databases(context)) {
        for (std::string& name : tables(access, database.name, context).names)
          known.push_back({database.name, std::move(name)});
      }
      throw engine::missing_table(table, known);
    }
    if (!are_files_ || error.code() != ErrorCode::kQueryFailed) throw;
    throw Error(error.code(), fmt::format("The file of {} cannot be read.", table.text()),
                "The reason could quote what the policy hides. `assay doctor` gives it.");
  }
}

void GovernedTables::add_condition(GovernedTable& table, const TableView& view,
                                   const CallContext& context) const {
  std::vector<std::string> conditions;
  conditions.reserve(view.rows.size());
  for (const std::string& each : view.rows) {
    const std::string bound =
        spelling_.with_constants(each, attributes_for(each, view, dialect()), dialect());
    conditions.push_back(fmt::format("({})", sql::SqlText(bound, dialect()).statement()));
  }
  const std::string& database = table.name.database;
  constexpr std::string_view kStart = "SELECT 1 WHERE ";
  const guard::Admission admission =
      guard_.admit(std::string(kStart) + join(conditions, " AND "), database, context);
  table.lookups = {admission.tables.begin(), admission.tables.end()};

  // A name without a database could be one of the caller's own tables, or WITH queries.
  const sql::SqlText text(admission.sql, dialect());
  sql::Edits edits(admission.sql);
  for (const sql::TableUse& use : text.table_uses()) {
    const TableName name{database, use.name.table};
    if (use.name.database.empty() && table.lookups.contains(name))
      edits.replace(use.text, dialect().quote_table(name));
  }
  table.condition = edits.apply().substr(kStart.size());
  for (const sql::Token& token : text.tokens()) {
    if (token.is_name()) table.own_names.insert(token.name);
  }

  // Inside a statement, a name that the table lacks could be one that the caller has defined.
  engine::Query trial{
      .sql = dialect().dry_run(fmt::format("SELECT 1 FROM {} WHERE {}",
                                           dialect().quote_table(table.name), table.condition)),
      .database = database,
      .tables = {table.lookups.begin(), table.lookups.end()},
      .hides_values = true};
  if (!table.lookups.contains(table.name)) trial.tables.push_back(table.name);
  std::string key = context.account_key() + '\0' + trial.sql;
  for (const GovernedColumn& column : table.columns) key += '\0' + column.name;
  // Only the table's own columns are in the key, so a condition that reads others is always tried.
  if (table.lookups.empty() && tried_.find(key)) return;
  engine_.fetch(trial, context);
  tried_.keep(key, true);
  const auto ask = [&](std::string sql, const CallContext& limited) {
    trial.sql = std::move(sql);
    return engine_.fetch(trial, limited);
  };
  table.effects = lookup_effects(table, {ask, context}, dialect(), spelling_);
}

}  // namespace assay::warehouse
