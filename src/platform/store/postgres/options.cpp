#include "platform/store/postgres/options.h"

#include <libpq-fe.h>

#include <memory>

namespace assay::store::postgres {

std::map<std::string, std::string> options_in_force(const std::string& address) {
  std::map<std::string, std::string> values;
  for (PQconninfoOption* given : {PQconndefaults(), PQconninfoParse(address.c_str(), nullptr)}) {
    const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> all(given, PQconninfoFree);
    for (const auto* option = given; option != nullptr && option->keyword != nullptr; ++option) {
      if (option->val != nullptr && *option->val != '\0') values[option->keyword] = option->val;
    }
  }
  return values;
}

}  // namespace assay::store::postgres
