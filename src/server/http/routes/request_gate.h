#pragma once

#include "server/audit/audit_log.h"
#include "server/auth/authentication/authenticator.h"
#include "server/auth/limiter.h"
#include "server/http/routes/request_context.h"

namespace assay::http {

// Says who a request is from, and holds them to their limits. Thread-safe.
class RequestGate {
 public:
  struct Options {
    std::int64_t requests_at_once = 0;
    std::int64_t requests_per_minute = 0;
    std::int64_t streams = 0;
    double link_seconds = 0;
    bool reads_query_token = true;
  };
  enum class Query : std::uint8_t { kIgnored, kMayHoldToken };
  static constexpr std::string_view kCookie = "assay_session";

  RequestGate(auth::Authenticator& authenticator, const Options& options,
              telemetry::Metrics& metrics, audit::AuditLog& audit_log);

  // Tells `interceptor` of the headers that it wants, and asks it before each download. Set it
  // before the first request.
  void intercept_with(mcp::Interceptor& interceptor) { interceptor_ = &interceptor; }

  // Identifies the caller, and gives the request a permit. Throws Refusal, Throttled, or as
  // Authenticator::identify() does.
  Caller admit(RequestContext& call, Query query);
  // The caller whose browser session the request has. Nullopt without a session, or from another
  // site's page.
  std::optional<Caller> admit_session(RequestContext& call);
  // Counts the further messages of a batch against the caller's limit.
  void charge(const Caller& caller, std::size_t messages) { requests_.charge(caller.id, messages); }
  // A permit for one of the caller's streams, held until its last copy goes. Throws Throttled.
  std::shared_ptr<void> admit_stream(const Caller& caller);

  mcp::Peer peer_of(const RequestContext& call, Caller caller, std::string transport);

  struct Reader {
    Caller caller;
    std::optional<std::string> link_maker;  // Set when a link admitted them, and no sign-in.
  };
  // Admits a download, by a sign-in or a signed link. `owner` returns the Caller::id of the
  // download's owner.
  Reader admit_reader(RequestContext& call, const std::function<std::string()>& owner);
  // For a link that not everyone may open: whoever has signed in. A browser is sent to do that.
  Caller admit_link_reader(RequestContext& call);

  // Checks a password from either form, and audits the outcome. As Logins::check().
  std::optional<auth::oauth::Login> check_password(RequestContext& call, const std::string& email,
                                                   const std::string& password);
  // Writes an audit line. Throws when the line cannot be written.
  void audit(const RequestContext& call, std::string_view event, const Caller& caller,
             const json::Object& facts, const Error* error = nullptr);
  // Audits a refusal, and never throws. Anyone can cause refusals, so one address gets only so many
  // lines.
  void audit_refusal(const RequestContext& call, std::string_view event, const json::Object& facts,
                     const std::string& cause);

 private:
  Caller identify(const RequestContext& call, Query query);
  Refusal challenge(const RequestContext& call, std::string_view fault);

  auth::Authenticator& authenticator_;
  Options options_;
  telemetry::Metrics& metrics_;
  audit::AuditLog& audit_log_;
  auth::Limiter refusals_;
  auth::Limiter requests_;
  auth::Limiter streams_;
  mcp::Interceptor* interceptor_ = nullptr;
};

// The session's secret from the request's cookie, or an empty string.
std::string session_secret(const Incoming& request);

// The URL that names this server's MCP endpoint in OAuth.
inline std::string resource_of(const RequestContext& call) {
  return call.base_url + "/mcp";
}

}  // namespace assay::http
