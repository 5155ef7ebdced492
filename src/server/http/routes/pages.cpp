#include <fmt/core.h>

#include "base/text.h"
#include "base/url.h"
#include "server/http/routes/login_page.h"
#include "server/http/routes/routes.h"

namespace assay::http {
namespace {

Reply see_other(const std::string& location) {
  return Reply{303}.with("Location", location);
}

// One segment of the path, counted from 1.
std::string segment(const RequestContext& call, std::size_t at) {
  return split(call.request().path, '/').at(at);
}

// Only a page of this server, since anyone can write the link that leads to the form.
std::string safe_next(const std::string& next) {
  const bool is_plain =
      std::ranges::all_of(next, [](char c) { return c > ' ' && c < 0x7f && c != '\\'; });
  const auto is_start = [&](std::string_view start) { return next.starts_with(start); };
  constexpr auto kStarts =
      std::to_array<std::string_view>({"/app/", "/?", "/reports/", "/exports/"});
  return is_plain && std::ranges::any_of(kStarts, is_start) ? next : "/";
}

std::string cookie(const RequestContext& call, const std::string& secret) {
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax{}", RequestGate::kCookie,
                     secret, secret.empty() ? 0 : auth::Authenticator::kSessionSeconds,
                     call.base_url.starts_with("https:") ? "; Secure" : "");
}

int status_of_outcome(const mcp::Outcome& outcome) {
  if (!outcome.error) return 200;
  return outcome.error->code() == ErrorCode::kNotAllowed ? 403
         : outcome.error->code() == ErrorCode::kNotFound ? 404
                                                         : 400;
}

class PageRoutes {
 public:
  PageRoutes(Pages pages, auth::Authenticator& authenticator, RequestGate& gate)
      : pages_(std::move(pages)), authenticator_(authenticator), gate_(gate) {}

  Reply show(RequestContext& call, const std::string& id) const {
    const Incoming& request = call.request();
    const mcp::App& app = app_named(id);
    if (!gate_.admit_session(call)) {
      if (!authenticator_.is_open() && !request.has_header("authorization"))
        return see_other("/signin?next=" +
                         percent_encode(request.path + "?" + request.query.encode()));
      gate_.admit(call, RequestGate::Query::kIgnored);
    }
    Reply reply{200, "text/html; charset=utf-8", pages_.html(app)};
    // Chromium connects to where a frame wants to go before the content policy refuses that.
    if (app.runs_published_code)
      reply = std::move(reply).with("Connection-Allowlist", "(response-origin)");
    return std::move(reply)
        .with("Content-Security-Policy", "frame-ancestors 'none'")
        .with("Referrer-Policy", "same-origin")
        .with("X-Robots-Tag", "noindex");
  }

  Reply health(RequestContext& call) const {
    return Reply::json(200,
                       json::Object{{"status", "ok"}, {"app_id", app_named(segment(call, 2)).id}});
  }

  Reply call(RequestContext& call) const {
    return run(call, segment(call, 2), last_segment(call.request()),
               [](json::Value body) { return body; });
  }

  Reply query(RequestContext& call) const {
    Reply reply = run(call, "dashboard", "dashboard_query", [&](json::Value body) {
      return json::Object{{"slug", segment(call, 3)}, {"arguments", std::move(body)}};
    });
    // As RVBBIT answers.
    reply.status = std::min(reply.status, 400);
    return reply;
  }

  Reply form(RequestContext& call) const {
    return sign_in_page(
        200, {authenticator_.offers_passwords(), safe_next(call.request().query["next"])});
  }

  Reply sign_in(RequestContext& call) const {
    const Form posted = Form::parse(call.request().body).value_or(Form());
    SignInForm again{authenticator_.offers_passwords(), safe_next(posted["next"]), posted["email"],
                     "That email or password is wrong."};
    const auto enter = [&](const std::string& secret) {
      return see_other(again.next).with("Set-Cookie", cookie(call, secret));
    };
    try {
      if (!posted["token"].empty() || !again.offers_passwords) {
        const std::string_view token = trim(posted["token"]);
        gate_.audit(call, "sign_in", authenticator_.identify_static(token), {{"method", "token"}});
        return enter(authenticator_.start_session(token));
      }
      if (const auto login = gate_.check_password(call, again.email, posted["password"]))
        return enter(authenticator_.start_session(*login));
    } catch (const auth::BadCredential& fault) {
      again.problem = fault.what();
      gate_.audit_refusal(call, "sign_in", {{"method", "token"}}, again.problem);
    } catch (const auth::Throttled& limit) {
      again.problem = limit.what();
      return sign_in_page(429, again).with("Retry-After", std::to_string(limit.seconds()));
    }
    return sign_in_page(401, again);
  }

