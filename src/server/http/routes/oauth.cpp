#include "base/caller_id.h"
#include "base/crypto.h"
#include "base/text.h"
#include "base/url.h"
#include "server/http/routes/oauth_request.h"
#include "server/http/routes/routes.h"

namespace assay::http {
namespace {

using auth::Door;
using auth::oauth::Failure;

constexpr std::int64_t kRegistrationsPerMinute = 120;

// RFC 9728. `path` is that of the endpoint that it describes.
json::Object describe_resource(const Visit& visit, Door& door, const std::string& path) {
  json::Array servers;
  const bool is_built_in = door.offers_passwords();
  if (is_built_in) servers.emplace_back(visit.base_url);
  if (door.provider() != nullptr) servers.emplace_back(door.provider()->issuer());
  if (servers.empty())
    throw Refusal(404, "This server takes only tokens that its operator gives out.");
  json::Object metadata = {{"resource", visit.base_url + path},
                           {"resource_name", "assay"},
                           {"authorization_servers", std::move(servers)},
                           {"bearer_methods_supported", json::Array(1, "header")}};
  if (is_built_in) {
    metadata["scopes_supported"] = json::Array(1, "warehouse");
  } else if (!door.provider()->scopes().empty()) {
    metadata["scopes_supported"] = json::strings(door.provider()->scopes());
  }
  return metadata;
}

// RFC 8414.
json::Object describe_server(const Visit& visit, Door& door) {
  const std::string& base = visit.base_url;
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
          {"client_id_metadata_document_supported", door.clients().reads_documents()}};
}

json::Object register_client(const Visit& visit, Door& door, auth::Limiter& limiter) {
  limiter.admit(visit.address().subscriber());
  json::Value metadata;
  try {
    metadata = json::parse(visit.request().body);
  } catch (const Error&) {
    throw Failure("invalid_client_metadata", "The body must be a JSON object.");
  }
  return door.clients().add(metadata);
}

// Returns its id.
std::string authenticate_client(const Visit& visit, const Form& form, Door& door) {
  constexpr std::string_view kScheme = "basic ";
  std::string id = form["client_id"];
  std::string secret = form["client_secret"];
  const std::string header = visit.request().header("authorization");
  if (equals_ignoring_case(header.substr(0, kScheme.size()), kScheme)) {
    const std::string pair = from_base64(trim(header.substr(kScheme.size()))).value_or("");
    const std::size_t colon = pair.find(':');
    id = percent_decode(pair.substr(0, colon)).value_or("");
    secret = percent_decode(pair.substr(colon + 1)).value_or("");
  }
  if (!is_utf8(id)) throw Failure("invalid_client", "That client is not registered.");
  door.clients().authenticate(id, secret);
  return id;
}

const std::string& required(const Form& form, const std::string& name) {
  if (form[name].empty()) throw Failure("invalid_request", name + " is missing.");
  return form[name];
}

json::Object issue_tokens(const Visit& visit, Door& door) {
  const Form form = read_form(visit.request());
  const std::string type = required(form, "grant_type");
  if (!is_one_of(type, {"authorization_code", "refresh_token"}))
    throw Failure("unsupported_grant_type",
                  "grant_type must be authorization_code or refresh_token.");
  const std::string client = authenticate_client(visit, form, door);
  check_resource(visit, form["resource"]);
  if (type == "refresh_token")
    return door.grants().refresh(client, required(form, "refresh_token"));
  return door.grants().redeem(client, required(form, "code"), required(form, "code_verifier"),
                              form["redirect_uri"]);
}

json::Object revoke(const Visit& visit, Door& door) {
  const Form form = read_form(visit.request());
  door.grants().revoke(authenticate_client(visit, form, door), required(form, "token"));
  return {};
}

Reply reply_to(const Failure& failure) {
  const json::Object body = {{"error", failure.name()}, {"error_description", failure.what()}};
  if (failure.name() != "invalid_client") return Reply::json(400, body);
  return Reply::json(401, body).with("WWW-Authenticate", R"(Basic realm="assay")");
}

}  // namespace

void add_oauth_routes(std::vector<Route>& routes, Door& door, Reception& reception) {
  const auto add = [&](const char* method, const char* path, int status, const auto& answer) {
    routes.push_back(
        {method, path, Route::Kind::kPlain, [&door, &reception, status, answer](const auto& visit) {
           require_passwords(door);
           try {
             visit->reply(Reply::json(status, answer(*visit, door)));
           } catch (const Failure& failure) {
             visit->notes["oauth_error"] = failure.name();
             if (is_one_of(failure.name(), {"invalid_grant", "invalid_client"}))
               reception.audit_refusal(*visit, "sign_in", {{"method", "oauth"}}, failure.what());
             visit->reply(reply_to(failure));
           }
         }});
  };
  add("GET", "/.well-known/oauth-authorization-server", 200, describe_server);
  add("POST", "/token", 200, issue_tokens);
  add("POST", "/revoke", 200, revoke);
  add("POST", "/register", 201,
      [limiter = std::make_shared<auth::Limiter>(
           auth::Limiter::Limits{"registrations", 0, kRegistrationsPerMinute})](
          const Visit& visit, Door& same) { return register_client(visit, same, *limiter); });

  for (const auto& [suffix, path] :
       {std::pair("", "/mcp"), std::pair("/mcp", "/mcp"), std::pair("/sse", "/sse")}) {
    routes.push_back({"GET", std::string("/.well-known/oauth-protected-resource") + suffix,
                      Route::Kind::kPlain,
                      [&door, described = std::string(path)](const auto& visit) {
                        visit->reply(Reply::json(200, describe_resource(*visit, door, described)));
                      }});
  }
  routes.push_back(
      {"GET", "/auth/whoami", Route::Kind::kPlain, [&reception](const auto& visit) {
         const Caller caller = reception.admit(*visit, Reception::Query::kIgnored);
         visit->reply(Reply::json(
             200, json::Object{{"caller", caller_name(caller.id)},
                               {"role", role_name(caller.role)},
                               {"database_role", json::string_or_null(caller.database_role)},
                               {"label", json::string_or_null(caller.label)}}));
       }});
}

}  // namespace assay::http
