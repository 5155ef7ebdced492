#include "base/http/address.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/url.h"

namespace assay::http {

bool Address::is_one(std::string_view text) {
  return text.find("://") != std::string_view::npos;
}

Address Address::parse(std::string_view text) {
  const auto url = Url::parse(text);
  if (!url || url->host.empty() || !is_one_of(url->scheme, {"http", "https"}) ||
      has_unescaped_password(text)) {
    throw Error(ErrorCode::kInvalidArgument,
                "an http:// or https:// URL, with any sign in its password percent-encoded");
  }
  const bool is_secure = url->scheme == "https";
  const std::uint16_t usual_port = is_secure ? 443 : 80;
  text = text.substr(0, text.find('#'));
  const std::size_t query = std::min(text.find('?'), text.size());
  const std::size_t path = std::min(text.find('/', text.find("://") + 3), query);
  return {.server = {is_secure, url->host, url->port == 0 ? usual_port : url->port},
          .user = url->user,
          .password = url->password.value_or(""),
          .path = path == query ? "/" : std::string(text.substr(path, query - path)),
          .query = std::string(text.substr(query))};
}

Request Address::request() const {
  return {.target = path + query, .user = user, .password = password};
}

std::string Address::describe() const {
  return fmt::format("{}://{}{}", server.is_secure ? "https" : "http", server.address(), path);
}

}  // namespace assay::http
