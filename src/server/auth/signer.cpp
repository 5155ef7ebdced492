#include "server/auth/signer.h"

#include <fmt/core.h>

#include <cmath>

#include "base/crypto.h"
#include "base/text.h"
#include "base/time.h"
#include "server/auth/password.h"

namespace assay::auth {

std::string Signer::digest(std::string_view subject) {
  const std::scoped_lock lock(mutex_);
  if (key_.empty()) {
    store_.run_durably(
        "INSERT INTO signing_keys (id, secret) VALUES (1, $1) ON CONFLICT DO NOTHING",
        {new_secret("")});
    key_ = store_.run("SELECT secret FROM signing_keys WHERE id = 1", {}).at(0).text(0);
  }
  // In hexadecimal, since chat programs drop a sign at the end of a link.
  return to_hex(hmac_sha256(key_, subject));
}

std::string Signer::sign(std::string_view subject, double seconds) {
  const auto expiry =
      std::llround(std::ceil((static_cast<double>(unix_milliseconds()) / 1000) + seconds));
  return fmt::format("{}.{}", expiry, digest(fmt::format("{} {}", expiry, subject)));
}

Signer::Verdict Signer::check(std::string_view subject, std::string_view token) {
  const std::string_view digits = consume_digits(token);
  const auto expiry = parse_number<std::int64_t>(digits);
  if (!expiry || !consume(token, ".") ||
      !is_same_secret(token, digest(fmt::format("{} {}", digits, subject))))
    return Verdict::kForged;
  return unix_milliseconds() / 1000 < *expiry ? Verdict::kValid : Verdict::kExpired;
}

}  // namespace assay::auth
