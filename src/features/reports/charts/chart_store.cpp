#include "features/reports/charts/chart_store.h"

#include "base/text.h"
#include "base/time.h"

namespace assay::reports {
namespace {

constexpr std::string_view kPrefix = "chart_";

Chart chart_of(const store::Record& record) {
  Chart chart = Chart::decode(record.text(2));
  chart.id = std::string(kPrefix) + std::to_string(record.integer(0));
  chart.created_at = record.integer(1);
  return chart;
}

}  // namespace

void ChartStore::save(Chart& chart, const Caller& owner) {
  chart =
      chart_of(store_
                   .run_durably("INSERT INTO charts (owner, number, created_at, chart) SELECT $1, "
                                "COALESCE(MAX(number), 0) + 1, $2, $3 "
                                "FROM charts WHERE owner = $1 RETURNING number, created_at, chart",
                                {owner.id, unix_milliseconds(), chart.encode()})
                   .at(0));
}

void ChartStore::remove(const Chart& chart, const Caller& owner) {
  store_.run("DELETE FROM charts WHERE owner = $1 AND number = $2",
             {owner.id, parse_number<std::int64_t>(chart.id.substr(kPrefix.size())).value_or(0)});
}

Chart ChartStore::load(const std::string& id, const Caller& caller) {
  std::string_view digits = id;
  const std::int64_t number =
      consume(digits, kPrefix) ? parse_number<std::int64_t>(digits).value_or(0) : 0;
  const auto found =
      store_.run("SELECT number, created_at, chart FROM charts WHERE owner = $1 AND number = $2",
                 {caller.id, number});
  // A rerun replaces ids by their spelling, and would miss chart_01.
  if (!found.empty() && digits == std::to_string(number)) return chart_of(found.front());
  std::vector<std::string> choices;
  for (const Chart& chart : latest(caller, 12))
    choices.push_back(chart.id + " (" + abbreviate(chart.title) + ")");
  throw Error(ErrorCode::kNotFound, "There is no chart " + abbreviate(id) + ".",
              choices.empty() ? "You have none yet. generate_chart makes one."
                              : "Your latest are " + join(choices, ", ") + ".");
}

std::vector<Chart> ChartStore::latest(const Caller& caller, std::int64_t limit) {
  std::vector<Chart> charts;
  for (const store::Record& record : store_.run("SELECT number, created_at, chart FROM charts "
                                                "WHERE owner = $1 ORDER BY number DESC LIMIT $2",
                                                {caller.id, limit}))
    charts.push_back(chart_of(record));
  return charts;
}

}  // namespace assay::reports
