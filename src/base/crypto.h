#pragma once

#include <optional>
#include <string>
#include <string_view>

// Digests here are raw bytes.
namespace assay {

std::string random_bytes(std::size_t count);
std::string sha256_digest(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
// Compares in constant time, so that timing does not tell where two secrets differ.
bool is_same_secret(std::string_view a, std::string_view b);

std::string to_base64(std::string_view bytes);
// Base64 with "-" and "_", and without padding.
std::string to_base64url(std::string_view bytes);
// Each decoder takes only what its encoder writes.
std::optional<std::string> from_base64(std::string_view text);
std::optional<std::string> from_base64url(std::string_view text);

}  // namespace assay
