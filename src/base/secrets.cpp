#include "base/secrets.h"

#include "base/text.h"

namespace assay {
namespace {

std::string redact_password(std::string_view url) {
  // A password typed without escapes may hold '/', so look for the last '@' before any query.
  const std::size_t at = url.substr(0, url.find('?', url.find('@'))).rfind('@');
  const std::size_t colon = url.find(':');
  if (at == std::string_view::npos || colon > at) return std::string(url);
  return std::string(url.substr(0, colon + 1)).append(kRedacted).append(url.substr(at));
}

std::string redact_query(std::string url) {
  const std::size_t mark = url.find('?');
  if (mark == std::string::npos) return url;
  std::vector<std::string> pairs = split(std::string_view(url).substr(mark + 1), '&');
  for (std::string& pair : pairs) {
    const std::string name = pair.substr(0, pair.find('='));
    const std::string lower = to_lower(name);
    if (is_secret_name(name) || is_one_of(lower, {"key", "sig"}) || lower.ends_with("signature")) {
      pair = name + "=" + std::string(kRedacted);
    }
  }
  return url.substr(0, mark + 1) + join(pairs, "&");
}

}  // namespace

bool is_secret_name(std::string_view name) {
  std::string letters;
  for (const char c : to_lower(name)) {
    if (is_letter(c)) letters += c;
  }
  const auto mentions = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return letters.find(word) != std::string::npos; });
  };
  if (mentions({"password", "passwd", "pwd", "secret", "apikey", "authorization", "authheader",
                "privatekey", "accesskey", "credential", "accesstoken", "authtoken", "apitoken",
                "refreshtoken", "sessiontoken", "bearer"})) {
    return true;
  }
  return letters.ends_with("token") && !letters.ends_with("pagetoken");
}

std::string redact_urls(std::string_view text) {
  std::string out;
  for (std::size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
    out += text.substr(0, at + 3);
    text.remove_prefix(at + 3);
    const std::string_view url = text.substr(0, text.find_first_of(" \t\r\n'\"`"));
    out += redact_query(redact_password(url));
    text.remove_prefix(url.size());
  }
  return out.append(text);
}

}  // namespace assay
