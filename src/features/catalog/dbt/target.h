#pragma once

#include <list>
#include <optional>

#include "features/catalog/dbt/outcomes.h"
#include "features/catalog/dbt/project.h"
#include "platform/store/store.h"
#include "platform/watched_files/watched.h"

namespace assay::catalog::dbt {

// The files of a dbt project's target folder, kept up to date. Thread-safe.
class Target {
 public:
  struct Options {
    artifacts::Location manifest;  // Or its folder, or the project's.
    std::optional<artifacts::Location> catalog;
    Setting setting;
    double refresh_seconds = 0;
  };

  Target(Options options, store::Store& store);

  void start() { project_.start(); }
  const std::string& source() const { return options_.setting.source; }

  // Throws UNAVAILABLE while no manifest has loaded.
  std::shared_ptr<const Project> project(const Control& control) {
    return project_.current(control);
  }
  std::shared_ptr<const Project> project_if_loaded(const Control& control) {
    return project_.if_loaded(control);
  }
  // In that case these are the ones of the last manifest that did, in any process.
  std::shared_ptr<const warehouse::PrivateTables> private_tables(const Control& control);
  // Of each file of results that is there.
  std::vector<std::shared_ptr<const Outcomes>> outcomes(const Control& control);

  // Why the manifest in use may be out of date.
  std::vector<std::string> doubts(const Control& control) { return project_.problems(control); }
  json::Object status(std::vector<std::string>& problems, const Control& control);

  // Where the file of this name may be.
  std::vector<artifacts::Location> choices(std::string_view name) const;

 private:
  Project load(artifacts::Reading& reading);

  Options options_;
  store::Store& store_;
  BuiltTables built_;  // The last good one. Only load() uses it.
  std::list<artifacts::Watched<Outcomes>> outcomes_;
  artifacts::Watched<Project> project_;
};

}  // namespace assay::catalog::dbt
