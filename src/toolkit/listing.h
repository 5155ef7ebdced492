#pragma once

#include <span>
#include <string>
#include <string_view>

#include "query/warehouse/warehouse.h"
#include "server/mcp/tool.h"

// For tools that list things, and read one of them by its name.
namespace assay::toolkit {

struct NameArguments {
  std::string name;
};

template <class Arguments>
mcp::Argument<Arguments> name_argument(const char* description) {
  return mcp::Argument<Arguments>("name", &Arguments::name, description).required();
}

// Whether each word of `search` is in `text`, in any letter case.
bool has_words(std::string_view text, std::string_view search);

// with_page() for a list that is already whole, with its total as `count`. Without a `page_token`,
// the list is only cut.
json::Object with_list(json::Object reply, std::string_view name, const json::Array& items,
                       const warehouse::Warehouse& warehouse,
                       std::span<const std::string> warnings = {},
                       const std::string* page_token = nullptr);

}  // namespace assay::toolkit
