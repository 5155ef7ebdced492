#include "server/mcp/methods.h"
#include "server/mcp/hosts.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/nearest.h"
#include "base/text.h"
#include "server/mcp/interceptor.h"
#include "server/mcp/task_methods.h"

namespace assay::mcp {
namespace {

constexpr std::size_t kMaxCompletions = 100;

RpcError invalid_params(const std::string& message) {
  return {RpcCode::kInvalidParams, message};
}

std::string_view required_text(const json::Value& object, std::string_view key) {
  const json::Value& value = json::member(object, key);
  if (!value.is_string()) throw invalid_params(fmt::format("{} must be a string.", key));
  return json::text_of(value);
}

Texts texts_of(const json::Value& object) {
  Texts texts;
  if (object.is_null()) return texts;
  if (!object.is_object()) throw invalid_params("arguments must be an object.");
  for (const auto& entry : object.get_object()) {
    if (!entry.value().is_null()) texts.emplace(entry.key(), required_text(object, entry.key()));
  }
  return texts;
}

template <class Named>
const Named& find_named(const std::vector<Named>& all, std::string_view name,
                        std::string_view kind) {
  std::vector<std::string> names;
  for (const Named& each : all) {
    if (each.name == name) return each;
    names.push_back(each.name);
  }
  throw invalid_params(
      fmt::format("There is no {} {}. {}", kind, abbreviate(name), nearest_hint(name, names)));
}

// One pass, so that a value which holds {{braces}} stays text.
std::string fill(std::string_view text, const Texts& values) {
  std::string filled;
  for (std::size_t open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    const std::size_t close = text.find("}}", open);
    if (close == std::string_view::npos) break;
    const auto value = values.find(text.substr(open + 2, close - open - 2));
    filled += text.substr(0, open);
    if (value == values.end()) {
      filled += text.substr(open, close + 2 - open);
    } else {
      filled += value->second.empty() ? "(not given)" : value->second;
    }
    text.remove_prefix(close + 2);
  }
  return filled.append(text);
}

json::Fields contents(std::string_view uri, std::string_view type, std::string_view text) {
  return json::Object{
      {"contents", json::Array(1, json::Object{{"uri", uri}, {"mimeType", type}, {"text", text}})}};
}

RpcError missing_resource(const Request& request, std::string_view uri,
                          const std::string& message) {
  return {
      request.revision == kStatelessRevision ? RpcCode::kInvalidParams : RpcCode::kResourceNotFound,
      message,
      {{"uri", abbreviate(uri, 2000)}}};
}

const std::vector<PromptArgument>& arguments_of(const Registry& registry,
                                                const json::Value& reference) {
  const std::string_view type = required_text(reference, "type");
  if (type == "ref/prompt")
    return find_named(registry.prompts(), required_text(reference, "name"), "prompt").arguments;
  if (type != "ref/resource") throw invalid_params("ref.type must be ref/prompt or ref/resource.");
  const std::string_view uri = required_text(reference, "uri");
  for (const ResourceTemplate& family : registry.templates()) {
    if (family.uri_template() == uri) return family.variables;
  }
  throw invalid_params(fmt::format("There is no resource template {}.", abbreviate(uri)));
}

}  // namespace

// Every list is one page, so no cursor was ever given out.
json::Fields one_page(const Request& request, std::string_view key, json::Array items) {
  const json::Value& cursor = json::member(request.params, "cursor");
  if (!cursor.is_null() && cursor != "")
    throw invalid_params("This cursor is not from this server.");
  return json::Object{{key, std::move(items)}};
}

json::Fields list_tools(const Dispatcher& dispatcher, const Request& request) {
  json::Array tools;
  const Registry& registry = dispatcher.registry();
  const Caller caller =
      permitted_caller(dispatcher.interceptor(), request.peer, "tools/list", {}, request.context);
  for (const Tool* tool : registry.listed_for(caller)) {
    // That revision's lists may not depend on earlier calls.
    if (request.revision == kStatelessRevision && !registry.is_listed(*tool)) continue;
    json::Object definition = tool->definition();
    if (tool->info.may_be_task && request.revision == kNewestHandshakeRevision)
      definition["execution"] = json::Object{{"taskSupport", "optional"}};
    tools.push_back(std::move(definition));
  }
  return one_page(request, "tools", std::move(tools));
}

json::Fields tool_result(Outcome outcome, bool is_text) {
  std::string content = R"([{"type":"text","text":)";
  content.reserve(2 * outcome.json.size());
  if (!is_text) {
    json::write_string(content, outcome.json);
  } else if (outcome.error) {
    json::write_string(content, outcome.error->with_hint());
  } else {
    json::write(content, json::parse(outcome.json).at("result"));
  }
  if (!outcome.png.empty())
    content +=
        R"(},{"type":"image","mimeType":"image/png","data":")" + to_base64(outcome.png) + '"';
  content += "}]";

