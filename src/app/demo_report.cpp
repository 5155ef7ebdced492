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

}  // namespace

json::Object write_demo_report(
    const std::function<json::Object(std::string_view, json::Object)>& call) {
  for (const char* table : {"flights", "airports"}) call("describe_table", {{"table", table}});
  const std::string totals(call("execute_query", {{"sql", kTotals}}).at("result_id").as_string());
  std::string markdown = replace_all(content("demo_report.md"), "<totals_result>", totals);
  // The text has <name> for each chart, and <name_result> for its result.
  const json::Value charts = json::parse(content("demo_charts.json"));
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
  return call("generate_report",
              {{"title", "To arrive on time, fly in the morning"},
               {"subtitle", "Delays on US domestic flights, January to June 2001"},
               {"summary_numbers",
                json::Array{card("Flights", "departures format=compact", "in six months"),
                            card("Late", "late_share format=percent", "by over 15 minutes"),
                            card("Mean delay", "mean_delay", "minutes"),
                            card("Median delay", "median_delay", "minutes")}},
               {"content_markdown", markdown}});
}

}  // namespace assay::app
