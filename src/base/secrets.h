#pragma once

#include <string>
#include <string_view>

namespace assay {

inline constexpr std::string_view kRedacted = "***REDACTED***";

// Whether a key or column of this name holds a credential: `api_key` and `accessToken` do,
// `token_symbol` and `page_token` do not.
bool is_secret_name(std::string_view name);

// `text` without the passwords of the URLs in it, or their secret query values.
std::string redact_urls(std::string_view text);

}  // namespace assay
