#include "server/serving/settings.h"

#include "base/http/address.h"
#include "base/text.h"
#include "base/url.h"
#include "server/auth/accounts.h"
#include "server/auth/document.h"
#include "server/http/perimeter.h"

namespace assay::serving {
namespace {

using Items = std::vector<std::string>;

Error must_be(const std::string& expectation) {
  return {ErrorCode::kInvalidArgument, expectation};
}

// Each item as `tidy` leaves it, which throws for a bad one.
config::Type list_of(Items& target, std::string (*tidy)(const std::string&)) {
  config::Type type = config::names(target);
  type.assign = [&target, tidy](const Items& items) {
    target.clear();
    std::ranges::transform(items, std::back_inserter(target), tidy);
  };
  return type;
}

config::Type one(std::string& target, std::string description,
                 std::string (*tidy)(const std::string&)) {
  return {std::move(description),
          [&target, tidy](const Items& items) { target = tidy(items.front()); }};
}

std::string tidy_host(const std::string& item) {
  if (!http::is_plain_host(item.ends_with(":*") ? item.substr(0, item.size() - 2) : item))
    throw must_be("hosts like assay.example.com, 10.0.0.5:8000 or localhost:*, with no scheme");
  return to_lower(item);
}

std::string tidy_origin(const std::string& item) {
  const std::string origin = to_lower(item.ends_with('/') ? item.substr(0, item.size() - 1) : item);
  const std::size_t start = origin.find("://");
  const std::string host = start == std::string::npos ? "" : origin.substr(start + 3);
  if (!http::is_plain_host(host.ends_with(":*") ? host.substr(0, host.size() - 2) : host))
    throw must_be("origins like https://app.example.com or http://localhost:*");
  return origin;
}

std::string tidy_proxy(const std::string& item) {
  const auto network = http::Network::parse(item);
  const auto holds = [&](const char* address) {
    const auto other = http::Network::parse(address);
    return network && other && network->holds(*other);
  };
  if (!network || holds("0.0.0.0/0"))
    throw must_be(
        "addresses or ranges like 10.0.0.0/8. One that holds everyone would believe anyone");
  return item;
}

// As a browser writes its origin.
std::string tidy_public_url(const std::string& item) {
  const auto url = Url::parse(item);
  if (!url || !is_one_of(url->scheme, {"http", "https"}) || !http::is_plain_host(url->host) ||
      !is_one_of(url->path, {"", "/", "/mcp", "/mcp/"}) || !url->user.empty() || url->password ||
      !url->query.empty())
    throw must_be("a URL like https://assay.example.com, with no path");
  const bool is_usual = url->port == 0 || url->port == (url->scheme == "https" ? 443 : 80);
  return url->scheme + "://" + url->host + (is_usual ? "" : ":" + std::to_string(url->port));
}

std::string tidy_label(const std::string& item) {
  if (!auth::is_fit_name(item)) throw must_be("one line of at most 255 bytes");
  return item;
}

std::string tidy_role_pair(const std::string& item) {
  const std::size_t equals = item.rfind('=');
  if (equals == 0 || equals == std::string::npos || !role_named(trim(item.substr(equals + 1))))
    throw must_be("pairs like data-team=analyst, with the role viewer, analyst or admin");
  return item;
}

config::Type keys_url(std::string& target) {
  config::Type type = one(target, "URL", [](const std::string& item) {
    if (!auth::is_safe_url(trim(item))) throw must_be("an https URL, or an http one on localhost");
    return std::string(trim(item));
  });
  type.show = [](const std::string& url) { return http::Address::parse(trim(url)).describe(); };
  return type;
}

config::Settings declare_listening(Settings& target) {
  return {
      {.name = "host",
       .aliases = {"FASTMCP_HOST", "CLICKHOUSE_MCP_BIND_HOST", "WAREHOUSE_MCP_HOST"},
       .type = config::text(target.host),
       .fallback = "127.0.0.1",
       .help = "The address on which HTTP is served. `0.0.0.0` is all of this machine's."},
      {.name = "port",
       .aliases = {"FASTMCP_PORT", "CLICKHOUSE_MCP_BIND_PORT", "WAREHOUSE_MCP_PORT"},
       .type = config::whole_number(target.port, 0, 65535),
       .fallback = "8000",
       .help = "Its port. 0 takes a free one."},
      {.name = "public_url",
       .aliases = {"WAREHOUSE_PUBLIC_URL"},
       .type = one(target.public_url, "URL", tidy_public_url),
       .help =
           "Where clients reach the server, for links and OAuth. Unset, each request's own host."},
      {.name = "allowed_hosts",
       .aliases = {"CLICKHOUSE_MCP_ALLOWED_HOSTS"},
       .type = list_of(target.allowed_hosts, tidy_host),
       .help = "The `Host` headers that are answered, beside the public URL's. `name:*` takes any "
               "port."},
      {.name = "allowed_origins",
       .aliases = {"CLICKHOUSE_MCP_ALLOWED_ORIGINS"},
       .type = list_of(target.allowed_origins, tidy_origin),
       .help = "The other sites whose pages may call the server."},
      {.name = "trusted_proxies",
       .aliases = {"CLICKHOUSE_MCP_TRUSTED_PROXIES"},
       .type = list_of(target.trusted_proxies, tidy_proxy),
       .help = "Addresses or ranges whose `X-Forwarded-For`, `-Host` and `-Proto` are believed."},
      {.name = "link_hours",
       .type = config::number(target.link_hours, 0.0001, 87600),
       .fallback = "168",
       .help = "Hours for which a link to a report or an export works."},
      {.name = "owner",
       .aliases = {"CEREBRO_OWNER"},
       .type = one(target.owner, "text", tidy_label),
       .help = "On stdio and the command line, the label that `X-Cerebro-Owner` gives over HTTP."},
  };
}

config::Settings declare_limits(Settings& target) {
  return {
      {.name = "caller_concurrency",
       .type = config::whole_number(target.caller_concurrency, 1, 10'000),
       .fallback = "128",
       .help = "Requests that one caller may have under way on one replica."},
      {.name = "caller_rate",
       .type = config::whole_number(target.caller_rate, 0, 100'000'000),
       .fallback = "0",
       .help = "Requests that one caller may make in a minute on one replica. 0 is no limit."},
      {.name = "caller_streams",
       .type = config::whole_number(target.caller_streams, 1, 1'000'000),
       .fallback = "2000",
       .help = "Subscriptions and SSE sessions that one caller may have open on one replica."},
      {.name = "max_requests",
       .type = config::whole_number(target.max_requests, 1, 10'000),
       .fallback = "512",
       .help = "HTTP requests that are worked on at once. Others are refused."},
      {.name = "max_sockets",
       .type = config::whole_number(target.max_sockets, 1, 1'000'000),
       .fallback = "10000",
       .help = "Clients' connections that may be open."},
      {.name = "read_timeout",
       .type = config::number(target.read_timeout, 0.1, 3600),
       .fallback = "10",
       .help = "Seconds in which a request must arrive, and one more for each 64 KiB of its body."},
      {.name = "drain_timeout",
       .type = config::number(target.drain_timeout, 0, 86400),
       .fallback = "25",
       .help = "Seconds that requests and background queries get to end after SIGTERM."},
  };
}

config::Settings declare_sign_in(SignInSettings& target) {
  return {
      {.name = "token",
       .aliases = {"MCP_AUTH_TOKEN", "CLICKHOUSE_MCP_AUTH_TOKEN", "WAREHOUSE_MCP_KEY"},
       .type = config::secret(target.token),
       .help = "A bearer token. All who hold it are the one caller `static-key`."},
      {.name = "token_role",
       .type = config::choice(target.token_role, {"viewer", "analyst", "admin"}),
       .fallback = "admin",
       .help = "That caller's role."},
      {.name = "default_role",
       .type = config::choice(target.default_role, {"none", "viewer", "analyst"}),
       .help = "The role of the shared password, with sign-in off, and of a JWT that gives none. "
               "Unset, it is analyst; but viewer for a JWT that matches nothing in "
               "`ASSAY_JWT_ROLES`, or names an unknown role."},
      {.name = "default_database_role",
       .type = one(target.default_database_role, "text", tidy_label),
       .help =
           "The database role of callers who cannot be given their own: the shared password, a JWT "
           "with no claim for it, an `ASSAY_TOKEN` below admin, and `--no-auth`. `none` is the "
           "source's account."},
      {.name = "auth_disabled",
       .aliases = {"ALLOW_INSECURE_REMOTE_TRANSPORT", "CLICKHOUSE_MCP_AUTH_DISABLED"},
       .type = config::opt_in(target.is_disabled),
       .fallback = "false",
       .help = "For development: answers anyone who can reach the port. `--no-auth` sets it."},
      {.name = "jwt_jwks_url",
       .aliases = {"FASTMCP_SERVER_AUTH_JWT_JWKS_URI"},
       .type = keys_url(target.jwks_url),
       .help = "Where your identity provider publishes its keys. It needs the next two."},
      {.name = "jwt_issuer",
       .aliases = {"FASTMCP_SERVER_AUTH_JWT_ISSUER"},
       .type = config::text(target.issuer),
       .help = "What a JWT's `iss` must be, exactly."},
      {.name = "jwt_audience",
       .aliases = {"FASTMCP_SERVER_AUTH_JWT_AUDIENCE"},
       .type = config::names(target.audiences),
       .help = "A JWT's `aud` must hold one of these."},
      {.name = "jwt_scopes",
       .aliases = {"FASTMCP_SERVER_AUTH_JWT_REQUIRED_SCOPES"},
       .type = config::names(target.scopes),
       .help = "Clients ask for these, and its `scope` or `scp` must hold them all. For "
               "`api://app/read`, `read` will do."},
      {.name = "jwt_name_claim",
       .type = config::text(target.name_claim),
       .fallback = "sub",
       .help = "The claim that says who the caller is. Choose one that users cannot change."},
      {.name = "jwt_role_claim",
       .type = config::text(target.role_claim),
       .fallback = "assay_role",
       .help = "The claim that holds their role or groups. Dots lead into an object."},
      {.name = "jwt_roles",
       .type = list_of(target.roles, tidy_role_pair),
       .help =
           "The role for each of its values, as `data-team=analyst`. Unset, the values are roles."},
      {.name = "jwt_database_role_claim",
       .type = config::text(target.database_role_claim),
       .help = "The claim that holds their database role. Once set, a JWT without it is refused."},
      {.name = "login_password",
       .aliases = {"WAREHOUSE_LOGIN_PASSWORD"},
       .type = config::secret(target.login_password),
       .help = "A password that anyone may give on the login page. `assay user add` is safer."},
      {.name = "login_emails",
       .aliases = {"WAREHOUSE_ALLOWED_EMAILS"},
       .type = config::names(target.login_emails),
       .help = "The only addresses, or `@domain`s, that may be typed with it. They prove nothing."},
      {.name = "oauth_client_hosts",
       .type = list_of(target.client_hosts, tidy_host),
       .help = "The hosts from which clients' metadata documents are fetched. Unset, clients "
               "register."},
      {.name = "oauth_access_seconds",
       .aliases = {"WAREHOUSE_ACCESS_TTL"},
       .type = config::whole_number(target.access_seconds, 1, 31'536'000),
       .fallback = "3600",
       .help = "How long an access token from the login page lasts."},
      {.name = "oauth_refresh_seconds",
       .aliases = {"WAREHOUSE_REFRESH_TTL"},
       .type = config::whole_number(target.refresh_seconds, 1, 315'360'000),
       .fallback = "2592000",
       .help = "How long a sign-in lasts unused."},
      {.name = "oauth_grace_seconds",
       .type = config::whole_number(target.grace_seconds, 0, 3600),
       .fallback = "30",
       .help = "How long a used refresh token still works, for a client's other windows."},
      {.name = "auth_ca_cert",
       .type = config::path(target.authority),
       .help =
           "A CA file in place of the system's, for the provider's keys and clients' metadata."},
  };
}

}  // namespace

bool SignInSettings::uses_database_roles() const {
  return !database_role_claim.empty() || !is_one_of(to_lower(default_database_role), {"", "none"});
}

config::Settings declare_settings(Settings& target) {
  config::Settings settings = declare_listening(target);
  std::ranges::move(declare_sign_in(target.sign_in), std::back_inserter(settings));
  std::ranges::move(declare_limits(target), std::back_inserter(settings));
  return settings;
}

}  // namespace assay::serving