  json::Fields result;
  result.add_text("content", std::move(content));
  const bool is_error = outcome.error && !outcome.is_plain_failure;
  if (!is_error) result.add_text("structuredContent", std::move(outcome.json));
  result.add("isError", is_error);
  return result;
}

void announce_listing(const Request& request, Outcome& outcome) {
  if (!request.notify || request.revision == kStatelessRevision) return;
  request.notify(write_notification("notifications/tools/list_changed", {}));
  json::Object result = json::parse(outcome.json).as_object();
  result["list_changed_emitted"] = true;
  outcome.json = json::write(result);
}

json::Fields call_tool(const Dispatcher& dispatcher, const Request& request) {
  const std::string_view name = required_text(request.params, "name");
  const Tool* tool = dispatcher.registry().find_tool(name);
  if (tool != nullptr && !tool->info.may_be_task && asks_for_task(request) &&
      dispatcher.registry().tasks() != nullptr)
    throw RpcError(RpcCode::kMethodNotFound, fmt::format("{} cannot run as a task.", name));
  Outcome outcome = dispatcher.call(name, json::member(request.params, "arguments"), request.peer,
                                    request.context);
  if (tool == nullptr && outcome.error) throw invalid_params(outcome.error->with_hint());
  if (outcome.changes_listing) announce_listing(request, outcome);
  if (auto task = as_task(dispatcher, request, outcome)) return std::move(*task);
  return tool_result(std::move(outcome), tool != nullptr && tool->info.answers_in_text);
}

json::Fields list_prompts(const Dispatcher& dispatcher, const Request& request) {
  json::Array prompts;
  for (const Prompt& prompt : dispatcher.registry().prompts()) {
    json::Array arguments;
    for (const PromptArgument& argument : prompt.arguments) {
      arguments.push_back(json::Object{{"name", argument.name},
                                       {"description", argument.description},
                                       {"required", argument.is_required}});
    }
    prompts.push_back(json::Object{{"name", prompt.name},
                                   {"title", prompt.title},
                                   {"description", prompt.description},
                                   {"arguments", std::move(arguments)}});
  }
  return one_page(request, "prompts", std::move(prompts));
}

json::Fields get_prompt(const Dispatcher& dispatcher, const Request& request) {
  const Prompt& prompt =
      find_named(dispatcher.registry().prompts(), required_text(request.params, "name"), "prompt");
  Texts values = texts_of(json::member(request.params, "arguments"));
  for (const auto& [name, value] : values) find_named(prompt.arguments, name, "argument");
  for (const PromptArgument& argument : prompt.arguments) {
    if (!values.try_emplace(argument.name).second || !argument.is_required) continue;
    throw invalid_params(fmt::format("{} needs the argument {}.", prompt.name, argument.name));
  }
  const json::Object message = {
      {"role", "user"},
      {"content", json::Object{{"type", "text"}, {"text", fill(prompt.text(), values)}}}};
  return json::Object{{"description", prompt.description}, {"messages", json::Array(1, message)}};
}

