#pragma once

#include <string_view>

#include "base/json_fields.h"
#include "query/warehouse/result.h"

// A result as a reply shows it: as many whole rows as fit `max_bytes` of JSON, and a token for the
// rest.
namespace assay::warehouse {

json::Fields first_page(const Result& result, std::size_t max_bytes,
                        const json::Object& extras = {});
// With the SQL and the rest of the receipt. An empty token means the start.
json::Fields receipt_page(const Result& result, std::string_view page_token, std::size_t max_bytes);

}  // namespace assay::warehouse
