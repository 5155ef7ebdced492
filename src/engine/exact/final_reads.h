#pragma once

#include <set>

#include "base/recent.h"
#include "engine/engine.h"
#include "sql/clickhouse_syntax.h"

namespace assay::engine::exact {

// A ReplacingMergeTree and its kin keep rows that a later merge will remove or combine. Until then
// a query counts them, unless it reads the table as FINAL. Thread-safe.
class FinalReads {
 public:
  struct Rewrite {
    std::string sql;
    std::set<sql::TableName> tables;  // Those to which FINAL was added.
  };

  // `engine` must outlive it.
  explicit FinalReads(Engine& engine) : engine_(engine) {}

  Rewrite add_final(const sql::clickhouse::Syntax& statement, const Query& query,
                    const Control& control);

 private:
  static constexpr double kSeconds = 1;

  bool keeps_old_rows(const sql::TableName& table, const Control& control);
  bool takes_final(const sql::TableName& table, const Control& control);

  Engine& engine_;
  Recent<bool> known_{kSeconds};
};

}  // namespace assay::engine::exact
