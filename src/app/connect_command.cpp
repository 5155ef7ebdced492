#include <fmt/core.h>

#include <array>

#include "app/commands.h"
#include "base/error.h"
#include "base/program.h"
#include "base/terminal.h"
#include "base/text.h"

namespace assay::app {
namespace {

// A host that is set up by a JSON file.
struct Host {
  std::string_view name;
  std::string_view servers_key;
  std::string_view where;
  bool names_transport = false;
};

constexpr auto kHosts = std::to_array<Host>({
    {"claudedesktop", "mcpServers",
     "claude_desktop_config.json (Settings, Developer, Edit Config), then restart Claude"},
    {"vscode", "servers", ".vscode/mcp.json in your workspace", true},
    {"cursor", "mcpServers", "~/.cursor/mcp.json, or .cursor/mcp.json in a project"},
});

}  // namespace

// Only the set-up goes to standard output, so that it can be piped.
int print_connection(const Configuration& configuration, const std::string& host) {
  std::string name = to_lower(host);
  std::erase_if(name, [](char c) { return !is_letter(c); });
  const auto* known = std::ranges::find(kHosts, name, &Host::name);
  if (known == kHosts.end() && !is_one_of(name, {"claudecode", "claude"})) {
    throw Error(ErrorCode::kInvalidArgument, fmt::format("There is no host {}.", abbreviate(host)),
                "Choose claude-code, claude-desktop, vscode or cursor.");
  }
  const toolkit::Settings& settings = configuration.settings();
  if (settings.sources.data.empty() && !settings.sources.has_default_server() &&
      settings.sources.named_urls.empty())
    fmt::print(stderr,
               "This set-up serves no files. To serve some, name them after the host, or set "
               "ASSAY_URL.\n");
  auto [words, variables, lacks_secrets] = configuration.invocation();
  if (lacks_secrets)
    fmt::print(stderr, "Passwords and URL options are left out below: put them back in.\n");
  if (known == kHosts.end()) {
    words.insert(words.begin(), program_path());
    fmt::print(stderr, "Run this in a terminal:\n\n");
    fmt::print("{}\n", claude_code_line(words, variables));
    return 0;
  }
  json::Object server;
  if (known->names_transport) server["type"] = "stdio";
  server["command"] = program_path().string();
  server["args"] = json::strings(words);
  if (!variables.empty()) server["env"] = json::Object();
  for (const auto& [variable, value] : variables) server["env"].as_object()[variable] = value;
  fmt::print(stderr, "Add this to {}:\n\n", known->where);
  fmt::print("{}\n", json::write_indented(json::Object{
                         {known->servers_key, json::Object{{"assay", std::move(server)}}}}));
  return 0;
}

std::string claude_code_line(const std::vector<std::string>& command,
                             const std::map<std::string, std::string>& variables) {
  std::vector<std::string> words = {"claude", "mcp", "add", "assay"};
  for (const auto& [name, value] : variables)
    words.insert(words.end(), {"--env", name + "=" + value});
  return shell_line(words) + " -- " + shell_line(command);
}

std::string claude_code_line(const std::string& url, const std::string& token) {
  return shell_line(std::vector<std::string>{"claude", "mcp", "add", "--transport",
                                             url.ends_with("/sse") ? "sse" : "http", "assay", url,
                                             "--header", "Authorization: Bearer " + token});
}

}  // namespace assay::app
