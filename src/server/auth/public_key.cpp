#include "server/auth/public_key.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/param_build.h>

#include <array>
#include <jwt/algorithm.hpp>

#include "base/crypto.h"

namespace assay::auth {
namespace {

constexpr int kMinRsaBits = 2048;

struct Algorithm {
  std::string_view name;
  jwt::verify_func_t verify;
};

constexpr auto kAlgorithms = std::to_array<Algorithm>({
    {"RS256", jwt::PEMSign<jwt::algo::RS256>::verify},
    {"RS384", jwt::PEMSign<jwt::algo::RS384>::verify},
    {"RS512", jwt::PEMSign<jwt::algo::RS512>::verify},
    {"ES256", jwt::PEMSign<jwt::algo::ES256>::verify},
    {"ES384", jwt::PEMSign<jwt::algo::ES384>::verify},
    {"ES512", jwt::PEMSign<jwt::algo::ES512>::verify},
});

template <class Type, class Free>
std::unique_ptr<Type, Free> own(Type* pointer, Free free) {
  return {pointer, free};
}

std::string text_in(const json::Value& key, std::string_view name) {
  return std::string(json::text_of(json::member(key, name)));
}

std::string bytes_in(const json::Value& key, std::string_view name) {
  std::string text = text_in(key, name);
  // Some providers pad.
  std::erase(text, '=');
  return from_base64url(text).value_or("");
}

auto number_in(const json::Value& key, std::string_view name) {
  const std::string bytes = bytes_in(key, name);
  return own(BN_bin2bn(reinterpret_cast<const unsigned char*>(bytes.data()),
                       static_cast<int>(bytes.size()), nullptr),
             BN_free);
}

// Empty when OpenSSL makes no key of it.
std::string pem_of(const json::Value& key, const std::string& type) {
  const auto modulus = number_in(key, "n");
  const auto exponent = number_in(key, "e");
  const std::string curve = text_in(key, "crv");
  const std::string point = '\4' + bytes_in(key, "x") + bytes_in(key, "y");
  const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  if (type == "RSA") {
    if (BN_num_bits(modulus.get()) < kMinRsaBits) return {};
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  } else {
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve.c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                     point.size());
  }
  const auto parameters = own(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free);
  const auto context =
      own(EVP_PKEY_CTX_new_from_name(nullptr, type.c_str(), nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* made = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) != 1 ||
      EVP_PKEY_fromdata(context.get(), &made, EVP_PKEY_PUBLIC_KEY, parameters.get()) != 1)
    return {};
  const auto owned = own(made, EVP_PKEY_free);
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free);
  if (PEM_write_bio_PUBKEY(memory.get(), made) != 1) return {};
  std::string pem(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

}  // namespace

std::optional<PublicKey> PublicKey::read(const json::Value& key) {
  const std::string type = text_in(key, "kty");
  if ((type != "RSA" && type != "EC") || text_in(key, "use") == "enc") return std::nullopt;
  PublicKey made{text_in(key, "kid"), text_in(key, "alg"), pem_of(key, type)};
  ERR_clear_error();
  return made.pem.empty() ? std::nullopt : std::optional(std::move(made));
}

bool PublicKey::knows(std::string_view algorithm) {
  return std::ranges::count(kAlgorithms, algorithm, &Algorithm::name) > 0;
}

bool PublicKey::verifies(std::string_view claimed_algorithm, std::string_view text,
                         std::string_view signature) const {
  const auto* known = std::ranges::find(kAlgorithms, claimed_algorithm, &Algorithm::name);
  if (known == kAlgorithms.end() || (!algorithm.empty() && algorithm != claimed_algorithm) ||
      signature.empty() || !from_base64url(signature))
    return false;
  const auto [is_valid, error] = known->verify(pem, text, signature);
  // What is left there would be taken for the cause of this thread's next TLS failure.
  ERR_clear_error();
  return is_valid && !error;
}

}  // namespace assay::auth
