#include "base/config/layer.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::config {
namespace {

// The message never quotes the line, which may hold a password.
Error bad_line(const fs::path& file, int line, std::string_view cause) {
  return {ErrorCode::kInvalidArgument, fmt::format("{}, line {}: {}.", file.string(), line, cause)};
}

// Takes one value off `text`, leaving the rest of its last line. Nothing for an unclosed quote.
std::optional<std::string> consume_value(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  while (consume(text, " ") || consume(text, "\t")) {
  }
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    return std::string(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }
  const char quote = text.front();
  std::string value;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == quote) {
      text.remove_prefix(i + 1);
      return value;
    }
    if (text[i] == '\\' && i + 1 < text.size() && (text[i + 1] == quote || text[i + 1] == '\\'))
      ++i;
    value += text[i];
  }
  return std::nullopt;
}

// Kubernetes gives each pod such variables for every service. For one named assay they include
// ASSAY_SERVICE_HOST, ASSAY_PORT=tcp://10.0.0.5:8000 and ASSAY_PORT_8000_TCP_ADDR.
bool is_service_link(std::string_view name, std::string_view value) {
  constexpr std::string_view kPort = "_PORT_";
  const std::size_t port = name.rfind(kPort);
  std::string_view rest = port == std::string_view::npos ? "" : name.substr(port + kPort.size());
  return name.ends_with("_SERVICE_HOST") || name.find("_SERVICE_PORT") != std::string_view::npos ||
         (name.ends_with("_PORT") &&
          is_one_of(value.substr(0, value.find("://") + 1), {"tcp:", "udp:", "sctp:"})) ||
         (!consume_digits(rest).empty() && rest.starts_with('_'));
}

}  // namespace

Layer environment_layer(const char* const* variables) {
  Layer layer{.origin = "environment"};
  for (; *variables != nullptr; ++variables) {
    const std::string_view entry = *variables;
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view name = entry.substr(0, equals);
    const std::string_view value = entry.substr(equals + 1);
    if (!is_service_link(name, value)) layer.values.emplace(name, std::string(value));
  }
  return layer;
}

Layer dotenv_layer(const fs::path& file) {
  Layer layer{.origin = file.string(), .folder = file.parent_path()};
  const std::string content = read_file(file);
  std::string_view text = content;
  consume(text, "\uFEFF");
  while (!(text = trim(text)).empty()) {
    consume(text, "export ");
    const std::size_t end = text.find_first_of("=#\n");
    // Other programs share this file, so a line that is no assignment is theirs to judge.
    if (end != std::string_view::npos && text[end] == '=') {
      const std::string name(trim(text.substr(0, end)));
      text.remove_prefix(end + 1);
      const std::optional<std::string> value = consume_value(text);
      if (!value) {
        const auto line = std::count(content.data(), text.data(), '\n') + 1;
        throw bad_line(file, static_cast<int>(line), "a quote is not closed");
      }
      layer.values[name] = *value;
    }
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  return layer;
}

}  // namespace assay::config
