#pragma once

#include <string>
#include <string_view>

namespace assay::warehouse {

// For a name that a caller gives to something that assay keeps. Both throw INVALID_ARGUMENT.
// A label has letters, digits, '_' and '-'.
void check_label(std::string_view argument, const std::string& name);
// A table's name must need no quotes on any engine.
void check_table_name(std::string_view argument, const std::string& name);

}  // namespace assay::warehouse
