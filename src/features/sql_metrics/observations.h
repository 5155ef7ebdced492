#pragma once

#include "features/snapshots/cubes.h"
#include "features/sql_metrics/metrics.h"

namespace assay::sql_metrics {

// A metric's value and verdict at one time. It never changes.
struct Observation {
  std::int64_t id = 0;
  std::string metric;
  std::int64_t data_time = 0;  // Its as_of, or when it was made.
  json::Record facts{nullptr};

  bool is_breaching() const { return facts["ok"] == false; }
};

// A caller sees the observations of their own database role and of this process's sources, unless
// what they were computed from may no longer be read. Thread-safe.
class Observations {
 public:
  // One metric's observations under one set of params.
  struct Series {
    std::string metric;
    std::string variant;  // Empty for the defaults.
  };

  Observations(store::Store& store, const snapshots::Definitions& definitions,
               const Metrics& metrics, const snapshots::Cubes& cubes)
      : store_(store), definitions_(definitions), metrics_(metrics), cubes_(cubes) {}

  // Computes and records an observation. Its receipts are kept for ever, for all who see it.
  Observation observe(const Question& question, std::string_view trigger,
                      warehouse::QuerySession& session);

  // A metric's observations, newest first by data time.
  std::vector<Observation> history(const std::string& metric, std::int64_t limit,
                                   const CallContext& context) const;
  std::vector<Series> series(const CallContext& context) const;
  std::optional<Observation> last(const Series& series, std::int64_t time,
                                  const CallContext& context) const;
  // As last(), for now. An observation from a clock that was ahead counts only until the next.
  std::optional<Observation> latest(const Series& series, const CallContext& context) const;
  // A warning that names those of `all` whose newest observation the policy keeps from the caller,
  // or none. Without it, a reply would say that nothing was observed, or that nothing breaches.
  std::vector<std::string> withheld(std::span<const Series> all,
                                    const warehouse::Warehouse& warehouse,
                                    const CallContext& context) const;

 private:
  std::string source_ids_of(const warehouse::Receipt& receipt) const;
  // `condition` has the metric's key as $1 and the database role as $2.
  std::vector<Observation> visible(std::string_view condition, store::Parameters parameters,
                                   const CallContext& context) const;
  std::optional<Observation> first(std::string_view condition, const Series& series,
                                   std::int64_t time, const CallContext& context) const;
  std::string key_of(const std::string& metric) const {
    return definitions_.key_of(snapshots::Kind::kMetric, metric);
  }

  store::Store& store_;
  const snapshots::Definitions& definitions_;
  const Metrics& metrics_;
  const snapshots::Cubes& cubes_;
};

}  // namespace assay::sql_metrics
