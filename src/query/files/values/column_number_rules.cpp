// Decides how a column of numbers is read: its decimal mark, its unit and its type.
#include <fmt/core.h>

#include "base/file_input.h"
#include "base/text.h"
#include "query/files/values/column_names.h"
#include "query/files/values/column_numbers.h"
#include "query/files/values/unit_spelling.h"

namespace assay::files {
namespace {

// Money has at most this many places. Numbers with more are measurements.
constexpr int kMostAmountScale = 4;

DecimalMark other_than(DecimalMark mark) {
  return mark == DecimalMark::kPoint ? DecimalMark::kComma : DecimalMark::kPoint;
}

void describe_amounts(ColumnVerdict& verdict, int scale, double magnitude) {
  verdict.amount_scale = scale;
  verdict.has_long_sum =
      scale <= kMostAmountScale && magnitude >= std::pow(10, kDoubleDigits - scale);
}

}  // namespace

std::optional<ColumnPlan> NumberProfile::Reading::plan(
    const std::optional<ColumnPlan>& type) const {
  using enum ColumnPlan::Kind;
  if (type && type->precision > 0)
    return type->width < 8 ? ColumnPlan::decimal(18, type->scale) : type;
  const int digits = integer_digits + scale;
  const bool fits_exactly = digits <= kMostDecimalDigits && !has_infinity;
  if (fits_exactly && (type ? type->kind == kInteger : !has_fraction)) {
    // ClickHouse lets a sum wrap round, so the type must hold the column's sum too.
    const std::size_t width = magnitude < 1e38 ? 16 : 32;
    return ColumnPlan{.kind = kInteger, .width = magnitude < 9e18 ? 8 : width};
  }
  // Floats come first: many functions take no decimal, and JSON gets a decimal as a string.
  const bool needs_decimal =
      has_long_amount || (digits > kDoubleDigits && scale <= kMostAmountScale && !has_exponent);
  if ((!type || type->kind == kFloat) && !has_no_double && !(needs_decimal && fits_exactly))
    return ColumnPlan{.kind = kFloat, .width = 8};
  if (!fits_exactly) return std::nullopt;
  return ColumnPlan::decimal(digits <= 28 ? 38 : kMostDecimalDigits, scale);
}

std::optional<DecimalMark> NumberProfile::proven_mark() const {
  const bool with_point = !reading(DecimalMark::kPoint).misses;
  if (with_point == !reading(DecimalMark::kComma).misses) return std::nullopt;
  return with_point ? DecimalMark::kPoint : DecimalMark::kComma;
}

// For a column whose every number reads either way: the mark, if one reading is plain.
std::optional<DecimalMark> NumberProfile::plain_mark(const ColumnCase& column) const {
  const TableHabits& habits = column.context.habits;
  if (shows_point_ && shows_comma_) return std::nullopt;
  const DecimalMark shown = shows_point_ ? DecimalMark::kPoint : DecimalMark::kComma;
  std::optional<DecimalMark> usual = habits.mark_of_columns;
  if (!usual && shows_comma_ && groups_with_comma(unit_)) return DecimalMark::kPoint;
  if (!usual) usual = habits.mark_of_separator;
  if (!usual && shows_point_) usual = DecimalMark::kPoint;

  // The separator alone does not settle 1,234 against the name. Only measurements often have three
  // decimals.
  if (shows_comma_ && !habits.mark_of_columns && unit_.empty() && !unmarked_ &&
      (usual == DecimalMark::kComma) != is_name_of_measurements(column.options.name))
    return std::nullopt;

  bool is_plain = false;
  if (usual == shown) {
    // A program that writes 15.000 for fifteen does not write 500 for five hundred.
    const bool looks_grouped = unmarked_ && padded_two_way_;
    const bool is_point_habit = habits.mark_of_separator == DecimalMark::kPoint;
    is_plain = !looks_grouped &&
               (habits.mark_of_columns || (!is_currency(unit_) && (!unmarked_ || is_point_habit)));
  } else {
    // 48.137 and 52.520 may be coordinates, even in a file with decimal commas.
    is_plain = shows_comma_ || is_currency(unit_) || (habits.mark_of_columns && unmarked_);
  }
  return is_plain ? usual : std::nullopt;
}

std::optional<DecimalMark> NumberProfile::choose_mark(const ColumnCase& column) const {
  const std::optional<DecimalMark> proven = proven_mark();
  if (!proven && reading(DecimalMark::kPoint).misses) return std::nullopt;
  if (column.context.notation == Notation::kJsonValues) return DecimalMark::kPoint;
  if (!two_way_) return proven.value_or(DecimalMark::kPoint);
  const std::optional<DecimalMark> given = column.options.decimal_mark;
  if (given) return reading(*given).misses ? std::nullopt : given;
  return proven ? proven : plain_mark(column);
}

ColumnVerdict NumberProfile::without_mark(const ColumnCase& column) const {
  const Tally& not_point = reading(DecimalMark::kPoint).misses;
  const Tally& not_comma = reading(DecimalMark::kComma).misses;
  if (not_point || not_comma) {
    const DecimalMark mark = column.options.decimal_mark.value_or(
        not_comma.count < not_point.count ? DecimalMark::kComma : DecimalMark::kPoint);
    const Tally& misses = reading(mark).misses;
    if (column.options.type) return column.misfit(misses, "a number");
    return ColumnVerdict::stays_text(
        fmt::format("{} is no number with the decimal mark '{}', which its other values have",
                    column.first_of(misses), character_of(mark)));
  }
  const DecimalMark shown = shows_point_ ? DecimalMark::kPoint : DecimalMark::kComma;
  return ColumnVerdict::stays_text(fmt::format(
      "in {} the mark could be a decimal mark or group thousands. If it groups thousands, call {}. "
      "If it is a decimal mark, call {}",
      column.first_of(two_way_), column.call({.decimal_mark = other_than(shown)}),
      column.call({.decimal_mark = shown})));
}

std::optional<ColumnVerdict> NumberProfile::check_units(const ColumnCase& column) const {
  if (column.options.type) return std::nullopt;
  const auto remedy = [&] {
    return "To read its numbers all the same, call " + column.call_for_type("number");
  };
  if (other_unit_) {
    return ColumnVerdict::stays_text(
        fmt::format("it mixes currencies or units, as in {} and {}, which cannot be added up. {}",
                    column.first_of(first_unit_), column.first_of(other_unit_), remedy()));
  }
  // Beside 45%, 0.3 could be 30% or 0.3%.
  if (percents_ && unitless_) {
    return ColumnVerdict::stays_text(fmt::format("{} is a percentage and {} may not be. {}",
                                                 column.first_of(percents_),
                                                 column.first_of(unitless_), remedy()));
  }
  if (!bracketed_ || bracketed_.count < count()) return std::nullopt;
  return ColumnVerdict::stays_text(fmt::format("{} could be a negative number or a label. {}",
                                               column.first_of(bracketed_), remedy()));
}

std::optional<ColumnVerdict> NumberProfile::check_codes(const ColumnCase& column,
                                                        DecimalMark mark) const {
  const Reading& numbers = reading(mark);
  // 7.0 and 8.0 alone are whole numbers that went through a float.
  const bool loses_zeros = numbers.padded || (numbers.has_zero_fraction && unmarked_);
  // Beside decimal commas, the point of 10.2020 is no decimal mark.
  const bool is_code_column =
      is_name_of_codes(column.options.name) ||
      (column.context.habits.has_decimal_commas && !is_name_of_amounts(column.options.name));
  if (!loses_zeros || numbers.has_quantity || mark != DecimalMark::kPoint || column.options.type ||
      column.context.notation != Notation::kText || !is_code_column)
    return std::nullopt;
  return ColumnVerdict{
      .note =
          fmt::format("stays text to keep the last zero of codes{}. If they are numbers, call {}.",
                      numbers.padded ? " such as " + column.first_of(numbers.padded) : "",
                      column.call_for_type("number"))};
}

// Readings that are plain, and yet could be wrong.
void NumberProfile::add_doubts(ColumnVerdict& verdict, const ColumnCase& column) const {
  if (other_unit_) {
    verdict.warn(fmt::format("mixes currencies or units, as in {} and {}: do not add them up.",
                             column.first_of(first_unit_), column.first_of(other_unit_)));
  }
  if (column.context.notation != Notation::kText) return;
  const DecimalMark mark = verdict.plan.mark;
  const Reading& numbers = reading(mark);
  const TableHabits& habits = column.context.habits;
  if (!column.options.type && !numbers.has_quantity &&
      numbers.least_written_scale < numbers.most_padded_scale &&
      !is_name_of_amounts(column.options.name)) {
    verdict.may_merge_codes = true;
    verdict.warn(fmt::format(
        "is read as numbers, so {} equals the same digits without the last zero. If they are "
        "codes, call {}. If they are numbers, call {}.",
        column.first_of(numbers.padded), column.call_for_type("text"),
        column.call_for_type("number")));
  }
  if (column.options.decimal_mark || !unit_.empty()) return;
  if (!proven_mark() && shows_comma_ && !unmarked_ && !habits.mark_of_columns) {
    verdict.warn(fmt::format(
        "is read as the file's separator suggests: in {} the mark is taken {}. If that is wrong, "
        "call {}.",
        column.first_of(two_way_),
        mark == DecimalMark::kComma ? "as a decimal mark" : "to group thousands",
        column.call({.decimal_mark = other_than(mark)})));
  } else if (proven_mark() == DecimalMark::kComma && !column.options.type &&
             habits.mark_of_separator == DecimalMark::kPoint) {
    // Here "1,2" may be a list, and 192.168.100.200 an address.
    verdict.warn(fmt::format(
        "is read with a decimal comma and points between thousands, as {} suggests. That is "
        "unusual in a comma-separated file. If it holds no numbers, call {}.",
        column.first_of(reading(DecimalMark::kPoint).misses), column.call_for_type("text")));
  }
}

ColumnVerdict NumberProfile::decide(const ColumnCase& column) const {
  const ColumnOptions& options = column.options;
  // Beside the string "1,5", the number 1.234 would be read as 1234.
  if (column.context.notation == Notation::kJsonValues && has_local_spelling_)
    return ColumnVerdict::stays_text("it mixes numbers with strings that spell them another way");
  if (auto text = check_units(column)) return std::move(*text);
  const std::optional<DecimalMark> mark = choose_mark(column);
  if (!mark) return without_mark(column);
  if (auto text = check_codes(column, *mark)) return std::move(*text);
  if (column.context.notation == Notation::kJsonStrings && unit_.empty() && !options.type &&
      !options.decimal_mark) {
    return ColumnVerdict::stays_text(
        "its numbers are in quotes, so it sorts and compares as text. To read them as numbers, "
        "call " +
        column.call_for_type("number"));
  }
  Reading numbers = reading(*mark);
  const bool has_two_scales = percents_ && fractions_;
  if (has_two_scales) {
    numbers.integer_digits += 2;
    numbers.magnitude *= 100;
  }
  const std::optional<ColumnPlan> plan = numbers.plan(options.type);
  if (!plan) return ColumnVerdict::stays_text("no numeric type holds all its digits");

  ColumnVerdict verdict{.plan = *plan, .unit = other_unit_ ? "" : unit_};
  verdict.plan.mark = *mark;
  verdict.plan.scales_fractions = has_two_scales;
  if (has_two_scales && !other_unit_) verdict.unit = "%";
  if (plan->kind == ColumnPlan::Kind::kFloat && !numbers.has_infinity && !numbers.has_long_number &&
      numbers.integer_digits + numbers.scale <= kDoubleDigits)
    describe_amounts(verdict, numbers.scale, numbers.magnitude);
  if (*mark == DecimalMark::kComma) verdict.explain("is read with a decimal comma.");
  if (plan->kind == ColumnPlan::Kind::kDecimal)
    verdict.explain("is an exact decimal. Use toFloat64 where a function takes no decimal.");
  if (is_percent_sign(verdict.unit))
    verdict.explain("holds percentages as they are written: 45% is 45.");
  add_doubts(verdict, column);
  return verdict;
}

}  // namespace assay::files
