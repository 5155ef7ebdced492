#pragma once

#include "toolkit/paging.h"

namespace assay::reports {

// The reply {name: [...], truncated}. Pass one item beyond `limit`, so that a cut list shows.
template <class Item, class Describe>
json::Object listing(std::string_view name, const std::vector<Item>& items, std::int64_t limit,
                     std::size_t reply_bytes, Describe describe) {
  json::Object reply = {{name, json::Array()}, {"truncated", false}};
  toolkit::ReplyBudget budget(reply_bytes, reply);
  std::int64_t shown = 0;
  while (shown < std::min(limit, std::ssize(items)) &&
         budget.add(reply[name], describe(items[shown])))
    ++shown;
  reply["truncated"] = shown < std::ssize(items);
  return reply;
}

}  // namespace assay::reports
