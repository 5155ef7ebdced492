#pragma once

#include <map>

#include "base/file.h"
#include "query/policy/security_context.h"

namespace assay::semantic::project {

struct Settings {
  std::vector<fs::path> paths;
  std::map<fs::path, std::string> sources;  // Of the paths that have one of their own.
  // The options of cube.js and cube.py, or those files, that the operator goes without.
  std::vector<std::string> ignored_options;
  std::vector<std::string> variables;  // The server's that scripts may read, beside Cube's own.
  policy::SecurityContextNow security_context;
};

}  // namespace assay::semantic::project
