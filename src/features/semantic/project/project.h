#pragma once

#include "base/ttl_cache.h"
#include "features/semantic/project/caller_view.h"
#include "features/semantic/project/configuration.h"
#include "features/semantic/query.h"
#include "platform/watched_files/watched.h"

namespace assay::semantic::project {

// A Cube project's own rules: cube.js, its access policies, and what its definitions read of the
// caller. Each `model` below is the one that was loaded for the caller of `context`. Thread-safe.
class Project {
 public:
  struct Governed {
    Query query;
    json::Object view;  // To be stored with the rows, for gives_same().
  };

  Project(Settings settings, double refresh_seconds);

  const Settings& settings() const { return settings_; }
  watched_files::Watcher& configuration() { return configuration_; }

  // Throws NOT_ALLOWED if the caller is not known well enough, or if cube.js turns them away.
  // Without a caller, it gives the outline of the command line's.
  Identity identify(const CallContext& context);
  // False for the holder of a JWT while they have sent none.
  bool knows_caller(const CallContext& context) const;

  // Why no query runs. `model` may be null, or any caller's.
  std::vector<Error> obstacles(const Model* model, const CallContext& context);
  // Whether there is any rule. `model` may be any caller's.
  bool has_rules(const Model& model, const CallContext& context);

  // What runs for a query. Throws a Rejection for the caller's own faults, and otherwise
  // NOT_ALLOWED or UNAVAILABLE.
  Governed govern(const Model& model, const Query& query, Faults& faults,
                  const CallContext& context);
  // Whether the caller would be given the very rows that were read under `view`. Throws as
  // govern().
  bool gives_same(const Model& model, const json::Object& view, const CallContext& context);
  // Equal for callers who get the same rows from any query. Empty when that is everyone.
  std::string view_key(const Model& model, const CallContext& context);

 private:
  struct Ruling {
    json::Object rewritten;
    json::Array filters;
    std::vector<std::string> rules;  // Those that had an effect.
    std::string digest;              // Of that effect. Empty for none.
    bool reads_clock = false;
  };

  Ruling rule(const Model& model, const json::Record& view, const CallContext& context);
  json::Record ask(const Configuration& configuration, std::string_view task,
                   const json::Object& request, std::int64_t now, const CallContext& context);

  Settings settings_;
  watched_files::Watched<Configuration> configuration_;
  // Each run starts afresh, so a hook that does not read the clock gives the same answer again.
  TtlCache<json::Record> answers_{3600, 4096};
};

}  // namespace assay::semantic::project