  Reply sign_out(RequestContext& call) const {
    authenticator_.end_session(session_secret(call.request()));
    return see_other("/").with("Set-Cookie", cookie(call, ""));
  }

 private:
  const mcp::App& app_named(const std::string& id) const {
    const mcp::App* app = pages_.dispatcher.registry().find_app(id);
    if (app == nullptr) throw Refusal(404, "There is no such app.");
    return *app;
  }

  bool is_for_people(const std::string& id, const std::string& tool) const {
    const mcp::App* app = pages_.dispatcher.registry().find_app(id);
    return app != nullptr && contains(app->people_tools, tool);
  }

  Reply run(RequestContext& call, const std::string& app, const std::string& tool,
            const std::function<json::Value(json::Value)>& arguments_of) const {
    const std::optional<Caller> person = gate_.admit_session(call);
    const Caller caller = person ? *person : gate_.admit(call, RequestGate::Query::kIgnored);
    // No other site's form can send this type.
    if (call.request().media_type() != "application/json")
      throw Refusal(415, "Content-Type must be application/json.");
    const json::Value arguments = arguments_of(json::parse(call.request().body));
    const mcp::Peer peer = gate_.peer_of(call, caller, "browser");
    const CallContext context(call.exchange()->abandoned());
    mcp::Outcome outcome =
        person && is_for_people(app, tool)
            ? pages_.dispatcher.call(tool, arguments, peer, context, mcp::kAppGateway)
            : pages_.dispatcher.call(
                  mcp::kAppGateway,
                  json::Object{{"app", app}, {"name", tool}, {"arguments", arguments}}, peer,
                  context);
    // A browser logs any other status as a fault of the page.
    return {call.request().has_header("x-errors-in-body") ? 200 : status_of_outcome(outcome),
            "application/json", std::move(outcome.json)};
  }

  Pages pages_;
  auth::Authenticator& authenticator_;
  RequestGate& gate_;
};

}  // namespace

void add_page_routes(std::vector<Route>& routes, Pages pages, auth::Authenticator& authenticator,
                     RequestGate& gate) {
  const auto handlers = std::make_shared<const PageRoutes>(std::move(pages), authenticator, gate);
  const auto add = [&](const char* method, const char* path,
                       std::function<Reply(const PageRoutes&, RequestContext&)> answer) {
    routes.push_back({method, path, Route::Kind::kOwnPage,
                      [handlers, answer = std::move(answer)](const auto& call) {
                        call->reply(answer(*handlers, *call));
                      }});
  };
  add("GET", "/",
      [](const PageRoutes& own, RequestContext& call) { return own.show(call, "hub"); });
  add("GET", "/app/{id}",
      [](const PageRoutes& own, RequestContext& call) { return own.show(call, segment(call, 2)); });
  add("GET", "/app/{id}/health", &PageRoutes::health);
  add("POST", "/app/{id}/api/tool/{tool}", &PageRoutes::call);
  add("GET", "/signin", &PageRoutes::form);
  add("POST", "/signin", &PageRoutes::sign_in);
  add("POST", "/signout", &PageRoutes::sign_out);
  for (const char* path : {"/apps", "/gallery"})
    add("GET", path,
        [](const PageRoutes& /*own*/, RequestContext& /*call*/) { return see_other("/"); });
  for (const char* path : {"/d/{slug}", "/apps/{slug}"})
    add("GET", path, [](const PageRoutes& /*own*/, RequestContext& call) {
      return see_other("/app/dashboard?slug=" + percent_encode(segment(call, 2)));
    });
  for (const char* path : {"/api/d/{slug}/q", "/api/apps/{slug}/q"})
    add("POST", path, &PageRoutes::query);
}

}  // namespace assay::http
