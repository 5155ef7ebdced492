#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "query/engine/engine.h"

namespace assay::engine::clickhouse {

// A step of ClickHouse's plan that reads a table.
struct PlannedRead {
  struct Column {
    std::string name;
    std::string type;
  };

  std::string step;   // Such as ReadFromMergeTree or ReadFromFile.
  std::string table;  // "database.table". Only a MergeTree's step tells it.
  std::vector<Column> columns;
  std::vector<Column> first_columns;  // Of a PREWHERE, which decides where the others are read.
  double granules = 0;                // Those that a MergeTree's indexes leave.
  double all_granules = 0;
  double wanted_rows = HUGE_VAL;  // After these, a LIMIT ends the reading.
  bool is_filtered = false;       // Some rows that it reads may be dropped on their way.
  bool is_only_counted = false;

  bool may_end_early() const { return wanted_rows != HUGE_VAL; }
};

struct PlannedReads {
  std::vector<PlannedRead> reads;
  bool builds_sets = false;  // The plan may leave out what is read for an IN.
};

// Nothing if the engine gives no plan. To make one, ClickHouse runs those of the statement's
// subqueries that stand for values.
std::optional<PlannedReads> plan_reads(Engine& engine, const Query& query,
                                       const CallContext& context);

// Those subqueries, as statements of their own. Each comes after any that it holds. Nothing for a
// statement that cannot be parsed.
std::optional<std::vector<std::string>> value_subqueries(std::string_view select);

}  // namespace assay::engine::clickhouse
