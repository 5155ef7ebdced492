#include "server/http/routes/request_gate.h"

#include <fmt/core.h>

#include <cmath>

#include "base/caller_id.h"
#include "base/log.h"
#include "base/text.h"
#include "base/url.h"
#include "server/mcp/interceptor.h"
#include "server/mcp/rpc.h"

namespace assay::http {
namespace {

constexpr std::int64_t kAuditedRefusalsPerMinute = 60;

// The pages need a sign-in, so their addresses carry no token.
bool is_download(std::string_view path) {
  return path.starts_with("/reports/") || path.starts_with("/exports/");
}

std::string bearer_of(const Incoming& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.header("authorization");
  if (!equals_ignoring_case(header.substr(0, kScheme.size()), kScheme)) return {};
  return std::string(trim(header.substr(kScheme.size())));
}

// A cancellation is how a caller at its limit gets below it.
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

RequestGate::RequestGate(auth::Authenticator& authenticator, const Options& options,
                         telemetry::Metrics& metrics, audit::AuditLog& audit_log)
    : authenticator_(authenticator),
      options_(options),
      metrics_(metrics),
      audit_log_(audit_log),
      refusals_({"refusals", 0, kAuditedRefusalsPerMinute}),
      requests_({"requests", options.requests_at_once, options.requests_per_minute}),
      streams_({"streams", options.streams}) {}

// RFC 6750 names no error when no credential was given.
Refusal RequestGate::challenge(const RequestContext& call, std::string_view fault) {
  std::string header = R"(Bearer realm="assay")";
  if (!fault.empty())
    header += fmt::format(R"(, error="invalid_token", error_description="{}")", fault);
  if (authenticator_.provider() != nullptr || authenticator_.offers_passwords())
    header += fmt::format(R"(, resource_metadata="{}/.well-known/oauth-protected-resource/mcp")",
                          call.base_url);
  if (authenticator_.provider() != nullptr && !authenticator_.provider()->scopes().empty() &&
      !authenticator_.offers_passwords())
    header += fmt::format(R"(, scope="{}")", join(authenticator_.provider()->scopes(), " "));
  return Refusal(Reply::text(401, fault.empty()
                                      ? "This needs the header Authorization: Bearer <token>."
                                      : fault)
                     .with("WWW-Authenticate", header));
}

Caller RequestGate::identify(const RequestContext& call, Query query) {
  const std::string bearer = bearer_of(call.request());
  const std::string& in_url = call.request().query["token"];
  try {
    if (!bearer.empty() || authenticator_.is_open())
      return authenticator_.identify(bearer, resource_of(call));
    if (query == Query::kMayHoldToken && options_.reads_query_token && !in_url.empty())
      return authenticator_.identify_static(in_url);
  } catch (const auth::BadCredential& fault) {
    audit_refusal(call, "sign_in", {{"method", "token"}}, fault.what());
    throw challenge(call, fault.what());
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotAllowed)
      audit_refusal(call, "sign_in", {{"method", "token"}}, error.what());
    throw;
  }
  throw challenge(call, {});
}

Caller RequestGate::admit(RequestContext& call, Query query) {
  Caller caller = identify(call, query);
  call.notes["caller"] = caller_name(caller.id);
  // A guest keeps the label that they signed in with.
  if (std::string label = call.request().header("x-cerebro-owner");
      !label.empty() && caller.label.empty()) {
    if (!auth::is_fit_name(label))
      throw Refusal(400, "X-Cerebro-Owner must be UTF-8 of at most 255 bytes.");
    caller.label = std::move(label);
  }
  if (!caller.label.empty()) call.notes["label"] = caller.label;
  if (call.request().method != "POST" || !is_cancellation(call.request().body))
    call.permits.push_back(requests_.admit(caller.id));
  return caller;
}

std::string session_secret(const Incoming& request) {
  for (const std::string& cookie : split(request.header("cookie"), ';')) {
    if (std::string_view value = trim(cookie);
        consume(value, RequestGate::kCookie) && consume(value, "="))
      return std::string(value);
  }
  return {};
}

std::optional<Caller> RequestGate::admit_session(RequestContext& call) {
  const Incoming& request = call.request();
  const std::string secret = session_secret(request);
  if (secret.empty() || authenticator_.is_open() || !bearer_of(request).empty() ||
      !is_one_of(to_lower(request.header("origin")), {"", call.base_url}))
    return std::nullopt;
  std::optional<Caller> caller = authenticator_.identify_session(secret);
  if (!caller) return std::nullopt;
  call.notes["caller"] = caller_name(caller->id);
  call.permits.push_back(requests_.admit(caller->id));
  return caller;
}

std::shared_ptr<void> RequestGate::admit_stream(const Caller& caller) {
  auto permit = streams_.admit(caller.id);
  return std::make_shared<std::pair<auth::Limiter::Permit, std::shared_ptr<void>>>(
      std::move(permit), metrics_.open_stream());
}

mcp::Peer RequestGate::peer_of(const RequestContext& call, Caller caller, std::string transport) {
  std::string jwt = caller.id.starts_with(auth::kProviderPrefix) ? bearer_of(call.request()) : "";
  mcp::Linker link = [this, base = call.base_url, maker = caller.id,
                      jwt = std::move(jwt)](std::string_view path) {
    std::string url = base + std::string(path);
    if (!is_download(path)) return url;
    // A provider does not say when it removes someone, so their link ends with their JWT.
    const double seconds = jwt.empty() ? options_.link_seconds
                                       : std::min(options_.link_seconds,
                                                  std::floor(auth::Provider::seconds_left(jwt)));
    return url + "?token=" + authenticator_.sign_link(path, maker, seconds);
  };
  if (interceptor_ != nullptr) {
    json::Object headers;
    for (const std::string& name : interceptor_->headers()) {
      if (call.request().has_header(name)) headers[name] = call.request().header(name);
    }
    caller.headers = std::make_shared<const json::Object>(std::move(headers));
  }
  return {.caller = std::move(caller),
          .transport = std::move(transport),
          .address = call.address().text(),
          .request_id = call.request_id(),
          .trace_id = call.trace_id(),
          .link = std::move(link)};
}

Caller RequestGate::admit_link_reader(RequestContext& call) {
  const Incoming& request = call.request();
  std::optional<Caller> caller = admit_session(call);
  if (!caller && bearer_of(request).empty() && !authenticator_.is_open() &&
      request.header("accept").starts_with("text/html")) {
    throw Refusal(Reply{303}.with(
        "Location", "/signin?next=" + percent_encode(request.path + "?" + request.query.encode())));
  }
  if (!caller) caller = admit(call, Query::kIgnored);
  caller->has_link = true;
  return std::move(*caller);
}

RequestGate::Reader RequestGate::admit_reader(RequestContext& call,
                                              const std::function<std::string()>& owner) {
  using enum auth::Authenticator::Link;
  const Incoming& request = call.request();
  std::string maker;
  const auto link = authenticator_.check_link(request.path, request.query["token"],
                                              [&] { return maker = owner(); });
  if (link == kValid) {
    call.notes["caller"] = "link";
    call.permits.push_back(requests_.admit("link " + request.path));
    return {{.id = std::string(Caller::kLinkReader), .has_link = true}, maker};
  }
  const auto permitted = [&](const Caller& caller) -> Reader {
    const json::Object facts = {{"path", request.path}};
    try {
      return {mcp::permitted_caller(interceptor_, peer_of(call, caller, "http"), "download", facts,
                                    CallContext(call.exchange()->abandoned()))};
    } catch (const Error& error) {
      audit(call, "download", caller, facts, &error);
      throw;
    }
  };
  if (const auto caller = admit_session(call)) return permitted(*caller);
  if (link != kForged && bearer_of(request).empty() && !authenticator_.is_open()) {
    const std::string cause =
        link == kExpired ? "This link has expired." : "This link has been revoked.";
    audit_refusal(call, "download", {{"path", request.path}}, cause);
    throw challenge(call, cause + " Ask whoever sent it for a new one.");
  }
  return permitted(admit(call, Query::kMayHoldToken));
}

std::optional<auth::oauth::Login> RequestGate::check_password(RequestContext& call,
                                                              const std::string& email,
                                                              const std::string& password) {
  json::Object facts = {{"method", "password"}};
  // People type their password where the name belongs, so only a user's name is logged.
  const auto user = authenticator_.accounts().find(auth::Account::Kind::kUser, email);
  if (user) facts["account"] = caller_name(user->caller().id);
  try {
    auto login = authenticator_.logins().check(email, password, call.address().subscriber());
    if (!login) {
      audit_refusal(call, "sign_in", facts, "The email or the password is wrong.");
    } else {
      audit(call, "sign_in",
            user ? user->caller()
                 : Caller{.id = "guest", .authenticated = true, .label = login->name},
            facts);
    }
    return login;
  } catch (const auth::Throttled& limit) {
    audit_refusal(call, "sign_in", facts, limit.what());
    throw;
  }
}

void RequestGate::audit(const RequestContext& call, std::string_view event, const Caller& caller,
                        const json::Object& facts, const Error* error) {
  audit_log_.record_event(event, peer_of(call, caller, "http"), facts, error);
}

void RequestGate::audit_refusal(const RequestContext& call, std::string_view event,
                                const json::Object& facts, const std::string& cause) {
  try {
    refusals_.admit(call.address().subscriber());
    const Error refusal(ErrorCode::kNotAllowed, cause);
    audit(call, event, {.id = "unknown"}, facts, &refusal);
  } catch (const auth::Throttled&) {
    log::debug("A refusal was left out of the audit log: its address has had too many.");
  } catch (const Error& error) {
    log::error(error.what());
  }
}

}  // namespace assay::http
