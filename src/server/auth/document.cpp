#include "server/auth/document.h"

#include <fmt/core.h>

#include "base/http/address.h"
#include "base/url.h"

namespace assay::auth {

Document fetch_document(const std::string& url, const fs::path& authority) {
  constexpr std::size_t kMaxBytes = std::size_t{256} << 10U;
  constexpr double kSeconds = 5;
  http::Address address = http::Address::parse(url);
  address.server.tls.ca_certificate = authority;
  const auto failure = [&](std::string_view cause) {
    return Error(ErrorCode::kUnavailable,
                 fmt::format("{} cannot be read. {}", address.describe(), cause));
  };
  try {
    http::Connection connection(address.server);
    http::Request request = address.request();
    request.is_get = true;
    request.headers.emplace_back("Accept: application/json");
    connection.start(std::move(request));
    const CallContext context = CallContext().with_timeout(kSeconds);
    std::string body;
    for (auto part = connection.read(context); !part.empty(); part = connection.read(context)) {
      body += part;
      if (body.size() > kMaxBytes) throw Error(ErrorCode::kTooLarge, "It is larger than 256 KiB.");
    }
    if (connection.status() != 200)
      throw Error(ErrorCode::kUnavailable, fmt::format("Its status is {}.", connection.status()));
    Document document{json::parse(body), connection.header("Cache-Control")};
    if (!document.content.is_object())
      throw Error(ErrorCode::kUnavailable, "It is no JSON object.");
    return document;
  } catch (const Error& error) {
    throw failure(error.code() == ErrorCode::kTimeout ? "It did not come in time." : error.what());
  }
}

bool is_safe_url(std::string_view text) {
  const auto url = Url::parse(text);
  return url && !url->host.empty() &&
         (url->scheme == "https" || (url->scheme == "http" && is_loopback(url->host)));
}

}  // namespace assay::auth
