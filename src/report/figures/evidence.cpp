#include "report/figures/evidence.h"

#include <cmath>

#include "base/text.h"
#include "report/figures/mentions.h"

namespace assay::report {
namespace {

// A reader can see the whole of a result this short, so any of its cells may be meant.
constexpr std::size_t kShortResult = 24;
// The most that the odds may be of a wrong figure meeting some cell.
constexpr double kMostChance = 0.05;
constexpr std::size_t kMaxAgreeing = 500;

// For a figure that lies just on the edge of what rounds to it.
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

void Evidence::add(const Table& table) {
  tables_.push_back(&table);
  add_thresholds(table.receipt().sql, thresholds_);
  for (std::size_t column = 0; column < table.width(); ++column) {
    const std::size_t first = cells_.size();
    for (std::size_t row = 0; row < table.size() && table.kind(column) == Table::Kind::kNumber;
         ++row) {
      const json::Value& cell = table.cell(row, column);
      const auto value =
          cell.is_number() ? cell.to_number<double>() : parse_number<double>(json::text_of(cell));
      if (value && std::isfinite(*value))
        cells_.push_back({std::abs(*value), *value < 0, false, {&table, row, column}});
    }
    const std::span<Cell> own = std::span(cells_).subspan(first);
    if (own.empty()) continue;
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

Evidence::Support Evidence::support(const Typed& typed, std::string_view passage) const {
  const Mentions mentions(passage);
  Support support;
  int best = 0;
  for (const Typed::Reading& reading : typed.readings) {
    const std::span<const Cell> near =
        between(reading.value - widened(reading), reading.value + widened(reading));
    const bool is_telling = chance_of(reading) <= kMostChance;
    for (const Cell& cell : near.first(std::min(near.size(), kMaxAgreeing))) {
      if (!agrees(typed, cell.is_negative ? -cell.size : cell.size)) continue;
      const Table& table = *cell.place.table;
      const bool is_named = mentions.names_row(table, cell.place.row, cell.place.column);
      support.is_chance = true;
      if (!is_named && table.size() > kShortResult &&
          (!(is_telling || cell.stands_out) || mentions.names_any_row(table)))
        continue;
      const int merit = 1 + (is_named ? 4 : 0) +
                        (mentions.names_column(table, cell.place.column) ? 2 : 0) +
                        (table.size() <= kShortResult ? 1 : 0);
      if (merit > best) support.cell = cell.place;
      best = std::max(best, merit);
    }
  }
  if (support.cell) return support;
  for (const PassedClaim& claim : claims_) {
    if (agrees(typed, claim.value)) return {.claim = &claim};
  }
  if (!typed.is_plain) return support;
  const double value = typed.readings.front().value;
  for (const Table* table : tables_) {
    if (!table->receipt().truncated && value == static_cast<double>(table->size()))
      return {.counted = table};
  }
  support.is_threshold = thresholds_.contains(value) && speaks_of_a_bound(to_lower(passage), value);
  return support;
}

}  // namespace assay::report
