#pragma once

#include "query/engine/embedded/temporary_engine.h"
#include "query/warehouse/copies/file_sink.h"
#include "query/warehouse/warehouse.h"

namespace assay::warehouse {

// Copies the whole result of a query. `control` gives the time limit, in place of the query's own.
class Copier {
 public:
  using Workshop = engine::embedded::Workshop;

  Copier(engine::embedded::Launch launch, std::uint64_t max_bytes)
      : launch_(std::move(launch)), max_bytes_(max_bytes) {}

  const engine::embedded::Launch& launch() const { return launch_; }
  std::uint64_t max_bytes() const { return max_bytes_; }

  // These write workshop.file(name).
  Copied to_csv(const Admitted& query, Workshop& workshop, std::string_view name,
                const Control& control) const;
  Copied to_parquet(const Admitted& query, Workshop& workshop, std::string_view name,
                    const Control& control) const;

  Copied to_table(const Admitted& query, Workshop& workshop, const std::string& table,
                  const Control& control) const;

  static Copied fill(FileSink& sink, const Admitted& query, const Control& control);

 private:
  engine::embedded::Launch launch_;
  std::uint64_t max_bytes_;
};

// The one number that a count gave.
std::uint64_t count_of(const std::vector<std::vector<std::string>>& rows);

}  // namespace assay::warehouse
