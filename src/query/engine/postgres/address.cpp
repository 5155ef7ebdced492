#include "query/engine/postgres/address.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <cstdlib>
#include <map>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"

namespace assay::engine::postgres {
namespace {

std::map<std::string, std::string> options_in(const std::string& address) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(address.c_str(), nullptr), PQconninfoFree);
  if (!options) {
    throw Error(ErrorCode::kInvalidArgument,
                "a URL like postgres://user:password@host:5432/database, with any sign in the "
                "password percent-encoded, and only options that libpq knows");
  }
  std::map<std::string, std::string> parts;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parts[option->keyword] = option->val;
  }
  return parts;
}

}  // namespace

bool Address::is_one(std::string_view text) {
  const std::size_t end = text.find_first_of(":=");
  return end != std::string_view::npos &&
         (text[end] == '=' || is_one_of(to_lower(text.substr(0, end)), {"postgres", "postgresql"}));
}

Address::Address(std::string text) : text_(std::move(text)) {
  // libpq knows its schemes in lower case only.
  const std::size_t end = text_.find_first_of(":=");
  text_.replace(0, end, to_lower(text_.substr(0, end)));
  std::map<std::string, std::string> parts = options_in(text_);
  description_ =
      fmt::format("postgres://{}{}{}{}{}/{}", percent_encode(parts["user"]),
                  parts["user"].empty() ? "" : "@", parts["host"], parts["port"].empty() ? "" : ":",
                  parts["port"], percent_encode(parts["dbname"]));
}

Address Address::for_account(const std::string& user, const std::string& password) const {
  std::map<std::string, std::string> parts = options_in(text_);
  // libpq would otherwise take the new user's name for the database's.
  if (parts.contains("user") && !parts.contains("service") &&
      secure_getenv("PGDATABASE") == nullptr)
    parts.try_emplace("dbname", parts.at("user"));
  parts["user"] = user;
  parts["password"] = password;
  // A path that cannot exist, since libpq looks an empty password up in the file of passwords.
  parts["passfile"] = "/dev/null/none";
  std::string text;
  for (const auto& [name, value] : parts)
    text +=
        fmt::format("{}='{}' ", name, replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'"));
  return Address(std::move(text));
}

}  // namespace assay::engine::postgres
