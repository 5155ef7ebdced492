#include "toolkit/paging.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/page_token.h"
#include "base/text.h"

namespace assay::toolkit {
namespace {

std::size_t start_of(const std::string& scope, const std::string& token, std::size_t total) {
  return std::min(total, parse_number<std::size_t>(read_page_token(scope, token)).value_or(0));
}

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

}  // namespace

json::Object with_page(json::Object reply, const Page& page, std::span<const std::string> warnings,
                       std::size_t reply_bytes) {
  // A list that has changed would repeat some entries and skip others.
  const std::string scope = page.scope + std::to_string(page.total);
  const std::size_t first = start_of(scope, page.token, page.total);
  reply[page.list] = json::Array();
  reply[page.total_name] = page.total;
  reply["truncated"] = false;
  if (!page.scope.empty()) reply["next_page_token"] = nullptr;
  reply["warnings"] = json::Array();
  ReplyBudget budget(reply_bytes, reply);
  budget.add_remarks(reply["warnings"], warnings);
  std::size_t next = first;
  while (next < page.total && next - first < page.limit &&
         budget.add(reply[page.list], page.item(next)))
    ++next;
  if (next == page.total) return reply;
  if (next == first && page.limit > 0)
    throw Error(ErrorCode::kTooLarge, "Not one entry fits a reply.",
                "Raise ASSAY_MAX_RESPONSE_BYTES.");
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

json::Object page_of(std::string_view name, json::Array entries, std::string_view key,
                     const std::string& page_token, std::size_t reply_bytes) {
  const std::string after = read_page_token(name, page_token);
  constexpr std::size_t kTokenBytes = 150;
  json::Object reply = {{name, json::Array()}, {"next_page_token", nullptr}};
  ReplyBudget budget(reply_bytes - kTokenBytes, reply);
  std::string last;
  for (json::Value& entry : entries) {
    std::string own(json::text_of(entry.at(key)));
    if (own <= after) continue;
    if (!budget.add(reply[name], std::move(entry))) {
      if (last.empty())
        throw Error(ErrorCode::kTooLarge, "Not one entry fits a reply.",
                    "Raise ASSAY_MAX_RESPONSE_BYTES.");
      reply["next_page_token"] = make_page_token(name, last);
      break;
    }
    last = std::move(own);
  }
  return reply;
}

}  // namespace assay::toolkit
