#include "http/routes/reception.h"

#include <fmt/core.h>

#include "base/text.h"
#include "mcp/rpc.h"

namespace assay::http {
namespace {

std::string link_subject(std::string_view path) {
  return fmt::format("link {}", path);
}

std::string bearer_of(const Incoming& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.header("authorization");
  if (!equals_ignoring_case(header.substr(0, kScheme.size()), kScheme)) return {};
  return std::string(trim(header.substr(kScheme.size())));
}

// It is how a caller at its limit gets below it.
bool is_cancellation(std::string_view body) {
  constexpr std::size_t kMaxBytes = 4096;
  constexpr std::string_view kMethod = "notifications/cancelled";
  if (body.size() > kMaxBytes || body.find(kMethod) == std::string_view::npos) return false;
  try {
    const auto message = mcp::read_message(mcp::parse_message(body));
    return message && message->method == kMethod && message->id.is_null();
  } catch (const mcp::RpcError&) {
    return false;
  }
}

}  // namespace

Reception::Reception(auth::Door& door, const Options& options, observe::Metrics& metrics)
    : door_(door),
      options_(options),
      metrics_(metrics),
      requests_({"requests", options.requests_at_once, options.requests_per_minute}),
      streams_({"streams", options.streams}) {}

// RFC 6750 names no error when no credential was given.
Refusal Reception::challenge(const Visit& visit, std::string_view fault) {
  std::string header = R"(Bearer realm="assay")";
  if (!fault.empty())
    header += fmt::format(R"(, error="invalid_token", error_description="{}")", fault);
  if (door_.provider() != nullptr || door_.offers_passwords())
    header += fmt::format(R"(, resource_metadata="{}/.well-known/oauth-protected-resource/mcp")",
                          visit.base_url);
  return Refusal(Reply::text(401, fault.empty()
                                      ? "This needs the header Authorization: Bearer <token>."
                                      : fault)
                     .with("WWW-Authenticate", header));
}

Caller Reception::identify(const Visit& visit, Query query) {
  const std::string bearer = bearer_of(visit.request());
  const std::string& in_url = visit.request().query["token"];
  try {
    if (!bearer.empty() || door_.is_open()) return door_.identify(bearer, resource_of(visit));
    if (query == Query::kMayHoldToken && options_.reads_query_token && !in_url.empty())
      return door_.identify_static(in_url);
  } catch (const auth::BadCredential& fault) {
    throw challenge(visit, fault.what());
  }
  throw challenge(visit, {});
}

Caller Reception::admit(Visit& visit, Query query) {
  Caller caller = identify(visit, query);
  visit.notes["caller"] = caller.id;
  // A guest keeps the label that they signed in with.
  if (std::string label = visit.request().header("x-cerebro-owner");
      !label.empty() && caller.label.empty()) {
    if (!auth::is_fit_name(label))
      throw Refusal(400, "X-Cerebro-Owner must be UTF-8 of at most 255 bytes.");
    caller.label = std::move(label);
  }
  if (!caller.label.empty()) visit.notes["label"] = caller.label;
  if (visit.request().method != "POST" || !is_cancellation(visit.request().body))
    visit.permits.push_back(requests_.admit(caller.id));
  return caller;
}

std::string session_secret(const Incoming& request) {
  for (const std::string& cookie : split(request.header("cookie"), ';')) {
    if (std::string_view value = trim(cookie);
        consume(value, Reception::kCookie) && consume(value, "="))
      return std::string(value);
  }
  return {};
}

std::optional<Caller> Reception::admit_session(Visit& visit) {
  const Incoming& request = visit.request();
  const std::string secret = session_secret(request);
  if (secret.empty() || door_.is_open() || !bearer_of(request).empty() ||
      !is_one_of(to_lower(request.header("origin")), {"", visit.base_url}))
    return std::nullopt;
  std::optional<Caller> caller = door_.identify_session(secret);
  if (!caller) return std::nullopt;
  visit.notes["caller"] = caller->id;
  visit.permits.push_back(requests_.admit(caller->id));
  return caller;
}

std::shared_ptr<void> Reception::admit_stream(const Caller& caller) {
  auto permit = streams_.admit(caller.id);
  return std::make_shared<std::pair<auth::Limiter::Permit, std::shared_ptr<void>>>(
      std::move(permit), metrics_.open_stream());
}

mcp::Peer Reception::peer_of(const Visit& visit, Caller caller, std::string transport) {
  return {.caller = std::move(caller),
          .transport = std::move(transport),
          .address = visit.address().text(),
          .request_id = visit.request_id(),
          .trace_id = visit.trace_id(),

          .link = [&signer = door_.signer(), base = visit.base_url,
                   seconds = options_.link_seconds](std::string_view path) {
            return fmt::format("{}{}?token={}", base, path,
                               signer.sign(link_subject(path), seconds));
          }};
}

std::optional<Caller> Reception::admit_reader(Visit& visit) {
  using enum auth::Signer::Verdict;
  const Incoming& request = visit.request();
  const auto verdict = door_.signer().check(link_subject(request.path), request.query["token"]);
  if (verdict == kValid) {
    visit.notes["caller"] = "link";
    visit.permits.push_back(requests_.admit(link_subject(request.path)));
    return std::nullopt;
  }
  if (auto caller = admit_session(visit)) return caller;
  if (verdict == kExpired && bearer_of(request).empty() && !door_.is_open())
    throw challenge(visit, "This link has expired. Ask whoever sent it for a new one.");
  return admit(visit, Query::kMayHoldToken);
}

}  // namespace assay::http
