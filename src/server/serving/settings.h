#pragma once

#include "base/config/setting.h"

namespace assay::serving {

struct SignInSettings {
  // Whether these settings give any caller a database role.
  bool uses_database_roles() const;

  std::string token;
  std::string token_role;
  std::string default_role;
  std::string default_database_role;
  bool is_disabled = false;
  std::string jwks_url;
  std::string issuer;
  std::vector<std::string> audiences;
  std::vector<std::string> scopes;
  std::string name_claim;
  std::string role_claim;
  std::vector<std::string> roles;
  std::string database_role_claim;
  std::string login_password;
  std::vector<std::string> login_emails;
  std::vector<std::string> client_hosts;
  std::int64_t access_seconds = 0;
  std::int64_t refresh_seconds = 0;
  std::int64_t grace_seconds = 0;
  fs::path authority;
};

// Where HTTP is served, who may sign in, and the limits.
struct Settings {
  std::string host;
  std::int64_t port = 0;
  std::string public_url;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> allowed_origins;
  std::vector<std::string> trusted_proxies;
  double link_hours = 0;
  std::string owner;
  SignInSettings sign_in;
  std::int64_t caller_concurrency = 0;
  std::int64_t caller_rate = 0;
  std::int64_t caller_streams = 0;
  std::int64_t max_requests = 0;
  std::int64_t max_sockets = 0;
  double read_timeout = 0;
  double drain_timeout = 0;

  // Only a profile changes these.
  bool lists_own_origin = true;      // Whether the server's own origin needs no listing.
  bool reads_query_token = true;     // Whether a token may be in a URL's query.
  std::string unlisted_hosts_error;  // If set, refuses to listen everywhere with no hosts.
};

config::Settings declare_settings(Settings& target);

}  // namespace assay::serving
