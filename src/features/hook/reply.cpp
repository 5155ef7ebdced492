#include "features/hook/reply.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "features/hook/database_settings.h"

namespace assay::hook {
namespace {

constexpr std::size_t kMaxValueBytes = 16 << 10;
constexpr std::size_t kMaxSettings = 100;
constexpr std::size_t kMaxDenialBytes = 1000;
constexpr double kMaxCallSeconds = 86'400;

Error malformed(std::string_view key, std::string_view wanted) {
  return {ErrorCode::kInvalidArgument, fmt::format("gave {} that is not {}", key, wanted)};
}

std::string text_in(const json::Value& value, std::string_view key) {
  const std::string_view text = json::text_of(value);
  if (!value.is_string() || text.size() > kMaxValueBytes || contains(text, '\0'))
    throw malformed(key, "text of at most 16 KiB");
  return std::string(text);
}

// Null and "" are refused: a hook whose look-up failed must not leave a call on the base account.
std::string name_in(const json::Value& value, std::string_view key) {
  std::string name = text_in(value, key);
  if (name.empty()) throw malformed(key, "a name");
  return name;
}

std::vector<std::string> tools_in(const json::Value& value) {
  if (!value.is_array()) throw malformed("a hide_tools", "a list");
  std::vector<std::string> tools;
  for (const json::Value& tool : value.get_array())
    tools.push_back(name_in(tool, "an item of hide_tools"));
  return tools;
}

Routing::Credentials credentials_in(const json::Value& value) {
  if (!value.is_object() || value.get_object().size() != 2)
    throw malformed("a value of credentials", "an object of user and password");
  return {name_in(json::member(value, "user"), "a user"),
          text_in(json::member(value, "password"), "a password")};
}

std::map<std::string, std::string> settings_in(const json::Value& value) {
  if (!value.is_object() || value.get_object().size() > kMaxSettings)
    throw malformed("a value of settings", "an object of at most 100 settings");
  std::map<std::string, std::string> settings;
  for (const auto& entry : value.get_object()) {
    if (!may_set(entry.key())) {
      throw Error(
          ErrorCode::kInvalidArgument,
          fmt::format("gave the setting {}, which it may not set", abbreviate(entry.key())));
    }
    const json::Value& given = entry.value();
    std::string& text = settings[entry.key()];
    if (given.is_bool()) {
      text = given.get_bool() ? "1" : "0";
    } else {
      text = given.is_number() ? json::write(given) : text_in(given, "a setting's value");
    }
  }
  return settings;
}

double seconds_in(const json::Value& value) {
  const double seconds = value.is_number() ? value.to_number<double>() : 0;
  if (seconds <= 0) throw malformed("a timeout", "a number of seconds above 0");
  return std::min(seconds, kMaxCallSeconds);
}

void read_override(std::string_view key, const json::Value& value, Reply& reply) {
  Routing& routing = reply.routing;
  if (key == "arguments") {
    if (!value.is_object()) throw malformed("a value of arguments", "an object");
    reply.arguments = value;
  } else if (key == "hide_tools") {
    routing.hidden_tools = tools_in(value);
  } else if (key == "source") {
    routing.source = name_in(value, "a source");
  } else if (key == "credentials") {
    routing.credentials = credentials_in(value);
  } else if (key == "database_role") {
    routing.database_role = name_in(value, "a database_role");
  } else if (key == "database") {
    routing.database = name_in(value, "a database");
  } else if (key == "settings") {
    routing.settings = settings_in(value);
  } else if (key == "timeout") {
    reply.seconds = seconds_in(value);
  } else {
    throw Error(ErrorCode::kInvalidArgument, "gave the unknown key " + abbreviate(key));
  }
}

json::Value parsed(std::string_view body) {
  try {
    return json::parse(body);
  } catch (const Error&) {
    throw Error(ErrorCode::kInvalidArgument, "did not answer in JSON");
  }
}

}  // namespace

Reply read_reply(std::string_view body) {
  const json::Value given = parsed(body);
  const json::Value& allow = json::member(given, "allow");
  if (!allow.is_bool())
    throw Error(ErrorCode::kInvalidArgument, "did not give allow as true or false");
  Reply reply{
      .allows = allow.get_bool(),
      .message = abbreviate(json::text_of(json::member(given, "message")), kMaxDenialBytes)};
  if (!reply.allows) return reply;
  for (const auto& entry : given.get_object()) {
    if (is_one_of(entry.key(), {"allow", "message"})) continue;
    read_override(entry.key(), entry.value(), reply);
    reply.keys.emplace_back(entry.key());
  }
  return reply;
}

}  // namespace assay::hook
