#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay::catalog::flow {

// The kinds of SQL that lineage tells apart, as far as they differ in which column an expression
// reads. It is no sql::Dialect: a dbt project may be for a warehouse that assay has no engine for.
enum class Syntax : std::uint8_t {
  kStandard,
  kClickHouse,  // An alias hides a column.
  kBigQuery,    // A date's unit comes last.
  kSnowflake,   // a:b is a field. So too in Spark.
};

// The syntax of a dbt adapter or an engine's dialect, by its name. Any other name is kStandard.
Syntax syntax_named(std::string_view name);

// `sql` rewritten so that ClickHouse's lexer cuts it as its own engine would.
std::string for_lexer(std::string_view sql, Syntax syntax);

}  // namespace assay::catalog::flow
