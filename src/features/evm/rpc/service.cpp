#include "features/evm/rpc/service.h"

#include <algorithm>
#include "base/text.h"
#include "base/url.h"

namespace assay::evm {

Service::Service(const std::string& url) : address_(http::Address::parse(url)) {
  // Shorter parts, such as v2 or rpc, are ordinary words.
  constexpr std::size_t kShortestKey = 6;
  std::string parts = address_.path + address_.query;
  std::ranges::replace_if(parts, [](char c) { return contains("?&=", c); }, '/');
  for (const std::string& part : split(parts, '/')) {
    if (part.size() >= kShortestKey)
      secrets_.insert(secrets_.end(), {part, percent_decode(part).value_or(part)});
  }
  for (const std::string& part : {address_.user, address_.password}) {
    if (!part.empty()) secrets_.insert(secrets_.end(), {part, percent_encode(part)});
  }
  std::ranges::sort(secrets_, std::greater(), &std::string::size);
}

std::string Service::describe(std::string_view url) {
  const http::Address address = http::Address::parse(url);
  return http::Address{.server = address.server,
                       .path = address.path == "/" && address.query.empty() ? "" : "/…"}
      .describe();
}

std::string Service::scrubbed(std::string text) const {
  constexpr std::size_t kMaxBytes = 300;
  constexpr std::size_t kSearchedBytes = 4096;
  text.resize(utf8_prefix(text, kSearchedBytes).size());
  for (const std::string& secret : secrets_) {
    for (std::size_t at = 0; (at = to_lower(text).find(to_lower(secret), at)) != std::string::npos;
         at += std::string_view("…").size())
      text.replace(at, secret.size(), "…");
  }
  return abbreviate(trim(text), kMaxBytes);
}

Service::Answer Service::post(std::string json, std::size_t max_bytes, const CallContext& context) {
  http::Request request = address_.request();
  request.body = std::move(json);
  request.content_type = "application/json";
  return exchange(std::move(request), max_bytes, context);
}

Service::Answer Service::get(std::string_view path, std::string_view query, std::size_t max_bytes,
                             const CallContext& context) {
  http::Request request = address_.request();
  request.is_get = true;
  request.target =
      fmt::format("{}{}{}", address_.path.substr(0, address_.path.find_last_not_of('/') + 1), path,
                  address_.query);
  if (!query.empty()) request.target.append(address_.query.empty() ? "?" : "&").append(query);
  return exchange(std::move(request), max_bytes, context);
}

Service::Answer Service::exchange(http::Request request, std::size_t max_bytes,
                                  const CallContext& context) {
  auto lease = pool_.acquire(context);
  // It goes back only after a whole answer.
  std::unique_ptr<http::Connection> connection = std::move(lease.connection);
  if (!connection) connection = std::make_unique<http::Connection>(address_.server);
  connection->start(std::move(request));
  Answer answer;
  for (std::string_view piece = connection->read(context); !piece.empty();
       piece = connection->read(context)) {
    if (answer.body.size() + piece.size() > max_bytes)
      throw Error(ErrorCode::kTooLarge,
                  "The answer is larger than " + readable_size(max_bytes) + ".");
    if (answer.body.empty()) {
      // With room to spare, the parser need not copy it.
      constexpr std::size_t kSpareBytes = 128;
      answer.body.reserve(
          std::min(max_bytes,
                   parse_number<std::size_t>(connection->header("Content-Length")).value_or(0)) +
          kSpareBytes);
    }
    answer.body += piece;
  }
  answer.status = connection->status();
  answer.retry_after = parse_number<double>(trim(connection->header("Retry-After"))).value_or(0);
  lease.connection = std::move(connection);
  return answer;
}

}  // namespace assay::evm
