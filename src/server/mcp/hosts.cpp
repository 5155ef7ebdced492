#include "server/mcp/hosts.h"

#include <set>

#include "base/text.h"
#include "base/url.h"

namespace assay::mcp {
namespace {

// A word without the quotes, brackets and punctuation around it.
std::string_view core_of(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of("\"'(`"), word.size()));
  return word.substr(0, word.find_last_not_of("\"')`.,;:") + 1);
}

bool is_ip_address(std::string_view text) {
  const auto has_only = [&](const char* signs) {
    return text.find_first_not_of(signs) == std::string_view::npos;
  };
  return (has_only("0123456789.") && std::ranges::count(text, '.') == 3) ||
         (has_only("0123456789abcdef:[]") &&
          (text.find("::") != std::string_view::npos || std::ranges::count(text, ':') == 7));
}

// The host of a URL, of host:port or of an IP address. Empty for any other word.
std::string host_in(std::string_view word) {
  if (word.find("://") != std::string_view::npos) {
    const auto url = Url::parse(word);
    return url && !url->host.empty() ? url->host : std::string(word);
  }
  if (is_ip_address(word)) return std::string(word);
  const std::size_t colon = word.rfind(':');
  if (colon == std::string_view::npos || !parse_number<std::uint16_t>(word.substr(colon + 1)))
    return {};
  const std::string_view host = word.substr(0, colon);
  // As in cube.js:3, which is a file and its line.
  const std::string_view ending = host.substr(host.rfind('.') + 1);
  if (host == "rendered" ||
      (ending != host && is_one_of(ending, {"js", "jinja", "json", "yaml", "yml"})))
    return {};
  const bool is_name = std::ranges::any_of(host, is_letter) && !contains(host, ':');
  return is_name || is_ip_address(host) ? std::string(host) : "";
}

// As libpq introduces a host: server at "db", host name "db", on socket "/run/...".
bool is_quoted_host(std::string_view before, std::string_view earlier, std::string_view word) {
  return word.starts_with('"') &&
         (is_one_of(before, {"host", "socket"}) || (before == "at" && earlier == "server") ||
          (before == "name" && earlier == "host"));
}

bool is_remark(std::string_view key) {
  return is_one_of(key, {"warnings", "problems", "issues", "error", "last_error"});
}

void hide_in_remarks(std::string_view key, json::Value& value) {
  if (is_remark(key)) {
    hide_hosts(value);
  } else if (is_one_of(key, {"rows", "data", "sample"})) {
    return;  // A user's column may have any name.
  } else if (json::Object* object = value.if_object()) {
    for (auto& field : *object) hide_in_remarks(field.key(), field.value());
  } else if (json::Array* array = value.if_array()) {
    for (json::Value& item : *array) hide_in_remarks({}, item);
  }
}

}  // namespace

std::string without_hosts(std::string_view text) {
  std::vector<std::string> words = split(text, ' ');
  std::set<std::string, std::less<>> hidden;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view core = core_of(words[at]);
    if (std::string host = host_in(core); !host.empty()) {
      // A message may repeat the host alone.
      hidden.insert({std::move(host), std::string(core)});
    } else if (at >= 2 && is_quoted_host(words[at - 1], words[at - 2], words[at])) {
      hidden.emplace(core);
    }
  }
  if (hidden.empty()) return std::string(text);
  for (std::string& word : words) {
    const std::string_view core = core_of(word);
    if (!core.empty() && hidden.contains(core))
      word.replace(word.find(core), core.size(), "<host>");
  }
  return join(words, " ");
}

void hide_hosts(json::Value& value) {
  if (value.is_string()) {
    value = without_hosts(json::text_of(value));
  } else if (json::Object* object = value.if_object()) {
    for (auto& field : *object) {
      // ClickHouse's version has four numbers, as an IP address has.
      if (!field.key().ends_with("version")) hide_hosts(field.value());
    }
  } else if (json::Array* array = value.if_array()) {
    std::ranges::for_each(*array, hide_hosts);
  }
}

json::Fields without_hosts(const json::Fields& result) {
  json::Fields shown;
  for (const auto& [name, content] : result.fields()) {
    const auto* text = std::get_if<std::string>(&content);
    if (text != nullptr && !is_remark(name)) {
      shown.add_text(name, *text);
      continue;
    }
    json::Value value = text == nullptr ? std::get<json::Value>(content) : json::parse(*text);
    hide_in_remarks(name, value);
    shown.add(name, std::move(value));
  }
  return shown;
}

Error without_hosts(const Error& error) {
  const Error shown =
      error.code() == ErrorCode::kUnavailable
          ? Error(error.code(), "Something that this call needs is not available now.",
                  "Call again later. Whoever runs this server has the cause in the audit log.")
          : Error(error.code(), without_hosts(error.what()), without_hosts(error.hint()));
  return shown.about(error.topic().data());
}

}  // namespace assay::mcp
