#pragma once

#include <optional>

#include "base/json.h"

namespace assay::auth {

// One key of a JSON Web Key Set (RFC 7517).
struct PublicKey {
  // Returns nullopt for a key that is not for signatures, is too weak, or is of an unknown kind.
  static std::optional<PublicKey> read(const json::Value& key);
  // RS256, RS384, RS512, ES256, ES384 and ES512: never `none`, nor one with a shared secret.
  static bool knows(std::string_view algorithm);

  // `signature` is in base64url.
  bool verifies(std::string_view claimed_algorithm, std::string_view text,
                std::string_view signature) const;

  std::string id;
  std::string algorithm;  // Empty when it names none.
  std::string pem;
};

}  // namespace assay::auth
