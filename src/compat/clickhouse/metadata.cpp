#include "compat/clickhouse/metadata.h"

#include <fmt/core.h>

#include <map>

#include "base/page_token.h"
#include "base/text.h"
#include "query/sql/clickhouse_quoting.h"
#include "query/warehouse/kept_policy.h"
#include "query/warehouse/row_policies.h"

namespace assay::compat::clickhouse {
namespace {

using sql::clickhouse::quote_list;
using sql::clickhouse::quote_string;

// The most tables a page, so that their names fit the server's default max_query_size.
constexpr std::size_t kMaxPageTables = 1000;
constexpr std::array kSizes = {"total_rows", "total_bytes",  "total_bytes_uncompressed",
                               "parts",      "active_parts", "total_marks"};

class Records final : public engine::RowSink {
 public:
  void begin(std::vector<engine::Column> columns) override { columns_ = std::move(columns); }
  bool row(std::span<engine::Cell> cells) override {
    json::Object& record = all.emplace_back();
    for (const engine::Cell& cell : cells)
      record.emplace(columns_[record.size()].name, json::parse(cell.json));
    return true;
  }
  void warn(std::string /*warning*/) override {}

  std::vector<json::Object> all;

 private:
  std::vector<engine::Column> columns_;
};

std::vector<json::Object> records(const warehouse::Source& source, std::string sql,
                                  const CallContext& context) {
  Records sink;
  source.engine->run({.sql = std::move(sql), .tables = {{"system", "tables"}}}, sink, context);
  return std::move(sink.all);
}

// The system tables know nothing of a policy, so the source's own description speaks.
void hide_governed(const warehouse::Source& source, json::Object& table,
                   const CallContext& context) {
  const sql::TableName name{std::string(json::text_of(table.at("database"))),
                            std::string(json::text_of(table.at("name")))};
  if (!warehouse::hides_any_of(source, name, context)) return;
  for (const char* size : kSizes) table[size] = nullptr;
  for (const char* text : {"create_table_query", "engine_full", "sorting_key", "primary_key"})
    table[text] = "";
  if (table.at("columns").as_array().empty()) return;
  json::Array& columns = table["columns"].emplace_array();
  for (const engine::ColumnDescription& column : source.engine->describe(name, context).columns) {
    columns.push_back(json::Object{{"database", name.database},
                                   {"table", name.table},
                                   {"name", column.name},
                                   {"column_type", column.type},
                                   {"default_kind", column.default_kind},
                                   {"default_expression", ""},
                                   {"comment", column.comment}});
  }
}

std::vector<json::Object> describe(const warehouse::Source& source, const TableSearch& search,
                                   std::span<const std::string> names, const CallContext& context) {
  const std::string database = quote_string(search.database);
  std::vector<json::Object> tables = records(
      source,
      fmt::format("SELECT database, name, engine, create_table_query, dependencies_database, "
                  "dependencies_table, engine_full, sorting_key, primary_key, "
                  "total_rows, total_bytes, total_bytes_uncompressed, parts, active_parts, "
                  "total_marks, comment "
                  "FROM system.tables WHERE database = {} AND name IN {} ORDER BY name",
                  database, quote_list(names)),
      context);
  std::map<std::string, json::Array> columns;
  if (search.include_detailed_columns) {
    for (json::Object& column : records(
             source,
             fmt::format(
                 "SELECT database, table, name, type AS column_type, default_kind, "
                 "default_expression, comment "
                 "FROM system.columns WHERE database = {} AND table IN {} ORDER BY table, position",
                 database, quote_list(names)),
             context)) {
      json::Array& own = columns[std::string(json::text_of(column.at("table")))];
      own.push_back(std::move(column));
    }
  }
  std::vector<std::string> sized;
  for (json::Object& table : tables) {
    const std::string name(json::text_of(table.at("name")));
    table["columns"] = std::move(columns[name]);
    if (source.is_server() && !table.at("total_bytes").is_null()) sized.push_back(name);
  }
  const auto filtered =
      warehouse::filtered_tables({source, /*is_urgent=*/false, context, search.database}, sized);
  for (json::Object& table : tables) {
    hide_governed(source, table, context);
    if (!filtered.contains(std::string(json::text_of(table.at("name"))))) continue;
    for (const char* size : kSizes) table[size] = nullptr;
  }
  return tables;
}

}  // namespace

json::Array database_names(const warehouse::Source& source, const CallContext& context) {
  json::Array names;
  for (const auto& row :
       source.engine->fetch({.sql = "SELECT name FROM system.databases ORDER BY name"}, context)) {
    if (source.scope.permits(row.at(0))) names.emplace_back(row.at(0));
  }
  return names;
}

json::Object table_page(const warehouse::Source& source, const TableSearch& search,
                        std::size_t max_bytes, const CallContext& context) {
  source.database(search.database, context);
  const std::string scope = json::write(
      json::Array{search.database, search.like, search.not_like, search.include_detailed_columns});
  const std::string after = read_page_token(scope, search.page_token);

  std::string sql =
      "SELECT name FROM system.tables WHERE database = " + quote_string(search.database);
  if (!search.like.empty()) sql += " AND name LIKE " + quote_string(search.like);
  if (!search.not_like.empty()) sql += " AND name NOT LIKE " + quote_string(search.not_like);
  auto all = source.engine->fetch({.sql = sql + " ORDER BY name"}, context);
  std::erase_if(all, [&](const auto& row) {
    const sql::TableName table{search.database, row.at(0)};
    return !source.may_read(table, context) || warehouse::is_denied(source, table, context);
  });
  std::vector<std::string> names;
  for (const auto& row : all) {
    if (row.at(0) > after && names.size() < std::min<std::size_t>(search.page_size, kMaxPageTables))
      names.push_back(row.at(0));
  }

  json::Array tables;
  std::string last = names.empty() ? "" : names.back();
  std::size_t bytes = 0;
  for (json::Object& table :
       names.empty() ? std::vector<json::Object>() : describe(source, search, names, context)) {
    bytes += json::write(table).size();
    if (bytes > max_bytes && !tables.empty()) {
      last = json::text_of(tables.back().at("name"));
      break;
    }
    tables.push_back(std::move(table));
  }
  const bool has_more = !last.empty() && last != all.back().at(0);
  return {{"tables", std::move(tables)},
          {"next_page_token", json::string_or_null(has_more ? make_page_token(scope, last) : "")},
          {"total_tables", all.size()}};
}

}  // namespace assay::compat::clickhouse
