#pragma once

#include <fmt/core.h>

#include <span>

#include "mcp/tool.h"

namespace assay::warehouse {

template <class Arguments>
mcp::Argument<Arguments> source_argument() {
  return {"source", &Arguments::source, "Data source. Leave out for the default one."};
}

template <class Arguments>
mcp::Argument<Arguments> database_argument() {
  return {"database", &Arguments::database,
          "Database of unqualified table names. Leave out for the default one."};
}

template <class Arguments>
mcp::Argument<Arguments> table_argument() {
  return mcp::Argument<Arguments>("table", &Arguments::table, "Table name, or database.table.")
      .required();
}

template <class Arguments>
mcp::Argument<Arguments> page_token_argument() {
  return {"page_token", &Arguments::page_token, "next_page_token from the previous reply."};
}

// The bytes that are left for a reply's lists.
class Room {
 public:
  // `frame` is the reply with its lists still empty.
  Room(std::size_t reply_bytes, const json::Object& frame)
      : bytes_(reply_bytes - std::min(reply_bytes, json::write(frame).size() + kClosingBytes)) {}

  // Adds `item` to `list` if it fits.
  bool add(json::Value& list, json::Value item) {
    const std::size_t size = json::write(item).size() + 1;
    if (size > bytes_) return false;
    bytes_ -= size;
    list.as_array().push_back(std::move(item));
    return true;
  }

  // Adds those of `texts` that fit a quarter of the room, and a count of the others.
  void add_remarks(json::Value& list, std::span<const std::string> texts) {
    const std::size_t floor = bytes_ - (bytes_ / 4);
    std::size_t added = 0;
    while (added < texts.size() && bytes_ > floor + texts[added].size() &&
           add(list, json::Value(texts[added])))
      ++added;
    if (added < texts.size())
      add(list, json::Value(fmt::format("{} more did not fit this reply.", texts.size() - added)));
  }

 private:
  // For the warning that a list was cut.
  static constexpr std::size_t kClosingBytes = 150;

  std::size_t bytes_;
};

}  // namespace assay::warehouse
