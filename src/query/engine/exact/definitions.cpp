#include "query/engine/exact/definitions.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "query/engine/exact/typed_statement.h"
#include "query/guard/clickhouse/definition.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/sql/scope.h"

namespace assay::engine::exact {
namespace {

using sql::TableName;
using sql::clickhouse::quote_name;
using sql::clickhouse::quote_string;
using sql::clickhouse::quote_table;
using Kind = Syntax::Kind;
using Rows = std::vector<std::vector<std::string>>;

constexpr std::size_t kMaxDefinitionBytes = std::size_t{16} << 20U;

// One row, so that an account's own limit on rows cannot hide a column.
std::string definition_sql(const TableName& name) {
  return fmt::format(
      "SELECT engine, engine_full, as_select, "
      "match(create_table_query, 'SQL SECURITY (DEFINER|NONE)'), "
      "(SELECT toJSONString(groupArray([name, type, default_kind, default_expression])) "
      "FROM system.columns WHERE database = {0} AND table = {1}) "
      "FROM system.tables WHERE database = {0} AND name = {1}",
      quote_string(name.database), quote_string(name.table));
}

Definitions::Table table_from(const std::vector<std::string>& row) {
  Definitions::Table table{row.at(0), row.at(1), row.at(2), row.at(3) == "1"};
  const json::Value columns = json::parse(row.at(4));
  for (const json::Value& column : columns.as_array()) {
    const auto text = [&](std::size_t at) { return std::string(json::text_of(column.at(at))); };
    if (table.is_view() || is_one_of(text(2), {"ALIAS", "MATERIALIZED"}))
      table.columns.push_back({text(0), text(1), text(2), text(3)});
  }
  return table;
}

// The steps of a query plan that apply a row policy or the setting additional_table_filters.
std::ptrdiff_t count_filters(const Rows& plan) {
  return std::ranges::count_if(plan, [](const auto& row) {
    const std::string step = to_lower(row.at(0));
    return step.find("row-level security") != std::string::npos ||
           step.find("additional filter") != std::string::npos;
  });
}

const Syntax& first_select(const Syntax& node) {
  return node.kind == Kind::kSelect ? node : first_select(node.children.at(0));
}

// Gives each computed column its name as an alias, since its expression may be rewritten.
std::string with_aliases(const std::string& select, const Rows& described) {
  const Syntax statement = sql::clickhouse::parse_select(select);
  const Syntax& list = *first_select(statement).clause("select");
  const auto hides_places = [](const Syntax& item) {
    return item.is(Kind::kOther, "star") || item.kind == Kind::kClause;
  };
  if (list.children.size() != described.size() || std::ranges::any_of(list.children, hides_places))
    return select;
  const std::string named = list.spliced([&](const Syntax& item) {
    if (item.kind == Kind::kAlias || item.kind == Kind::kName) return std::string(item.text);
    const std::string& name = described.at(&item - list.children.data()).at(0);
    return fmt::format("{} AS {}", item.text, quote_name(name));
  });
  return std::string(select).replace(list.text.data() - select.data(), list.text.size(), named);
}

// A view keeps the columns and types that it was made with, though its tables may change.
std::optional<std::string> with_columns(const std::string& select, const Rows& described,
                                        const std::vector<Definitions::Column>& declared) {
  const auto is_same = [](const auto& row, const Definitions::Column& column) {
    return row.at(0) == column.name && row.at(1) == column.type;
  };
  if (std::ranges::equal(described, declared, is_same)) return select;
  std::vector<std::string> items;
  for (const Definitions::Column& column : declared) {
    const auto found =
        std::ranges::find(described, column.name, [](const auto& row) { return row.at(0); });
    if (found == described.end()) return std::nullopt;
    const std::string name = quote_name(column.name);
    items.push_back(is_same(*found, column)
                        ? name
                        : fmt::format("CAST({0}, {1}) AS {0}", name, quote_string(column.type)));
  }
  return fmt::format("SELECT {} FROM ({})", join(items, ", "), select);
}

std::string key_of(const TableName& table, const CallContext& context) {
  return quote_table(table) + quote_string(context.database_role());
}

Query query_about(const TableName& view, std::string sql) {
  return {.sql = std::move(sql),
          .database = view.database,
          .tables = {view},
          .max_cell_bytes = kMaxDefinitionBytes};
}

// A condition on system.tables.
std::string condition_for(const guard::clickhouse::References& references) {
  if (references.has_computed_names) return "1";
  std::vector<std::string> choices;
  choices.reserve(references.tables.size() + references.patterns.size());
  for (const TableName& table : references.tables) {
    choices.push_back(fmt::format("database = {} AND name = {}", quote_string(table.database),
                                  quote_string(table.table)));
  }
  for (const auto& pattern : references.patterns) choices.push_back(pattern.condition());
  return join(choices, " OR ");
}

std::map<std::string, std::string_view> named_arguments(std::string_view call) {
  const auto tokens = sql::clickhouse::tokenize(call);
  sql::clickhouse::Cursor cursor(tokens);
  while (!cursor.at_end() && !cursor.accept("(")) cursor.take();
  std::map<std::string, std::string_view> values;
  for (; cursor.peek().is_name() && cursor.peek(1).is("="); cursor.take()) {
    const std::size_t name = cursor.position();
    while (!cursor.at_end() && !cursor.peek().is_any({",", ")"})) cursor.skip_brackets();
    if (cursor.at_end() || cursor.position() < name + 3) return {};
    values[tokens[name].value()] = text_between(tokens[name + 2], tokens[cursor.position() - 1]);
  }
  return values;
}

}  // namespace

std::shared_ptr<const Definitions::Table> Definitions::table(const TableName& name,
                                                             const CallContext& context) {
  if (sql::is_catalog_database(name.database)) return std::make_shared<const Table>();
  return tables_.get(key_of(name, context), [&] {
    const Rows rows = engine_.fetch(
        {.sql = definition_sql(name), .max_cell_bytes = kMaxDefinitionBytes}, context);
    return std::make_shared<const Table>(rows.empty() ? Table() : table_from(rows[0]));
  });
}

std::optional<std::string> Definitions::select_for(const TableName& view,
                                                   const CallContext& context) {
  const auto defined = table(view, context);
  // A view with parameters has no columns until it is called.
  if (!defined->is_view() || defined->has_own_rights || defined->columns.empty() ||
      hides_secret(defined->select))
    return std::nullopt;
  std::string key = generation() + key_of(view, context) + defined->select;
  for (const Column& column : defined->columns) key += quote_name(column.name) + column.type;
  return selects_.get(key, [&]() -> std::optional<std::string> {
    try {
      return find_select(view, *defined, context);
    } catch (const Error& error) {
      if (!is_about_statement(error) && !is_about_rights(error)) throw;
      return std::nullopt;
    }
  });
}

std::optional<std::string> Definitions::select_for_call(const TableName& view,
                                                        std::string_view call,
                                                        const CallContext& context) {
  const auto defined = table(view, context);
  if (!defined->is_view() || defined->has_own_rights || hides_secret(defined->select))
    return std::nullopt;
  const std::string select = with_arguments(defined->select, call);
  try {
    const std::ptrdiff_t filters = filters_on(view, call, context);
    if (filters > 0 && filters != filters_on(view, "(" + select + ")", context))
      return std::nullopt;
    const std::string describe = engine_.dialect().dry_run(fmt::format("SELECT * FROM {}", call));
    return with_aliases(select, engine_.fetch(query_about(view, describe), context));
  } catch (const Error& error) {
    if (!is_about_statement(error) && !is_about_rights(error)) throw;
    return std::nullopt;
  }
}

std::vector<Definitions::Part> Definitions::parts_of(std::string_view source,
                                                     const std::string& database,
                                                     const CallContext& context) {
  const std::string condition = condition_for(
      guard::clickhouse::references_in(fmt::format("CREATE TABLE t AS {}", source), database));
  if (condition.empty()) return {};
  return parts_.get(condition + quote_string(context.database_role()), [&] {
    std::vector<Part> parts;
    for (const auto& row :
         engine_.fetch({.sql = "SELECT database, name, engine, create_table_query LIKE '% ALIAS %' "
                               "FROM system.tables WHERE " +
                               condition},
                       context))
      parts.push_back({{row.at(0), row.at(1)}, row.at(2), row.at(3) == "1"});
    return parts;
  });
}

std::optional<std::string> Definitions::find_select(const TableName& name, const Table& view,
                                                    const CallContext& context) {
  const std::ptrdiff_t filters = filters_on(name, quote_table(name), context);
  filter_counts_.keep(key_of(name, context), filters);
  if (filters > 0 && filters != filters_on(name, "(" + view.select + ")", context))
    return std::nullopt;
  const Rows described =
      engine_.fetch(query_about(name, engine_.dialect().dry_run(view.select)), context);
  return with_columns(with_aliases(view.select, described), described, view.columns);
}

// To make a plan, the server checks the account's rights to the view and to its tables.
std::ptrdiff_t Definitions::filters_on(const TableName& view, std::string_view source,
                                       const CallContext& context) {
  return count_filters(engine_.fetch(
      query_about(view, fmt::format("EXPLAIN optimize = 0 SELECT * FROM {}", source)), context));
}

void Definitions::recheck(const TableName& view, const CallContext& context) {
  const std::optional<std::ptrdiff_t> before = filter_counts_.find(key_of(view, context));
  if (!before) return;
  try {
    if (filters_on(view, quote_table(view), context) == *before) return;
  } catch (const Error& error) {
    if (!is_about_statement(error) && !is_about_rights(error)) throw;
  }
  ++generation_;
}

bool hides_secret(std::string_view definition) {
  return definition.find("[HIDDEN]") != std::string_view::npos;
}

bool has_named_arguments(std::string_view call) {
  return !named_arguments(call).empty();
}

std::string with_arguments(std::string_view select, std::string_view call) {
  const auto values = named_arguments(call);
  const auto tokens = sql::clickhouse::tokenize(select);
  std::string written;
  const char* done = select.begin();
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end();) {
    const std::size_t start = cursor.position();
    const auto value = cursor.peek().is("{") && cursor.peek(2).is(":")
                           ? values.find(cursor.peek(1).value())
                           : values.end();
    if (value == values.end()) {
      cursor.take();
      continue;
    }
    cursor.skip_brackets();
    const std::size_t end = cursor.position() - 1;
    const std::string_view type = text_between(tokens.at(start + 3), tokens.at(end - 1));
    written.append(done, tokens[start].text.begin());
    const auto given = sql::clickhouse::tokenize(value->second);
    written += type == "Identifier" && given.size() == 1
                   ? quote_name(given[0].value())
                   : fmt::format(" CAST(({}), {}) ", value->second, quote_string(type));
    done = tokens[end].text.end();
  }
  return written.append(done, select.end());
}

}  // namespace assay::engine::exact
