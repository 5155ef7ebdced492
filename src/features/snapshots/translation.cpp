#include "features/snapshots/translation.h"

#include "base/time.h"
#include "features/snapshots/origin.h"
#include "query/engine/clickhouse/dialect.h"
#include "query/engine/postgres/dialect.h"

namespace assay::snapshots {
namespace {

bool is_type_of_cast(const sql::SqlText& text, std::size_t position) {
  if (text.at(position - 1).is("::")) return true;
  if (!text.at(position - 1).is("as") || !text.at(position + 1).is_any({")", "("})) return false;
  const int depth = text.at(position).depth;
  while (position > 0 && text.at(position).depth >= depth) --position;
  return text.at(position - 1).is("cast");
}

std::optional<sql::translation::Translation> translate_bound(const engine::BoundSql& bound,
                                                             std::span<const Snapshot> snapshots,
                                                             const std::string& database,
                                                             std::string& rejection) {
  std::vector<std::optional<std::string>> values;
  values.reserve(bound.parameters.size());
  for (const engine::Parameter& parameter : bound.parameters)
    values.push_back(parameter.is_null ? std::nullopt : std::optional(parameter.text));
  std::vector<sql::translation::Table> tables;
  for (const Snapshot& snapshot : snapshots)
    tables.push_back({{database, snapshot.table}, columns_of(snapshot)});
  sql::translation::Locale locale =
      locale_of(*std::ranges::find_if(snapshots, &Snapshot::is_from_postgres));
  locale.now = unix_milliseconds();
  return sql::translation::translate(bound.sql, values, tables, locale, rejection);
}

}  // namespace

bool is_translation_source(const sql::Dialect& dialect) {
  return &dialect == &engine::postgres::dialect();
}

bool is_translation_target(const sql::Dialect& dialect) {
  return &dialect == &engine::clickhouse::dialect();
}

bool may_be_postgres(std::string_view sql, std::string& rejection) {
  std::string outline;
  try {
    outline = engine::postgres::dialect().outline(sql);
  } catch (const Error&) {
    rejection = "PostgreSQL cannot parse it";
    return false;
  }
  return sql::translation::may_be_postgres(outline, rejection);
}

bool may_be_postgres(std::string_view sql) {
  std::string rejection;
  return may_be_postgres(sql, rejection);
}

std::optional<sql::translation::Translation> translate(std::string_view sql,
                                                       const json::Object& params,
                                                       std::span<const Snapshot> snapshots,
                                                       const std::string& database,
                                                       std::string& rejection) {
  const sql::Dialect& postgres = engine::postgres::dialect();
  // A statement is also judged before it has values. It cannot run without them.
  if (!may_be_postgres(sql, rejection) || (params.empty() && !postgres.placeholders(sql).empty()))
    return std::nullopt;
  return translate_bound(postgres.bind(sql, params), snapshots, database, rejection);
}

bool takes_translation(std::string_view sql, std::span<const Snapshot> snapshots,
                       const std::string& database) {
  std::string rejection;
  try {
    return may_be_postgres(sql) &&
           translate_bound({engine::postgres::dialect().outline(sql), {{.is_null = true}}},
                           snapshots, database, rejection);
  } catch (const Error&) {
    return true;
  }
}

std::vector<std::string> keep_postgres_precision(const sql::SqlText& text, sql::Edits& edits) {
  bool truncates = false;
  for (std::size_t position = 1; position < text.tokens().size(); ++position) {
    const sql::Token& token = text.at(position);
    // A decimal's quotient would keep its scale, so 3.00 / 1000 would be 0.
    if (token.is("/") && !(text.at(position - 1).is("1.0") && text.at(position - 2).is("*")))
      edits.replace(token.text, "* 1.0 /");
    if (token.kind != sql::Token::Kind::kWord || !is_type_of_cast(text, position)) continue;
    const bool is_decimal = token.is_any({"numeric", "decimal"});
    if (is_decimal && !text.at(position + 1).is("(")) {
      edits.replace(token.text, "Nullable(Decimal(76, 20))");
    } else if (token.is_any({"float", "float8"}) && !text.at(position + 1).is("(")) {
      edits.replace(token.text, "Nullable(Float64)");
    } else {
      if (token.text == "int8" || token.text == "INT8")
        edits.replace(token.text, "Nullable(Int64)");
      truncates =
          truncates || is_decimal || token.is_any({"int", "integer", "bigint", "smallint", "int8"});
    }
  }
  if (!truncates) return {};
  return {
      "ClickHouse reads this cube, and its casts cut digits off where PostgreSQL's round. Call "
      "round() first."};
}

}  // namespace assay::snapshots
