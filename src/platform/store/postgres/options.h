#pragma once

#include <map>
#include <string>

namespace assay::store::postgres {

// What libpq would connect with, by keyword: the options of `address`, over the PG* variables and
// libpq's defaults. It may hold a password.
std::map<std::string, std::string> options_in_force(const std::string& address);

}  // namespace assay::store::postgres
