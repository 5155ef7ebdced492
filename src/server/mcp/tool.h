#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "base/caller.h"
#include "base/json_fields.h"
#include "server/mcp/facts.h"
#include "server/mcp/parameter.h"
#include "server/mcp/peer.h"

namespace assay::mcp {

// The most that a tool can change. Risk has no default, so a tool without one does not compile.
class Risk {
 public:
  enum Class : std::uint8_t {
    kReadOnly,
    kServerStateWrite,
    kAppOnly,
    kWorkspaceWrite,
    kExternalWrite,
    kSubprocess,
  };

  // NOLINTNEXTLINE(google-explicit-constructor): reads as an enumeration.
  constexpr Risk(Class value) : value_(value) {}

  std::string_view name() const;
  bool operator==(const Risk&) const = default;

 private:
  Class value_;
};

// When tools/list shows a tool. Listed or not, it can be called by name.
enum class Listing : std::uint8_t { kWithToolset, kWithCore, kAlways };

// Which tools give up their places when `core` is over its limits: the lowest priority first.
enum class CorePriority : std::uint8_t {
  kDiagnostic,  // Tools that only help to mend a query.
  kSpecialist,  // Tools of one field.
  kBrowsing,    // Tools whose job `find` and describe_table also do.
  kAdvice,
  kCustom,  // An operator's own tools, which leave one by one, the last first.
  kEssential,
};

// The declaration of a tool, apart from its arguments and its handler.
struct ToolInfo {
  std::string name;
  std::string title;
  std::string toolset;
  Listing listing = Listing::kWithToolset;
  CorePriority core_priority = CorePriority::kEssential;
  Role role = Role::kAdmin;  // The lowest role that may call the tool.
  Risk risk;
  Activity activity = Activity::kOther;
  std::string description;
  // The arguments of a typical call, as a JSON object. The reference shows it, and a test runs it.
  std::string_view example;
  bool may_be_task = false;  // Whether each success sets Call::task_id.
  // Whether the result is {"result": text}. Callers then see that text, or an error's, not JSON.
  bool answers_in_text = false;
  std::string app_uri;  // The MCP App that shows the tool's result, if any.
};

// One call of a tool: who makes it, and what its handler leaves behind besides the result.
struct Call {
  struct Forward {
    std::string tool;
    json::Object arguments;
  };

  Caller caller;
  CallContext context;
  Linker link;                     // Empty where nothing is served over HTTP.
  json::Object trail;              // Further fields for the audit line, kept if the call fails.
  Facts facts;                     // What the call found out, for the trace.
  std::optional<Forward> forward;  // Another call to run next, whose result replaces this one's.
  std::string task_id;             // The background work that the call started, if any.
  bool changes_listing = false;    // Whether tools/list now shows the caller more.
  std::string png;                 // A picture for the model, shown after the result.
};

// The URL of a page behind the sign-in, or null where nothing is served over HTTP.
json::Value page_url(const Call& call, const std::string& path, const std::string& query = {});

struct Tool {
  ToolInfo info;
  std::vector<Parameter> parameters;
  // Takes the arguments that check_arguments() returned. Thread-safe. Throws Error.
  // To call another tool, use Registry::invoke(), which checks the role and the arguments.
  std::function<json::Fields(const json::Object&, Call&)> handler;

  // The tool's entry in tools/list.
  json::Object definition() const;
};

// The parameter for a C++ type, with `fallback` as its default.
Parameter parameter_for(const std::string& fallback);
Parameter parameter_for(std::int64_t fallback);
Parameter parameter_for(bool fallback);
Parameter parameter_for(double fallback);
Parameter parameter_for(const json::Object& fallback);
Parameter parameter_for(const json::Array& fallback);
Parameter parameter_for(const std::vector<std::string>& fallback);

// Reads a checked argument into a C++ value.
void read_value(const json::Value& value, std::string& target);
void read_value(const json::Value& value, std::int64_t& target);
void read_value(const json::Value& value, bool& target);
void read_value(const json::Value& value, double& target);
void read_value(const json::Value& value, json::Object& target);
void read_value(const json::Value& value, json::Array& target);
void read_value(const json::Value& value, std::vector<std::string>& target);

// The parameter for an argument that has no default, since its absence has a meaning of its own.
template <class Value>
Parameter parameter_for(const std::optional<Value>& /*fallback*/) {
  Parameter parameter = parameter_for(Value());
  parameter.fallback = nullptr;
  return parameter;
}

template <class Value>
void read_value(const json::Value& value, std::optional<Value>& target) {
  read_value(value, target.emplace());
}

// Ties a parameter to a member of the struct `Arguments`, which gives its type and its default.
template <class Arguments>
struct Argument {
  template <class Member>
  Argument(std::string name, Member Arguments::* member, std::string description)
      : parameter(parameter_for(Arguments().*member)),
        assign(
            [member](Arguments& to, const json::Value& value) { read_value(value, to.*member); }) {
    parameter.name = std::move(name);
    parameter.description = std::move(description);
  }

  Argument required() && {
    parameter.is_required = true;
    parameter.fallback = nullptr;
    return std::move(*this);
  }

  // Lets the items of a json::Array be of any type, and not only objects.
  Argument of_any_values() && {
    parameter.type = ValueType::kValues;
    return std::move(*this);
  }

  // Bounds a whole number. Both ends are allowed.
  Argument between(std::int64_t least, std::optional<std::int64_t> most) && {
    parameter.least = least;
    parameter.most = most;
    return std::move(*this);
  }

  Parameter parameter;
  std::function<void(Arguments&, const json::Value&)> assign;
};

struct NoArguments {};

// Declares a tool. `handler` takes (const Arguments&, Call&) and returns the result, as a
// json::Object or json::Fields.
template <class Arguments, class Handler>
Tool make_tool(ToolInfo info, std::vector<Argument<Arguments>> arguments, Handler handler) {
  Tool tool{.info = std::move(info)};
  for (const auto& argument : arguments) tool.parameters.push_back(argument.parameter);
  tool.handler = [arguments = std::move(arguments), handler = std::move(handler)](
                     const json::Object& checked, Call& call) -> json::Fields {
    Arguments typed;
    for (const auto& argument : arguments) {
      if (const auto* value = checked.if_contains(argument.parameter.name))
        argument.assign(typed, *value);
    }
    return handler(typed, call);
  };
  return tool;
}

}  // namespace assay::mcp
