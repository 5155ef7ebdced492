#include "base/caller_id.h"
#include "base/crypto.h"
#include "base/text.h"
#include "base/url.h"
#include "server/http/routes/oauth_request.h"
#include "server/http/routes/routes.h"

namespace assay::http {
namespace {

using auth::Authenticator;
using auth::oauth::Failure;

constexpr std::int64_t kRegistrationsPerMinute = 120;

// RFC 9728. `path` is that of the endpoint that it describes.
json::Object describe_resource(const RequestContext& call, Authenticator& authenticator,
                               const std::string& path) {
  json::Array servers;
  const bool is_built_in = authenticator.offers_passwords();
  if (is_built_in) servers.emplace_back(call.base_url);
  if (authenticator.provider() != nullptr) servers.emplace_back(authenticator.provider()->issuer());
  if (servers.empty())
    throw Refusal(404, "This server takes only tokens that its operator gives out.");
  json::Object metadata = {{"resource", call.base_url + path},
                           {"resource_name", "assay"},
                           {"authorization_servers", std::move(servers)},
                           {"bearer_methods_supported", json::Array(1, "header")}};
  if (is_built_in) {
    metadata["scopes_supported"] = json::Array(1, "warehouse");
  } else if (!authenticator.provider()->scopes().empty()) {
    metadata["scopes_supported"] = json::strings(authenticator.provider()->scopes());
  }
  return metadata;
}

// RFC 8414.
json::Object describe_server(const RequestContext& call, Authenticator& authenticator) {
  const std::string& base = call.base_url;
  const json::Array methods = {"none", "client_secret_basic", "client_secret_post"};
  return {{"issuer", base},
          {"authorization_endpoint", base + "/authorize"},
          {"token_endpoint", base + "/token"},
          {"registration_endpoint", base + "/register"},
          {"revocation_endpoint", base + "/revoke"},
          {"scopes_supported", json::Array(1, "warehouse")},
          {"response_types_supported", json::Array(1, "code")},
          {"response_modes_supported", json::Array(1, "query")},
          {"grant_types_supported", json::Array{"authorization_code", "refresh_token"}},
          {"code_challenge_methods_supported", json::Array(1, "S256")},
          {"token_endpoint_auth_methods_supported", methods},
          {"revocation_endpoint_auth_methods_supported", methods},
          {"authorization_response_iss_parameter_supported", true},
          {"client_id_metadata_document_supported", authenticator.clients().reads_documents()}};
}

json::Object register_client(const RequestContext& call, Authenticator& authenticator,
                             auth::Limiter& limiter) {
  limiter.admit(call.address().subscriber());
  json::Value metadata;
  try {
    metadata = json::parse(call.request().body);
  } catch (const Error&) {
    throw Failure("invalid_client_metadata", "The body must be a JSON object.");
  }
  return authenticator.clients().add(metadata);
}

// Returns its id.
std::string authenticate_client(const RequestContext& call, const Form& form,
                                Authenticator& authenticator) {
  constexpr std::string_view kScheme = "basic ";
  std::string id = form["client_id"];
  std::string secret = form["client_secret"];
  const std::string header = call.request().header("authorization");
  if (equals_ignoring_case(header.substr(0, kScheme.size()), kScheme)) {
    const std::string pair = from_base64(trim(header.substr(kScheme.size()))).value_or("");
    const std::size_t colon = pair.find(':');
    id = percent_decode(pair.substr(0, colon)).value_or("");
    secret = percent_decode(pair.substr(colon + 1)).value_or("");
  }
  if (!is_utf8(id)) throw Failure("invalid_client", "That client is not registered.");
  authenticator.clients().authenticate(id, secret);
  return id;
}

const std::string& required(const Form& form, const std::string& name) {
  if (form[name].empty()) throw Failure("invalid_request", name + " is missing.");
  return form[name];
}

json::Object issue_tokens(const RequestContext& call, Authenticator& authenticator) {
  const Form form = read_form(call.request());
  const std::string type = required(form, "grant_type");
  if (!is_one_of(type, {"authorization_code", "refresh_token"}))
    throw Failure("unsupported_grant_type",
                  "grant_type must be authorization_code or refresh_token.");
  const std::string client = authenticate_client(call, form, authenticator);
  check_resource(call, form["resource"]);
  if (type == "refresh_token")
    return authenticator.grants().refresh(client, required(form, "refresh_token"));
  return authenticator.grants().redeem(client, required(form, "code"),
                                       required(form, "code_verifier"), form["redirect_uri"]);
}

json::Object revoke(const RequestContext& call, Authenticator& authenticator) {
  const Form form = read_form(call.request());
  authenticator.grants().revoke(authenticate_client(call, form, authenticator),
                                required(form, "token"));
  return {};
}

Reply failure_reply(const Failure& failure) {
  const json::Object body = {{"error", failure.name()}, {"error_description", failure.what()}};
  if (failure.name() != "invalid_client") return Reply::json(400, body);
  return Reply::json(401, body).with("WWW-Authenticate", R"(Basic realm="assay")");
}

}  // namespace

void add_oauth_routes(std::vector<Route>& routes, Authenticator& authenticator, RequestGate& gate) {
  const auto add = [&](const char* method, const char* path, int status, const auto& answer) {
    routes.push_back({method, path, Route::Kind::kPlain,
                      [&authenticator, &gate, status, answer](const auto& call) {
                        require_passwords(authenticator);
                        try {
                          call->reply(Reply::json(status, answer(*call, authenticator)));
                        } catch (const Failure& failure) {
                          call->notes["oauth_error"] = failure.name();
                          if (is_one_of(failure.name(), {"invalid_grant", "invalid_client"}))
                            gate.audit_refusal(*call, "sign_in", {{"method", "oauth"}},
                                               failure.what());
                          call->reply(failure_reply(failure));
                        }
                      }});
  };
  add("GET", "/.well-known/oauth-authorization-server", 200, describe_server);
  add("POST", "/token", 200, issue_tokens);
  add("POST", "/revoke", 200, revoke);
  add("POST", "/register", 201,
      [limiter = std::make_shared<auth::Limiter>(
           auth::Limiter::Limits{"registrations", 0, kRegistrationsPerMinute})](
          const RequestContext& call, Authenticator& same) {
        return register_client(call, same, *limiter);
      });

  for (const auto& [suffix, path] :
       {std::pair("", "/mcp"), std::pair("/mcp", "/mcp"), std::pair("/sse", "/sse")}) {
    routes.push_back(
        {"GET", std::string("/.well-known/oauth-protected-resource") + suffix, Route::Kind::kPlain,
         [&authenticator, described = std::string(path)](const auto& call) {
           call->reply(Reply::json(200, describe_resource(*call, authenticator, described)));
         }});
  }
  routes.push_back(
      {"GET", "/auth/whoami", Route::Kind::kPlain, [&gate](const auto& call) {
         const Caller caller = gate.admit(*call, RequestGate::Query::kIgnored);
         call->reply(Reply::json(
             200, json::Object{{"caller", caller_name(caller.id)},
                               {"role", role_name(caller.role)},
                               {"database_role", json::string_or_null(caller.database_role)},
                               {"label", json::string_or_null(caller.label)}}));
       }});
}

}  // namespace assay::http
