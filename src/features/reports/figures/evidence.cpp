#include "features/reports/figures/evidence.h"

#include <cmath>

#include "base/text.h"
#include "query/warehouse/inputs.h"

namespace assay::reports {
namespace {

// A reader can see the whole of a result this short, so any of its cells may be meant.
constexpr std::size_t kShortResult = 24;
// The most that the odds may be of a wrong figure meeting some cell.
constexpr double kMostChance = 0.05;
constexpr std::size_t kMaxAgreeing = 500;

// The slack, widened for a value that lies just on the edge of what rounds to the figure.
double widened(const Typed::Reading& reading) {
  return reading.slack + (reading.value * 1e-13);
}

bool agrees(const Typed& typed, double value) {
  return (typed.sign == 0 || value == 0 || (typed.sign < 0) == (value < 0)) &&
         std::ranges::any_of(typed.readings, [&](const Typed::Reading& reading) {
           return std::abs(std::abs(value) - reading.value) <= widened(reading);
         });
}

void add_thresholds(std::string_view sql, std::set<double>& thresholds) {
  for (std::size_t at = sql.find_first_of("<>"); at != std::string_view::npos;
       at = sql.find_first_of("<>", at + 1)) {
    std::string_view rest = sql.substr(at + 1, 40);
    consume(rest, "=");
    rest = trim(rest);
    if (const auto number = parse_number<double>(consume_digits(rest));
        number && !rest.starts_with('.'))
      thresholds.insert(*number);
  }
}

// Words that set a bound, as "more than 15 minutes" does.
bool speaks_of_a_bound(const std::string& passage, double value) {
  const std::string digits = " " + std::to_string(std::llround(value)) + " ";
  return std::ranges::any_of(
      std::array{"than", "over", "under", "above", "below", "least", "most", "within"},
      [&](const char* word) { return passage.find(word + digits) != std::string::npos; });
}

}  // namespace

Evidence::Evidence(const Tables& tables, std::vector<PassedClaim> claims)
    : claims_(std::move(claims)) {
  for (const auto& [id, table] : tables.all()) add(table);
  std::ranges::sort(cells_, {}, &Cell::size);
}

void Evidence::add(const ResultTable& table) {
  tables_.push_back(&table);
  add_thresholds(sql_with_parts(table.receipt()), thresholds_);
  for (std::size_t column = 0; column < table.width(); ++column) {
    const std::size_t first = cells_.size();
    for (std::size_t row = 0;
         row < table.size() && table.kind(column) == ResultTable::Kind::kNumber; ++row) {
      const json::Value& cell = table.cell(row, column);
      const auto value =
          cell.is_number() ? cell.to_number<double>() : parse_number<double>(json::text_of(cell));
      if (value && std::isfinite(*value))
        cells_.push_back({std::abs(*value), *value < 0, false, {&table, row, column}});
    }
    const std::span<Cell> own = std::span(cells_).subspan(first);
    if (own.empty()) continue;
    const Unit unit = unit_of(table.name(column), own);
    for (Cell& cell : own) cell.unit = unit;
    const auto [least, greatest] = std::ranges::minmax_element(
        own, {}, [](const Cell& cell) { return cell.is_negative ? -cell.size : cell.size; });
    own.front().stands_out = own.back().stands_out = least->stands_out = greatest->stands_out =
        true;
  }
}

std::span<const Evidence::Cell> Evidence::between(double least, double most) const {
  return {std::ranges::lower_bound(cells_, least, {}, &Cell::size),
          std::ranges::upper_bound(cells_, most, {}, &Cell::size)};
}

// From how densely the other cells lie around it.
double Evidence::chance_of(const Typed::Reading& reading) const {
  const double reach = std::max(reading.value / 5, reading.slack * 5);
  return (static_cast<double>(between(reading.value - reach, reading.value + reach).size()) - 1) *
         reading.slack / reach;
}

Evidence::Unit Evidence::unit_of(const std::string& name, std::span<const Cell> column) {
  const std::string lower = to_lower(name);
  const auto says = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return lower.find(part) != std::string::npos; });
  };
  if (lower == "year" || lower.ends_with("_year")) return Unit::kYear;
  const bool is_small =
      std::ranges::all_of(column, [](const Cell& cell) { return cell.size <= 1; });
  if (says({"pct", "percent", "%"})) return is_small ? Unit::kAny : Unit::kPercent;
  if (is_small) return Unit::kFraction;
  const bool is_whole = std::ranges::all_of(
      column, [](const Cell& cell) { return cell.size == std::floor(cell.size); });
  return is_whole &&
                 !says({"rate", "share", "growth", "margin", "change", "yield", "ratio", "churn"})
             ? Unit::kCount
             : Unit::kAny;
}

