#pragma once

#include <fmt/core.h>

#include <span>

#include "server/mcp/tool.h"

// Fitting lists and texts into a reply.
namespace assay::toolkit {

template <class Arguments>
mcp::Argument<Arguments> page_token_argument() {
  return {"page_token", &Arguments::page_token, "next_page_token from the previous reply."};
}

struct PageArguments {
  std::string page_token;
};

// The bytes that are left for a reply's lists.
class ReplyBudget {
 public:
  // `frame` is the reply with its lists still empty.
  ReplyBudget(std::size_t reply_bytes, const json::Object& frame)
      : bytes_(reply_bytes - std::min(reply_bytes, json::write(frame).size() + kClosingBytes)) {}

  // Adds `item` to `list` if it fits.
  bool add(json::Value& list, json::Value item) {
    const std::size_t size = json::write(item).size() + 1;
    if (size > bytes_) return false;
    bytes_ -= size;
    list.as_array().push_back(std::move(item));
    return true;
  }

  // Adds as many of `texts` as fit a quarter of the bytes left, and a count of the others.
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
  // Bytes kept back for the warning that a list was cut.
  static constexpr std::size_t kClosingBytes = 150;

  std::size_t bytes_;
};

// A list, and which page of it the caller asks for.
struct Page {
  std::string_view list;  // The list's name in the reply.
  std::size_t total = 0;
  std::function<json::Value(std::size_t)> item;
  std::size_t limit = SIZE_MAX;
  std::string scope;  // Whatever selects the list. Without a scope, no token is given.
  std::string token;
  std::string_view total_name = "total";
  std::string_view sort_key;  // Set by sorted_page().
};

// The page of `entries`, which are sorted by their field `key`. Its token holds the last key shown,
// so entries may come and go between pages. `scope` is the list's name unless given.
Page sorted_page(std::string_view list, json::Array entries, std::string_view key,
                 const std::string& token, std::string_view scope = {});

// Adds to `reply` as much of the page as fits, and next_page_token. Unless the page is a
// sorted_page(), it also adds the total, truncated and warnings.
json::Object with_page(json::Object reply, const Page& page, std::span<const std::string> warnings,
                       std::size_t reply_bytes);

// Adds to `reply` a piece of a long text, of at most `max_characters`, as the fields text,
// total_chars, truncated and next_page_token.
json::Object with_text(json::Object reply, std::string_view text, std::size_t max_characters,
                       const std::string& token, std::size_t reply_bytes);

}  // namespace assay::toolkit
