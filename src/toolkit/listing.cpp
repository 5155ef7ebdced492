#include "toolkit/listing.h"

#include <algorithm>

#include "base/text.h"
#include "toolkit/paging.h"

namespace assay::toolkit {

bool has_words(std::string_view text, std::string_view search) {
  const std::string lower = to_lower(text);
  return std::ranges::all_of(split(to_lower(search), ' '), [&](const std::string& word) {
    return lower.find(word) != std::string::npos;
  });
}

json::Object with_list(json::Object reply, std::string_view name, const json::Array& items,
                       const warehouse::Warehouse& warehouse, std::span<const std::string> warnings,
                       const std::string* page_token) {
  return with_page(std::move(reply),
                   {.list = name,
                    .total = items.size(),
                    .item = [&](std::size_t at) { return items[at]; },
                    .scope = page_token == nullptr ? "" : std::string(name),
                    .token = page_token == nullptr ? "" : *page_token,
                    .total_name = "count"},
                   warnings, warehouse.limits().reply_bytes);
}

}  // namespace assay::toolkit
