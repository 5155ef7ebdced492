#include <fmt/core.h>

#include "app/commands.h"
#include "app/runtime.h"
#include "base/terminal.h"
#include "base/text.h"
#include "features/reports/figures/drift.h"
#include "features/reports/figures/recheck.h"
#include "features/reports/module.h"
#include "query/warehouse/computed.h"
#include "query/warehouse/inputs.h"

namespace assay::app {
namespace {

using reports::Recheck;

// A file may come from anyone, so its SQL takes the same guarded, audited road as any other.
Recheck run_again(const toolkit::Services& services, const json::Object& page,
                  const std::string& id, std::int64_t max_rows) {
  // On another source, every figure would seem to have moved.
  services.warehouse.check_own(services.warehouse.receipts().origins(id), "The result " + id);
  const json::Value& then = page.at("results").at(id);
  json::Object arguments = {
      {"sql", then.at("sql")},
      {"params", then.at("params")},
      {"source", then.at("source")},
      {"database", then.at("database")},
      {"max_rows", then.at("truncated") == true ? then.at("row_count") : json::Value(max_rows)}};
  if (const json::Object* inputs = json::member(then, "using").if_object())
    arguments["using"] = warehouse::to_fetch_again(*inputs);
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
  const warehouse::ResultTable& now =
      tables.get(std::string(json::parse(outcome.json).at("result_id").as_string()));
  return reports::judge_recheck(services.warehouse, now.receipt(),
                                reports::what_moved(page, id, before, now));
}

Recheck check_result(const toolkit::Services& services, const json::Object& page,
                     const std::string& id) {
  const std::string_view sql = json::text_of(page.at("results").at(id).at("sql"));
  if (sql.starts_with(warehouse::kChainMark))
    return {"left", {"It was read from a chain. To check it, call the tool that it names again."}};
  if (!warehouse::computation_of(sql).empty()) {
    return {
        "left",
        {"It was computed from a query's rows. To check it, call the tool that it names again."}};
  }
  try {
    return run_again(services, page, id, services.settings.max_rows);
  } catch (const Error& error) {
    return {"failed", {error.with_hint()}};
  }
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
    const auto [verdict, lines] = check_result(services, page, id);
    ++counts[verdict];
    fmt::print("{:7}{}  {}\n", verdict, printable(id),
               printable(abbreviate(replace_all(json::text_of(result.at("sql")), "\n", " "), 70)));
    for (const std::string& line : lines) fmt::print("       {}\n", printable(line));
  }
  fmt::print("\n{} the same, {} moved, {} could not be run.\n", counts["same"], counts["moved"],
             counts["failed"]);
  if (counts["stale"] > 0)
    fmt::print("{} from a copy whose files have changed.\n", counts["stale"]);
  if (counts["copy"] > 0)
    fmt::print("{} from a copy whose source was not checked.\n", counts["copy"]);
  if (counts["left"] > 0) fmt::print("{} computed, and not checked.\n", counts["left"]);
  const bool is_edited = json::member(page, "is_edited") == true;
  if (is_edited)
    fmt::print("The file's text was edited after it was made, so it may show other figures.\n");
  return counts["moved"] + counts["stale"] + counts["failed"] == 0 && !is_edited ? 0 : 1;
}

}  // namespace assay::app
