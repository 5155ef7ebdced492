#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay::catalog::flow {

// As far as they differ in which column an expression reads.
enum class Dialect : std::uint8_t {
  kStandard,
  kClickHouse,  // An alias hides a column.
  kBigQuery,    // A date's unit comes last.
  kSnowflake,   // a:b is a field. So too in Spark.
};

// By the name of a dbt adapter or an engine's dialect.
Dialect dialect_named(std::string_view name);

// `sql` as ClickHouse's lexer would take it the same way.
std::string for_lexer(std::string_view sql, Dialect dialect);

}  // namespace assay::catalog::flow
