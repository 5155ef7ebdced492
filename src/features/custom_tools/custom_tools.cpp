#include "features/custom_tools/custom_tools.h"

#include "base/decimal.h"
#include "base/log.h"
#include "base/nearest.h"
#include "base/text.h"
#include "query/engine/clickhouse/type.h"
#include "query/warehouse/grouping.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::custom_tools {
namespace {

using mcp::Call;
using mcp::ValueType;

constexpr std::size_t kRows = 200;

ValueType value_type_of(const std::string& name) {
  using Kind = engine::clickhouse::Type::Kind;
  const std::string lower = to_lower(name);
  if (lower.ends_with("[]") || lower.starts_with("array(")) return ValueType::kStrings;
  if (is_one_of(lower, {"smallint", "integer", "int", "bigint", "int2", "int4", "int8"}))
    return ValueType::kExactInteger;
  if (is_one_of(lower, {"real", "float4", "float8", "double precision"}))
    return ValueType::kExactNumber;
  const engine::clickhouse::Type outer = engine::clickhouse::parse_type(name);
  const engine::clickhouse::Type& type =
      outer.kind == Kind::kNullable ? outer.items.front() : outer;
  if (type.kind == Kind::kBool || lower == "boolean") return ValueType::kBoolean;
  if (type.kind == Kind::kInteger && type.width <= 8) return ValueType::kExactInteger;
  return type.kind == Kind::kFloat ? ValueType::kExactNumber : ValueType::kString;
}

mcp::Parameter parameter_of(const CustomTool::Parameter& declared) {
  mcp::Parameter parameter{
      .name = declared.name,
      .type = value_type_of(declared.type),
      .description =
          std::string(trim(fmt::format("{} ({})", trim(declared.description), declared.type))),
      .is_required = !declared.fallback};
  if (!declared.fallback || declared.fallback->is_null()) return parameter;
  const json::Object checked =
      mcp::check_arguments("", {&parameter, 1}, json::Object{{parameter.name, *declared.fallback}});
  if (checked.empty())
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The default of {} is empty.", parameter.name));
  parameter.fallback = checked.at(parameter.name);
  if (parameter.type == ValueType::kExactInteger || parameter.type == ValueType::kExactNumber)
    parameter.fallback =
        json::parse(Decimal::parse(json::text_of(parameter.fallback)).value_or(Decimal()).text());
  return parameter;
}

std::string squeezed(std::string_view type) {
  return replace_all(type, " ", "");
}

void check_placeholders(const CustomTool& tool, const engine::Dialect& dialect) {
  const std::vector<engine::Placeholder> placeholders = dialect.placeholders(tool.sql);
  std::vector<std::string> names;
  names.reserve(tool.parameters.size());
  for (const CustomTool::Parameter& parameter : tool.parameters) names.push_back(parameter.name);
  for (const engine::Placeholder& placeholder : placeholders) {
    const auto declared =
        std::ranges::find(tool.parameters, placeholder.name, &CustomTool::Parameter::name);
    if (declared == tool.parameters.end()) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Its placeholder {} is not declared under parameters.",
                              abbreviate(placeholder.text)),
                  nearest_hint(placeholder.name, names));
    }
    if (squeezed(declared->type) != squeezed(placeholder.type)) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Its placeholder {} is declared as {}.", abbreviate(placeholder.text),
                              abbreviate(declared->type)),
                  "Give both one type.");
    }
  }
  for (const std::string& name : names) {
    if (std::ranges::count(placeholders, name, &engine::Placeholder::name) > 0) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("Its parameter {} has no placeholder, so it would be ignored.", name),
                fmt::format("Write {{{}:Type}} in the sql, outside any quotes.", name));
  }
}

void check(const CustomTool& tool, std::span<const mcp::Parameter> parameters,
           const warehouse::Warehouse& warehouse) {
  const warehouse::Source& source = warehouse.source(tool.source);
  if (!tool.database.empty()) source.scope.check(tool.database);
  guard::check_size(tool.sql);
  const engine::Dialect& dialect = source.engine->dialect();
  check_placeholders(tool, dialect);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const CustomTool::Parameter& declared = tool.parameters[index];
    if (!dialect.may_know_type(declared.type)) {
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("The type {} of {} is not known.", abbreviate(declared.type), declared.name),
          "Use ClickHouse's spelling, such as String, UInt64, Float64, Date or Array(String).");
    }
    if (declared.fallback)
      dialect.bind(fmt::format("{{{}:{}}}", declared.name, declared.type),
                   {{declared.name, parameters[index].fallback}});
  }
  source.guard->check_text(dialect.outline(tool.sql));
}

