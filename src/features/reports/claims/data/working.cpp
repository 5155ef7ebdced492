#include "features/reports/claims/data/working.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"

namespace assay::reports::claims {
namespace {

// A receipt lists this many cells of a sum. Of more, it tells only how many there are.
constexpr std::size_t kMostCellsShown = 12;

std::string describe_members(const Dimension& dimension, const Members& members) {
  constexpr std::size_t kMostNamed = 4;
  const MemberIds& ids = members.ids;
  const auto label = [&](std::uint32_t id) {
    return (dimension.is_numeric ? dimension.name + " " : "") + abbreviate(dimension.labels[id]);
  };
  std::string text = members.are_excluded ? "all but " : "";
  if (dimension.is_time() && ids.size() > 2 && ids.back() - ids.front() + 1 == ids.size())
    return text + label(ids.front()) + " to " + label(ids.back());
  for (std::size_t at = 0; at < std::min(ids.size(), kMostNamed); ++at)
    text += (at > 0 ? " and " : "") + label(ids[at]);
  return ids.size() > kMostNamed ? fmt::format("{} and {} more", text, ids.size() - kMostNamed)
                                 : text;
}

// "sum", "mean" or "median".
std::string_view function_of(const Dataset& dataset, const Slice& slice) {
  using enum Slice::Aggregate;
  if (slice.aggregate == kMedian) return "median";
  const bool adds =
      slice.aggregate == kSum ||
      (slice.aggregate == kOwn && dataset.measures[slice.metric.measure].is_additive());
  return adds ? "sum" : "mean";
}

std::string describe_slice(const Evaluator& evaluator, const Slice& slice) {
  const Dataset& dataset = evaluator.dataset();
  const Metric& metric = slice.metric;
  std::string text = dataset.measures[metric.measure].title;
  const std::string other =
      metric.form == Metric::Form::kShare ? "" : dataset.measures[metric.other].title;
  const Rows rows = evaluator.rows_used(slice);
  if (metric.form == Metric::Form::kShare) text = "the share of " + text;
  if (metric.form == Metric::Form::kRatio) text += " divided by " + other;
  if (metric.form == Metric::Form::kProduct) text += " times " + other;
  if (metric.form == Metric::Form::kDifference) text += " less " + other;
  if (metric.form == Metric::Form::kMargin)
    text = fmt::format("the margin of {} over {}", text, other);
  if (metric.form == Metric::Form::kPlain && evaluator.select(rows, 2).size() > 1)
    text = fmt::format("the {} of {}", function_of(dataset, slice), text);
  if (slice.aggregate == Slice::Aggregate::kWeighted)
    text += ", weighted by " + dataset.measures[slice.over].title + ",";
  const std::string where = describe(dataset, rows);
  return where.empty() ? text : text + " for " + where;
}

// Writes a formula, and collects what its names stand for.
class FormulaWriter {
 public:
  explicit FormulaWriter(const Evaluator& evaluator)
      : evaluator_(evaluator), dataset_(evaluator.dataset()) {}

  std::string write(const Slice& slice) {
    const Metric& metric = slice.metric;
    std::string own = write_measure(metric.measure, slice);
    if (metric.form == Metric::Form::kPlain) return own;
    if (metric.form == Metric::Form::kShare) {
      Slice whole = slice;
      whole.rows[metric.other] = {};
      return fmt::format("({} / {})", own, write_measure(metric.measure, whole));
    }
    own = scaled(own, metric.measure);
    const std::string other = scaled(write_measure(metric.other, slice), metric.other);
    if (metric.form == Metric::Form::kMargin) return fmt::format("(({0} - {1}) / {0})", own, other);
    if (metric.form != Metric::Form::kProduct)
      return fmt::format("({} {} {})", own, metric.form == Metric::Form::kRatio ? '/' : '-', other);
    const bool is_percent = dataset_.measures[metric.measure].unit == Measure::Unit::kPercent ||
                            dataset_.measures[metric.other].unit == Measure::Unit::kPercent;
    return fmt::format("({} * {}{})", own, other, is_percent ? " / 100" : "");
  }

  json::Array take_operands() { return std::move(operands_); }

 private:
  std::string scaled(const std::string& formula, std::size_t measure) const {
    const double scale = dataset_.measures[measure].scale;
    return scale == 1 ? formula : fmt::format("({} * {})", formula, scale);
  }

