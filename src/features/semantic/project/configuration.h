#pragma once

#include "base/hash.h"
#include "features/semantic/project/scripts.h"

namespace assay::semantic::project {

// What a project's cube.js and cube.py mean for its rows.
struct Configuration {
  // It never throws, since the last good one would then stay in use, and lack the newer rules.
  static Configuration load(watched_files::LoadPass& pass, const Settings& settings);

  // Runs cube.js for a `task`. Throws NOT_ALLOWED with what a hook throws, or UNAVAILABLE.
  json::Record ask(std::string_view task, json::Object request, const CallContext& context) const;

  std::vector<Error> obstacles;  // While there is one, no query runs.
  // Why the security context is not what the project expects. They are obstacles if it is read.
  std::vector<Error> context_obstacles;
  std::string claims_namespace;

  std::optional<Scripts> scripts;
  fs::path file;                     // The cube.js whose hooks are run, if there is one.
  std::vector<std::string> ignored;  // Of its options, as it spells them.
  std::string id = random_id("");    // Tells this load from any other.
  bool rewrites = false;
  bool rewrite_reads_caller = false;
  bool admits = false;  // Whether it has hooks that see each caller first.
};

}  // namespace assay::semantic::project
