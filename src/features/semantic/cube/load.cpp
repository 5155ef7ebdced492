#include "base/hash.h"
#include "base/text.h"
#include "features/semantic/cube/cube.h"
#include "features/semantic/cube/definitions.h"

namespace assay::semantic::cube {
namespace {

constexpr std::size_t kMaxFolderDepth = 16;

// The cubes or the views, in the order of their files.
class Declarations {
 public:
  void add(const Node& node) {
    const auto [known, is_new] = positions_.try_emplace(node.required("name"), nodes_.size());
    if (!is_new) {
      throw node.place.fault(known->first + " is defined twice, also at " +
                             nodes_[known->second].place.text() + ".");
    }
    nodes_.push_back(node);
  }

  bool has(const std::string& name) const { return positions_.contains(name); }
  const std::vector<Node>& nodes() const { return nodes_; }

  // With all that it takes from those that it extends.
  Node complete(const Node& node, std::size_t depth = 0) const {
    if (!node["extends"]) return node;
    const std::string name = replace_all(replace_all(node["extends"].text(), "{", ""), "}", "");
    const auto parent = positions_.find(name);
    if (parent == positions_.end())
      throw node["extends"].place.fault("There is no " + name + " to extend.");
    if (depth == kMaxReferenceDepth)
      throw node["extends"].place.fault("There is a cycle of extends through " + name + ".");
    Node whole = complete(nodes_[parent->second], depth + 1);
    whole.place = node.place;
    std::erase_if(whole.children, [&](const Node& entry) {
      return is_one_of(entry.key, {"title", "sql_alias"}) ||
             (is_one_of(entry.key, {"sql", "sql_table"}) && (node["sql"] || node["sql_table"]));
    });
    for (const Node& entry : node.children) inherit(whole, entry);
    return whole;
  }

 private:
  static void inherit(Node& whole, const Node& entry) {
    const auto known = std::ranges::find(whole.children, entry.key, &Node::key);
    if (known == whole.children.end()) {
      whole.children.push_back(entry);
    } else if (is_one_of(entry.key, {"dimensions", "measures", "segments", "joins", "cubes"}) &&
               *known) {
      for (const Node& item : entry.items()) {
        std::erase_if(known->children, [&](const Node& old) {
          return item["name"] && old["name"].text() == item["name"].text();
        });
      }
      known->children.insert(known->children.end(), entry.children.begin(), entry.children.end());
    } else if (entry) {
      *known = entry;
    }
  }

  std::vector<Node> nodes_;
  std::map<std::string, std::size_t> positions_;
};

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
      const watched_files::Location file(path.string());
      const watched_files::Artifact artifact = pass_.read({&file, 1});
      hash_.add(artifact.text);
      const Node documents = Node::parse(artifact);
      for (const Node& document : documents.items()) read(document);
    } else if (is_one_of(extension, {".js", ".ts", ".py"})) {
      model_.remarks.push_back(path.string() +
                               " was not read: assay runs no JavaScript or Python, so nothing that "
                               "it defines or restricts applies.");
    }
  }

  Model finish(std::string origin) && {
    if (cubes_.nodes().empty())
      throw watched_files::Artifact{origin}.fault("no YAML file in it defines a cube");
    model_.origin = std::move(origin);
    model_.hash = std::move(hash_).finish();
    for (const Node& cube : cubes_.nodes()) add_cube(model_, cubes_.complete(cube));
    link_cubes(model_);
    for (const Node& view : views_.nodes()) {
      if (cubes_.has(view["name"].text())) throw view.place.fault("A cube has this view's name.");
      add_view(model_, views_.complete(view));
    }
    model_.check_references();
    model_.index_members();
    return std::move(model_);
  }

 private:
  void read(const Node& document) {
    // Other YAML, such as a compose file, may share the folder.
    if (document.kind != Node::Kind::kMap) return;
    for (const Node& cube : document["cubes"].items()) cubes_.add(cube);
    for (const Node& view : document["views"].items()) views_.add(view);
    if (!document["cubes"] && !document["views"])
      model_.remarks.push_back(document.place.file + " has neither cubes nor views.");
  }

  watched_files::LoadPass& pass_;
  Declarations cubes_;
  Declarations views_;
  Sha256 hash_;
  Model model_;
};

}  // namespace

Model load(watched_files::LoadPass& pass, std::span<const fs::path> paths) {
  Loader loader(pass);
  std::vector<std::string> origins;
  for (const fs::path& path : paths) {
    loader.read(path, 0);
    origins.push_back(path);
  }
  return std::move(loader).finish(join(origins, ", "));
}

}  // namespace assay::semantic::cube
