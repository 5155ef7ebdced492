#pragma once

#include "toolkit/queries.h"

namespace assay::report {

// {name: [...], truncated}. Give it one item beyond `limit`, so that it can tell a cut list.
template <class Item, class Describe>
json::Object listing(std::string_view name, const std::vector<Item>& items, std::int64_t limit,
                     std::size_t reply_bytes, Describe describe) {
  json::Object reply = {{name, json::Array()}, {"truncated", false}};
  warehouse::Room room(reply_bytes, reply);
  std::int64_t shown = 0;
  while (shown < std::min(limit, std::ssize(items)) &&
         room.add(reply[name], describe(items[shown])))
    ++shown;
  reply["truncated"] = shown < std::ssize(items);
  return reply;
}

}  // namespace assay::report
