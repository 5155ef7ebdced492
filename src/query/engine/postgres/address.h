#pragma once

#include <string>
#include <string_view>

namespace assay::engine::postgres {

// A postgres:// URL, or libpq's "host=... dbname=..." form.
class Address {
 public:
  static bool is_one(std::string_view text);

  // Throws INVALID_ARGUMENT with a message that completes "it must be", and quotes none of `text`.
  explicit Address(std::string text);

  // The same server and database for another account, with nothing of this one's password.
  Address for_account(const std::string& user, const std::string& password) const;

  // The result may hold a password.
  const std::string& text() const { return text_; }
  // A URL without the password or options.
  const std::string& describe() const { return description_; }

 private:
  std::string text_;
  std::string description_;
};

}  // namespace assay::engine::postgres