const char* mime_type(const Resource& resource) {
  return resource.app_html ? "text/html;profile=mcp-app" : "text/markdown";
}

json::Fields list_resources(const Dispatcher& dispatcher, const Request& request) {
  json::Array resources;
  for (const Resource& resource : dispatcher.registry().resources()) {
    resources.push_back(json::Object{{"uri", resource.uri},
                                     {"name", resource.name},
                                     {"description", resource.description},
                                     {"mimeType", mime_type(resource)}});
  }
  for (const ResourceTemplate& family : dispatcher.registry().templates()) {
    if (!family.variables.empty()) continue;
    resources.push_back(json::Object{{"uri", family.prefix},
                                     {"name", family.name},
                                     {"description", family.description},
                                     {"mimeType", "application/json"}});
  }
  return one_page(request, "resources", std::move(resources));
}

json::Fields list_resource_templates(const Dispatcher& dispatcher, const Request& request) {
  json::Array templates;
  for (const ResourceTemplate& family : dispatcher.registry().templates()) {
    if (family.variables.empty()) continue;
    templates.push_back(json::Object{{"uriTemplate", family.uri_template()},
                                     {"name", family.name},
                                     {"description", family.description},
                                     {"mimeType", "application/json"}});
  }
  return one_page(request, "resourceTemplates", std::move(templates));
}

json::Fields read_resource(const Dispatcher& dispatcher, const Request& request) {
  const std::string_view uri = required_text(request.params, "uri");
  for (const Resource& resource : dispatcher.registry().resources()) {
    if (resource.uri != uri) continue;
    return contents(uri, mime_type(resource),
                    resource.app_html ? resource.app_html() : std::string(resource.markdown));
  }
  for (const ResourceTemplate& family : dispatcher.registry().templates()) {
    const auto arguments = family.match(uri);
    if (!arguments) continue;
    const Outcome outcome =
        dispatcher.call(family.tool, *arguments, request.peer, request.context, "resources/read");
    if (!outcome.error) return contents(uri, "application/json", outcome.json);
    const std::string message = outcome.error->with_hint();
    const ErrorCode code = outcome.error->code();
    if (code == ErrorCode::kNotFound || code == ErrorCode::kNotAllowed)
      throw missing_resource(request, uri, message);
    throw RpcError(RpcCode::kInternalError, message);
  }
  throw missing_resource(request, uri, "There is no such resource.");
}

json::Fields complete(const Dispatcher& dispatcher, const Request& request) {
  const json::Value& argument = json::member(request.params, "argument");
  const PromptArgument& declared =
      find_named(arguments_of(dispatcher.registry(), json::member(request.params, "ref")),
                 required_text(argument, "name"), "argument");
  const std::string typed = to_lower(required_text(argument, "value"));
  const Texts filled = texts_of(json::member(json::member(request.params, "context"), "arguments"));
  std::vector<std::string> values;
  try {
    if (declared.choices) {
      const Caller caller = permitted_caller(dispatcher.interceptor(), request.peer,
                                             "completion/complete", {}, request.context);
      values = declared.choices(
          filled, {.caller = caller, .context = request.context.on_behalf_of(caller)});
    }
  } catch (const Error& error) {
    // Half-typed context names nothing yet.
    if (error.code() != ErrorCode::kNotFound && error.code() != ErrorCode::kNotAllowed)
      throw request.peer.caller.role == Role::kViewer ? mcp::without_hosts(error) : error;
  }
  std::erase_if(values,
                [&](const std::string& value) { return !to_lower(value).starts_with(typed); });
  const std::size_t total = values.size();
  values.resize(std::min(total, kMaxCompletions));
  return json::Object{{"completion", json::Object{{"values", json::strings(values)},
                                                  {"total", total},
                                                  {"hasMore", total > values.size()}}}};
}

}  // namespace assay::mcp
