#pragma once

#include "platform/watched_files/load_pass.h"

// A Cube project as it lies on disk: its model, and the configuration beside that.
namespace assay::semantic::project {

// `path` if it is a file, or the files in it at any depth, but for hidden ones and packages.
std::vector<fs::path> files_at(watched_files::LoadPass& pass, const fs::path& path);

// Nothing when it is not there.
std::optional<std::string> text_at(watched_files::LoadPass& pass, const fs::path& file);

// An absolute path with no "." or "..", and no "/" at its end.
fs::path full_path(const fs::path& path);

// The nearest folder at or above `path` that has a name that Cube looks for models in.
std::optional<fs::path> model_folder_of(const fs::path& path);

// The folders that may be the project's own, for models at `paths`. The nearest come first.
std::vector<fs::path> project_folders(std::span<const fs::path> paths);

// Whether the file is a cube.js or a cube.py, and no model that happens to have that name.
bool is_configuration(const fs::path& file, std::string_view text);

}  // namespace assay::semantic::project
