#include "features/reports/claims/reading.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "features/reports/figures/format.h"

namespace assay::reports::claims {
namespace {

using FigureUnit = Figure::Unit;
using MeasureUnit = Measure::Unit;

// What sums and quotients of doubles can be out by.
constexpr double kNoise = 1e-13;

// What the last digit that is not 0 is worth.
double round_step(const Figure& figure) {
  double step = figure.step;
  while (figure.value > 0 && std::abs(std::remainder(figure.value, step * 10)) < step / 4)
    step *= 10;
  return step;
}

// How far from the figure a value may lie.
double slack_of(const Stated& stated) {
  const Figure& figure = stated.figure;
  if (figure.is_spelled && figure.unit == FigureUnit::kMultiple)
    return figure.value * (stated.is_hedged ? 0.125 : 0.08);
  if (figure.is_fraction)
    return stated.is_hedged ? std::min(5.0, figure.value * 0.12)
                            : std::min(2.5, figure.value * 0.07);
  const double step = round_step(figure);
  const bool has_decimals = figure.step < 1 || std::fmod(std::log10(figure.step) + 0.01, 3) > 0.5;
  // "180 basis points" may be rounded to tens.
  if (figure.unit == FigureUnit::kPoints && figure.digits.size() >= 2 && figure.step <= 0.01 &&
      figure.value >= 1)
    return step / 2;
  // A bare 0 means none.
  if (figure.value == 0 && !stated.is_hedged) return has_decimals ? figure.step / 2 : 0;
  if (stated.is_hedged) {
    const bool ends_in_five = figure.digits.size() > 1 && figure.digits.back() == '5';
    const double rough = has_decimals   ? figure.step
                         : ends_in_five ? std::min(step * 2.5, std::max(step, figure.value * 0.04))
                                        : step;
    return std::max(figure.step / 2,
                    std::min(rough, figure.value * (figure.value / step >= 9.5 ? 0.05 : 0.1)));
  }
  // Zeros at the end may stand for digits that were rounded away.
  return (!has_decimals && figure.value >= 1000 && figure.value / step >= 9.5 ? step
                                                                              : figure.step) /
         2;
}

std::string with_places(double value, int places) {
  return format_number(Decimal::parse(fmt::format("{}", value)).value_or(Decimal()),
                       places > 0 ? "0." + std::string(places, '0') : "0");
}

// Enough for three digits, but none for a whole number.
int natural_places(double value) {
  if (std::abs(value - std::round(value)) <= std::abs(value) * kNoise) return 0;
  return std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(value)))), 0, 12);
}

std::vector<double> percent_factors(const Measure& measure) {
  if (measure.has_word({"bps", "bp"})) return {0.01};
  if (measure.unit == MeasureUnit::kRate) return {1, 100};
  return {measure.unit == MeasureUnit::kFraction ? 100.0 : 1.0};
}

// The unit of measurement after the figure, as in "4 hours", "a 4-hour wait" and "4 fewer hours".
std::optional<PhysicalUnit> unit_after(const Sentence& sentence, std::size_t term) {
  if (!physical_unit(sentence[term + 1].word))
    term = std::max(term, sentence[term].stated.last_in_list);
  const Term& next = sentence[term + 1];
  return physical_unit(
      sentence[next.word == "-" || next.is(Cue::kCompare) ? term + 2 : term + 1].word);
}

std::vector<double> amount_factors(const Sentence& sentence, std::size_t term,
                                   const Measure& measure) {
  const auto unit = unit_after(sentence, term);
  if (unit && measure.physical) return {measure.scale * measure.physical->size / unit->size};
  // An "m" in a name may be millions or not, and "5.2" may be 5.2 million when the column says so.
  const Figure& figure = sentence[term].stated.figure;
  const bool may_be_unscaled =
      measure.scale != 1 && (figure.unit == FigureUnit::kPlain || measure.has_word({"m", "mm"})) &&
      figure.step <= 1;
  return may_be_unscaled ? std::vector<double>{measure.scale, 1}
                         : std::vector<double>{measure.scale};
}

