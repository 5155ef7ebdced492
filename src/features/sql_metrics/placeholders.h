#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/calendar/calendar.h"
#include "query/engine/dialect.h"
#include "query/sql/names.h"

namespace assay::sql_metrics {

// What a metric's SQL leaves to be filled in.
struct Placeholder {
  enum class Kind : std::uint8_t {
    kValue,      // {p} or {p:Type}
    kName,       // {p!}
    kReference,  // {metric:X} or {metric:X.-7days}
  };

  Kind kind = Kind::kValue;
  std::string_view text;  // Points into the SQL.
  std::string name;
  std::string type;
  std::optional<Interval> shift;
  bool is_tested_for_null = false;
  bool is_table = false;  // Whether it stands where a table does.
};

struct Template {
  std::string_view statement;             // Without the comments and semicolons at its end.
  std::vector<Placeholder> placeholders;  // In order; none in quotes or comments.
  std::vector<sql::TableName> tables;
};

// Throws INVALID_SQL or INVALID_ARGUMENT.
Template read_template(std::string_view sql, const engine::Dialect& dialect);

}  // namespace assay::sql_metrics
