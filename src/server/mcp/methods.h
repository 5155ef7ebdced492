#pragma once

#include "server/mcp/server.h"

// The methods for tools, prompts and resources, without what a revision adds to every result.
namespace assay::mcp {

json::Fields one_page(const Request& request, std::string_view key, json::Array items);
// The result of a tools/call. `is_text` is the tool's ToolInfo::answers_in_text.
json::Fields tool_result(Outcome outcome, bool is_text = false);

json::Fields list_tools(const Dispatcher& dispatcher, const Request& request);
json::Fields call_tool(const Dispatcher& dispatcher, const Request& request);
json::Fields list_prompts(const Dispatcher& dispatcher, const Request& request);
json::Fields get_prompt(const Dispatcher& dispatcher, const Request& request);
json::Fields list_resources(const Dispatcher& dispatcher, const Request& request);
json::Fields list_resource_templates(const Dispatcher& dispatcher, const Request& request);
json::Fields read_resource(const Dispatcher& dispatcher, const Request& request);
json::Fields complete(const Dispatcher& dispatcher, const Request& request);

}  // namespace assay::mcp
