#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/terminal.h"
#include "base/text.h"
#include "features/reports/figures/drift.h"
#include "features/reports/module.h"
#include "query/warehouse/computed.h"

namespace assay::app {
namespace {

// A file may come from anyone, so its SQL takes the same guarded, audited road as any other.
std::vector<std::string> run_again(const toolkit::Services& services, const json::Object& page,
                                   const std::string& id, std::int64_t max_rows) {
  // On another source, every figure would seem to have moved.
  services.warehouse.check_own(services.warehouse.receipts().origins(id), "The result " + id);
  const json::Value& then = page.at("results").at(id);
  const json::Object arguments = {
      {"sql", then.at("sql")},
      {"params", then.at("params")},
      {"source", then.at("source")},
      {"database", then.at("database")},
      {"max_rows", then.at("truncated") == true ? then.at("row_count") : json::Value(max_rows)}};
  const mcp::Outcome outcome =
      services.dispatcher.call("execute_query", arguments, {Caller::local(), "cli"}, {}, "verify");
  if (outcome.error) throw Error(*outcome.error);
  reports::Tables tables(services.warehouse, Caller::local(), {});
  const json::Array* before = json::member(then, "rows").if_array();
  try {
    if (before == nullptr) before = &tables.get(id).rows();
  } catch (const Error& error) {
    // Another machine's report.
    if (error.code() != ErrorCode::kNotFound) throw;
  }
  return reports::what_moved(
      page, id, before,
      tables.get(std::string(json::parse(outcome.json).at("result_id").as_string())));
}

}  // namespace

int run_verify(const Configuration& configuration, const std::string& reference) {
  Runtime runtime(configuration);
  const toolkit::Services& services = runtime.services();
  const bool is_file = reference.find_first_of("./") != std::string::npos;
  const json::Object page = is_file ? reports::data_of_file(read_file(reference))
                                    : configuration.modules()
                                          .get<reports::Module>()
                                          .context()
                                          .reports.load(reference, Caller::local())
                                          .data;
  const json::Object& results = page.at("results").as_object();
  fmt::print("{}\n\n", printable(json::text_of(page.at("title"))));
  std::map<std::string, std::size_t> counts;
  for (const auto& [id, result] : results) {
    std::string verdict = "failed";
    std::vector<std::string> lines;
    try {
      if (json::text_of(result.at("sql")).starts_with(warehouse::kChainMark)) {
        verdict = "left";
        lines = {"It was read from a chain. To check it, call the tool that it names again."};
      } else if (warehouse::computation_of(json::text_of(result.at("sql"))).empty()) {
        lines = run_again(services, page, id, services.settings.max_rows);
        verdict = lines.empty() ? "same" : "moved";
      } else {
        verdict = "left";
        lines = {
            "It was computed from a query's rows. To check it, call the tool that it names again."};
      }
    } catch (const Error& error) {
      lines = {error.with_hint()};
    }
    ++counts[verdict];
    fmt::print("{:7}{}  {}\n", verdict, printable(id),
               printable(abbreviate(replace_all(json::text_of(result.at("sql")), "\n", " "), 70)));
    for (const std::string& line : lines) fmt::print("       {}\n", printable(line));
  }
  fmt::print("\n{} the same, {} moved, {} could not be run.\n", counts["same"], counts["moved"],
             counts["failed"]);
  if (counts["left"] > 0) fmt::print("{} computed, and not checked.\n", counts["left"]);
  const bool is_edited = json::member(page, "is_edited") == true;
  if (is_edited)
    fmt::print("The file's text was edited after it was made, so it may show other figures.\n");
  return counts["moved"] + counts["failed"] == 0 && !is_edited ? 0 : 1;
}

}  // namespace assay::app
