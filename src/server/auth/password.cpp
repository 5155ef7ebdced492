#include "server/auth/password.h"

#include <openssl/evp.h>

#include <condition_variable>
#include <mutex>

#include "base/crypto.h"
#include "base/error.h"
#include "base/finally.h"
#include "base/text.h"

namespace assay::auth {
namespace {

// Users' stores hold this name: other costs need another.
constexpr std::string_view kMethod = "scrypt-15-8-3";
constexpr std::uint64_t kCost = 1U << 15U;
constexpr std::uint64_t kBlockSize = 8;
constexpr std::uint64_t kPasses = 3;
constexpr std::uint64_t kMaxMemory = 64U << 20U;

class Turns {
 public:
  void take() {
    std::unique_lock lock(mutex_);
    if (!freed_.wait_for(lock, std::chrono::seconds(5), [this] { return free_ > 0; }))
      throw Error(ErrorCode::kUnavailable, "Too many people are signing in.", "Try again.");
    --free_;
  }

  void give_back() {
    const std::scoped_lock lock(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_ = 2;
};

std::string hash_with(std::string_view password, const std::string& salt) {
  return std::string(kMethod) + "$" + salt + "$" + derive_key(password, salt);
}

}  // namespace

std::string derive_key(std::string_view password, std::string_view salt) {
  static Turns turns;
  turns.take();
  const Finally done([] { turns.give_back(); });
  // Keyboards differ in how they send an accent.
  const std::string typed = compose_accents(password);
  std::string key(32, '\0');
  if (EVP_PBE_scrypt(typed.data(), typed.size(),
                     reinterpret_cast<const unsigned char*>(salt.data()), salt.size(), kCost,
                     kBlockSize, kPasses, kMaxMemory, reinterpret_cast<unsigned char*>(key.data()),
                     key.size()) != 1)
    throw Error(ErrorCode::kUnavailable, "The password could not be checked.", "Try again.");
  return to_base64url(key);
}

std::string hash_password(std::string_view password) {
  return hash_with(password, to_base64url(random_bytes(16)));
}

bool is_password(std::string_view password, std::string_view hash) {
  const std::vector<std::string> parts = split(hash, '$');
  return is_same_secret(hash_with(password, parts.size() == 3 ? parts[1] : "none"), hash);
}

std::string new_secret(std::string_view prefix) {
  return std::string(prefix) + to_hex(random_bytes(32));
}

}  // namespace assay::auth
