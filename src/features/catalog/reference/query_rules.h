#pragma once

#include <string>

#include "base/file.h"

namespace assay::catalog {

// ClickHouse's best practices for agents, from a copy of its agent-skills that the operator has.
struct QueryRules {
  // Reads a folder that has a bundle_manifest.json, or is a checkout. Throws when a file is
  // missing.
  static QueryRules read(const fs::path& folder);

  std::string text;
  std::string revision;
};

}  // namespace assay::catalog
