#include <fmt/core.h>

#include <array>

#include "app/commands.h"
#include "app/demo_report.h"
#include "app/server_process.h"
#include "base/error.h"
#include "base/program.h"
#include "base/terminal.h"
#include "base/text.h"

namespace assay::app {
namespace {

struct Question {
  std::string_view words;
  std::string_view sql;
};

constexpr auto kQuestions = std::to_array<Question>({
    {"Which airports are busiest, and how late do their flights run?",
     "SELECT f.origin, a.city, count() AS departures, round(avg(f.delay), 1) AS "
     "mean_delay_minutes\n"
     "FROM flights AS f JOIN airports AS a ON a.iata = f.origin\n"
     "GROUP BY f.origin, a.city ORDER BY departures DESC LIMIT 5"},
    {"When in the day is a flight least likely to be over 15 minutes late?",
     "SELECT intDiv(toHour(date), 4) * 4 AS from_hour, count() AS departures,\n"
     "       round(100 * avg(delay > 15), 1) AS late_percent\n"
     "FROM flights GROUP BY from_hour ORDER BY from_hour"},
    {"Which day was the worst?",
     "SELECT toDate(date) AS day, count() AS departures, round(avg(delay), 1) AS "
     "mean_delay_minutes\n"
     "FROM flights GROUP BY day HAVING departures > 1000 ORDER BY mean_delay_minutes DESC LIMIT 3"},
});

constexpr std::string_view kDraft =
    "ORD had the most departures, about 166k. Its mean delay was lower than DFW's.";

constexpr std::string_view kMetricQuestion =
    R"({"metrics": ["flights.on_time_percent", "flights.departures"], "dimensions": ["airports.state"],
 "filters": [{"field": "flights.departures", "op": ">", "value": 150000}],
 "order_by": ["-flights.on_time_percent"]})";

constexpr auto kForbidden =
    std::to_array<std::string_view>({"DROP TABLE flights", "SELECT * FROM file('notes.csv')"});

void print_indented(std::string_view text) {
  fmt::print("    {}\n\n",
             replace_all(text.substr(0, text.find_last_not_of('\n') + 1), "\n", "\n    "));
}

json::Object succeed(ServerProcess& server, std::string_view tool, json::Object arguments) {
  json::Object result = server.call(tool, std::move(arguments));
  if (const json::Value* error = result.if_contains("error")) {
    throw Error(ErrorCode::kUnavailable,
                fmt::format("{} failed: {}", tool, json::text_of(error->at("message"))),
                std::string(json::text_of(error->at("hint"))));
  }
  return result;
}

json::Object only(const json::Object& result, std::initializer_list<std::string_view> keys) {
  json::Object kept;
  for (const std::string_view key : keys) kept[key] = result.at(key);
  return kept;
}

void tour(ServerProcess& server) {
  fmt::print("What data is there? (list_tables)\n\n");
  print_indented(format_result(only(succeed(server, "list_tables", {}), {"tables"})));

  json::Object answer;
  for (const Question& question : kQuestions) {
    fmt::print("{} (execute_query)\n\n", question.words);
    print_indented(question.sql);
    answer = succeed(server, "execute_query", {{"sql", question.sql}});
    print_indented(format_result(answer));
  }

  fmt::print("An assistant gets a ranking wrong. Is it caught? (check_text)\n\n");
  print_indented(kDraft);
  const json::Object checked = succeed(server, "check_text", {{"text", kDraft}});
  for (const json::Value& claim : checked.at("unverified").as_array()) {
    print_indented(fmt::format("{}: \"{}\". {}", json::text_of(claim.at("verdict")),
                               json::text_of(claim.at("text")), json::text_of(claim.at("reason"))));
  }

  fmt::print("Which states' flights are on time, as the team defines that? (query_metrics)\n\n");
  const json::Object question = json::parse(kMetricQuestion).as_object();
  print_indented(kMetricQuestion);
  answer = succeed(server, "query_metrics", question);
  print_indented(format_result(only(answer, {"columns", "types", "rows", "row_count", "truncated",
                                             "elapsed_seconds", "result_id", "warnings"})));

  fmt::print("Where did those last numbers come from? (get_result)\n\n");
  const json::Object receipt =
      succeed(server, "get_result", {{"result_id", answer.at("result_id")}});
  print_indented(
      format_result(only(receipt, {"result_id", "created_at", "tables", "sha256", "sql"})));

  fmt::print("Can an assistant change the data, or read other files?\n\n");
  for (const std::string_view sql : kForbidden) {
    const json::Value error = server.call("execute_query", {{"sql", sql}})["error"];
    if (error.is_null()) throw Error(ErrorCode::kInternal, fmt::format("{} was not refused.", sql));
    print_indented(fmt::format("{}\n{}: {}", sql, json::text_of(error.at("code")),
                               json::text_of(error.at("message"))));
  }
}

}  // namespace

int run_demo(const Configuration& configuration) {
  fmt::print(
      "assay demo: three million US flights from January to June 2001, asked about over MCP.\n"
      "Data: US Bureau of Transportation Statistics (flights) and Federal Aviation Administration\n"
      "(airports), as packaged by vega-datasets.\n\n");
  std::vector<std::string> command = {program_path(), "demo", "--serve"};
  const std::string connect_line = claude_code_line(command);
  command.push_back("--home=" + configuration.settings().home.string());
  ServerProcess server(command);
  tour(server);
  fmt::print(
      "For your own files, run `assay connect claude-code FOLDER`. To let Claude ask about these "
      "flights:\n\n{}\n",
      connect_line);
  const json::Object report = write_demo_report(std::bind_front(succeed, std::ref(server)));
  fmt::print("\nA report in which each figure opens its receipt. Open it in a browser:\n\n{}\n",
             json::text_of(report.at("path")));
  return 0;
}

}  // namespace assay::app
