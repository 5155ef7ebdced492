#pragma once

#include <array>

#include "server/auth/accounts.h"
#include "server/auth/signer.h"

namespace assay::auth::oauth {

inline constexpr std::string_view kGuestPrefix = "guest:";

// Someone who gave a right password.
struct Login {
  std::string name;
  bool is_proven = false;      // Whether the password was their own, and not the shared one.
  std::string password_stamp;  // Changes when that password does.
};

// Checks passwords, and counts failures across replicas. Thread-safe.
class Logins {
 public:
  struct Shared {
    std::string password;             // Empty for none.
    std::vector<std::string> emails;  // Each an address or an "@domain". Empty for any.
    std::optional<Role> role;
    std::string database_role;
  };

  Logins(store::Store& store, Accounts& accounts, Signer& signer, Shared shared)
      : store_(store), accounts_(accounts), signer_(signer), shared_(std::move(shared)) {}

  // Whether anyone has a password.
  bool are_possible();

  // Returns nullopt alike for a wrong name and a wrong password. Throws Throttled.
  std::optional<Login> check(std::string_view typed_name, std::string_view password,
                             const std::string& address);

  // Who `login` is now, or nullopt once their password has changed. With the shared password, each
  // `occasion` is a caller of its own: a typed name must not open anyone's work.
  std::optional<Caller> caller_of(const Login& login, const std::string& occasion);

  // A stamp that changes with the shared password. Nullopt when there is no shared password.
  std::optional<std::string> guests_stamp();

 private:
  std::optional<Login> verify(const std::string& name, std::string_view password);
  bool may_use_shared(const std::string& name) const;
  std::string shared_stamp();

  store::Store& store_;
  Accounts& accounts_;
  Signer& signer_;
  Shared shared_;
  std::array<std::mutex, 64> locks_;  // By address.
  std::mutex mutex_;
  std::string shared_stamp_;
};

}  // namespace assay::auth::oauth
