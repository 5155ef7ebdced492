#pragma once

#include <string>

namespace assay::warehouse {

// "r_" and sixteen hexadecimal digits, of which twelve are random.
std::string new_result_id();

}  // namespace assay::warehouse
