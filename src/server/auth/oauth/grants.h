#pragma once

#include "base/json.h"
#include "server/auth/oauth/failure.h"
#include "server/auth/oauth/logins.h"

namespace assay::auth::oauth {

// What a client asked for, once checked.
struct Authorization {
  std::string client;
  std::string redirect_uri;
  std::string challenge;  // PKCE, by S256.
  std::string resource;   // The only server at which its tokens count.
};

inline constexpr std::string_view kAccessPrefix = "assay_access_";

// Each sign-in is a grant, with a code and then tokens. Only their hashes are kept. A code or a
// refresh token works once, and a second use ends the whole grant. But several windows of one
// client may hold the same refresh token, so that has a short grace. Thread-safe.
class Grants {
 public:
  struct Lifetimes {
    std::int64_t access_seconds = 0;
    std::int64_t refresh_seconds = 0;
    std::int64_t grace_seconds = 0;
  };

  Grants(store::Store& store, Logins& logins, Lifetimes lifetimes)
      : store_(store), logins_(logins), lifetimes_(lifetimes) {}

  // Starts a grant, and returns its authorization code.
  std::string start(const Authorization& asked, const Login& login);

  // Redeeming a code and refreshing both return the token response, or throw Failure. An empty
  // `redirect_uri` is not compared.
  json::Object redeem(const std::string& client, std::string_view code, std::string_view verifier,
                      std::string_view redirect_uri);
  json::Object refresh(const std::string& client, std::string_view token);

  // Ends the grant that `token` belongs to, if it is that client's.
  void revoke(const std::string& client, std::string_view token);

  std::optional<Caller> identify(std::string_view access_token, std::string_view resource);

 private:
  struct Grant {
    std::string id;
    std::string client;
    std::string resource;
    Login login;
    std::string binding;
  };

  std::optional<Grant> find(std::string_view kind, std::string_view token);
  Grant spend(std::string_view kind, const std::string& client, std::string_view token);
  std::string issue(std::string_view kind, const std::string& grant, std::int64_t seconds,
                    std::string_view binding = {});
  bool is_in_grace(const std::string& hash);
  // Makes an access token and a refresh token. `parent` is the hash of the refresh token that they
  // replace, if any.
  json::Object issue_pair(const Grant& grant, std::string_view parent = {});

  store::Store& store_;
  Logins& logins_;
  Lifetimes lifetimes_;
};

}  // namespace assay::auth::oauth
