#include "features/report_sharing/schedules/posts.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/time.h"
#include "features/alerts/delivery.h"
#include "features/report_sharing/files/findings.h"

namespace assay::report_sharing {
namespace {

std::string claims_in_words(std::size_t count) {
  return fmt::format("{} claim{}", count, count == 1 ? "" : "s");
}

}  // namespace

alerts::Rule channel_named(alerts::Alerts& alerts, std::string_view name, const Caller& caller,
                           const CallContext& context) {
  if (caller.role < Role::kAnalyst || !caller.database_role.empty())
    throw Error(ErrorCode::kNotAllowed,
                "Only an analyst or an admin who has no database role may post to an alert's "
                "webhook.",
                "Send the report's link yourself.");
  alerts::Rule rule = alerts.rule(name, context);
  if (!rule.webhook)
    throw Error(ErrorCode::kInvalidArgument, fmt::format("The alert {} has no webhook.", rule.name),
                "Name one whose rule has a webhook.");
  return rule;
}

alerts::Notice notice_of_report(const reports::SavedReport& report, const mcp::Linker& link,
                                std::string key) {
  constexpr std::size_t kMostLines = 5;
  constexpr std::size_t kLineBytes = 500;
  const std::vector<Finding> findings = findings_of(report);
  const auto contradicted =
      static_cast<std::size_t>(std::ranges::count_if(findings, &Finding::is_contradicted));
  const std::size_t unverified = findings.size() - contradicted;
  std::string text =
      fmt::format("The report “{}” (version {}) is ready", report.title, report.version);
  text += contradicted == 0
              ? "."
              : fmt::format(", but the data contradicts {} in it:", claims_in_words(contradicted));
  for (std::size_t at = 0; at < std::min(contradicted, kMostLines); ++at)
    text += "\n• " + abbreviate(findings[at].text, kLineBytes);
  if (unverified > 0)
    text += fmt::format("\n{} could not be verified.", claims_in_words(unverified));
  const json::Array& limitations = report.outcome.at("limitations").as_array();
  for (std::size_t at = 0; at < std::min(limitations.size(), kMostLines); ++at)
    text += "\n" + abbreviate(json::text_of(limitations[at]), kLineBytes);
  const json::Value url = mcp::url_of(link, "/reports/" + report.id);
  text += "\n" + (url.is_null() ? report.id : std::string(json::text_of(url)));
  return {.key = std::move(key),
          .entity = report.first_id,
          .transition = "report",
          .at = unix_milliseconds(),
          .text = alerts::for_slack(text),
          .report = json::Object{{"report_id", report.id},
                                 {"title", report.title},
                                 {"version", report.version},
                                 {"url", url},
                                 {"contradicted", contradicted},
                                 {"unverified", unverified}}};
}

alerts::Notice notice_of_failure(const std::string& report_id, std::string_view text,
                                 std::string key) {
  return {.key = std::move(key),
          .entity = report_id,
          .transition = "report_error",
          .at = unix_milliseconds(),
          .text = alerts::for_slack(text)};
}

}  // namespace assay::report_sharing
