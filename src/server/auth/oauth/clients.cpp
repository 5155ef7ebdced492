#include "server/auth/oauth/clients.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "base/url.h"
#include "server/auth/document.h"
#include "server/auth/password.h"

namespace assay::auth::oauth {
namespace {

constexpr std::size_t kMaxRedirects = 20;
constexpr std::size_t kMaxUriBytes = 2000;
constexpr std::size_t kMaxNameBytes = 100;
constexpr std::int64_t kMaxUnused = 10'000;

bool is_document_id(std::string_view id) {
  return id.starts_with("https://");
}

// Backslashes, spaces and the like never parse, so a browser reads the same host.
bool is_fit_redirect(std::string_view uri) {
  const auto url = Url::parse(uri);
  return uri.size() <= kMaxUriBytes && url && url->user.empty() && !url->password &&
         (is_safe_url(uri) || is_app_redirect(uri));
}

// A client may prefer a method that this server lacks, and list others that it can use.
bool can_be_public(const json::Value& metadata) {
  const json::Array* methods =
      json::member(metadata, "token_endpoint_auth_methods_supported").if_array();
  return methods != nullptr && contains(*methods, "none");
}

Client read_client(std::string id, const json::Value& metadata) {
  const json::Array* uris = json::member(metadata, "redirect_uris").if_array();
  if (uris == nullptr || uris->empty() || uris->size() > kMaxRedirects) {
    throw Failure("invalid_redirect_uri",
                  fmt::format("redirect_uris must list from 1 to {} addresses.", kMaxRedirects));
  }
  Client client{std::move(id),
                abbreviate(json::text_of(json::member(metadata, "client_name")), kMaxNameBytes)};
  // Some clients list a scheme of their own beside the ones that MCP permits.
  for (const json::Value& uri : *uris) {
    if (is_fit_redirect(json::text_of(uri))) client.redirect_uris.emplace_back(json::text_of(uri));
  }
  if (client.redirect_uris.empty()) {
    throw Failure("invalid_redirect_uri",
                  "A redirect must be https, or http on localhost, without a fragment.");
  }
  return client;
}

std::string without_loopback_port(std::string_view uri) {
  const auto url = Url::parse(uri);
  const std::string start = url ? "http://" + url->host : "";
  if (!url || !is_loopback(url->host) || !consume(uri, start)) return std::string(uri);
  if (consume(uri, ":")) consume_digits(uri);
  return start + std::string(uri);
}

double seconds_to_keep(const std::string& cache_control) {
  constexpr double kUnstated = 300;
  double seconds = kUnstated;
  for (const std::string& part : split(to_lower(cache_control), ',')) {
    std::string_view directive = trim(part);
    if (is_one_of(directive, {"no-store", "no-cache"})) return 0;
    if (consume(directive, "max-age=")) seconds = parse_number<double>(directive).value_or(0);
  }
  return seconds;
}

}  // namespace

// Cursor's desktop app. Any other scheme could start whatever program handles it.
bool is_app_redirect(std::string_view uri) {
  return uri.starts_with("cursor://anysphere.cursor-mcp/");
}

bool Client::may_redirect_to(std::string_view uri) const {
  return is_fit_redirect(uri) &&
         std::ranges::count(redirect_uris, without_loopback_port(uri), without_loopback_port) > 0;
}

json::Object Clients::add(const json::Value& metadata) {
  const Client client = read_client(random_id("client_"), metadata);
  const json::Value& asked = json::member(metadata, "token_endpoint_auth_method");
  std::string_view method = asked.is_null() ? "client_secret_basic" : json::text_of(asked);
  if (!is_one_of(method, {"none", "client_secret_basic", "client_secret_post"})) {
    if (!can_be_public(metadata))
      throw Failure(
          "invalid_client_metadata",
          "token_endpoint_auth_method must be none, client_secret_basic or client_secret_post.");
    method = "none";
  }
  const std::int64_t now = unix_milliseconds();
  json::Object reply = {{"client_id", client.id},
                        {"client_id_issued_at", now / 1000},
                        {"client_name", client.name},
                        {"redirect_uris", json::strings(client.redirect_uris)},
                        {"token_endpoint_auth_method", method},
                        {"grant_types", json::Array{"authorization_code", "refresh_token"}},
                        {"response_types", json::Array(1, "code")}};
  const std::string secret = method == "none" ? "" : new_secret("");
  // Anyone may register, so those that were never used must not pile up.
  store_.run(
      "DELETE FROM oauth_clients WHERE used = 0 AND created_at <= (SELECT created_at FROM "
      "oauth_clients WHERE used = 0 ORDER BY created_at DESC LIMIT 1 OFFSET $1)",
      {kMaxUnused});
  store_.run_durably(
      "INSERT INTO oauth_clients (id, secret_hash, metadata, created_at, used) VALUES ($1, $2, $3, "
      "$4, 0)",
      {client.id, secret.empty() ? "" : sha256(secret), json::write(reply), now});
  if (!secret.empty()) reply.insert({{"client_secret", secret}, {"client_secret_expires_at", 0}});
  return reply;
}

Client Clients::fetch(const std::string& url) {
  const auto parts = Url::parse(url);
  if (!parts || !is_fit_redirect(url) || parts->path.size() < 2 ||
      (parts->path + "/").find("/../") != std::string::npos)
    throw Failure("invalid_client", "client_id must be an https URL with a path.");
  const std::string host =
      parts->port == 0 ? parts->host : fmt::format("{}:{}", parts->host, parts->port);
  if (std::ranges::count(hosts_, host, to_lower) == 0) {
    throw Failure(
        "invalid_client",
        fmt::format("{} is not among this server's ASSAY_OAUTH_CLIENT_HOSTS.", abbreviate(host)));
  }
  if (auto known = fetched_.find(url); known && known->age.seconds() < known->seconds)
    return known->client;
  Document document;
  try {
    document = fetch_document(url, authority_);
  } catch (const Error& error) {
    throw Failure("invalid_client", error.what());
  }
  Client client = read_client(url, document.content);
  if (json::text_of(json::member(document.content, "client_id")) != url || client.name.empty())
    throw Failure("invalid_client", "The client's metadata must give its own URL and its name.");
  if (!is_one_of(json::text_of(json::member(document.content, "token_endpoint_auth_method")),
                 {"", "none"}) &&
      !can_be_public(document.content))
    throw Failure("invalid_client",
                  "A client with a metadata document must offer the method none.");
  fetched_.keep(url, {client, seconds_to_keep(document.cache_control)});
  return client;
}

Client Clients::find(const std::string& id) {
  if (is_document_id(id)) return fetch(id);
  const auto found =
      store_.run("SELECT metadata, secret_hash FROM oauth_clients WHERE id = $1", {id});
  if (found.empty()) throw Failure("invalid_client", "That client is not registered.");
  Client client = read_client(id, json::parse(found.front().text(0)));
  client.secret_hash = found.front().text(1);
  return client;
}

void Clients::authenticate(const std::string& id, std::string_view secret) {
  // It has no secret, and its tokens should not depend on its host being up.
  if (is_document_id(id)) return;
  const std::string wanted = find(id).secret_hash;
  if (!wanted.empty() && !is_same_secret(sha256(secret), wanted))
    throw Failure("invalid_client", "The client's secret is wrong.");
}

void Clients::keep(const std::string& id) {
  store_.run("UPDATE oauth_clients SET used = 1 WHERE id = $1", {id});
}

}  // namespace assay::auth::oauth
