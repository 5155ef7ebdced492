#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

// The decoded text, or nothing when an escape is malformed.
std::optional<std::string> percent_decode(std::string_view text);
// Leaves only letters, digits and "-._~" as they are.
std::string percent_encode(std::string_view text);

// A URL with every part decoded.
struct Url {
  std::string scheme;  // In lower case, as is the host.
  std::string user;
  std::optional<std::string> password;
  std::string host;        // An IPv6 address keeps its brackets.
  std::uint16_t port = 0;  // 0 when it is left out.
  std::string path;
  std::map<std::string, std::string> query;

  static std::optional<Url> parse(std::string_view text);
};

// Whether an @, / or ? in a password was left unescaped. A parser would then take part of the
// password for a host or a path, and errors quote those.
bool has_unescaped_password(std::string_view url);

bool is_loopback(std::string_view host);

}  // namespace assay
