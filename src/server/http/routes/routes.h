#pragma once

#include "server/http/routes/request_gate.h"
#include "server/http/routes/responder.h"
#include "server/http/routes/router.h"

// Each function here adds a group of routes. Its arguments must outlive those routes.
namespace assay::http {

// /mcp
void add_streamable_routes(std::vector<Route>& routes, Responder& responder, RequestGate& gate);
// /sse and /messages/
void add_sse_routes(std::vector<Route>& routes, Responder& responder, RequestGate& gate);

// /.well-known/*, /register, /token, /revoke and /auth/whoami
void add_oauth_routes(std::vector<Route>& routes, auth::Authenticator& authenticator,
                      RequestGate& gate);
// /authorize and /login
void add_login_routes(std::vector<Route>& routes, auth::Authenticator& authenticator,
                      RequestGate& gate);

struct Pages {
  const mcp::Dispatcher& dispatcher;  // Its registry has the apps.
  std::function<std::string(const mcp::App&)> html;
};
// /, /app/*, /signin, /signout, and RVBBIT's addresses of dashboards
void add_page_routes(std::vector<Route>& routes, Pages pages, auth::Authenticator& authenticator,
                     RequestGate& gate);

struct Health {
  // Returns the name of a part that is down, or an empty string. It must not throw.
  std::function<std::string(const CallContext&)> probe;
  // Makes the response of /health from what `probe` returned.
  std::function<Reply(const std::string& down)> describe;
};
// /health, /livez and /metrics
void add_probe_routes(std::vector<Route>& routes, Health health, telemetry::Metrics& metrics);

struct BarredReader : Error {
  explicit BarredReader(const Error& error) : Error(error) {}
};

// Something of one caller's that they, or a signed link, may download. Each function takes the last
// segment of the path, and throws NOT_FOUND alike for what is missing and what is another's.
template <class Content>
struct Download {
  // Throws BarredReader for a link that is good, but not for this caller.
  std::function<Content(const std::string&, const Caller&)> find;
  std::function<std::string(const std::string&)> owner;  // Gives a Caller::id.
};
// /reports/{id}, whose content is HTML.
void add_report_route(std::vector<Route>& routes, Download<std::string> reports, RequestGate& gate,
                      telemetry::Metrics& metrics);
// /exports/{name}
void add_export_route(std::vector<Route>& routes, Download<fs::path> exports, RequestGate& gate);

}  // namespace assay::http
