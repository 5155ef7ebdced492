#include "features/operations/activity_tool.h"

#include <fmt/core.h>

#include "base/caller_id.h"
#include "base/error.h"
#include "base/page_token.h"
#include "base/text.h"
#include "base/time.h"
#include "platform/journal/lines.h"
#include "query/warehouse/kept_policy.h"

namespace assay::operations {
namespace {

constexpr std::int64_t kDay = kSecondsPerDay * 1000;

struct Arguments {
  std::string caller;
  std::string tool;
  std::string table;
  std::string text;
  std::string status;
  std::string since;
  std::string until;
  std::int64_t limit = 50;
  std::string page_token;
};

std::optional<std::int64_t> read_age(std::string_view text) {
  const auto count = parse_number<std::int32_t>(consume_digits(text));
  const std::string unit = to_lower(trim(text));
  if (!count || !is_one_of(unit, {"m", "h", "d"})) return std::nullopt;
  return *count * (unit == "d" ? kDay : kDay / 24 / (unit == "m" ? 60 : 1));
}

std::int64_t read_bound(std::string_view name, std::string_view text, std::int64_t now) {
  if (const auto age = read_age(trim(text))) return std::max<std::int64_t>(0, now - *age);
  if (const auto instant = journal::read_instant(trim(text), name == "until")) return *instant;
  throw Error(
      ErrorCode::kInvalidArgument, fmt::format("{} is no time: {}.", name, abbreviate(text)),
      "Give one like 2026-03-01, 2026-03-01T14:30:00Z, or 30m, 12h or 7d for that long ago.");
}

// "ana" finds "token:ana", and "orders" finds "shop.orders".
bool is_named(std::string_view whole, std::string_view wanted, char separator) {
  return equals_ignoring_case(whole, wanted) ||
         equals_ignoring_case(whole.substr(whole.find(separator) + 1), wanted);
}

bool reads_table(const json::Value& entry, std::string_view wanted) {
  const auto any = [&](std::string_view key, const auto& test) {
    const json::Array* items = json::member(entry, key).if_array();
    return items != nullptr && std::ranges::any_of(*items, test);
  };
  return any("tables",
             [&](const json::Value& table) {
               return is_named(json::text_of(table), wanted, '.');
             }) ||
         any("statements", [&](const json::Value& part) { return reads_table(part, wanted); });
}

bool has_text(const json::Value& value, std::string_view lower) {
  if (const json::Object* object = value.if_object())
    return std::ranges::any_of(*object,
                               [&](const auto& at) { return has_text(at.value(), lower); });
  if (const json::Array* array = value.if_array())
    return std::ranges::any_of(*array, [&](const auto& item) { return has_text(item, lower); });
  return to_lower(json::text_of(value)).find(lower) != std::string::npos;
}

bool matches(const json::Value& entry, const Arguments& given) {
  const auto text = [&](std::string_view key) { return json::text_of(json::member(entry, key)); };
  return (given.caller.empty() || is_named(text("caller"), given.caller, ':') ||
          is_named(text("account"), given.caller, ':') ||
          equals_ignoring_case(text("label"), given.caller)) &&
         (given.tool.empty() || equals_ignoring_case(text("tool_name"), given.tool)) &&
         (given.status.empty() ||
          json::member(entry, "success") == equals_ignoring_case(given.status, "ok")) &&
         (given.table.empty() || reads_table(entry, given.table)) &&
         (given.text.empty() || has_text(entry, to_lower(given.text)));
}

// Returns whether anything was cut.
bool fit(json::Object& entry, std::size_t bytes) {
  entry.erase("arg_hash");
  entry.erase("result_hash");
  if (json::write(entry).size() <= bytes) return false;
  for (auto& field : entry) {
    json::Value& value = field.value();
    const std::string text =
        value.is_string() ? std::string(json::text_of(value)) : json::write(value);
    if (text.size() > bytes / 8) value = abbreviate(text, bytes / 8);
  }
  return true;
}

// What a policy leaves of the log for one reader.
struct Screen {
  // False for a line that is not for the reader.
  bool apply(json::Value& entry) const {
    if (!only_caller.empty() && json::text_of(json::member(entry, "caller")) != only_caller)
      return false;
    const std::string_view error = json::text_of(json::member(entry, "error"));
    if (hides_messages && !error.empty())
      entry.at("error") = std::string(error.substr(0, error.find(':')));
    return true;
  }