// Each quantity once for each member, as its base's or as its subject's.
std::vector<Quantity> for_each_member(const Evaluator& evaluator,
                                      std::span<const Quantity> quantities, std::size_t dimension,
                                      const MemberIds& members, bool is_base) {
  std::vector<Quantity> split;
  for (const Quantity& whole : quantities) {
    for (const std::uint32_t member : members) {
      std::optional<Quantity> part = is_base ? whole : evaluator.at(whole, {dimension}, member);
      if (is_base) part->base.rows[dimension].ids = {member};
      if (part) split.push_back(std::move(*part));
    }
  }
  return split;
}

// Whether a column of changes is in percent where the figure is in points, or the reverse.
bool mixes_points_with_percent(FigureUnit unit, const Measure& measure, bool is_difference) {
  if (!measure.has(Vocabulary::kChange)) return false;
  const bool is_in_points = measure.has_word({"pp", "pts", "points"});
  return unit == FigureUnit::kPoints ? !is_difference && measure.is_rate() && !is_in_points
                                     : is_in_points;
}

bool is_other_currency(const Figure& figure, const Measure& measure) {
  const std::string_view said = currency_named(figure.currency);
  const auto is_dollar = [](std::string_view code) { return code == "$" || code.ends_with('D'); };
  const bool either_is_any_dollar =
      (said == "$" || measure.currency == "$") && is_dollar(said) && is_dollar(measure.currency);
  return !said.empty() && !measure.currency.empty() && said != measure.currency &&
         !either_is_any_dollar;
}

}  // namespace

bool agrees(const Stated& stated, int direction, double value) {
  const Figure& figure = stated.figure;
  // "Beat it by -5" did not beat it.
  if (!std::isfinite(value) || (figure.sign < 0 && direction > 0 && !stated.may_be_level))
    return false;
  const bool is_level = !stated.may_be_change || !stated.relation;
  if (figure.sign != 0 && (!is_level || stated.bound == 0)) direction = figure.sign;
  const double size = direction == 0 ? std::abs(value) : value * direction;
  const double noise = std::max(std::abs(value), figure.value) * kNoise;
  if (stated.bound != 0) {
    const double beyond =
        (size - (is_level && figure.sign < 0 ? -figure.value : figure.value)) * stated.bound;
    return (stated.is_inclusive ? beyond >= -noise : beyond > noise) && (is_level || size >= 0);
  }
  const double miss = size - figure.value;
  // "Nearly 40" is under 40, unless the value rounds to more digits than that.
  if (stated.side != 0 && miss * stated.side < -std::min(figure.step / 20, figure.value / 1000))
    return false;
  return std::abs(miss) <= slack_of(stated) + noise && (size >= 0 || figure.value == 0);
}

std::vector<Quantity> each_listed(const Binding& binding, const Clause& clause,
                                  const Quantity& quantity) {
  std::vector<Quantity> all = {quantity};
  for (std::size_t at = 0; at < quantity.subject.rows.size(); ++at) {
    const Members& own = quantity.subject.rows[at];
    const bool is_time = at == binding.dataset.time;
    const Members& other = quantity.form == Quantity::Form::kValue ? own : quantity.base.rows[at];
    const bool is_base = own.ids.size() < 2 && !is_time && other != own;
    const Members& list = is_base ? other : own;
    // Several periods are one span, unless "and" lists them and the other side is of each too.
    const bool is_span = is_time && (other != own || !binding.sentence.has(clause, {Cue::kAnd}));
    const bool is_one = quantity.lag == Quantity::Lag::kNone &&
                        (is_span || binding.sentence.has(clause, {Cue::kTotal}));
    if (is_one || list.ids.size() < 2 || list.are_excluded) continue;
    all = for_each_member(binding.evaluator, all, at, list.ids, is_base);
  }
  return all;
}

double orders_apart(double first, double second) {
  constexpr double kTiny = 1e-9;
  return std::abs(std::log10((std::abs(first) + kTiny) / (std::abs(second) + kTiny)));
}

std::string written_like(const Figure& figure, double value) {
  const int own_places =
      figure.step < 1 ? static_cast<int>(std::lround(-std::log10(figure.step))) : 0;
  const std::string number =
      with_places(std::abs(value), std::clamp(std::max(own_places, natural_places(value)), 0, 15));
  const std::string sign = value < 0 ? "-" : "";
  switch (figure.unit) {
    case FigureUnit::kPercent: return sign + number + "%";
    case FigureUnit::kPoints: return sign + number + " points";
    case FigureUnit::kMultiple: return sign + number + " times";
    default: break;
  }
  if (figure.currency.empty()) return sign + number;
  return is_letter(figure.currency.back()) ? sign + number + " " + figure.currency
                                           : sign + figure.currency + number;
}

