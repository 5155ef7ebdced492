#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"

namespace assay {
namespace {

unsigned char* writable(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* readable(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0) throw system_failure("draw random bytes");
  return bytes;
}

std::string sha256_digest(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(readable(bytes), bytes.size(), writable(digest));
  return digest;
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), readable(bytes), bytes.size(),
           writable(digest), nullptr) == nullptr)
    throw Error(ErrorCode::kInternal, "A signature could not be made.");
  return digest;
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(writable(text), readable(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  // OpenSSL counts the padding among the bytes.
  const auto size =
      EVP_DecodeBlock(writable(bytes), readable(text), static_cast<int>(text.size())) -
      std::ranges::count(text, '=');
  if (size < 0) return std::nullopt;
  bytes.resize(size);
  return to_base64(bytes) == text ? std::optional(bytes) : std::nullopt;
}

std::optional<std::string> from_base64url(std::string_view text) {
  if (text.find_first_of("+/=") != std::string_view::npos) return std::nullopt;
  std::string plain(text);
  std::ranges::replace(plain, '-', '+');
  std::ranges::replace(plain, '_', '/');
  return from_base64(plain.append((4 - (text.size() % 4)) % 4, '='));
}

}  // namespace assay
