#pragma once

#include "server/auth/authentication/authenticator.h"
#include "server/serving/settings.h"

namespace assay::serving {

struct SignIn {
  auth::Authenticator::Options options;
  bool has_own_token = false;     // Whether nothing was configured, so that assay made the token.
  std::vector<std::string> ways;  // For people.
  std::vector<std::string> warnings;
};

// Throws INVALID_ARGUMENT for settings under which HTTP would be open by accident, or to nobody.
SignIn plan_sign_in(const Settings& settings, const fs::path& home, store::Store& store);

bool listens_on_loopback(const Settings& settings);
// The host to listen on, as a URL has it.
std::string bracketed_host(const Settings& settings);

// The configured ways to sign in for which nobody has chosen a database role, or the lack of one.
std::vector<std::string> ways_without_database_role(const SignInSettings& own);

}  // namespace assay::serving
