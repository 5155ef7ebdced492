#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay {

// The Caller::id of an account. The first to have a name is "token:ci", and the second
// "token#2:ci", so a name that is used again owns none of the earlier work.
std::string account_id(std::string_view kind, std::string_view name, std::int64_t generation);

// What people call that caller, in any generation: "token:ci".
std::string caller_name(std::string_view id);

// Whether `name` is a whole id, such as "local" or "token:ci". No account answers to it as a bare
// name.
bool is_whole_id(std::string_view name);

}  // namespace assay
