#pragma once

#include "features/semantic/project/files.h"

namespace assay::semantic::project {

// What a project's cube.js and cube.py mean for its rows.
struct Configuration {
  // It never throws, since the last good one would then stay in use, and lack the newer rules.
  // `ignored` has the options, or the files, that the operator has chosen to go without.
  static Configuration load(watched_files::LoadPass& pass, std::span<const fs::path> paths,
                            std::span<const std::string> ignored);

  std::vector<Error> obstacles;  // While there is one, no query runs.
};

}  // namespace assay::semantic::project
