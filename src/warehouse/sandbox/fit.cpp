#include "warehouse/sandbox/fit.h"

#include <fmt/core.h>

#include "base/text.h"
#include "engine/clickhouse/type.h"
#include "sql/clickhouse_quoting.h"

namespace assay::warehouse {
namespace {

using engine::Shape;
using engine::embedded::Workshop;
using sql::clickhouse::quote_name;

struct Target {
  std::string name;
  std::string type;
  Shape shape;

  bool is_exact() const { return shape == Shape::kInteger || shape == Shape::kDecimal; }
  bool has_day() const {
    return shape == Shape::kDate || shape == Shape::kInstant || shape == Shape::kLocalTime;
  }
  bool is_checked() const { return is_exact() || has_day() || shape == Shape::kFloat; }
};

std::vector<Target> targets_in(Workshop& workshop, std::string_view table, const Control& control) {
  std::vector<Target> targets;
  for (const auto& row : workshop.administer(fmt::format("DESCRIBE TABLE {}", table), control)) {
    if (is_one_of(row.at(2), {"", "DEFAULT"}))
      targets.push_back({row.at(0), row.at(1),
                         engine::clickhouse::shape_of(engine::clickhouse::parse_type(row.at(1)))});
  }
  return targets;
}

// How far the value whose text is `t` moves when it is stored: 1 or more when it does not fit.
std::string gap_of_text(const Target& target) {
  const std::string type = sql::clickhouse::quote_string(target.type);
  if (target.has_day()) {
    return fmt::format(
        "if(toFloat64OrNull(t) IS NOT NULL, 0, ifNull(NOT startsWith(toString("
        "accurateCastOrNull(left(t, 10), {})), left(t, 10)), 1))",
        type);
  }
  if (!target.is_exact()) return "toFloat64OrNull(t) IS NULL";
  // Two routes to a double can differ in its last digit.
  return fmt::format(
      "ifNull(abs((toFloat64OrNull(t) AS n) - toFloat64(coalesce(accurateCastOrNull(t, {0}), "
      "accurateCastOrNull(trunc(n), {0})))) - abs(n) * 1e-15, 1)",
      type);
}

// `gaps` is a SELECT of the column gap.
void judge(Workshop& workshop, std::string_view table, const Target& target,
           const std::string& gaps, std::vector<std::string>& warnings, const Control& control) {
  const auto counts =
      workshop
          .administer(fmt::format("SELECT countIf(NOT gap < 1), countIf(gap > 0) FROM ({})", gaps),
                      control)
          .at(0);
  const std::string advice = fmt::format(
      "To keep them, first run ALTER TABLE {} MODIFY COLUMN {} {}.", table, quote_name(target.name),
      target.shape == Shape::kDate ? "Date32"
      : target.has_day()           ? "DateTime64(6)"
                                   : "Float64");
  if (counts.at(0) != "0") {
    throw Error(ErrorCode::kQueryFailed,
                fmt::format("New values of {} that {} cannot hold: {}.", target.name, target.type,
                            counts.at(0)),
                "Check how they are written. " + advice);
  }
  if (counts.at(1) == "0") return;
  warnings.push_back(
      fmt::format("New values of {} that lost digits to fit {}: {}. They were cut, not rounded. {}",
                  target.name, target.type, counts.at(1), advice));
}

std::string gaps_of_texts(const Target& target, const std::string& texts) {
  return fmt::format(
      "SELECT {} AS gap FROM (SELECT _assay_text AS t FROM ({})) WHERE t IS NOT NULL",
      gap_of_text(target), texts);
}

}  // namespace

std::vector<std::string> check_update(Workshop& workshop, std::string_view table,
                                      std::span<const Assignment> assignments,
                                      std::string_view condition, const Control& control) {
  std::vector<std::string> warnings;
  for (const Target& target : targets_in(workshop, table, control)) {
    const auto assigned = std::ranges::find(assignments, target.name, &Assignment::column);
    if (assigned == assignments.end() || !target.is_checked()) continue;
    const std::string rows = fmt::format("FROM {} WHERE {}", table, condition);
    // A float is cut from its binary value, which its text does not show.
    const std::string gaps =
        target.is_exact()
            ? fmt::format("SELECT abs(toFloat64({0}) - toFloat64(CAST({0}, {1}))) AS gap {2}",
                          assigned->value, sql::clickhouse::quote_string(target.type), rows)
            : gaps_of_texts(target, fmt::format("SELECT toString({}) AS _assay_text {}",
                                                assigned->value, rows));
    judge(workshop, table, target, gaps, warnings, control);
  }
  return warnings;
}

// The rows first go to a table that keeps each value as it was written.
std::vector<std::string> check_insert(Workshop& workshop, std::string_view table,
                                      std::span<const std::string> columns, std::string_view rows,
                                      const Control& control) {
  const std::vector<Target> all = targets_in(workshop, table, control);
  std::vector<Target> targets = columns.empty() ? all : std::vector<Target>();
  for (const std::string& name : columns) {
    const auto found = std::ranges::find(all, name, &Target::name);
    if (found == all.end()) return {};  // The statement itself will say so.
    targets.push_back(*found);
  }
  if (std::ranges::none_of(targets, &Target::is_checked)) return {};
  std::vector<std::string> definitions;
  definitions.reserve(targets.size());
  for (const Target& target : targets)
    definitions.push_back(quote_name(target.name) + " " +
                          (target.is_checked() ? "Nullable(String)" : target.type));
  workshop.administer(
      fmt::format("CREATE TABLE _assay_stage ({}) ENGINE = MergeTree ORDER BY tuple()",
                  join(definitions, ", ")),
      control);
  workshop.administer(fmt::format("INSERT INTO _assay_stage {}", rows), control);
  std::vector<std::string> warnings;
  for (const Target& target : targets) {
    if (!target.is_checked()) continue;
    judge(workshop, table, target,
          gaps_of_texts(target, fmt::format("SELECT {} AS _assay_text FROM _assay_stage",
                                            quote_name(target.name))),
          warnings, control);
  }
  workshop.administer("DROP TABLE _assay_stage SYNC", control);
  return warnings;
}

}  // namespace assay::warehouse