  bool hides_messages = false;  // An engine's message may quote a value.
  std::string only_caller;      // Those who see more may have typed what they saw.
};

// The bounds are fixed on the first page, so that later calls do not shift the next ones.
struct Position {
  std::int64_t now = unix_milliseconds();
  std::int64_t skipped = 0;
};

json::Object search(journal::Journal& journal, const Arguments& given, const Screen& screen,
                    std::size_t reply_bytes, const CallContext& context) {
  if (!is_one_of(to_lower(given.status), {"", "ok", "error"}))
    throw Error(ErrorCode::kInvalidArgument, "status must be ok or error.", "Or leave it out.");
  const std::string scope = json::write(json::Array{
      given.caller, given.tool, given.table, given.text, given.status, given.since, given.until});
  Position position;
  if (const auto parts = split(read_page_token(scope, given.page_token), ' '); parts.size() == 2)
    position = {parse_number<std::int64_t>(parts[0]).value_or(0),
                parse_number<std::int64_t>(parts[1]).value_or(0)};

  const std::int64_t until =
      std::min(position.now,
               given.until.empty() ? position.now : read_bound("until", given.until, position.now));

  const std::int64_t since =
      given.since.empty() ? until - (7 * kDay) : read_bound("since", given.since, position.now);

  constexpr std::size_t kEnvelopeBytes = 400;
  std::size_t used = kEnvelopeBytes;
  std::int64_t seen = 0;
  bool has_more = false;
  bool is_cut = false;
  json::Array calls;
  journal.read(since, until, [&](std::string_view line) {
    context.check();
    json::Value entry = journal::entry_of(line);
    const auto at = journal::time_of(entry);
    if (!at || *at < since || *at > until || !screen.apply(entry) || !matches(entry, given) ||
        ++seen <= position.skipped)
      return true;
    const bool cuts = fit(entry.as_object(), reply_bytes / 4);
    used += json::write(entry).size() + 1;
    has_more = std::ssize(calls) == given.limit || (used > reply_bytes && !calls.empty());
    if (has_more) return false;
    is_cut = is_cut || cuts;
    calls.push_back(std::move(entry));
    return true;
  });
  const std::string next = fmt::format("{} {}", position.now, position.skipped + std::ssize(calls));
  return {
      {"calls", std::move(calls)},
      {"since", format_instant(since)},
      {"until", format_instant(until)},
      {"truncated", is_cut},
      {"warnings", is_cut ? json::Array(1, "Long values were cut. The audit log has them whole.")
                          : json::Array()},
      {"next_page_token", json::string_or_null(has_more ? make_page_token(scope, next) : "")}};
}

}  // namespace

mcp::Tool activity_tool(journal::Journal& journal, const warehouse::Warehouse& warehouse) {
  using A = mcp::Argument<Arguments>;
  return mcp::make_tool<Arguments>(
      {.name = "search_activity",
       .title = "Search who asked what",
       .toolset = "admin",
       .role = Role::kAdmin,
       .risk = mcp::Risk::kReadOnly,
       .description = "Search the audit log of every caller's tool calls, newest first: who ran "
                      "which SQL on which tables, when, and how it ended.",
       .example = R"({"table": "flights", "since": "12h"})"},
      {A("caller", &Arguments::caller, "A token's name, a user, or an owner label."),
       A("tool", &Arguments::tool, "A tool's name."),
       A("table", &Arguments::table, "A table that was read."),
       A("text", &Arguments::text, "Text in any field, such as the SQL or a request id."),
       A("status", &Arguments::status, "ok or error."),
       A("since", &Arguments::since,
         "A date or time, in UTC by default, or an age such as 12h. Unset, a week before until."),
       A("until", &Arguments::until, "The same. A date includes its whole day."),
       A("limit", &Arguments::limit, "Most calls.").between(1, 1000),
       A("page_token", &Arguments::page_token, "The next_page_token of the previous page.")},
      [&journal, &warehouse](const Arguments& given, mcp::Call& call) {
        const Screen screen{
            !warehouse::view_key(warehouse, call.context).empty(),
            warehouse::has_common_view(warehouse, call.context) ? "" : caller_name(call.caller.id)};
        try {
          return search(journal, given, screen, warehouse.limits().reply_bytes,
                        warehouse.timed(call.context));
        } catch (const Error& error) {
          if (error.code() != ErrorCode::kTimeout) throw;
          throw Error(error.code(), "The search was stopped at its time limit.",
                      "Bring since and until closer together.");
        }
      });
}

}  // namespace assay::operations
