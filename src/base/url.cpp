#include "base/url.h"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/text.h"

namespace assay {

std::optional<std::string> percent_decode(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) return std::nullopt;
  return encoded->decode();
}

std::string percent_encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::optional<Url> Url::parse(std::string_view text) {
  const auto parts = boost::urls::parse_uri(text);
  if (!parts || parts->has_fragment() || (parts->has_port() && parts->port_number() == 0))
    return std::nullopt;
  Url url{.scheme = to_lower(parts->scheme()),
          .user = parts->user(),
          .host = to_lower(parts->host()),
          .port = parts->port_number(),
          .path = parts->path()};
  if (parts->has_password()) url.password = parts->password();
  for (const auto& pair : parts->encoded_params())
    url.query[pair.key.decode()] = pair.value.decode();
  return url;
}

bool has_unescaped_password(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  const std::string_view authority = url.substr(0, url.find_first_of("/?#"));
  const std::string_view rest = url.substr(authority.size());
  // The value of an option may hold one.
  const std::string_view before_values = rest.substr(0, rest.find('=', rest.find('?')));
  return std::ranges::count(authority, '@') > 1 || contains(before_values, '@');
}

bool is_loopback(std::string_view host) {
  const auto address = boost::urls::parse_ipv4_address(host);
  return address ? address->is_loopback() : is_one_of(host, {"localhost", "[::1]"});
}

}  // namespace assay
