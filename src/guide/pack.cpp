#include "guide/pack.h"

#include <yaml-cpp/yaml.h>

#include "base/text.h"
#include "base/yaml/reader.h"

namespace assay::guide {
namespace {

// Reads pack.yaml.
class Description {
 public:
  explicit Description(const Texts& texts)
      : texts_(texts), reader_(texts.origin() + "/pack.yaml") {}

  void read_into(Pack& pack) const {
    const auto roots = reader_.documents(std::string(texts_.find("pack.yaml").value_or("")));
    if (roots.empty() || roots.front().IsNull()) return;
    auto parts = reader_.fields_of(roots.front(), "a pack", {"prompts", "resources", "defaults"});
    for (const YAML::Node& node : items(parts["prompts"])) pack.prompts.push_back(prompt(node));
    for (const YAML::Node& node : items(parts["resources"]))
      pack.resources.push_back(resource(node));
    for (const YAML::Node& node : items(parts["defaults"])) {
      auto fields = reader_.fields_of(node, "a default", {"with", "without", "set"});
      const auto values = pairs(fields["set"]);
      pack.defaults.push_back(
          {names(fields["with"]), names(fields["without"]), {values.begin(), values.end()}});
    }
  }

 private:
  std::vector<YAML::Node> items(const YAML::Node& node) const {
    if (!node.IsNull() && !node.IsSequence()) throw reader_.fault(node, "this must be a list");
    std::vector<YAML::Node> all;
    for (const YAML::Node& item : node) all.push_back(item);
    return all;
  }

  std::vector<std::string> names(const YAML::Node& node) const {
    std::vector<std::string> all;
    for (const YAML::Node& item : items(node)) all.push_back(reader_.text(item, "a name"));
    return all;
  }

  std::vector<std::pair<std::string, std::string>> pairs(const YAML::Node& node) const {
    if (!node.IsNull() && !node.IsMap())
      throw reader_.fault(node, "this must be names with their values");
    std::vector<std::pair<std::string, std::string>> all;
    for (const auto& entry : node)
      all.emplace_back(reader_.text(entry.first, "a name"), reader_.text(entry.second, "a value"));
    return all;
  }

  std::string existing(const YAML::Node& node, const std::string& path) const {
    if (!texts_.find(to_lower(path) + ".md"))
      throw reader_.fault(node, "the pack has no " + abbreviate(path) + ".md");
    return to_lower(path);
  }

  Pack::Prompt prompt(const YAML::Node& node) const {
    auto fields =
        reader_.fields_of(node, "a prompt", {"name", "description", "arguments", "persona"});
    const std::string name = reader_.text(fields["name"], "name");
    const std::string persona = reader_.text(fields["persona"], "persona");
    if (name.empty()) throw reader_.fault(node, "a prompt needs a name");
    return {name, reader_.text(fields["description"], "description"),
            existing(node, persona.empty() ? "prompts/" + name : "personas/" + persona),
            pairs(fields["arguments"])};
  }

  Pack::Resource resource(const YAML::Node& node) const {
    auto fields = reader_.fields_of(node, "a resource",
                                    {"uri", "description", "tool", "arguments", "variables"});
    Pack::Resource made{.uri = reader_.text(fields["uri"], "uri"),
                        .description = reader_.text(fields["description"], "description"),
                        .tool = reader_.text(fields["tool"], "tool"),
                        .variables = names(fields["variables"])};
    const std::size_t start = made.uri.find("://");
    if (start == std::string::npos)
      throw reader_.fault(node, "a resource needs a uri, such as shop://returns");
    if (made.tool.empty()) made.path = existing(node, "resources/" + made.uri.substr(start + 3));
    for (const auto& [name, value] : pairs(fields["arguments"])) made.arguments[name] = value;
    return made;
  }

  const Texts& texts_;
  yaml::Reader reader_;
};

}  // namespace

Pack Pack::open(const std::string& name) {
  const std::vector<std::string> bundled = built_in_packs();
  const bool is_bundled = contains(bundled, to_lower(name));
  if (!is_bundled && !fs::is_regular_file(fs::path(name) / "pack.yaml"))
    throw Error(ErrorCode::kInvalidArgument, "ASSAY_PACKS: there is no pack " + name + ".",
                "Give a folder that holds a pack.yaml, or " + join(bundled, ", ") + ", or none.");
  Pack pack{is_bundled ? Texts::built_in("packs/" + to_lower(name)) : Texts::read(name)};
  Description(pack.texts).read_into(pack);
  return pack;
}

}  // namespace assay::guide