  std::string add(json::Object operand) {
    const std::size_t count = operands_.size();
    std::string name =
        std::string(1, static_cast<char>('a' + (count % 26))) + (count < 26 ? "" : "2");
    operand["name"] = name;
    operand["result_id"] = dataset_.table->receipt().id;
    operands_.push_back(std::move(operand));
    return name;
  }

  std::string write_cell(std::size_t measure, std::uint32_t row) {
    const auto [source_row, column] = dataset_.source_of(measure, row);
    Rows own;
    for (const Dimension& dimension : dataset_.dimensions)
      own.push_back({{dimension.member_of[row]}});
    return add({{"column", dataset_.table->name(column)},
                {"row", source_row},
                {"cells", dataset_.table->rows()[source_row]},
                {"label", describe(dataset_, own)},
                {"value", dataset_.table->cell(source_row, column)}});
  }

  std::string write_measure(std::size_t measure, const Slice& whole) {
    Slice slice{{measure}, evaluator_.rows_used(whole), whole.aggregate, whole.over, whole.length};
    if (whole.metric.form != Metric::Form::kPlain && slice.aggregate == Slice::Aggregate::kOwn &&
        dataset_.measures[measure].is_additive())
      slice.aggregate = Slice::Aggregate::kSum;
    MemberIds rows = evaluator_.select(slice.rows);
    std::erase_if(rows, [&](std::uint32_t row) {
      return std::isnan(dataset_.measures[measure].values[row]);
    });
    if (rows.size() == 1) return write_cell(measure, rows.front());
    if (rows.size() > kMostCellsShown || slice.aggregate > Slice::Aggregate::kMean) {
      return add(
          {{"column", dataset_.table->name(dataset_.source_of(measure, rows.front()).second)},
           {"rows", rows.size()},
           {"label", describe_slice(evaluator_, slice)},
           {"value", evaluator_.value(slice).value_or(0)}});
    }
    std::vector<std::string> names;
    for (const std::uint32_t row : rows) names.push_back(write_cell(measure, row));
    const std::string sum = "(" + join(names, " + ") + ")";
    return function_of(dataset_, slice) == "sum" ? sum : fmt::format("({} / {})", sum, rows.size());
  }

  const Evaluator& evaluator_;
  const Dataset& dataset_;
  json::Array operands_;
};

}  // namespace

std::string describe(const Dataset& dataset, const Rows& rows) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (!rows[at].is_all()) parts.push_back(describe_members(dataset.dimensions[at], rows[at]));
  }
  return join(parts, ", ");
}

std::string describe(const Evaluator& evaluator, const Quantity& quantity) {
  std::string subject = describe_slice(evaluator, quantity.subject);
  if (quantity.form == Quantity::Form::kValue) return subject;
  const bool is_ratio = quantity.form == Quantity::Form::kRatio;
  return fmt::format("{}, {} {},", subject, is_ratio ? "as a part of" : "against",
                     describe_slice(evaluator, quantity.base));
}

std::optional<CellPlace> cell_of(const Evaluator& evaluator, const Quantity& quantity) {
  const Slice& slice = quantity.subject;
  if (quantity.form != Quantity::Form::kValue || slice.metric.form != Metric::Form::kPlain)
    return std::nullopt;
  const MemberIds rows = evaluator.select(evaluator.rows_used(slice), 2);
  if (rows.size() != 1) return std::nullopt;
  const auto [row, column] = evaluator.dataset().source_of(slice.metric.measure, rows.front());
  return CellPlace{evaluator.dataset().table, row, column};
}

json::Object working_of(const Evaluator& evaluator, const Quantity& quantity) {
  FormulaWriter writer(evaluator);
  std::string formula = writer.write(quantity.subject);
  if (quantity.form == Quantity::Form::kValue) {
    if (formula.starts_with('(')) formula = formula.substr(1, formula.size() - 2);
  } else if (const std::string base = writer.write(quantity.base);
             quantity.form == Quantity::Form::kGrowth) {
    formula = fmt::format("({0} - {1}) / {2}", formula, base,
                          evaluator.value(quantity.base) < 0 ? "abs(" + base + ")" : base);
  } else {
    formula += (quantity.form == Quantity::Form::kRatio ? " / " : " - ") + base;
  }
  return {{"formula", formula},
          {"computed", evaluator.value(quantity).value_or(0)},
          {"operands", writer.take_operands()}};
}

}  // namespace assay::reports::claims
