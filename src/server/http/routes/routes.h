#pragma once

#include "server/http/routes/request_gate.h"
#include "server/http/routes/responder.h"
#include "server/http/routes/router.h"

// Each adds its routes. What it is given must outlive them.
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
  const mcp::Dispatcher& dispatcher;
  // An app's HTML. Nothing when there is no such app.
  std::function<std::optional<std::string>(const std::string& app)> html;
  // Whether that tool is one that only a person in a browser may call.
  std::function<bool(const std::string& app, const std::string& tool)> is_for_people;
};
// /, /app/*, /signin, /signout, and RVBBIT's addresses of dashboards
void add_page_routes(std::vector<Route>& routes, Pages pages, auth::Authenticator& authenticator,
                     RequestGate& gate);

struct Health {
  // Gives the name of a part that is down, or nothing. It must not throw.
  std::function<std::string(const CallContext&)> probe;
  // The response for that.
  std::function<Reply(const std::string& down)> describe;
};
// /health, /livez and /metrics
void add_probe_routes(std::vector<Route>& routes, Health health, telemetry::Metrics& metrics);

// Each takes the last segment of the path, and the caller whose it must be: null for a link. It
// throws NOT_FOUND alike for what is missing and what is another's.
struct Downloads {
  std::function<std::string(const std::string& reference, const Caller*)> report;  // Its HTML.
  std::function<fs::path(const std::string& name, const Caller*)> export_file;
  // The Caller::id of whose each is.
  std::function<std::string(const std::string& id)> report_owner;
  std::function<std::string(const std::string& name)> export_owner;
};
// /reports/{id} and /exports/{name}
void add_download_routes(std::vector<Route>& routes, Downloads downloads, RequestGate& gate,
                         telemetry::Metrics& metrics);

}  // namespace assay::http
