#include <fmt/core.h>

#include <set>

#include "features/reports/charts/series.h"
#include "features/reports/charts/titles.h"
#include "features/reports/figures/additivity.h"

namespace assay::reports {
namespace {

void check_units(const Chart& chart, const ResultTable& table, const std::vector<Series>& all) {
  for (const Series& a : all) {
    for (const Series& b : all) {
      if (a.is_line || b.is_line || !units_differ(table, a.column, b.column)) continue;
      throw unfit(chart,
                  fmt::format("cannot stack {} and {}, which have different units",
                              table.name(a.column), table.name(b.column)),
                  "Leave stack out, or name one of them in y2_field alone.");
    }
  }
}

// The rows of the place that has the most parts from one column.
std::vector<std::size_t> fullest_stack(const std::vector<Series>& all, std::size_t column) {
  std::vector<std::size_t> fullest;
  for (std::size_t place = 0; place < all.front().rows.size(); ++place) {
    std::vector<std::size_t> rows;
    for (const Series& part : all) {
      if (part.column == column && part.rows[place]) rows.push_back(*part.rows[place]);
    }
    if (rows.size() > fullest.size()) fullest = std::move(rows);
  }
  return fullest;
}

// Why the groups of a column do not add up, if that is certain. Throws when some are totals.
std::string objection_to_groups(const Chart& chart, const ResultTable& table,
                                const std::vector<Series>& all) {
  std::set<std::size_t> seen;
  for (const Series& part : all) {
    if (!part.group || !seen.insert(part.column).second) continue;
    const std::vector<std::size_t> rows = fullest_stack(all, part.column);
    if (rows.size() < 2) continue;
    if (const Objection to_rows = objection_to_rows(table, rows);
        to_rows.weight == Objection::Weight::kCertain)
      throw unfit(chart, "would count some parts of a stack twice, since " + to_rows.reason,
                  "Filter the totals out.");
    if (const Objection to_sum = objection_to_sum(table, part.column, rows);
        to_sum.weight == Objection::Weight::kCertain)
      return table.name(part.column) + " does not add up: " + to_sum.reason;
  }
  return {};
}

}  // namespace

std::vector<double> stack_totals(const Chart& chart, const ResultTable& table,
                                 const std::vector<Series>& all,
                                 std::vector<std::string>& notices) {
  if (chart.stack.empty()) return {};
  require_whole(table, "a stack");
  check_units(chart, table, all);
  if (const std::string objection = objection_to_groups(chart, table, all); !objection.empty()) {
    if (chart.stack == "percent")
      throw unfit(chart, "cannot show shares of 100%, since " + objection,
                  "Chart a sum or a count, or leave stack out.");
    notices.push_back("The stacks have no totals, since " + objection + ".");
    return {};
  }
  std::vector<double> totals(all.front().rows.size());
  bool has_null = false;
  bool has_negative = false;
  bool has_positive = false;
  for (const Series& part : all) {
    for (std::size_t place = 0; !part.is_line && place < totals.size(); ++place) {
      const json::Value value = part.at(table, place);
      has_null = has_null || (value.is_null() && part.rows[place]);
      const double number = value.is_null() ? 0 : value.to_number<double>();
      has_negative = has_negative || number < 0;
      has_positive = has_positive || number > 0;
      totals[place] += number;
    }
  }
  if (has_null) notices.emplace_back("A stack's total leaves out the parts that have no value.");
  if (chart.stack == "percent" && has_negative && has_positive)
    throw unfit(chart, "cannot show values of mixed signs as shares of 100%",
                "Use stack \"sum\", which draws the negative parts below zero.");
  return totals;
}

}  // namespace assay::reports
