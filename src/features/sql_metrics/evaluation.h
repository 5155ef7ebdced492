#pragma once

#include <map>
#include <optional>

#include "features/snapshots/pivot/dimension.h"
#include "query/warehouse/query_session.h"

namespace assay::sql_metrics {

// What a KPI check said.
struct Verdict {
  std::string status;  // pass, fail, error, or the check's own word.
  std::optional<bool> ok;
  json::Value row;
  std::string error;
  std::string result_id;
};

// One metric, at one version and one data time, within one call.
class Evaluation {
 public:
  struct Facts {
    std::string name;
    std::optional<std::int64_t> version;  // A model's metric has none.
    bool is_latest = true;
    bool was_in_force = false;    // Whether the version was in force at as_of.
    json::Object params;          // The values in force.
    json::Object params_changed;  // The values that differ from the defaults.
    std::map<std::string, std::int64_t> references;
    std::string value_column;
    // The oldest snapshot that it reads, or 0. Known once total() has run.
    std::int64_t snapshot_time = 0;
    std::map<std::string, std::int64_t> cube_versions;
  };

  virtual ~Evaluation() = default;

  const Facts& facts() const { return facts_; }

  // Makes total() and each slice cover the rows that the slice by all of `dimensions` does, since a
  // model's joins depend on them. Call it first.
  void break_down_by(std::vector<std::string> dimensions) { breakdown_ = std::move(dimensions); }

  // The metric over all its rows: at most one row. It is computed once.
  const warehouse::ResultTable& total();
  json::Value value() { return total().cell(0, value_position()); }
  std::size_t value_position();

  // The dimensions, and then the columns of total(). Each row is computed from the data.
  virtual warehouse::ResultTable slice(std::span<const std::string> by, std::size_t max_rows) = 0;
  virtual std::vector<snapshots::Dimension> dimensions() = 0;
  // Nothing for a metric without a check. A check that cannot run has the status error.
  virtual std::optional<Verdict> check() = 0;
  // The tables that the metric reads, found without running it.
  virtual std::vector<std::string> tables() = 0;

 protected:
  virtual warehouse::ResultTable compute() = 0;
  void note_snapshots(const warehouse::Admitted& query);

  Facts facts_;
  std::vector<std::string> breakdown_;

 private:
  std::optional<warehouse::ResultTable> total_;
};

// Which of a metric's columns is its value. `given` is its value_column. Throws INVALID_ARGUMENT.
std::size_t value_position_among(const std::vector<std::string>& columns, const std::string& given,
                                 const std::string& metric);

}  // namespace assay::sql_metrics
