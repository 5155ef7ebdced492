#include "base/hash.h"

#include <openssl/sha.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace assay {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return to_hex({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

std::string random_id(std::string_view prefix) {
  std::array<char, 8> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw system_failure("draw random bytes");
  return std::string(prefix) + to_hex({bytes.data(), bytes.size()});
}

}  // namespace assay
