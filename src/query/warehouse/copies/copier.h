#pragma once

#include "query/engine/embedded/temporary_engine.h"
#include "query/warehouse/copies/file_sink.h"
#include "query/warehouse/warehouse.h"

namespace assay::warehouse {

// Copies the whole result of a query. `context` gives the time limit, in place of the query's own.
class Copier {
 public:
  using TemporaryEngine = engine::embedded::TemporaryEngine;

  Copier(engine::embedded::Launch launch, std::uint64_t max_bytes)
      : launch_(std::move(launch)), max_bytes_(max_bytes) {}

  const engine::embedded::Launch& launch() const { return launch_; }
  std::uint64_t max_bytes() const { return max_bytes_; }

  // to_csv() and to_parquet() write temporary.file(name).
  Copied to_csv(const Admitted& query, TemporaryEngine& temporary, std::string_view name,
                const CallContext& context) const;
  Copied to_parquet(const Admitted& query, TemporaryEngine& temporary, std::string_view name,
                    const CallContext& context) const;

  Copied to_table(const Admitted& query, TemporaryEngine& temporary, const std::string& table,
                  const CallContext& context) const;

  static Copied fill(FileSink& sink, const Admitted& query, const CallContext& context);

 private:
  engine::embedded::Launch launch_;
  std::uint64_t max_bytes_;
};

// The one number that a count gave.
std::uint64_t count_of(const std::vector<std::vector<std::string>>& rows);

}  // namespace assay::warehouse
