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
  std::int64_t base_version = 0;  // The one that it would follow.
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
    Trial trial;                                  // Of a metric.
    std::optional<snapshots::Snapshot> snapshot;  // Of a cube.
  };

  Editor(snapshots::Definitions& definitions, snapshots::Cubes& cubes, const Metrics& metrics)
      : definitions_(definitions), cubes_(cubes), metrics_(metrics) {}

  // The newest version, if there is one, as a draft of the next.
  Draft draft(snapshots::Kind kind, std::string_view name) const;

  // Makes it follow the newest version, whose fields it takes where it has not changed them itself.
  void rebase(Draft& draft) const;

  // Runs it, and completes its definition. Throws for one that could not be published.
  Trial rehearse(Draft& draft, warehouse::QuerySession& session) const;

  std::string source_ids_of(const Draft& draft, const warehouse::QuerySession& session) const;

  // A failure leaves all as it was.
  Published publish(Draft draft, warehouse::QuerySession& session);

 private:
  Trial rehearse_metric(Draft& draft, warehouse::QuerySession& session) const;
  void warn_of_dependents(const Draft& draft, warehouse::QuerySession& session,
                          std::vector<std::string>& warnings) const;

  snapshots::Definitions& definitions_;
  snapshots::Cubes& cubes_;
  const Metrics& metrics_;
};

// Throws TOO_LARGE, or INVALID_ARGUMENT for a NUL.
void check_text(const char* argument, std::string_view text, std::size_t max_bytes);
void check_category(const snapshots::Category& category);

}  // namespace assay::sql_metrics
