#include "features/marketing/data/spine.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/calendar/dates.h"
#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/time.h"
#include "query/warehouse/grouping.h"

namespace assay::marketing {
namespace {

constexpr std::size_t kMaxMedia = 20;
constexpr std::size_t kMaxControls = 30;

Error unfit(const std::string& cause, std::string next) {
  return {ErrorCode::kInvalidArgument, cause, std::move(next)};
}

// The row of each day.
std::map<std::int64_t, std::size_t> rows_by_day(const warehouse::ResultTable& rows,
                                                std::size_t column) {
  const char* regroup = "Give one row a week: group by the week's first day in the SQL.";
  std::map<std::int64_t, std::size_t> by_day;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    // The day as it is written, in whatever zone that is.
    const std::string text = warehouse::label_of(rows.cell(row, column));
    const auto span = parse_date(text.substr(0, 10), {});
    if (!span || !span->start)
      throw unfit(
          fmt::format("{} holds {}, which is no date.", rows.names()[column], abbreviate(text)),
          "Give each week's first day as a date.");
    const std::int64_t day = span->start->microseconds / (kSecondsPerDay * 1'000'000);
    if (!by_day.emplace(day, row).second)
      throw unfit("There are several rows for " + date_text(day) + ".", regroup);
  }
  if (by_day.empty()) throw unfit("The query gives no rows.", "Check its filters.");
  for (const auto& [day, row] : by_day) {
    if ((day - by_day.begin()->first) % 7 != 0)
      throw unfit(fmt::format("{} and {} are not whole weeks apart.",
                              date_text(by_day.begin()->first), date_text(day)),
                  regroup);
  }
  return by_day;
}

class Reader {
 public:
  Reader(const warehouse::ResultTable& rows, const std::string& week)
      : rows_(rows), by_day_(rows_by_day(rows, position_of(week))) {
    weeks_ = static_cast<std::size_t>((by_day_.rbegin()->first - first_day()) / 7) + 1;
    if (weeks_ > Spine::kMaxWeeks)
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("The rows span more than {} weeks.", Spine::kMaxWeeks),
                  "Filter out stray dates.");
  }

  std::int64_t first_day() const { return by_day_.begin()->first; }
  std::size_t weeks() const { return weeks_; }

  // A week without a value has 0, and is added to `gaps`.
  Variable read(const std::string& name, std::set<std::size_t>& gaps) {
    const std::size_t column = position_of(name);
    Variable variable{rows_.names()[column], Series(weeks_)};
    for (std::size_t week = 0; week < weeks_; ++week) {
      const auto row = by_day_.find(first_day() + (7 * static_cast<std::int64_t>(week)));
      const json::Value cell =
          row == by_day_.end() ? json::Value() : rows_.cell(row->second, column);
      const auto decimal =
          warehouse::number_in(cell.is_bool() ? json::Value(cell.get_bool() ? 1 : 0) : cell);
      const auto number = decimal ? decimal->to_double() : std::nullopt;
      if (cell.is_null()) {
        gaps.insert(week);
      } else if (!number) {
        throw unfit(fmt::format("{} holds {} for {}, which is no number.", variable.name,
                                abbreviate(warehouse::label_of(cell)), date_text(row->first)),
                    "Cast it in the SQL.");
      }
      variable.values[week] = number.value_or(0);
    }
    return variable;
  }

 private:
  std::size_t position_of(const std::string& name) {
    const auto position = rows_.find_column(trim(name));
    if (!position)
      throw Error(ErrorCode::kNotFound, "The query gives no column " + abbreviate(name) + ".",
                  nearest_hint(abbreviate(name), rows_.names()));
    if (!taken_.insert(*position).second)
      throw unfit(rows_.names()[*position] + " is given twice.", "Give each column one part.");
    return *position;
  }

  const warehouse::ResultTable& rows_;
  std::set<std::size_t> taken_;
  std::map<std::int64_t, std::size_t> by_day_;
  std::size_t weeks_ = 0;
};

}  // namespace

std::string date_text(std::int64_t day) {
  std::string text;
  write_date(text, day);
  return text;
}

Spine make_spine(const warehouse::ResultTable& rows, const MixColumns& columns) {
  if (columns.media.empty() || columns.media.size() > kMaxMedia ||
      columns.controls.size() > kMaxControls)
    throw unfit(
        fmt::format("A model has 1 to {} media, and at most {} controls.", kMaxMedia, kMaxControls),
        "Add up the small ones.");
  if (rows.receipt().truncated)
    throw unfit("The result is cut short, and a model needs all of it.", "Give one row a week.");
  warehouse::require_every_group(rows.receipt(), "a model of it");
  Reader reader(rows, columns.week);
  Spine spine{.first_day = reader.first_day()};
  std::set<std::size_t> unknown;
  std::set<std::size_t> zeroed;
  Variable kpi = reader.read(columns.kpi, columns.fills_kpi ? zeroed : unknown);
  spine.kpi = kpi.name;
  spine.data.kpi = std::move(kpi.values);
  for (const std::string& name : columns.controls)
    spine.data.controls.push_back(reader.read(name, unknown));
  for (const std::string& name : columns.media) {
    const Variable& medium = spine.data.media.emplace_back(reader.read(name, zeroed));
    const auto lowest = std::ranges::min_element(medium.values);
    if (*lowest < 0)
      throw unfit(fmt::format("{} has negative spend for {}.", medium.name,
                              date_text(spine.first_day + (7 * (lowest - medium.values.begin())))),
                  "Book refunds against the weeks that they are for, or make it a control.");
  }
  for (std::size_t week = 0; week < reader.weeks(); ++week) {
    if (!unknown.contains(week)) spine.data.observed.push_back(week);
  }
  if (!zeroed.empty())
    spine.warnings.push_back(
        fmt::format("In {} weeks, a missing value was taken as 0.", zeroed.size()));
  if (!unknown.empty())
    spine.warnings.push_back(
        fmt::format("{} weeks lack the KPI or a control, and were not fitted. If no row means a "
                    "KPI of 0, set missing_kpi_is_zero.",
                    unknown.size()));
  return spine;
}

}  // namespace assay::marketing
