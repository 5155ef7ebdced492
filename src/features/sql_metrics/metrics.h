#pragma once

#include <mutex>

#include "features/catalog/catalog.h"
#include "features/semantic/layer/runner.h"
#include "features/sql_metrics/sql_evaluation.h"

namespace assay::sql_metrics {

// As a caller asks for a metric.
struct Question {
  std::string name;
  json::Object params;
  std::string as_of;
  std::string def_as_of;
};

// The metrics that are defined in SQL, and those of the semantic layer, under one set of names.
// Thread-safe.
class Metrics {
 public:
  Metrics(const snapshots::Definitions& definitions, const snapshots::Resolver& resolver,
          const semantic::Runner& runner)
      : definitions_(definitions), resolver_(resolver), runner_(runner) {}

  const warehouse::Warehouse& warehouse() const { return runner_.warehouse(); }

  // `session` must outlive the result. Throws NOT_FOUND.
  std::unique_ptr<Evaluation> open(const Question& question, warehouse::QuerySession& session,
                                   std::int64_t now = 0) const;
  // As open(), for a version that need not be stored. Its shifts read the present.
  std::unique_ptr<SqlEvaluation> open_draft(snapshots::Version version,
                                            warehouse::QuerySession& session) const;

  // The semantic layer's metrics, which stay valid while the catalogs live.
  std::vector<std::shared_ptr<const catalog::Catalog>> model_catalogs(
      const CallContext& context) const;
  // The metric's exact name, if the semantic layer has such a metric.
  std::optional<std::string> model_metric(std::string_view name, const CallContext& context) const;
  // The exact name of a metric of either kind. Throws NOT_FOUND.
  std::string name_of(std::string_view name, const CallContext& context) const;

  // As name_of(), for one that may be retired.
  std::string past_name_of(std::string_view name, const CallContext& context) const;

  // The metrics that are defined in SQL, for a search. Null when there are none.
  std::shared_ptr<const catalog::Catalog> catalog();

 private:
  const snapshots::Definitions& definitions_;
  const snapshots::Resolver& resolver_;
  const semantic::Runner& runner_;
  std::mutex mutex_;
  std::int64_t catalog_count_ = 0;
  std::shared_ptr<const catalog::Catalog> catalog_;
};

}  // namespace assay::sql_metrics
