#include "base/config/node.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "base/yaml/reader.h"

namespace assay::config {
namespace {

// An alias can make a node its own child, or double the file at each level.
constexpr int kMostLevels = 32;
constexpr std::size_t kMostNodes = 200'000;

class TreeBuilder {
 public:
  TreeBuilder(const std::string& content, const Lookup& lookup)
      : lines_(split(content, '\n')), lookup_(lookup) {}

  void build(Node& root, const YAML::Node& written) {
    fill(root, written, 0);
    // Only now, since aliases share a scalar, and a variable's value must not be expanded again.
    for (auto& [scalar, text] : expanded_) scalar = text;
  }

 private:
  void fill(Node& node, const YAML::Node& written, int level) {
    if (level > kMostLevels) throw node.fault("is nested too deeply");
    if (++count_ > kMostNodes)
      throw node.fault(fmt::format("takes the file beyond {} values", kMostNodes));
    node.yaml = std::make_shared<const YAML::Node>(written);
    if (written.IsScalar()) {
      fill_scalar(node, written);
    } else if (written.IsSequence()) {
      node.kind = Node::Kind::kList;
      for (const YAML::Node& item : written) {
        Node child{.path = fmt::format("{}[{}]", node.path, node.children.size() + 1),
                   .file = node.file,
                   .line = item.IsNull() ? node.line : item.Mark().line + 1};
        fill(child, item, level + 1);
        node.children.push_back(std::move(child));
      }
    } else if (written.IsMap()) {
      node.kind = Node::Kind::kMapping;
      fill_mapping(node, written, level);
    }
  }

  void fill_mapping(Node& node, const YAML::Node& written, int level) {
    std::set<std::string> keys;
    std::vector<Node> shared;
    for (const auto& entry : written) {
      Node child{.key = entry.first.Scalar(), .file = node.file};
      child.line = entry.first.Mark().line + 1;
      child.path = (node.path.empty() ? "" : node.path + ".") + shown_key(child.key);
      if (!entry.first.IsScalar()) {
        child.path = node.path;
        throw child.fault("has a key that is not text", "Put it in quotes.");
      }
      if (!keys.insert(child.key).second) throw child.fault("is set twice");
      const bool is_merge = child.key == "<<";
      if (is_merge) child.path = node.path;
      fill(child, entry.second, level + 1);
      if (!is_merge) {
        node.children.push_back(std::move(child));
      } else if (child.kind == Node::Kind::kMapping) {
        shared = std::move(child.children);
      } else {
        throw child.fault("has a << that does not name one mapping");
      }
    }
    for (Node& child : shared) {
      if (!keys.contains(child.key)) node.children.push_back(std::move(child));
    }
  }

  void fill_scalar(Node& node, const YAML::Node& written) {
    const auto fault = [&](std::string_view start, const std::string& cause, std::string hint) {
      // A value may run over many lines.
      for (auto at = static_cast<std::size_t>(written.Mark().line); at < lines_.size(); ++at) {
        if (lines_[at].find(start) == std::string::npos) continue;
        node.line = static_cast<int>(at) + 1;
        break;
      }
      return node.fault(cause, std::move(hint));
    };
    Expansion expansion = expand(written.Scalar(), lookup_, fault);
    if (expansion.text != written.Scalar()) expanded_.emplace_back(written, expansion.text);
    node.kind = Node::Kind::kScalar;
    node.text = std::move(expansion.text);
    node.variables = std::move(expansion.variables);
    // yaml-cpp gives the tag ? to a scalar that has neither quotes nor a tag.
    node.is_text = written.Tag() != "?" || !node.variables.empty();
  }

  std::vector<std::string> lines_;
  const Lookup& lookup_;
  std::size_t count_ = 0;
  std::vector<std::pair<YAML::Node, std::string>> expanded_;
};

}  // namespace

std::string shown_key(std::string_view key) {
  const std::string_view name = key.substr(0, key.find_first_of(":="));
  return abbreviate(name) + (name == key ? "" : "…");
}

std::string Node::place() const {
  return fmt::format("{}, line {}", file.string(), line);
}

Error Node::fault(std::string_view predicate, std::string hint) const {
  return {ErrorCode::kInvalidArgument,
          fmt::format("{}: {} {}.", place(), path.empty() ? "the file" : abbreviate(path, 200),
                      predicate),
          std::move(hint)};
}

const Node* Node::find(std::string_view wanted) const {
  const auto found = std::ranges::find(children, wanted, &Node::key);
  return found == children.end() || found->kind == Kind::kNull ? nullptr : &*found;
}

std::vector<const Node*> Node::with_descendants() const {
  std::vector<const Node*> all = {this};
  for (std::size_t next = 0; next < all.size(); ++next) {
    for (const Node& child : all[next]->children) all.push_back(&child);
  }
  return all;
}

Layer Node::as_setting(const std::string& name) const {
  Layer layer{.origin = place(), .keys = Layer::Keys::kNames, .folder = file.parent_path()};
  std::vector<std::string> items;
  items.reserve(children.size());
  for (const Node& child : children) items.push_back(child.text);
  const bool is_one = kind == Kind::kScalar || kind == Kind::kNull;
  layer.values[name] = is_one ? Layer::Value(text) : Layer::Value(std::move(items));
  return layer;
}

void Node::refuse_secrets() const {
  for (const Node* node : with_descendants()) {
    const auto secret = std::ranges::find_if(node->variables, &Variable::is_secret);
    if (secret != node->variables.end()) throw node->would_show(*secret);
  }
}

Error Node::would_show(const Variable& secret) const {
  return fault(fmt::format("has the secret {} where a reply or the log could show it", secret.name),
               "If that is no secret, give the variable another name.");
}

Node Node::read_again(const std::string& content) const {
  const Node root = read_nodes(file, content, *lookup);
  if (const Node* now = root.find(key)) return *now;
  throw root.fault("no longer has the key " + key);
}

Node read_nodes(const fs::path& file, const std::string& content, const Lookup& lookup) {
  const yaml::Reader reader(file.string());
  std::vector<YAML::Node> documents;
  try {
    for (const YAML::Node& document : reader.documents(content)) {
      if (!document.IsNull()) documents.push_back(document);
    }
  } catch (const Error& error) {
    if (content.find("${") == std::string::npos) throw;
    throw Error(error.code(), error.what(),
                error.hint() + " Inside [ ] or { }, put a value that has ${NAME} in quotes.");
  }
  Node root{.file = file};
  if (documents.empty()) return root;
  if (documents.size() > 1)
    throw reader.fault(documents[1], "a second document starts here", "Remove the --- above it.");
  root.line = documents.front().Mark().line + 1;
  if (!documents.front().IsMap()) throw root.fault("must have 'name: value' lines");
  TreeBuilder(content, lookup).build(root, documents.front());
  const auto shared_lookup = std::make_shared<const Lookup>(lookup);
  std::set<std::string> keys;
  for (Node& node : root.children) {
    node.key = replace_all(to_lower(node.key), "-", "_");
    node.lookup = shared_lookup;
    if (!keys.insert(node.key).second) throw node.fault("is set twice");
  }
  return root;
}

}  // namespace assay::config
