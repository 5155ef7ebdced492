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
    watched_files::Location manifest;  // The file, its folder, or the project's folder.
    std::optional<watched_files::Location> catalog;
    Setting setting;
    double refresh_seconds = 0;
  };

  Target(Options options, store::Store& store);

  void start() { project_.start(); }
  const std::string& source() const { return options_.setting.source; }

  // Throws UNAVAILABLE while no manifest has loaded.
  std::shared_ptr<const Project> project(const CallContext& context) {
    return project_.current(context);
  }
  std::shared_ptr<const Project> project_if_loaded(const CallContext& context) {
    return project_.if_loaded(context);
  }
  // The private tables. While no manifest has loaded, they are those of the last manifest that any
  // process loaded.
  std::shared_ptr<const warehouse::PrivateTables> private_tables(const CallContext& context);
  // The rules that deny the hidden columns, from the same manifest as private_tables().
  std::shared_ptr<const std::vector<policy::Rule>> column_rules(const CallContext& context);
  // The outcomes in each of dbt's result files that exists.
  std::vector<std::shared_ptr<const Outcomes>> outcomes(const CallContext& context);

  // Why the manifest in use may be out of date.
  std::vector<std::string> doubts(const CallContext& context) { return project_.problems(context); }
  json::Object status(std::vector<std::string>& problems, const CallContext& context);

  // Where the file of this name may be.
  std::vector<watched_files::Location> choices(std::string_view name) const;

 private:
  Project load(watched_files::LoadPass& pass);
  // Where the store keeps the hidden columns, beside the private tables.
  std::string columns_key() const { return "columns of " + options_.manifest.describe(); }

  Options options_;
  store::Store& store_;
  BuiltTables built_;  // From the last catalog.json that loaded. Only load() uses it.
  std::list<watched_files::Watched<Outcomes>> outcomes_;
  watched_files::Watched<Project> project_;
};

}  // namespace assay::catalog::dbt
