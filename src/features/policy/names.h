#pragma once

#include <string>
#include <string_view>
#include <vector>

// The names by which a policy calls people.
namespace assay::policy {

inline constexpr std::string_view kEveryone = "*";
// Starts the name of all whose JWT lists the rest of it among their groups.
inline constexpr std::string_view kClaimPrefix = "claim:";
// All who sign in with the shared password.
inline constexpr std::string_view kGuests = "guest";

// The attributes that every caller has: "user:ana@example.com", and "ana@example.com".
inline constexpr std::string_view kCallerAttribute = "caller";
inline constexpr std::string_view kCallerNameAttribute = "caller_name";

// The roles, the callers who have no account, and "*".
std::vector<std::string> fixed_names();
// Whether `name` is one of those, or is such as "token:ci".
bool is_built_in_name(std::string_view name);
// What a policy calls the caller with that id. It outlasts a rotation, and a reuse of the name.
std::string name_of_caller(std::string_view id);

}  // namespace assay::policy
