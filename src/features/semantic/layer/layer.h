#pragma once

#include <list>
#include <mutex>

#include "base/ttl_cache.h"
#include "features/semantic/layer/docs_index.h"
#include "features/semantic/layer/loaded.h"
#include "features/semantic/project/settings.h"
#include "platform/watched_files/watched.h"
#include "query/warehouse/private_tables.h"

namespace assay::warehouse {
class Warehouse;
}  // namespace assay::warehouse

namespace assay::semantic {
namespace project {
class Project;
}  // namespace project

// The SHA-256 of the dbt artifacts in use. Each is empty when there is no such file.
struct Digests {
  std::string manifest;
  std::string catalog;
};

// The models in service at one moment.
struct Models {
  // The model that has this metric, or this member of Cube's. Null when none has.
  std::pair<const Loaded*, const Member*> find(std::string_view name) const;

  std::vector<std::shared_ptr<const Loaded>> all;
  std::vector<std::string> problems;  // Why some files did not load as they are now.
};

// The configured model files, kept up to date. Making it reads none of them. Thread-safe.
class Layer {
 public:
  struct Options {
    std::vector<fs::path> paths;
    std::string registry;    // A further one, by path or URL.
    std::string docs_index;  // Empty for the one beside a registry.
    std::string source;      // Empty for the default one.
    double refresh_seconds = 0;
    std::map<fs::path, std::string> sources;  // Of the paths that have one of their own.
    // Where the dbt artifact of this name may be. Without it, beside a registry.
    std::function<std::vector<watched_files::Location>(std::string_view)> dbt_artifact;
    warehouse::PrivateTablesNow private_tables;
    const warehouse::Warehouse* warehouse = nullptr;  // Whose policy applies, if any.
    project::Settings cube;  // But for its paths and sources, which are among those above.
  };

  explicit Layer(Options options);
  ~Layer();

  bool is_configured() const { return !slots_.empty(); }
  bool has_cubes() const { return project_ != nullptr; }
  const std::string& source() const { return options_.source; }

  // Begins to load, in the background.
  void start();
  // Makes the next call read every file again.
  void expire();

  // What the latest calls were answered from. A changed file is loaded by any call, so a reload
  // cannot learn this by asking again.
  struct Version {
    std::string hash;
    Digests digests;
  };
  Version last_served();

  // A file that has stopped loading keeps its last good model.
  Models current(const CallContext& context);
  // As current(), but it throws UNAVAILABLE when there is no model.
  Models required(const CallContext& context);

  // Null without Cube models.
  project::Project* project() const { return project_.get(); }
  // The Cube model as it is for nobody in particular. Null if there is none.
  std::shared_ptr<const Loaded> cube_outline(const CallContext& context);
  // That model as it is for the caller. Throws NOT_ALLOWED or UNAVAILABLE.
  std::shared_ptr<const Loaded> cubes_for(std::shared_ptr<const Loaded> outline,
                                          const CallContext& context);

  // The digests of the artifacts that `model`, a registry, must have been made from.
  Digests digests(const Model& model, const CallContext& context);
  // "manifest_hash_mismatch" or "catalog_hash_mismatch" for a registry that was made from other
  // artifacts. Otherwise empty.
  std::string stale_reason(const Model& model, const CallContext& context);

  // A registry's docs index has a page for such as ("metric", "revenue"). Null when it has none.
  json::Value docs_page(const Model& model, std::string_view type, std::string_view name,
                        const CallContext& context);

 private:
  struct Slot {
    Slot(std::function<Loaded(watched_files::LoadPass&)> load, double refresh_seconds)
        : loaded(std::move(load), refresh_seconds) {}

    watched_files::Watched<Loaded> loaded;
    std::optional<watched_files::Location> file;  // Unless it is of Cube's.
    std::optional<watched_files::Watched<Digests>> digests;
    std::optional<watched_files::Watched<DocsIndex>> pages;

    // What the private tables leave of `whole`.
    std::shared_ptr<const Loaded> whole;
    std::shared_ptr<const warehouse::PrivateTables> hidden;
    std::shared_ptr<const Loaded> shown;
    // A model, and what a policy leaves of it, by Access::key().
    TtlCache<std::pair<std::shared_ptr<const Loaded>, std::shared_ptr<const Loaded>>> narrowed{3600,
                                                                                               32};
  };

  void add_file(const watched_files::Location& file, const std::string& source);
  Slot* slot_of(const Model& model);
  // As cubes_for(), but it gives null and a problem in place of throwing.
  std::shared_ptr<const Loaded> callers_cubes(std::shared_ptr<const Loaded> outline,
                                              std::vector<std::string>& problems,
                                              const CallContext& context);
  std::shared_ptr<const Loaded> shown(Slot& slot, std::shared_ptr<const Loaded> whole,
                                      const CallContext& context);
  std::shared_ptr<const Loaded> narrowed(Slot& slot, std::shared_ptr<const Loaded> whole,
                                         const CallContext& context) const;

  Options options_;
  std::unique_ptr<project::Project> project_;
  std::mutex privacy_mutex_;
  std::mutex served_mutex_;
  Version served_;
  // An outline, and the model for one caller, by Identity::key().
  TtlCache<std::pair<std::shared_ptr<const Loaded>, std::shared_ptr<const Loaded>>> callers_cubes_{
      3600, 128};
  std::list<Slot> slots_;
};

}  // namespace assay::semantic
