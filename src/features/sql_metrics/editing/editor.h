#pragma once

#include "features/snapshots/cubes.h"
#include "features/sql_metrics/metrics.h"

namespace assay::sql_metrics {

// What a call wants changed. The rest stays as it is.
struct Patch {
  void apply_to(snapshots::Definition& definition) const;
  void apply_to(snapshots::Category& target) const;

  std::optional<std::string> sql;
  std::optional<std::string> source;
  std::optional<std::string> database;
  std::optional<std::string> description;
  std::optional<std::string> grain;
  std::optional<std::int64_t> every_minutes;
  std::optional<json::Object> inputs;
  std::optional<json::Object> params;
  std::optional<std::string> check_sql;
  std::optional<std::string> value_column;
  std::optional<std::vector<std::string>> dimensions;
  std::optional<std::string> category;
  std::optional<std::string> subcategory;
};

// A definition that is not yet in service.
struct Draft {
  snapshots::Kind kind = snapshots::Kind::kMetric;
  std::string name;
  std::int64_t base_version = 0;  // The version that the draft would follow.
  snapshots::Definition definition;
  snapshots::Category category;
};

// The only way by which a metric or a cube changes. Thread-safe.
class Editor {
 public:
  struct Trial {
    warehouse::ResultTable sample;
    std::optional<Verdict> verdict;
    std::vector<std::string> warnings;
  };

  struct Published {
    std::int64_t version = 0;
    bool is_new_version = false;
    Trial trial;                                  // Only for a metric.
    std::optional<snapshots::Snapshot> snapshot;  // Only for a cube.
  };

  Editor(snapshots::Definitions& definitions, snapshots::Cubes& cubes, const Metrics& metrics)
      : definitions_(definitions), cubes_(cubes), metrics_(metrics) {}

  // The newest version, if there is one, as a draft of the next.
  Draft draft(snapshots::Kind kind, std::string_view name) const;

  // Makes `draft` follow the newest version, and take from it the fields that it has not changed.
  void rebase(Draft& draft) const;

  // Runs `draft`, and completes its definition. Throws for a draft that could not be published.
  Trial try_out(Draft& draft, warehouse::QuerySession& session) const;
  // Throws for a declaration that could not be published, were it a draft.
  void try_out(const snapshots::Declaration& declared, warehouse::QuerySession& session) const;

  std::string source_ids_of(const Draft& draft, const warehouse::QuerySession& session) const;

  // Puts `draft` in service. A failure leaves all as it was.
  Published publish(Draft draft, warehouse::QuerySession& session);

 private:
  Trial run_trial(Draft& draft, warehouse::QuerySession& session) const;
  Trial try_out_metric(Draft& draft, warehouse::QuerySession& session) const;
  void warn_of_dependents(const Draft& draft, warehouse::QuerySession& session,
                          std::vector<std::string>& warnings) const;

  snapshots::Definitions& definitions_;
  snapshots::Cubes& cubes_;
  const Metrics& metrics_;
};

// Checks what can be told without running it.
void check_draft(const Draft& draft);
// Checks both labels as check_text() does.
void check_category(const snapshots::Category& category);

}  // namespace assay::sql_metrics
