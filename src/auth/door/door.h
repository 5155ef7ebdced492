#pragma once

#include "auth/oauth/clients.h"
#include "auth/oauth/grants.h"
#include "auth/provider.h"

namespace assay::auth {

// Every way of signing in, and the choice between them. Thread-safe.
class Door {
 public:
  struct Options {
    std::optional<Caller> everyone;  // With this, no credential is looked at.
    std::string token;               // One that is configured, not stored. May be empty.
    Caller token_holder;
    std::optional<Provider::Options> provider;
    bool may_use_passwords = false;  // They need a known address that is safe to send them to.
    oauth::Logins::Shared shared;
    oauth::Grants::Lifetimes lifetimes;
    std::vector<std::string> client_hosts;
    fs::path authority;
  };

  Door(store::Store& store, Options options);

  // These throw as Provider::identify() does. `resource` is this server's MCP endpoint.
  Caller identify(std::string_view bearer, std::string_view resource);
  // For a token in a URL, where OAuth forbids its own.
  Caller identify_static(std::string_view token);

  // A browser's session is a secret for its cookie. It lasts only while what opened it would still
  // sign in. The first throws as identify_static() does.
  static constexpr std::int64_t kSessionSeconds = std::int64_t{12} * 3600;
  std::string start_session(std::string_view token);
  std::string start_session(const oauth::Login& login);
  std::optional<Caller> identify_session(std::string_view secret);
  void end_session(std::string_view secret);

  bool is_open() const { return options_.everyone.has_value(); }
  // Whether the built-in OAuth server is in use.
  bool offers_passwords() { return options_.may_use_passwords && logins_.are_possible(); }
  // Null when there is none.
  Provider* provider() { return provider_ ? &*provider_ : nullptr; }

  Signer& signer() { return signer_; }
  oauth::Clients& clients() { return clients_; }
  oauth::Logins& logins() { return logins_; }
  oauth::Grants& grants() { return grants_; }

 private:
  bool is_configured_token(std::string_view token) const;

  std::string keep_session(const json::Object& proof);

  store::Store& store_;
  Options options_;
  std::string token_hash_;
  Accounts accounts_;
  Signer signer_;
  oauth::Clients clients_;
  oauth::Logins logins_;
  oauth::Grants grants_;
  std::optional<Provider> provider_;
};

}  // namespace assay::auth
