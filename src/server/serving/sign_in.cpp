#include "server/serving/sign_in.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/text.h"
#include "base/url.h"
#include "server/auth/document.h"
#include "server/auth/password.h"

namespace assay::serving {
namespace {

using Kind = auth::Account::Kind;

constexpr std::size_t kStrongBytes = 16;

Error bad_setting(const std::string& message, std::string hint = {}) {
  return {ErrorCode::kInvalidArgument, message, std::move(hint)};
}

// In a file, since it is printed at each start, and the store keeps only hashes.
std::string kept_token(const fs::path& path) {
  make_private_folder(path.parent_path());
  const Descriptor file = open_file(path, O_RDWR | O_CREAT);
  if (flock(file.get(), LOCK_EX) != 0) throw system_failure("lock " + path.string());
  std::string token(trim(read_all(file.get(), path.string())));
  if (!token.empty()) return token;
  token = auth::new_secret(auth::kTokenPrefix);
  write_all(file.get(), token + '\n', path.string());
  return token;
}

// Nothing for "none".
std::optional<Role> default_role(const SignInSettings& own, Role unset) {
  return own.default_role.empty() ? unset : role_named(own.default_role);
}

std::string default_database_role(const SignInSettings& own) {
  return equals_ignoring_case(own.default_database_role, "none") ? "" : own.default_database_role;
}

std::optional<auth::Provider::Options> provider_of(const SignInSettings& own) {
  if (own.jwks_url.empty() && own.issuer.empty() && own.audiences.empty()) return std::nullopt;
  if (own.jwks_url.empty() || own.issuer.empty() || own.audiences.empty()) {
    throw bad_setting(
        "JWTs need all of ASSAY_JWT_JWKS_URL, ASSAY_JWT_ISSUER and ASSAY_JWT_AUDIENCE.",
        "Without one, a token that was meant for another service would do.");
  }
  auth::Provider::Options options{.jwks_url = own.jwks_url,
                                  .issuer = own.issuer,
                                  .audiences = own.audiences,
                                  .scopes = own.scopes,
                                  .authority = own.authority,
                                  .name_claim = own.name_claim,
                                  .role_claim = own.role_claim,
                                  .database_role_claim = own.database_role_claim,
                                  .default_database_role = default_database_role(own),
                                  .default_role = default_role(own, Role::kAnalyst),
                                  .unmatched_role = default_role(own, Role::kViewer)};
  for (const std::string_view pair : own.roles) {
    const std::size_t equals = pair.rfind('=');
    options.roles.emplace(trim(pair.substr(0, equals)),
                          role_named(trim(pair.substr(equals + 1))).value_or(Role::kViewer));
  }
  return options;
}

SignIn configured(const Settings& serving) {
  const SignInSettings& own = serving.sign_in;
  SignIn plan{{.provider = provider_of(own),
               .may_use_passwords = serving.public_url.empty()
                                        ? listens_on_loopback(serving)
                                        : auth::is_safe_url(serving.public_url),
               .shared = {own.login_password, own.login_emails, default_role(own, Role::kAnalyst),
                          default_database_role(own)},
               .lifetimes = {own.access_seconds, own.refresh_seconds, own.grace_seconds},
               .client_hosts = own.client_hosts,
               .authority = own.authority}};
  if (const std::string token(trim(own.token)); !token.empty()) {
    const Role role = role_named(own.token_role).value_or(Role::kViewer);
    plan.options.tokens.push_back(
        {token,
         {"static-key", role, true, role == Role::kAdmin ? "" : default_database_role(own)}});
    plan.ways.emplace_back("ASSAY_TOKEN");
    if (token.size() < kStrongBytes)
      plan.warnings.emplace_back(
          "ASSAY_TOKEN is short enough to guess. `openssl rand -hex 32` makes a good one.");
  }
  if (plan.options.provider) plan.ways.emplace_back("JWTs");
  if (!own.login_password.empty()) plan.ways.emplace_back("the shared password");
  if (own.default_role == "none" && (own.is_disabled || !own.login_password.empty()))
    throw bad_setting(
        "With ASSAY_DEFAULT_ROLE=none, ASSAY_LOGIN_PASSWORD and --no-auth let nobody in.");
  if (!own.login_password.empty() && !plan.options.may_use_passwords)
    throw bad_setting("ASSAY_LOGIN_PASSWORD needs an https ASSAY_PUBLIC_URL.",
                      "Passwords must not travel in the clear.");
  return plan;
}

void add_accounts(SignIn& plan, store::Store& store) {
  auth::Accounts accounts(store);
  if (accounts.has_any(Kind::kToken)) plan.ways.emplace_back("named tokens");
  if (!accounts.has_any(Kind::kUser)) return;
  if (plan.options.may_use_passwords) {
    plan.ways.emplace_back("users' passwords");
  } else {
    plan.warnings.emplace_back("Users cannot sign in until ASSAY_PUBLIC_URL is an https URL.");
  }
}

void add_own_token(SignIn& plan, const fs::path& file) {
  Caller holder = Caller::local();
  holder.authenticated = true;
  plan.options.tokens.push_back({kept_token(file), std::move(holder)});
  plan.ways.push_back("the token in " + file.string());
}

// Adding other callers must not lock out the first admin. Only ASSAY_TOKEN can replace theirs.
bool keeps_own_token(const SignIn& plan, const fs::path& file) {
  std::error_code missing;
  return fs::exists(file, missing) &&
         std::ranges::none_of(plan.options.tokens, [&](const auto& token) {
           return token.holder.role == Role::kAdmin || token.secret == kept_token(file);
         });
}

struct Way {
  std::string_view name;
  std::string_view id_prefix;  // Of its callers.
};

std::vector<Way> unchosen_ways(const SignInSettings& own) {
  std::vector<Way> ways;
  if (!own.default_database_role.empty()) return ways;
  if (!trim(own.token).empty() && own.token_role != "admin")
    ways.push_back({"ASSAY_TOKEN", "static-key"});
  if (!own.jwks_url.empty() && own.database_role_claim.empty())
    ways.push_back({"a JWT", auth::kProviderPrefix});
  if (!own.login_password.empty())
    ways.push_back({"the shared password", auth::oauth::kGuestPrefix});
  return ways;
}

}  // namespace

std::vector<std::string> ways_without_database_role(const SignInSettings& own) {
  std::vector<std::string> names;
  for (const Way& way : unchosen_ways(own)) names.emplace_back(way.name);
  return names;
}

std::string bracketed_host(const Settings& settings) {
  const std::string host = to_lower(settings.host);
  return contains(host, ':') && !host.starts_with('[') ? "[" + host + "]" : host;
}

bool listens_on_loopback(const Settings& settings) {
  return is_loopback(bracketed_host(settings));
}

SignIn plan_sign_in(const Settings& settings, const fs::path& home, store::Store& store) {
  SignIn plan = configured(settings);
  auth::Authenticator::Options& options = plan.options;
  if (settings.sign_in.is_disabled) {
    if (!plan.ways.empty())
      throw bad_setting(
          "Sign-in is turned off, and also set up with " + join(plan.ways, ", ") + ".",
          "Unset one: --no-auth (ASSAY_AUTH_DISABLED) answers anyone.");
    options.everyone = {"anonymous", options.shared.role.value_or(Role::kViewer), false,
                        options.shared.database_role};
    options.may_use_passwords = false;
    plan.ways = {"none"};
    plan.warnings.emplace_back("Sign-in is off: anyone who can reach the port can read the data.");
    return plan;
  }
  const SignInSettings& own = settings.sign_in;
  bool has_database_roles = own.uses_database_roles();
  try {
    add_accounts(plan, store);
    has_database_roles = has_database_roles || auth::Accounts(store).has_database_roles();
  } catch (const Error& error) {
    // A replica should come up while its store is down, and say so at /health.
    if (plan.ways.empty()) throw;
    plan.warnings.emplace_back(error.what());
  }
  if (const auto ways = ways_without_database_role(own); has_database_roles && !ways.empty()) {
    throw bad_setting(
        "Some callers have a database role, but whoever signs in with " + join(ways, " or ") +
            " would have all the rights of the source's account.",
        "Set ASSAY_DEFAULT_DATABASE_ROLE to their role, or to none if that is meant.");
  }
  for (const Way& way : unchosen_ways(own)) options.without_chosen_role.emplace_back(way.id_prefix);
  const fs::path token_file = home / "token";
  if (!plan.ways.empty()) {
    if (keeps_own_token(plan, token_file)) add_own_token(plan, token_file);
    return plan;
  }
  if (!listens_on_loopback(settings)) {
    throw bad_setting(
        "Nobody could sign in, and other machines can reach " + settings.host + ".",
        "Run `assay token add NAME`, or set ASSAY_TOKEN or ASSAY_JWT_JWKS_URL, or run "
        "`assay user add EMAIL` and set an https ASSAY_PUBLIC_URL.");
  }
  add_own_token(plan, token_file);
  plan.has_own_token = true;
  return plan;
}

}  // namespace assay::serving
