#include "features/semantic/project/files.h"

#include "base/text.h"

namespace assay::semantic::project {
namespace {

constexpr std::size_t kMaxFolderDepth = 16;

void add_files(watched_files::LoadPass& pass, const fs::path& path, std::size_t depth,
               std::vector<fs::path>& files) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return files.push_back(path);
  if (depth > kMaxFolderDepth)
    throw watched_files::Artifact{path}.fault("its folders are nested too deeply");
  for (const fs::path& entry : pass.list(path)) {
    const std::string name = entry.filename();
    if (!name.starts_with('.') && name != "node_modules") add_files(pass, entry, depth + 1, files);
  }
}

}  // namespace

std::vector<fs::path> files_at(watched_files::LoadPass& pass, const fs::path& path) {
  std::vector<fs::path> files;
  add_files(pass, path, 0, files);
  return files;
}

std::optional<std::string> text_at(watched_files::LoadPass& pass, const fs::path& file) {
  const watched_files::Location location(file.string());
  auto found = pass.find({&location, 1});
  return found ? std::optional(std::move(found->text)) : std::nullopt;
}

fs::path full_path(const fs::path& path) {
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

std::optional<fs::path> model_folder_of(const fs::path& path) {
  for (fs::path at = path; at.has_relative_path(); at = at.parent_path()) {
    if (is_one_of(at.filename().string(), {"model", "schema"})) return at;
  }
  return std::nullopt;
}

std::vector<fs::path> project_folders(std::span<const fs::path> paths) {
  std::vector<fs::path> folders;
  const auto add = [&](const fs::path& folder) {
    if (!contains(folders, folder)) folders.push_back(folder);
  };
  std::error_code ignored;
  for (const fs::path& given : paths) {
    // A link may lead to the model of a project that is elsewhere.
    for (const fs::path& path : {full_path(given), fs::weakly_canonical(given, ignored)}) {
      if (path.empty()) continue;
      const fs::path folder = fs::is_directory(path, ignored) ? path : path.parent_path();
      add(folder);
      add(folder.parent_path());
      if (const auto models = model_folder_of(folder)) add(models->parent_path());
    }
  }
  return folders;
}

bool is_configuration(const fs::path& file, std::string_view text) {
  if (file.filename() != "cube.js") return file.filename() == "cube.py";
  const bool defines_cube =
      text.starts_with("cube(") || text.find("\ncube(") != std::string_view::npos;
  return !defines_cube;
}

}  // namespace assay::semantic::project
