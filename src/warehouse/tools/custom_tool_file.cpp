#include "warehouse/tools/custom_tool_file.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <map>

#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"
#include "sql/names.h"

namespace assay::warehouse {
namespace {

constexpr std::uintmax_t kMaxFileBytes = 16 << 20;
constexpr std::size_t kMaxTools = 1000;
constexpr std::size_t kMaxParameters = 100;
constexpr std::size_t kMaxNameBytes = 64;

class Reader {
 public:
  explicit Reader(fs::path file) : file_(std::move(file)) {}

  std::vector<CustomTool> read() const {
    const std::vector<YAML::Node> documents = YAML::LoadAll(read_file(file_));
    if (std::ranges::all_of(documents, &YAML::Node::IsNull))
      throw fault(YAML::Mark(), "the file has no tools key",
                  "Check its content, and that its lines end in LF or CRLF.");
    std::vector<CustomTool> tools;
    for (const YAML::Node& root : documents) {
      if (root.IsNull()) continue;
      const YAML::Node list = fields_of(root, "the file", {"tools"})["tools"];
      if (!list.IsSequence() && !list.IsNull())
        throw fault(list, "tools must be a list, with a - before each tool");
      if (list.size() + tools.size() > kMaxTools)
        throw fault(list, fmt::format("there may be at most {} tools", kMaxTools));
      for (const YAML::Node& entry : list) tools.push_back(tool(entry));
    }
    return tools;
  }

  Error fault(const YAML::Mark& mark, std::string_view cause, std::string hint = {}) const {
    return {ErrorCode::kInvalidArgument,
            fmt::format("{}, line {}: {}.", file_.string(), std::max(mark.line, 0) + 1, cause),
            std::move(hint)};
  }

 private:
  using Fields = std::map<std::string, YAML::Node>;

  Error fault(const YAML::Node& node, std::string_view cause, std::string hint = {}) const {
    return fault(node.Mark(), cause, std::move(hint));
  }

  // A misspelt key would otherwise pass for one that was left out.
  Fields fields_of(const YAML::Node& node, std::string_view what,
                   const std::vector<std::string>& keys) const {
    if (!node.IsMap())
      throw fault(node, fmt::format("{} must have the keys {}", what, join(keys, ", ")));
    Fields fields;
    for (const auto& entry : node) {
      const std::string key = to_lower(entry.first.Scalar());
      if (key == "<<") continue;
      if (!contains(keys, key))
        throw fault(entry.first, fmt::format("{} has no key {}", what, abbreviate(key)),
                    nearest_hint(key, keys));
      if (!fields.emplace(key, entry.second).second)
        throw fault(entry.first, key + " is set twice");
    }
    // YAML's merge key, which yaml-cpp leaves to its caller. One level, since an alias can name its
    // own parent.
    if (const YAML::Node shared = node["<<"]) {
      if (!shared.IsMap() || shared["<<"])
        throw fault(shared, "<< must name one mapping that has no << of its own");
      fields.merge(fields_of(shared, what, keys));
    }
    return fields;
  }

  std::string text(const YAML::Node& node, std::string_view key) const {
    if (!node.IsScalar() && !node.IsNull())
      throw fault(node, fmt::format("{} must be text", key),
                  "Put it in quotes, or after a | line.");
    if (node.IsScalar() && !is_utf8(node.Scalar()))
      throw fault(node, "the text is not UTF-8", "Save the file as UTF-8.");
    return node.IsScalar() ? node.Scalar() : "";
  }

  CustomTool tool(const YAML::Node& node) const {
    Fields fields = fields_of(node, "a tool",
                              {"name", "description", "parameters", "database", "source", "sql"});
    const auto field = [&](const char* key) { return std::string(trim(text(fields[key], key))); };
    CustomTool tool{.name = field("name"),
                    .description = field("description"),
                    .source = field("source"),
                    .database = field("database"),
                    .sql = field("sql"),
                    .origin = fmt::format("{}, line {}", file_.string(), node.Mark().line + 1)};
    if (tool.name.size() > kMaxNameBytes || !sql::is_plain_name(tool.name) ||
        tool.name != to_lower(tool.name) || tool.name.starts_with('_')) {
      throw fault(node, fmt::format("a tool's name must be up to {} lower-case letters, digits and "
                                    "_, starting with a letter, not '{}'",
                                    kMaxNameBytes, abbreviate(tool.name)));
    }
    if (tool.sql.empty() || tool.description.empty())
      throw fault(node, fmt::format("the tool {} has no {}", tool.name,
                                    tool.sql.empty() ? "sql" : "description"));

    const YAML::Node parameters = fields["parameters"];
    if ((!parameters.IsMap() && (parameters.IsScalar() || parameters.size() > 0)) ||
        parameters.size() > kMaxParameters)
      throw fault(parameters,
                  fmt::format("parameters must be up to {} names, each with its type below it",
                              kMaxParameters));
    for (const auto& entry : parameters) {
      const std::string& name = entry.first.Scalar();
      if (!sql::is_plain_name(name))
        throw fault(entry.first, "a parameter's name must be letters, digits and _");
      if (std::ranges::count(tool.parameters, name, &CustomTool::Parameter::name) > 0)
        throw fault(entry.first, name + " is declared twice");
      tool.parameters.push_back(parameter(name, entry.second));
    }
    return tool;
  }

  CustomTool::Parameter parameter(const std::string& name, const YAML::Node& node) const {
    if (node.IsScalar()) return {name, node.Scalar()};
    Fields fields = fields_of(node, "the parameter " + name, {"type", "description", "default"});
    CustomTool::Parameter parameter{name, text(fields["type"], "type"),
                                    text(fields["description"], "description")};
    if (parameter.type.empty())
      throw fault(node, fmt::format("the parameter {} has no type", name));
    // As in Cerebro, a null default is none, unless the type can hold it.
    if (!fields.contains("default") ||
        (fields["default"].IsNull() && !parameter.type.starts_with("Nullable(")))
      return parameter;
    const YAML::Node fallback = fields["default"];
    if (fallback.IsSequence()) {
      json::Array items;
      for (const YAML::Node& item : fallback)
        items.emplace_back(text(item, "each item of default"));
      parameter.fallback = std::move(items);
    } else {
      parameter.fallback =
          fallback.IsNull() ? json::Value() : json::Value(text(fallback, "default"));
    }
    return parameter;
  }

  fs::path file_;
};

}  // namespace

std::vector<CustomTool> read_custom_tools(const fs::path& file) {
  if (std::error_code error; fs::file_size(file, error) > kMaxFileBytes) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must be a YAML file of at most {}.", file.string(),
                            readable_size(kMaxFileBytes)));
  }
  const Reader reader(file);
  try {
    return reader.read();
  } catch (const YAML::Exception& error) {
    throw reader.fault(error.mark, error.msg);
  }
}

}  // namespace assay::warehouse
