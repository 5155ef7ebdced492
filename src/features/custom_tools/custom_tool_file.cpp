#include "features/custom_tools/custom_tool_file.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "base/yaml/reader.h"
#include "query/sql/names.h"

namespace assay::custom_tools {
namespace {

constexpr std::uintmax_t kMaxFileBytes = 16 << 20;
constexpr std::size_t kMaxTools = 1000;
constexpr std::size_t kMaxParameters = 100;
constexpr std::size_t kMaxNameBytes = 64;

class Reader : public yaml::Reader {
 public:
  using yaml::Reader::Reader;

  CustomTool tool(const YAML::Node& node) const {
    Fields fields = fields_of(node, "a tool",
                              {"name", "description", "parameters", "database", "source", "sql"});
    const auto field = [&](const char* key) { return std::string(trim(text(fields[key], key))); };
    CustomTool tool{.name = field("name"),
                    .description = field("description"),
                    .source = field("source"),
                    .database = field("database"),
                    .sql = field("sql"),
                    .origin = place_of(node.Mark())};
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
};

}  // namespace

std::vector<CustomTool> read_pack_tools(const std::string& origin, std::string_view text) {
  const Reader reader(origin);
  std::vector<CustomTool> tools;
  for (const YAML::Node& entry : reader.list(std::string(text), "tools", "tool", kMaxTools))
    tools.emplace_back(reader.tool(entry)).is_optional = true;
  return tools;
}

std::vector<CustomTool> read_custom_tools(const fs::path& file) {
  if (std::error_code error; fs::file_size(file, error) > kMaxFileBytes) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must be a YAML file of at most {}.", file.string(),
                            readable_size(kMaxFileBytes)));
  }
  const Reader reader(file);
  std::vector<CustomTool> tools;
  for (const YAML::Node& entry : reader.list(read_file(file), "tools", "tool", kMaxTools))
    tools.push_back(reader.tool(entry));
  return tools;
}

}  // namespace assay::custom_tools
