#include "app/demo_report.h"

#include "base/content/text_folder.h"
#include "base/text.h"

namespace assay::app {
namespace {

constexpr std::string_view kTotals =
    "SELECT count() AS departures, avg(delay > 15) AS late_share, round(avg(delay), 1) AS "
    "mean_delay,\n"
    "       quantileExact(0.5)(delay) AS median_delay, round(corr(distance, delay), 3) AS "
    "distance_correlation\nFROM flights";

// content/demo_report.md has <name> for each one's chart, and <name_result> for its result.
constexpr std::string_view kCharts = R"json({
  "hours": {"chart_type": "bar", "title": "Percent of flights over 15 minutes late, by hour of departure",
    "sql": "SELECT formatDateTime(date, '%H:00') AS hour, round(100 * avg(delay > 15), 1) AS late_percent\nFROM flights WHERE toHour(date) >= 5 GROUP BY hour ORDER BY hour"},
  "days": {"chart_type": "line", "title": "Mean delay in minutes, by day",
    "sql": "SELECT toDate(date) AS day, round(avg(delay), 1) AS mean_delay\nFROM flights GROUP BY day HAVING count() > 1000 ORDER BY mean_delay DESC"},
  "week": {"chart_type": "heatmap", "title": "Percent late, by weekday and month",
    "sql": "SELECT formatDateTime(any(date), '%a') AS weekday, formatDateTime(any(date), '%b') AS month,\n       round(100 * avg(delay > 15), 1) AS late_percent\nFROM flights WHERE date < '2001-07-01'\nGROUP BY toMonth(date), toDayOfWeek(date) ORDER BY toMonth(date), toDayOfWeek(date)"},
  "airports": {"chart_type": "bar", "title": "Percent late at the twelve busiest airports",
    "sql": "SELECT origin, late_percent FROM (\n  SELECT origin, round(100 * avg(delay > 15), 1) AS late_percent\n  FROM flights GROUP BY origin ORDER BY count() DESC LIMIT 12)\nORDER BY late_percent DESC, origin"}
})json";

}  // namespace

json::Object write_demo_report(
    const std::function<json::Object(std::string_view, json::Object)>& call) {
  for (const char* table : {"flights", "airports"}) call("describe_table", {{"table", table}});
  const std::string totals(call("execute_query", {{"sql", kTotals}}).at("result_id").as_string());
  std::string markdown = replace_all(content("demo_report.md"), "<totals_result>", totals);
  const json::Value charts = json::parse(kCharts);
  for (const auto& [name, arguments] : charts.as_object()) {
    const json::Object chart = call("generate_chart", arguments.as_object());
    markdown =
        replace_all(markdown, "<" + std::string(name) + ">", json::text_of(chart.at("chart_id")));
    markdown = replace_all(markdown, "<" + std::string(name) + "_result>",
                           json::text_of(chart.at("result_id")));
  }
  const auto card = [&](const char* label, const char* cell, const char* hint) {
    return json::Object{
        {"label", label}, {"value", "{{value:" + totals + " " + cell + "}}"}, {"hint", hint}};
  };
  return call(
      "generate_report",
      {{"title", "To arrive on time, fly in the morning"},
       {"subtitle", "Delays on US domestic flights, January to June 2001"},
       {"summary_numbers",
        json::Array{card("Flights", "departures format=compact", "in six months"),
                    card("Late", "late_share format=percent", "by over a quarter of an hour"),
                    card("Mean delay", "mean_delay", "minutes"),
                    card("Median delay", "median_delay", "minutes")}},
       {"content_markdown", markdown}});
}

}  // namespace assay::app
