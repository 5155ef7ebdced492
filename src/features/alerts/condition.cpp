#include "features/alerts/condition.h"

#include <fmt/core.h>
#include "features/sql_metrics/arithmetic.h"
#include "query/warehouse/grouping.h"

namespace assay::alerts {
namespace {

constexpr const char* kFailing = "assay_is_failing";

Error unreadable(const std::string& cause, std::string hint) {
  return {ErrorCode::kInvalidArgument, "The condition " + cause + ".", std::move(hint)};
}

// Nothing for NULL and NaN.
std::optional<std::strong_ordering> compare(const json::Value& score, const Decimal& other) {
  if (score == "Infinity") return std::strong_ordering::greater;
  if (score == "-Infinity") return std::strong_ordering::less;
  if (const std::optional<Decimal> number = warehouse::number_in(score))
    return sql_metrics::order_of(*number, other);
  return std::nullopt;
}

std::optional<bool> crosses(const Condition& condition, const json::Value& score) {
  const auto order = compare(score, condition.threshold.value_or(Decimal()));
  if (!order && !score.is_null() && score != "NaN")
    throw unreadable("gives a score that is no number", "Cast it, or use expr.");
  if (!order) return std::nullopt;
  if (std::is_eq(*order)) return condition.compare.ends_with('e');
  return std::is_gt(*order) == condition.compare.starts_with('g');
}

std::optional<bool> status_fails(const json::Value& status) {
  if (status.is_null()) return std::nullopt;
  const std::string word = to_lower(trim(warehouse::label_of(status)));
  if (!is_one_of(word, {"fail", "pass", "ok"}))
    throw unreadable("gives the status " + abbreviate(word), "A status must be pass or fail.");
  return word == "fail";
}

// An entity fails if any of its rows does. A NULL counts only where there is nothing else.
void add(EntityResults& results, const Condition& condition, const std::string& key,
         EntityResult result) {
  const auto [known, is_new] = results.try_emplace(key, result);
  if (is_new) return;
  const auto rank = [](const EntityResult& each) {
    return each.is_failing ? (*each.is_failing ? 2 : 1) : 0;
  };
  if (rank(result) > rank(known->second) ||
      (rank(result) == rank(known->second) &&
       is_worse(condition, result.score, known->second.score)))
    known->second = std::move(result);
}

void check_whole(const warehouse::ResultTable& rows) {
  warehouse::require_every_group(rows.receipt(), "to count them as passing");
  if (!rows.receipt().truncated) return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("The condition gives more than {} rows, or cells too long to keep.",
                          kMaxEntities),
              "Select only the entities that fail: those that are left out count as passing.");
}

warehouse::ResultTable run_sql(const Condition& condition, warehouse::QuerySession& session) {
  warehouse::QueryRequest request{condition.sql, condition.source, condition.database,
                                  condition.params};
  request.lifts_row_ceiling = request.defers_receipt = true;
  if (!condition.expr.empty()) {
    const engine::Dialect& dialect = session.warehouse().source(condition.source).engine->dialect();
    request.sql = fmt::format("SELECT *, ({}) AS {} FROM ({}) AS entities",
                              sql::SqlText(condition.expr, dialect).statement(), kFailing,
                              sql::SqlText(condition.sql, dialect).statement());
  }
  return session.run(std::move(request), kMaxEntities);
}

ConditionResult look_at_sql(const Condition& condition, bool is_aggregate,
                            warehouse::QuerySession& session) {
  ConditionResult evaluated{.rows = run_sql(condition, session)};
  const warehouse::ResultTable& rows = evaluated.rows;
  check_whole(rows);
  const auto key = rows.find_column("entity_key");
  const auto score = rows.find_column("score");
  const auto status = rows.find_column("status");
  const auto failing = condition.expr.empty() ? std::nullopt : rows.find_column(kFailing);
  const bool has_threshold = condition.threshold.has_value();
  if (has_threshold && !score)
    throw unreadable("has a threshold, and no column score", "Name the column to compare score.");
  if (!failing && !status && !has_threshold && !(score && condition.may_lack_test))
    throw unreadable("cannot fail",
                     "Give expr, a column status, or a column score and a threshold.");
  if (!key && !is_aggregate && rows.size() > 1)
    throw unreadable(
        "gives several rows, and no column entity_key",
        "Name the column that tells them apart entity_key, or set cardinality: aggregate.");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EntityResult result{.score = score ? rows.cell(row, *score) : json::Value()};
    if (failing) {
      const json::Value cell = rows.cell(row, *failing);
      result.is_failing = warehouse::truth_in(cell);
      if (!result.is_failing && !cell.is_null())
        throw unreadable("has an expr that is not true or false", "Write it like score > 100.");
    } else if (has_threshold) {
      result.is_failing = crosses(condition, result.score);
    } else if (status) {
      result.is_failing = status_fails(rows.cell(row, *status));
    }
    add(evaluated.results, condition,
        key && !is_aggregate ? warehouse::label_of(rows.cell(row, *key)) : "", std::move(result));
  }
  return evaluated;
}

ConditionResult look_at_metric(const Condition& condition, bool is_aggregate,
                               const sql_metrics::Metrics& metrics,
                               warehouse::QuerySession& session) {
  const auto evaluation = metrics.open({condition.metric, condition.params}, session);
  ConditionResult evaluated{.rows = evaluation->total(), .is_stored = true};
  if (!condition.threshold) {
    const std::optional<sql_metrics::Verdict> verdict = evaluation->check();
    if (!verdict)
      throw unreadable("names a metric that has no check",
                       "Give the alert a threshold, or the metric a check_sql.");
    if (!verdict->ok) throw Error(ErrorCode::kQueryFailed, verdict->error);
    evaluated.results[""] = {!*verdict->ok, evaluation->value()};
    return evaluated;
  }
  const std::size_t width = condition.by.size();
  if (width > 0) evaluated.rows = evaluation->slice(condition.by, kMaxEntities);
  check_whole(evaluated.rows);
  for (std::size_t row = 0; row < evaluated.rows.size(); ++row) {
    std::vector<std::string> labels;
    for (std::size_t column = 0; column < width && !is_aggregate; ++column)
      labels.push_back(warehouse::label_of(evaluated.rows.cell(row, column)));
    const json::Value score = evaluated.rows.cell(row, width + evaluation->value_position());
    add(evaluated.results, condition, join(labels, ", "), {crosses(condition, score), score});
  }
  return evaluated;
}

}  // namespace

bool is_worse(const Condition& condition, const json::Value& score, const json::Value& other) {
  const std::optional<Decimal> known = warehouse::number_in(other);
  if (!known) return other.is_null();
  const auto order = compare(score, *known);
  return order && (condition.compare.starts_with('g') ? std::is_gt(*order) : std::is_lt(*order));
}

ConditionResult evaluate(const Condition& condition, bool is_aggregate,
                         const sql_metrics::Metrics& metrics, warehouse::QuerySession& session) {
  return condition.metric.empty() ? look_at_sql(condition, is_aggregate, session)
                                  : look_at_metric(condition, is_aggregate, metrics, session);
}

}  // namespace assay::alerts
