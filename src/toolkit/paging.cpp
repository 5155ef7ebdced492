#include "toolkit/paging.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/page_token.h"
#include "base/text.h"

namespace assay::toolkit {
namespace {

std::size_t start_of(const std::string& scope, const std::string& token, std::size_t total) {
  return std::min(total, parse_number<std::size_t>(read_page_token(scope, token)).value_or(0));
}

// The bytes kept back for a token that holds a key: enough for any name that is likely.
std::size_t key_token_bytes(std::size_t reply_bytes) {
  return std::clamp<std::size_t>(reply_bytes / 10, 150, 520);
}

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

}  // namespace

Page sorted_page(std::string_view list, json::Array entries, std::string_view key,
                 const std::string& token, std::string_view scope) {
  Page page{.list = list, .scope = std::string(scope.empty() ? list : scope), .sort_key = key};
  const std::string after = read_page_token(page.scope, token);
  json::Array rest;
  for (json::Value& entry : entries) {
    if (json::text_of(entry.at(key)) > after) rest.push_back(std::move(entry));
  }
  page.total = rest.size();
  page.item = [rest = std::move(rest)](std::size_t at) { return rest[at]; };
  return page;
}

json::Object with_page(json::Object reply, const Page& page, std::span<const std::string> warnings,
                       std::size_t reply_bytes) {
  const bool is_by_position = page.sort_key.empty();
  // By position, a list that has changed would repeat some entries and skip others.
  const std::string scope = is_by_position ? page.scope + std::to_string(page.total) : page.scope;
  const std::size_t first = start_of(scope, page.token, page.total);
  reply[page.list] = json::Array();
  if (is_by_position) {
    reply[page.total_name] = page.total;
    reply["truncated"] = false;
  }
  if (!page.scope.empty()) reply["next_page_token"] = nullptr;
  if (is_by_position) reply["warnings"] = json::Array();
  ReplyBudget budget(is_by_position ? reply_bytes : reply_bytes - key_token_bytes(reply_bytes),
                     reply);
  if (is_by_position) budget.add_remarks(reply["warnings"], warnings);
  std::size_t next = first;
  while (next < page.total && next - first < page.limit &&
         budget.add(reply[page.list], page.item(next)))
    ++next;
  if (next == page.total) return reply;
  if (next == first && page.limit > 0)
    throw Error(ErrorCode::kTooLarge, "Not one entry fits a reply.",
                "Raise ASSAY_MAX_RESPONSE_BYTES.");
  if (!is_by_position) {
    const json::Value last = page.item(next - 1);
    reply["next_page_token"] = make_page_token(scope, json::text_of(last.at(page.sort_key)));
    return reply;
  }
  reply["truncated"] = true;
  if (!page.scope.empty()) reply["next_page_token"] = make_page_token(scope, std::to_string(next));
  if (next - first < page.limit)
    reply["warnings"].as_array().emplace_back(
        fmt::format("{} more did not fit this reply.", page.total - next));
  return reply;
}

json::Object with_text(json::Object reply, std::string_view text, std::size_t max_characters,
                       const std::string& token, std::size_t reply_bytes) {
  // A token is for one text, and not for what it has since become.
  const std::string scope = sha256(text);
  const std::size_t first = start_of(scope, token, text.size());
  reply.insert({{"text", ""},
                {"total_chars", std::ranges::count_if(text, starts_character)},
                {"truncated", false},
                {"next_page_token", make_page_token(scope, std::to_string(text.size()))}});
  std::size_t budget = reply_bytes - std::min(reply_bytes, json::write(reply).size() + 4);
  std::size_t end = first;
  for (std::size_t characters = 0; end < text.size(); ++end) {
    const auto byte = static_cast<unsigned char>(text[end]);
    constexpr std::size_t kLongestEscape = 6;
    if (starts_character(text[end]) && (characters++ == max_characters || budget < kLongestEscape))
      break;
    budget -= std::min<std::size_t>(budget, contains(std::string_view("\"\\\n\t"), text[end]) ? 2
                                            : byte < ' ' ? kLongestEscape
                                                         : 1);
  }
  reply["text"] = text.substr(first, end - first);
  reply["truncated"] = end < text.size();
  reply["next_page_token"] =
      json::string_or_null(end < text.size() ? make_page_token(scope, std::to_string(end)) : "");
  return reply;
}

}  // namespace assay::toolkit
