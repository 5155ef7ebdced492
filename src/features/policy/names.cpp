#include "features/policy/names.h"

#include "base/caller_id.h"
#include "base/text.h"
#include "server/auth/accounts.h"

namespace assay::policy {

std::vector<std::string> fixed_names() {
  return {"viewer",
          "analyst",
          "admin",
          "local",
          "static-key",
          "anonymous",
          std::string(kGuests),
          std::string(kEveryone)};
}

bool is_built_in_name(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos) return contains(fixed_names(), name);
  const std::string_view own = name.substr(colon + 1);
  return is_one_of(name.substr(0, colon), {"token", "user", "jwt", "claim"}) &&
         auth::is_fit_name(own) && own == trim(own) && !contains(own, '*');
}

std::string name_of_caller(std::string_view id) {
  const std::string name = auth::plain_name(caller_name(id));
  return name.starts_with(std::string(kGuests) + ':') ? std::string(kGuests) : name;
}

}  // namespace assay::policy
