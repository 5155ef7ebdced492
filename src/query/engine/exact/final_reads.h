#pragma once

#include <set>

#include "base/ttl_cache.h"
#include "query/engine/engine.h"
#include "query/sql/clickhouse_syntax.h"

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

  // A view that reads such a table is replaced by its own SELECT, to which FINAL is added.
  Rewrite add_final(std::string sql, const Query& query, const CallContext& context);

 private:
  static constexpr double kSeconds = 1;

  // Has no tables when `table` needs no FINAL. Its SQL is empty, except for a view.
  Rewrite final_form(const sql::TableName& table, int depth, const CallContext& context);
  Rewrite view_with_final(const std::string& select, const std::string& database, int depth,
                          const CallContext& context);
  bool keeps_old_rows(const sql::TableName& table, std::span<const std::string> facts,
                      const CallContext& context);
  bool takes_final(const sql::TableName& table, const CallContext& context);

  Engine& engine_;
  TtlCache<Rewrite> known_{kSeconds};
};

}  // namespace assay::engine::exact
