#pragma once

#include "server/auth/oauth/clients.h"
#include "server/auth/oauth/grants.h"
#include "server/auth/provider.h"

namespace assay::auth {

// Every way of signing in, and the choice between them. Thread-safe.
class Authenticator {
 public:
  // A token that comes from the settings or a file, and not from the store.
  struct ConfiguredToken {
    std::string secret;
    Caller holder;
  };

  struct Options {
    std::optional<Caller> everyone;  // With this, no credential is looked at.
    std::vector<ConfiguredToken> tokens;
    std::optional<Provider::Options> provider;
    bool may_use_passwords = false;  // Passwords need a known address that is safe to send them to.
    oauth::Logins::Shared shared;
    oauth::Grants::Lifetimes lifetimes;
    std::vector<std::string> client_hosts;
    fs::path authority;
    // How the ids start of callers for whom nobody has chosen a database role, or to have none.
    // They are refused while any account has one.
    std::vector<std::string> without_chosen_role;
  };

  Authenticator(store::Store& store, Options options);

  // The caller with that bearer token. Throws as Provider::identify() does. `resource` is this
  // server's MCP endpoint.
  Caller identify(std::string_view bearer, std::string_view resource);
  // As identify(), for a token in a URL, where OAuth forbids its own tokens.
  Caller identify_static(std::string_view token);

  // A browser's session is a secret for its cookie. It lasts only while what opened it would still
  // sign in. Starting one with a token throws as identify_static() does.
  static constexpr std::int64_t kSessionSeconds = std::int64_t{12} * 3600;
  std::string start_session(std::string_view token);
  std::string start_session(const oauth::Login& login);
  std::optional<Caller> identify_session(std::string_view secret);
  void end_session(std::string_view secret);

  // The token of a link to `path`. It lasts for `seconds`, but only while its maker could still
  // sign in with the same secret, and until end_links(). `maker` is a Caller::id.
  enum class Link : std::uint8_t { kValid, kExpired, kEnded, kForged };
  std::string sign_link(std::string_view path, const std::string& maker, double seconds);
  // `maker` is called only for a token that this server signed.
  Link check_link(std::string_view path, std::string_view token,
                  const std::function<std::string()>& maker);

  bool is_open() const { return options_.everyone.has_value(); }
  // Whether the built-in OAuth server is in use.
  bool offers_passwords() { return options_.may_use_passwords && logins_.are_possible(); }
  // Null when no identity provider is configured.
  Provider* provider() { return provider_ ? &*provider_ : nullptr; }

  Accounts& accounts() { return accounts_; }
  Signer& signer() { return signer_; }
  oauth::Clients& clients() { return clients_; }
  oauth::Logins& logins() { return logins_; }
  oauth::Grants& grants() { return grants_; }

 private:
  // Returns `caller`. Throws NOT_ALLOWED for a caller of Options::without_chosen_role.
  Caller checked(Caller caller);
  std::optional<Caller> find_session(std::string_view secret);
  // Null when `token` is not a configured one.
  const ConfiguredToken* find_configured(std::string_view token) const;
  // A stamp that changes with the token's secret, and does not reveal it.
  std::string stamp_of(const ConfiguredToken& token);
  std::optional<std::string> credential_of(const std::string& id);
  std::optional<std::string> seal_link(std::string_view path, std::string_view signature,
                                       const std::string& maker);
  std::string keep_session(const json::Object& proof);

  store::Store& store_;
  Options options_;
  std::vector<std::string> token_hashes_;  // The hashes of options_.tokens.
  Accounts accounts_;
  Signer signer_;
  oauth::Clients clients_;
  oauth::Logins logins_;
  oauth::Grants grants_;
  std::optional<Provider> provider_;
};

}  // namespace assay::auth
