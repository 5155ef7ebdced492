#include "features/alerts/delivery.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/result_table.h"

namespace assay::alerts {
namespace {

constexpr double kWebhookSeconds = 10;

std::string for_log(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](char c) { return is_ascii(c) && c < ' '; }, ' ');
  return line;
}

// One pass, so that an entity whose name holds braces stays text.
std::string fill(std::string_view pattern, const std::map<std::string_view, std::string>& values,
                 std::string (*escape)(std::string_view)) {
  std::string text;
  while (!pattern.empty()) {
    const auto found = std::ranges::find_if(
        values, [&](const auto& each) { return pattern.starts_with(each.first); });
    text += found == values.end() ? std::string(1, pattern.front()) : escape(found->second);
    pattern.remove_prefix(found == values.end() ? 1 : found->first.size());
  }
  return text;
}

std::string message_of(const Rule& rule, const Notice& notice,
                       std::string (*escape)(std::string_view)) {
  std::string pattern = rule.message;
  if (notice.transition == "error") {
    pattern = "The alert {rule} cannot be checked. {detail}";
  } else if (pattern.empty() || notice.transition == "exit_fail") {
    const bool has_recovered = notice.transition == "exit_fail";
    pattern = fmt::format(
        "The alert {{rule}} {}{}{}.{}", has_recovered ? "has recovered" : "is failing",
        notice.entity.empty() ? "" : " for {entity}", notice.score.is_null() ? "" : ", at {score}",
        has_recovered || rule.description.empty() ? "" : " {description}");
  }
  return fill(pattern,
              {{"{rule}", rule.name},
               {"{entity}", abbreviate(notice.entity, 500)},
               {"{transition}", notice.transition},
               {"{score}", abbreviate(warehouse::label_of(notice.score), 500)},
               {"{description}", rule.description},
               {"{result_id}", notice.result_id},
               {"{detail}", notice.detail}},
              escape);
}

// The status, and the header Retry-After.
std::pair<long, std::string> post(const http::Address& address, const Notice& notice,
                                  const json::Object& payload, const CallContext& context) {
  http::Request request = address.request();
  request.is_get = false;
  request.content_type = "application/json";
  request.headers.push_back("Idempotency-Key: " + notice.key);
  request.body = json::write(payload);
  http::Connection connection(address.server);
  connection.start(std::move(request));
  try {
    connection.read(context.with_timeout(kWebhookSeconds));
  } catch (const Error& error) {
    // The status is the answer, whether or not a body follows.
    if (error.code() == ErrorCode::kCancelled || connection.status() < 200) throw;
  }
  return {connection.status(), connection.header("Retry-After")};
}

}  // namespace

std::string for_slack(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string text_of(const Rule& rule, const Notice& notice) {
  return message_of(rule, notice, rule.webhook ? for_slack : for_log);
}

Delivery deliver(const Rule& rule, const Notice& notice, const CallContext& context) {
  using enum Delivery::Outcome;
  if (!rule.webhook) {
    log::warn(notice.text);
    return {kDone, notice.text};
  }
  json::Object payload = {{"text", notice.text},
                          {"rule", rule.name},
                          {"entity", notice.entity},
                          {"transition", notice.transition},
                          {"score", notice.score},
                          {"at", format_instant(notice.at)},
                          {"result_id", json::string_or_null(notice.result_id)},
                          {"idempotency_key", notice.key}};
  if (!notice.report.is_null()) payload["report"] = notice.report;
  const std::string& host = rule.webhook->server.host;
  try {
    const auto [status, retry_after] = post(*rule.webhook, notice, payload, context);
    const Delivery::Outcome outcome = status / 100 == 2                    ? kDone
                                      : status == 429                      ? kUnreachable
                                      : status / 100 == 5 || status == 408 ? kFailed
                                                                           : kRefused;
    return {outcome, fmt::format("{} answered with HTTP {}.", host, status),
            parse_number<std::uint16_t>(retry_after).value_or(0)};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return {kUnreachable, error.code() == ErrorCode::kTimeout
                              ? fmt::format("{} gave no answer in {} s.", host, kWebhookSeconds)
                              : error.what()};
  }
}

}  // namespace assay::alerts
