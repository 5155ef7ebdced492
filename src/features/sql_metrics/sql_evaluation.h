#pragma once

#include "features/sql_metrics/evaluation.h"
#include "features/sql_metrics/expansion.h"
#include "features/sql_metrics/slicer.h"

namespace assay::sql_metrics {

// The evaluation of a metric that is defined in SQL.
class SqlEvaluation final : public Evaluation {
 public:
  SqlEvaluation(const snapshots::Definitions& definitions, const snapshots::Resolver& resolver,
                snapshots::Version version, Conditions conditions,
                warehouse::QuerySession& session);
  SqlEvaluation(const SqlEvaluation&) = delete;
  SqlEvaluation& operator=(const SqlEvaluation&) = delete;

  warehouse::ResultTable slice(std::span<const std::string> by, std::size_t max_rows) override;
  std::vector<snapshots::Dimension> dimensions() override;
  std::optional<Verdict> check() override;
  std::vector<std::string> tables() override;

  // As check(), but it throws for a check that cannot run.
  Verdict run_check();
  void dry_run();
  bool has_shifts() const { return expander_.has_shifts(); }
  const std::set<std::string>& used_params() const { return expander_.used_params(); }

 private:
  warehouse::ResultTable compute() override;
  Slicer& slicer();

  // Nothing if each table that has the column is a cube that lists it.
  std::optional<Error> viewers_refusal(const std::string& column);

  const snapshots::Definitions& definitions_;
  const snapshots::Resolver& resolver_;
  snapshots::Version version_;
  snapshots::Definition definition_;
  Conditions conditions_;
  warehouse::QuerySession& session_;
  Expander expander_;
  warehouse::QueryRequest request_;
  std::vector<std::string> latest_dimensions_;
  std::optional<Slicer> slicer_;
};

}  // namespace assay::sql_metrics