std::string written_plainly(const Binding& binding, const Quantity& quantity, double value) {
  const Metric& metric = quantity.subject.metric;
  const MeasureUnit unit =
      metric.form == Metric::Form::kPlain ? binding.measure(metric).unit : MeasureUnit::kUnknown;
  const bool is_fraction =
      quantity.form == Quantity::Form::kGrowth || metric.form >= Metric::Form::kMargin ||
      (unit == MeasureUnit::kFraction && binding.measure(metric).has(Vocabulary::kRate));
  if (!is_fraction && unit != MeasureUnit::kPercent) return written_like({}, value);
  return written_like({.unit = quantity.form == Quantity::Form::kDifference ? FigureUnit::kPoints
                                                                            : FigureUnit::kPercent},
                      is_fraction ? value * 100 : value);
}

bool suits(const Sentence& sentence, std::size_t term, const Measure& measure) {
  const Figure& figure = sentence[term].stated.figure;
  const auto unit = unit_after(sentence, term);
  switch (figure.unit) {
    case FigureUnit::kPercent:
      return measure.is_rate() ||
             (measure.unit == MeasureUnit::kUnknown && !measure.physical && measure.may_be_percent);
    case FigureUnit::kMoney:
      return !is_other_currency(figure, measure) && !measure.physical &&
             (measure.unit == MeasureUnit::kMoney || measure.unit == MeasureUnit::kUnknown ||
              (measure.unit == MeasureUnit::kFraction && !measure.has(Vocabulary::kRate)));
    case FigureUnit::kPoints: return measure.unit != MeasureUnit::kMoney;
    case FigureUnit::kMultiple: return measure.unit != MeasureUnit::kMoney && !measure.is_whole;
    default: break;
  }
  if (unit && measure.physical) return unit->family == measure.physical->family;
  const bool counts = sentence[term + 1].vocabulary->has(Vocabulary::kCount) &&
                      sentence[term + 1].word.ends_with('s');
  if (unit && (measure.unit == MeasureUnit::kCount || measure.is_rate())) return false;
  return !(counts || unit) ||
         (measure.unit != MeasureUnit::kMoney && measure.unit != MeasureUnit::kPercent);
}

std::vector<double> factors_for(const Binding& binding, const Quantity& quantity,
                                std::size_t term) {
  const FigureUnit unit = binding.sentence[term].stated.figure.unit;
  const Metric& metric = quantity.subject.metric;
  const Measure& measure = binding.measure(metric);
  const bool is_difference = quantity.form == Quantity::Form::kDifference;
  const bool is_quotient =
      metric.form == Metric::Form::kRatio || metric.form >= Metric::Form::kMargin;
  if (quantity.form == Quantity::Form::kGrowth || quantity.form == Quantity::Form::kRatio) {
    if (unit == FigureUnit::kPercent) return {100};
    return quantity.form == Quantity::Form::kRatio && unit == FigureUnit::kMultiple
               ? std::vector<double>{1}
               : std::vector<double>();
  }
  // A change in a rate is in points. In percent, it is another number.
  if (unit == FigureUnit::kPercent && is_difference) return {};
  if (unit == FigureUnit::kPercent || unit == FigureUnit::kPoints) {
    if (metric.form != Metric::Form::kPlain)
      return is_quotient ? std::vector<double>{100} : std::vector<double>();
    if (mixes_points_with_percent(unit, measure, is_difference)) return {};
    return suits(binding.sentence, term, measure) ? percent_factors(measure)
                                                  : std::vector<double>();
  }
  if (metric.form != Metric::Form::kPlain)
    return metric.form < Metric::Form::kMargin ? std::vector<double>{1} : std::vector<double>();
  if (unit == FigureUnit::kMultiple && is_difference) return {};
  return suits(binding.sentence, term, measure) ? amount_factors(binding.sentence, term, measure)
                                                : std::vector<double>();
}

}  // namespace assay::reports::claims
