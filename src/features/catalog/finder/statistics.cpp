#include "features/catalog/finder/statistics.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "base/text.h"
#include "base/time.h"

namespace assay::catalog {
namespace {

using engine::Shape;

constexpr std::size_t kMaxBytes = 8 << 20;
constexpr std::size_t kTopValues = 5;
constexpr std::size_t kShownBytes = 80;

using Tally = std::unordered_map<std::string, std::size_t>;  // By a value's JSON.

json::Value shown(const std::string& value) {
  return value.size() <= kShownBytes
             ? json::parse(value)
             : json::Value(abbreviate(engine::Cell{value}.text(), kShownBytes));
}

// NaN for what is no plain ISO 8601, such as infinity.
long double seconds_of(std::string_view moment) {
  const auto part = [&](std::size_t at, std::size_t size) {
    return parse_number<int>(moment.substr(at, size)).value_or(-1);
  };
  const auto days = moment.size() >= 10 && moment[4] == '-'
                        ? days_from_civil(part(0, 4), part(5, 2), part(8, 2))
                        : std::nullopt;
  if (!days) return NAN;
  const TimeOfDay time =
      moment.size() > 11 ? parse_time_of_day(moment.substr(11)).value_or(TimeOfDay()) : TimeOfDay();
  const std::int64_t whole =
      (*days * kSecondsPerDay) + time.since_midnight.whole - time.utc_offset.value_or(0);
  return static_cast<long double>(whole) + (time.since_midnight.nanoseconds / 1e9L);
}

void add_range(Shape shape, const Tally& tally, json::Object& facts) {
  const bool is_number =
      shape == Shape::kInteger || shape == Shape::kFloat || shape == Shape::kDecimal;
  if (!is_number && shape != Shape::kDate && shape != Shape::kInstant && shape != Shape::kLocalTime)
    return;
  std::vector<std::tuple<long double, std::string, const std::string*>> keys;
  for (const auto& [value, count] : tally) {
    std::string text = engine::Cell{value}.text();
    const long double number =
        is_number ? parse_number<long double>(text).value_or(NAN) : seconds_of(text);
    if (!std::isnan(number)) keys.emplace_back(number, std::move(text), &value);
  }
  if (keys.empty()) return;
  const auto [least, most] = std::ranges::minmax_element(keys);
  facts["min"] = shown(*std::get<2>(*least));
  facts["max"] = shown(*std::get<2>(*most));
}

json::Object facts_of(Shape shape, Tally tally, std::size_t rows) {
  const auto nulls = static_cast<double>(tally["null"]);
  tally.erase("null");
  json::Object facts = {
      {"ndv", tally.size()},
      {"null_pct", rows == 0 ? 0 : std::round(nulls * 1e4 / static_cast<double>(rows)) / 100}};
  add_range(shape, tally, facts);
  std::vector<std::pair<std::int64_t, std::string_view>> common;
  for (const auto& [value, count] : tally) {
    // Among many, one that does not repeat is no more typical than the next.
    if (count > 1 || tally.size() <= kTopValues)
      common.emplace_back(-static_cast<std::int64_t>(count), value);
  }
  std::ranges::sort(common);
  json::Array& top = facts["top"].emplace_array();
  for (const auto& [negated, value] : std::span(common).first(std::min(common.size(), kTopValues)))
    top.push_back(json::Object{{"value", shown(std::string(value))}, {"count", -negated}});
  return facts;
}

class Tallier final : public engine::RowSink {
 public:
  void begin(std::vector<engine::Column> columns) override {
    columns_ = std::move(columns);
    tallies_.resize(columns_.size());
  }
  bool row(std::span<engine::Cell> cells) override {
    if (statistics_.rows == Statistics::kMaxRows || bytes_ > kMaxBytes)
      return statistics_.is_whole_table = false;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      bytes_ += cells[at].json.size();
      ++tallies_[at][cells[at].json];
    }
    ++statistics_.rows;
    return true;
  }
  void warn(std::string /*warning*/) override {}

  Statistics finish() && {
    for (std::size_t at = 0; at < columns_.size(); ++at)
      statistics_.columns.push_back(
          facts_of(columns_[at].shape, std::move(tallies_[at]), statistics_.rows));
    return std::move(statistics_);
  }

 private:
  Statistics statistics_{.is_whole_table = true};
  std::vector<engine::Column> columns_;
  std::vector<Tally> tallies_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::string sample_sql(const engine::Dialect& dialect, const sql::TableName& table,
                       std::span<const std::string> columns) {
  std::vector<std::string> names;
  for (const std::string& column : columns) names.push_back(dialect.quote_name(column));
  return dialect.with_limit(
      fmt::format("SELECT {} FROM {}", join(names, ", "), dialect.quote_table(table)),
      Statistics::kMaxRows + 1);
}

Statistics sample_statistics(const warehouse::Admitted& sample) {
  Tallier tallier;
  warehouse::Warehouse::stream(sample, tallier, /*max_cell_bytes=*/64 << 10);
  return std::move(tallier).finish();
}

}  // namespace assay::catalog
