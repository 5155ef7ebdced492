#include "query/engine/postgres/address.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <map>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"

namespace assay::engine::postgres {

bool Address::is_one(std::string_view text) {
  const std::size_t end = text.find_first_of(":=");
  return end != std::string_view::npos &&
         (text[end] == '=' || is_one_of(to_lower(text.substr(0, end)), {"postgres", "postgresql"}));
}

Address::Address(std::string text) : text_(std::move(text)) {
  // libpq knows its schemes in lower case only.
  const std::size_t end = text_.find_first_of(":=");
  text_.replace(0, end, to_lower(text_.substr(0, end)));
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(text_.c_str(), nullptr), PQconninfoFree);
  if (!options) {
    throw Error(ErrorCode::kInvalidArgument,
                "a URL like postgres://user:password@host:5432/database, with any sign in the "
                "password percent-encoded, and only options that libpq knows");
  }
  std::map<std::string, std::string> parts;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parts[option->keyword] = option->val;
  }
  description_ =
      fmt::format("postgres://{}{}{}{}{}/{}", percent_encode(parts["user"]),
                  parts["user"].empty() ? "" : "@", parts["host"], parts["port"].empty() ? "" : ":",
                  parts["port"], percent_encode(parts["dbname"]));
}

}  // namespace assay::engine::postgres