bool Evidence::suits(Unit unit, const Typed& typed, const Typed::Reading& reading) {
  using Scale = Typed::Reading::Scale;
  if (unit == Unit::kYear && !typed.is_plain) return false;
  if (reading.scale == Scale::kPercent) return unit != Unit::kFraction && unit != Unit::kCount;
  return reading.scale != Scale::kFraction || (unit != Unit::kPercent && unit != Unit::kCount);
}

Evidence::Support Evidence::find_cell(const Typed& typed, const Mentions& mentions) const {
  const bool compares = mentions.compares();
  Support support;
  int best = 0;
  for (const Typed::Reading& reading : typed.readings) {
    const std::span<const Cell> near =
        between(reading.value - widened(reading), reading.value + widened(reading));
    const bool is_telling = chance_of(reading) <= kMostChance;
    for (const Cell& cell : near.first(std::min(near.size(), kMaxAgreeing))) {
      if (!agrees(typed, cell.is_negative ? -cell.size : cell.size) ||
          !suits(cell.unit, typed, reading))
        continue;
      const ResultTable& table = *cell.place.table;
      const bool is_short = table.size() <= kShortResult;
      if (!(compares && is_short) && mentions.names_rival(table, cell.place.row)) {
        support.is_elsewhere = true;
        continue;
      }
      const bool is_named = mentions.names_row(table, cell.place.row, cell.place.column);
      support.is_chance = true;
      if (!is_named && !is_short &&
          (!(is_telling || cell.stands_out) || mentions.names_any_row(table)))
        continue;
      const int merit = 1 + (4 * int{is_named}) +
                        (2 * int{mentions.names_column(table, cell.place.column)}) + int{is_short};
      if (merit > best) support.cell = cell.place;
      best = std::max(best, merit);
    }
  }
  return support;
}

bool Evidence::is_no_claim(const Typed& typed, std::string_view passage) const {
  if (!typed.is_plain) return false;
  const double value = typed.readings.front().value;
  if (thresholds_.contains(value) && speaks_of_a_bound(to_lower(passage), value)) return true;
  const Mentions name(typed.name_before);
  return !typed.name_before.empty() && std::ranges::none_of(tables_, [&](const ResultTable* table) {
    return name.names_any_row(*table);
  });
}

Evidence::Support Evidence::support(const Typed& typed, std::string_view passage) const {
  if (is_no_claim(typed, passage)) return {.is_no_claim = true};
  const Mentions mentions(passage);
  const Support support = find_cell(typed, mentions);
  if (support.cell) return support;
  for (const PassedClaim& claim : claims_) {
    if (agrees(typed, claim.value)) return {.claim = &claim};
  }
  for (const ResultTable* table : tables_) {
    // Only a count of what its rows are, as in "12 regions".
    if (typed.is_plain && !table->receipt().truncated &&
        typed.readings.front().value == static_cast<double>(table->size()) &&
        mentions.names_kind_of_row(*table))
      return {.counted = table};
  }
  return support;
}

}  // namespace assay::reports
