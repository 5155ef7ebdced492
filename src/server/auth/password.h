#pragma once

#include <string>
#include <string_view>

// Passwords, by scrypt. Each call is slow on purpose and takes 32 MiB, so only two run at once,
// and one that has waited five seconds throws UNAVAILABLE.
namespace assay::auth {

std::string derive_key(std::string_view password, std::string_view salt);

// A hash that also holds its method and a new salt.
std::string hash_password(std::string_view password);
// Whether `password` has that hash. It takes as long for an empty `hash`, which nothing matches.
bool is_password(std::string_view password, std::string_view hash);

// `prefix` and 256 random bits.
std::string new_secret(std::string_view prefix);

}  // namespace assay::auth
