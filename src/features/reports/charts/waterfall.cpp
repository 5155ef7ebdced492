#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/reports/charts/fields.h"
#include "features/reports/charts/titles.h"
#include "features/reports/figures/additivity.h"

namespace assay::reports {
namespace {

constexpr std::size_t kMaxSteps = 200;

// A sum of floats, which is rounded to the digits that its terms have.
class RunningTotal {
 public:
  void add(const Decimal& amount) {
    const double value = amount.to_double().value_or(0);
    sum_ += value;
    size_ += std::abs(value);
    places_ = std::max(places_, amount.scale());
    ++count_;
  }

  double value() const {
    return parse_number<double>(fmt::format("{:.{}f}", sum_, places_)).value_or(sum_);
  }
  std::size_t count() const { return count_; }
  // The engine may have added the same floats in another order.
  bool equals(const Decimal& amount) const {
    return std::abs(amount.to_double().value_or(0) - sum_) <= size_ * 1e-13;
  }

 private:
  double sum_ = 0;
  double size_ = 0;
  int places_ = 0;
  std::size_t count_ = 0;
};

class Waterfall {
 public:
  Waterfall(const Chart& chart, const ResultTable& table)
      : chart_(chart),
        table_(table),
        x_(x_column(chart, table)),
        y_(value_column(chart, table, chart.y_field, "y_field", {x_})) {}

  Drawing draw() && {
    const std::string closing = closing_label();
    check_sums(!closing.empty());
    for (std::size_t row = 0; row < table_.size(); ++row) {
      if (is_total(row)) {
        add_total(row);
      } else {
        add_step(row);
      }
    }
    if (!closing.empty()) add_bar(closing, 0, level());
    const auto bars = [](json::Array data) {
      // With "all", a bar starts at its base whatever their signs, so a step may cross zero.
      return json::Object{{"type", "bar"},
                          {"stack", "waterfall"},
                          {"stackStrategy", "all"},
                          {"data", std::move(data)}};
    };
    json::Object base = bars(std::move(bases_));
    base["color"] = "transparent";
    return {
        .option = {{"waterfall", true},
                   {"xAxis",
                    titled({{"type", "category"}, {"data", std::move(labels_)}}, table_, x_)},
                   {"yAxis", measured({{"type", "value"}}, table_, y_, chart_.y_format)},
                   {"series", json::Array{std::move(base), measured(bars(std::move(amounts_)),
                                                                    table_, y_, chart_.y_format)}}},
        .measures = {y_}};
  }

 private:
  std::string label(std::size_t row) const { return label_of(table_, row, x_); }

  bool is_total(std::size_t row) const {
    return std::ranges::any_of(chart_.totals, [&](const std::string& name) {
      return equals_ignoring_case(name, label(row));
    });
  }

  // The label of a closing bar that the rows lack. Empty when they end in one.
  std::string closing_label() const {
    for (const std::string& name : chart_.totals) {
      std::vector<std::string> labels;
      labels.reserve(table_.size());
      for (std::size_t row = 0; row < table_.size(); ++row) labels.push_back(label(row));
      if (warehouse::position_of(labels, name)) continue;
      if (&name == &chart_.totals.back() && !trim(name).empty()) return name;
      throw Error(ErrorCode::kNotFound, "totals names " + abbreviate(name) + ", which is no row.",
                  "The rows are " + abbreviate(join(labels, ", "), 1000) + ".");
    }
    return is_total(table_.size() - 1) ? "" : "Total";
  }

  // A total that the rows give is checked against the steps. One that is computed has no such
  // check.
  void check_sums(bool computes_total) const {
    std::vector<std::size_t> steps;
    for (std::size_t row = 0; row < table_.size(); ++row) {
      if (!is_total(row)) {
        steps.push_back(row);
      } else if (row > 0 && !table_.number(row, y_)) {
        computes_total = true;
      }
    }
    if (!computes_total || steps.empty()) return;
    const Objection objection = objection_to_sum(table_, y_, steps);
    if (objection.weight != Objection::Weight::kCertain) return;
    throw unfit(chart_, "cannot add up " + table_.name(y_) + ": " + objection.reason,
                "Draw bars. If the steps do add up, end the rows with their total, and name it in "
                "totals.");
  }

  json::Value level() const { return json::Object{{"value", total_.value()}, {"is_total", true}}; }

  void add_bar(const std::string& name, double base, json::Value amount) {
    labels_.emplace_back(name);
    bases_.emplace_back(base);
    amounts_.push_back(std::move(amount));
  }

  void add_total(std::size_t row) {
    const std::optional<Decimal> amount = table_.number(row, y_);
    if (row == 0) {
      if (!amount) throw unfit(chart_, "needs a value for its opening bar", "Check the query.");
      total_.add(*amount);
    } else if (amount && !total_.equals(*amount)) {
      throw unfit(chart_,
                  fmt::format("must add up, and {} is {} where the rows before it come to {}",
                              abbreviate(label(row)), amount->text(), total_.value()),
                  "Give a decrease a minus sign, add the missing step, or name each subtotal in "
                  "totals. A total that is NULL is computed.");
    }
    add_bar(label(row), 0, level());
  }

  void add_step(std::size_t row) {
    const std::optional<Decimal> amount = table_.number(row, y_);
    if (!amount)
      throw unfit(chart_,
                  "needs a value for each step, and " + abbreviate(label(row)) + " has none",
                  "Leave the row out, or name it in totals if it is a total.");
    // Drawn as a step, a total that was not named would count everything before it twice.
    const bool may_be_total = chart_.totals.empty() || row + 1 == table_.size();
    if (may_be_total && total_.count() > 1 && !amount->digits.empty() && total_.equals(*amount))
      throw unfit(
          chart_,
          "would add " + abbreviate(label(row)) + " as a step, but it equals the total so far",
          "If it is a total, name it in totals. If it is a step, end the rows with a "
          "closing row, and name that in totals.");
    add_bar(label(row), total_.value(), plotted(table_, row, y_));
    total_.add(*amount);
  }

  const Chart& chart_;
  const ResultTable& table_;
  std::size_t x_;
  std::size_t y_;
  RunningTotal total_;
  json::Array labels_;
  json::Array bases_;
  json::Array amounts_;
};

}  // namespace

Drawing draw_waterfall(const Chart& chart, const ResultTable& table) {
  require_whole(table, "a waterfall");
  if (table.size() > kMaxSteps || chart.totals.size() > kMaxSteps)
    throw Error(ErrorCode::kTooLarge, fmt::format("A waterfall has at most {} rows.", kMaxSteps),
                "Keep the largest steps, and put the rest into one.");
  return Waterfall(chart, table).draw();
}

}  // namespace assay::reports
