#include "base/hash.h"
#include "base/text.h"
#include "features/semantic/cube/cube.h"
#include "features/semantic/cube/declarations.h"

namespace assay::semantic::cube {
namespace {

constexpr std::size_t kMaxFolderDepth = 16;

class Loader {
 public:
  explicit Loader(watched_files::LoadPass& pass) : pass_(pass) {}

  void read(const fs::path& path, std::size_t depth) {
    const std::string extension = to_lower(path.extension().string());
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      if (depth > kMaxFolderDepth)
        throw watched_files::Artifact{path}.fault("its folders are nested too deeply");
      for (const fs::path& entry : pass_.list(path)) {
        const std::string name = entry.filename();
        if (!name.starts_with('.') && name != "node_modules") read(entry, depth + 1);
      }
    } else if (is_one_of(extension, {".yml", ".yaml", ".jinja"}) || depth == 0) {
      read_file(path);
    } else if (is_one_of(extension, {".js", ".ts", ".py"})) {
      model_.remarks.push_back(path.string() +
                               " was not read: assay runs no JavaScript or Python, so nothing that "
                               "it defines or restricts applies.");
    }
  }

  Model finish(std::string origin) && {
    model_.origin = std::move(origin);
    model_.hash = std::move(hash_).finish();
    return std::move(declarations_).finish(std::move(model_));
  }

  void set_source(std::string source) { source_ = std::move(source); }

 private:
  void read_file(const fs::path& path) {
    watched_files::Artifact artifact;
    try {
      const watched_files::Location file(path.string());
      artifact = pass_.read({&file, 1});
      hash_.add(artifact.text);
      const Node documents = Node::parse(artifact);
      for (const Node& document : documents.items()) {
        declarations_.add(document, source_);
        if (document.kind == Node::Kind::kMap && !document["cubes"] && !document["views"])
          model_.remarks.push_back(document.place.file + " has neither cubes nor views.");
      }
    } catch (const Error& fault) {
      if (fault.code() != ErrorCode::kUnavailable) throw;
      declarations_.add_unread(fault, artifact.text);
    }
  }

  watched_files::LoadPass& pass_;
  Declarations declarations_;
  std::string source_;
  Sha256 hash_;
  Model model_;
};

}  // namespace

Model load(watched_files::LoadPass& pass, std::span<const fs::path> paths,
           const std::map<fs::path, std::string>& sources) {
  Loader loader(pass);
  std::vector<std::string> origins;
  for (const fs::path& path : paths) {
    loader.set_source(sources.contains(path) ? sources.at(path) : "");
    loader.read(path, 0);
    origins.push_back(path);
  }
  return std::move(loader).finish(join(origins, ", "));
}

}  // namespace assay::semantic::cube