mcp::Tool tool_of(const CustomTool& custom, const warehouse::Warehouse& warehouse) {
  mcp::Tool tool{.info = {.name = custom.name,
                          .title = replace_all(custom.name, "_", " "),
                          .toolset = "custom",
                          .role = Role::kAnalyst,
                          .risk = mcp::Risk::kReadOnly,
                          .description = custom.description}};
  warehouse::QueryRequest request{custom.sql, custom.source, custom.database};
  request.grouping = warehouse::Grouping::vetted();
  for (const CustomTool::Parameter& declared : custom.parameters) {
    const mcp::Parameter& parameter = tool.parameters.emplace_back(parameter_of(declared));
    if (declared.fallback) request.params[parameter.name] = parameter.fallback;
  }
  check(custom, tool.parameters, warehouse);
  tool.handler = [&warehouse, request](const json::Object& given, Call& call) {
    warehouse::QueryRequest filled = request;
    for (const auto& entry : given) filled.params[entry.key()] = entry.value();
    return toolkit::execute(warehouse, std::move(filled), kRows, call);
  };
  return tool;
}

json::Object describe(const CustomTool& tool, const warehouse::Warehouse& warehouse) {
  json::Array parameters;
  for (const CustomTool::Parameter& declared : tool.parameters) {
    parameters.push_back(json::Object{{"name", declared.name},
                                      {"type", declared.type},
                                      {"description", declared.description},
                                      {"required", !declared.fallback},
                                      {"default", parameter_of(declared).fallback}});
  }
  return {{"name", tool.name},
          {"description", tool.description},
          {"parameters", std::move(parameters)},
          {"source", warehouse.source(tool.source).name},
          {"database", json::string_or_null(tool.database)}};
}

}  // namespace

void add_custom_tools(mcp::Registry& registry, const warehouse::Warehouse& warehouse,
                      std::span<const CustomTool> tools) {
  const auto entries = std::make_shared<json::Array>();
  registry.add(mcp::make_tool<toolkit::PageArguments>(
      {.name = "list_custom_tools",
       .title = "List the team's own tools",
       .toolset = "custom",
       .listing = std::ranges::all_of(tools, &CustomTool::is_optional) ? mcp::Listing::kWithToolset
                                                                       : mcp::Listing::kWithCore,
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the ready-made queries that this server's operator offers as tools, "
                      "with their parameters. Prefer one to writing SQL.",
       .example = "{}"},
      {toolkit::page_token_argument<toolkit::PageArguments>()},
      [&warehouse, entries](const toolkit::PageArguments& arguments, Call& /*call*/) {
        return toolkit::with_page(
            {}, toolkit::sorted_page("tools", *entries, "name", arguments.page_token), {},
            warehouse.limits().reply_bytes);
      }));

  for (const CustomTool& custom : tools) {
    if (custom.is_optional && registry.find_tool(custom.name) != nullptr) continue;
    try {
      if (registry.find_tool(custom.name) != nullptr)
        throw Error(ErrorCode::kInvalidArgument, "Another tool has that name.");
      mcp::Tool tool = tool_of(custom, warehouse);
      if (!custom.is_optional) tool.info.listing = mcp::Listing::kWithCore;
      tool.info.core_priority = mcp::CorePriority::kCustom;
      registry.add(std::move(tool));
      entries->push_back(describe(custom, warehouse));
    } catch (const Error& error) {
      if (custom.is_optional) {
        log::info(fmt::format("{}: the tool {} is left out. {}", custom.origin, custom.name,
                              error.what()));
        continue;
      }
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{}: the tool {} cannot be loaded. {}", custom.origin, custom.name,
                              error.what()),
                  error.hint());
    }
  }
  std::ranges::sort(*entries, {},
                    [](const json::Value& entry) { return json::text_of(entry.at("name")); });
}

}  // namespace assay::custom_tools
