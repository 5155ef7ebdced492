#pragma once

#include "base/caller.h"
#include "base/error.h"
#include "platform/store/store.h"

namespace assay::auth {

inline constexpr std::string_view kTokenPrefix = "assay_";

// A named token, or a person with a password.
struct Account {
  enum class Kind : std::uint8_t { kToken, kUser };

  Caller caller() const;

  Kind kind = Kind::kToken;
  std::string name;
  Role role = Role::kViewer;
  std::string database_role;
  std::int64_t created_at = 0;  // Unix milliseconds.
  std::int64_t expires_at = 0;  // Unix milliseconds, or 0 for never.
  std::string secret_hash;
  std::int64_t generation = 1;  // How many accounts have had this name.
};

// The stored tokens and users. Names match in any letter case. Only hashes of secrets are kept, and
// nothing is cached, so a change holds at once on every replica. Thread-safe.
class Accounts {
 public:
  explicit Accounts(store::Store& store) : store_(store) {}

  // Adding an account throws INVALID_ARGUMENT for a name that is taken or unfit. add_token()
  // returns the token.
  std::string add_token(Account account);
  void add_user(Account account, std::string_view password);
  // Changing or removing an account ends its sign-ins and links, and throws NOT_FOUND with the
  // nearest names. rotate_token() returns the new token, and keeps the expiry when `expires_at` is
  // 0.
  std::string rotate_token(const std::string& name, std::int64_t expires_at);
  void set_password(const std::string& name, std::string_view password);
  void set_role(const std::string& user, Role role);
  void remove(Account::Kind kind, const std::string& name);

  std::vector<Account> list(Account::Kind kind);
  bool has_any(Account::Kind kind);
  bool has_database_roles();
  // Whether the account with that Caller::id still exists, and has not expired.
  bool is_active(std::string_view id);
  // For a name such as "token:ci": the id of that account, or of the next to be added under the
  // name. Any other caller's name is its id.
  std::string id_of(std::string_view caller);
  // The account that has `token`. Nullopt when there is none, or it has expired.
  std::optional<Account> find_token(std::string_view token);
  std::optional<Account> find_token_by_hash(const std::string& hash);
  std::optional<Account> find(Account::Kind kind, std::string_view name);

 private:
  void add(const Account& account);
  Account get(Account::Kind kind, const std::string& name);
  void replace_secret(const Account& account);
  std::int64_t next_generation(Account::Kind kind, const std::string& name);

  store::Store& store_;
};

// The error for an account that is added without a database role, beside callers who have one.
Error unchosen_database_role(std::string hint);

// A typed name in the form in which an account's name is kept.
std::string plain_name(std::string_view typed);
// Whether `name` is short, valid UTF-8, and free of control characters.
bool is_fit_name(std::string_view name);

}  // namespace assay::auth
