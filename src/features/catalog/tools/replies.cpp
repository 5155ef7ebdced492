#include "features/catalog/tools/replies.h"

#include <cmath>

#include "base/hash.h"
#include "base/page_token.h"
#include "base/text.h"

namespace assay::catalog {
namespace {

std::size_t start_of(const std::string& scope, const std::string& token, std::size_t total) {
  return std::min(total, parse_number<std::size_t>(read_page_token(scope, token)).value_or(0));
}

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

bool is_date(const Column& column) {
  const std::string type = to_lower(column.type);
  const std::string name = to_lower(column.name);
  return type.find("date") != std::string::npos || type.starts_with("timestamp") ||
         name.ends_with("_at") || name.ends_with("_date") ||
         is_one_of(name, {"date", "day", "week", "month", "timestamp"});
}

bool is_key(const Entry& entry, const Column& column) {
  const std::string name = "_" + to_lower(column.name);
  return name.ends_with("_id") || name.ends_with("_key") ||
         std::ranges::any_of(entry.tests, [&](const Test& test) {
           return test.column == column.name && is_one_of(test.name, {"unique", "relationships"});
         });
}

}  // namespace

mcp::ToolInfo discovery_tool(std::string toolset, std::string name, std::string title,
                             std::string description, mcp::Listing listing) {
  return {.name = std::move(name),
          .title = std::move(title),
          .toolset = std::move(toolset),
          .listing = listing,
          .role = Role::kViewer,
          .risk = mcp::Risk::kReadOnly,
          .description = std::move(description)};
}

bool is_among(std::span<const std::string> names, std::string_view wanted) {
  return std::ranges::any_of(
      names, [&](const std::string& name) { return equals_ignoring_case(name, wanted); });
}

std::string brief(std::string_view prose, std::size_t bytes) {
  std::string line;
  for (const char c : trim(prose)) {
    if (line.size() > bytes + 4) break;
    if (!is_space(c) || !line.ends_with(' ')) line += is_space(c) ? ' ' : c;
  }
  return abbreviate(line, bytes);
}

double rounded(float score) {
  return std::round(double{score} * 1000) / 1000;
}

std::string_view module_of(const Entry& entry) {
  return entry.folders.empty() ? std::string_view() : entry.folders.front();
}

json::Object identify(const Entry& entry) {
  return {{"name", entry.name},
          {"kind", entry.kind_name()},
          {"table", json::string_or_null(entry.table.text())},
          {"source", entry.source}};
}

json::Object describe(const Column& column, std::size_t reply_bytes) {
  return {{"name", column.name},
          {"type", abbreviate(column.type, reply_bytes / 20)},
          {"description", abbreviate(column.description, reply_bytes / 20)}};
}

json::Array matched_columns(const Ranking& ranking, const Hit& hit) {
  const auto columns = ranking.columns_of(hit);
  json::Array names;
  for (const auto& [column, score] : columns) {
    if (names.size() < 3 && score >= columns.front().second / 2) names.emplace_back(column->name);
  }
  return names;
}

std::vector<const Column*> relevant_columns(
    const Entry& entry, std::span<const std::pair<const Column*, float>> matched, std::size_t limit,
    bool fills_up) {
  constexpr std::size_t kMaxKeys = 8;
  std::vector<const Column*> chosen;
  for (const auto& [column, score] : matched.first(std::min(limit, matched.size())))
    chosen.push_back(column);
  const auto add = [&](std::size_t most, const auto& accepts) {
    for (const Column& column : entry.columns) {
      if (chosen.size() < most && accepts(column) && !contains(chosen, &column))
        chosen.push_back(&column);
    }
  };
  const std::size_t with_keys = chosen.size() + kMaxKeys;
  add(with_keys - (kMaxKeys / 2), is_date);
  add(with_keys, [&](const Column& column) { return is_key(entry, column); });
  if (fills_up) add(limit, [](const Column& /*column*/) { return true; });
  return chosen;
}

std::vector<std::string> warnings_of(const Found& found, std::span<const Relative> relatives) {
  std::vector<std::string> warnings = cycle_warnings(*found.catalog, *found.entry, relatives);
  warnings.insert(warnings.end(), found.warnings.begin(), found.warnings.end());
  return warnings;
}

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
  warehouse::Room room(reply_bytes, reply);
  room.add_remarks(reply["warnings"], warnings);
  std::size_t next = first;
  while (next < page.total && next - first < page.limit &&
         room.add(reply[page.list], page.item(next)))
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
  std::size_t room = reply_bytes - std::min(reply_bytes, json::write(reply).size() + 4);
  std::size_t end = first;
  for (std::size_t characters = 0; end < text.size(); ++end) {
    const auto byte = static_cast<unsigned char>(text[end]);
    constexpr std::size_t kLongestEscape = 6;
    if (starts_character(text[end]) && (characters++ == max_characters || room < kLongestEscape))
      break;
    room -= std::min<std::size_t>(room, contains(std::string_view("\"\\\n\t"), text[end]) ? 2
                                        : byte < ' ' ? kLongestEscape
                                                     : 1);
  }
  reply["text"] = text.substr(first, end - first);
  reply["truncated"] = end < text.size();
  reply["next_page_token"] =
      json::string_or_null(end < text.size() ? make_page_token(scope, std::to_string(end)) : "");
  return reply;
}

}  // namespace assay::catalog
