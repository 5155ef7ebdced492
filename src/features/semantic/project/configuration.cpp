#include "features/semantic/project/configuration.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::semantic::project {

Configuration Configuration::load(watched_files::LoadPass& pass, std::span<const fs::path> paths,
                                  std::span<const std::string> ignored) {
  Configuration made;
  try {
    std::vector<fs::path> files;
    for (const fs::path& path : paths)
      std::ranges::move(files_at(pass, path), std::back_inserter(files));
    for (const fs::path& folder : project_folders(paths))
      files.insert(files.end(), {folder / "cube.js", folder / "cube.py"});
    for (const fs::path& file : files) {
      if (!is_configuration(file, "")) continue;
      const std::string text = text_at(pass, file).value_or("");
      for (const char* option : {"queryRewrite", "query_rewrite", "queryTransformer"}) {
        if (text.find(option) == std::string::npos || is_among(ignored, option)) continue;
        made.obstacles.emplace_back(
            ErrorCode::kUnavailable,
            fmt::format("{} sets {}, which assay does not run, so no query of its model runs.",
                        file.string(), option),
            fmt::format("To go without it, the operator adds {} to ASSAY_CUBE_IGNORED_OPTIONS.",
                        option));
      }
    }
  } catch (const std::exception& failure) {
    made.obstacles.push_back(as_error(failure));
  }
  return made;
}

}  // namespace assay::semantic::project
