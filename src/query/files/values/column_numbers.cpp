// Gathers the facts about a column's numbers. column_number_rules.cpp decides by them.
#include "query/files/values/column_numbers.h"

#include "base/text.h"
#include "query/files/values/unit_spelling.h"

namespace assay::files {
namespace {

bool fits_type(const SpelledNumber& number, const std::optional<ColumnPlan>& type) {
  if (!type || type->kind == ColumnPlan::Kind::kFloat) return true;
  if (type->width > 0) return type->holds(number.value);
  return type->kind == ColumnPlan::Kind::kDecimal || number.value.scale() == 0;
}

}  // namespace

void NumberProfile::Reading::add(const SpelledNumber& number, std::string_view text,
                                 std::uint64_t place) {
  const Decimal& value = number.value;
  integer_digits = std::max(integer_digits, value.integer_digits());
  has_quantity |= value.negative || number.is_grouped || !number.unit.empty();
  has_exponent |= number.has_exponent;
  if (!number.is_whole) add_fraction(number.written_scale, value.scale(), text, place);
  has_no_double |= !value.is_printed_double();
  if (value.digits.size() > kDoubleDigits) {
    has_long_number = true;
    // 90071992547409.94 happens to be a double, but adding a cent to it as one goes wrong.
    has_long_amount |= value.scale() <= 4;
  }
  magnitude += std::abs(value.to_double().value_or(0));
}

void NumberProfile::Reading::merge(const Reading& later, std::uint64_t place_offset) {
  misses.merge(later.misses, place_offset);
  padded.merge(later.padded, place_offset);
  integer_digits = std::max(integer_digits, later.integer_digits);
  scale = std::max(scale, later.scale);
  least_written_scale = std::min(least_written_scale, later.least_written_scale);
  most_padded_scale = std::max(most_padded_scale, later.most_padded_scale);
  for (bool Reading::* flag :
       {&Reading::has_fraction, &Reading::has_zero_fraction, &Reading::has_quantity,
        &Reading::has_exponent, &Reading::has_infinity, &Reading::has_long_number,
        &Reading::has_long_amount, &Reading::has_no_double})
    this->*flag |= later.*flag;
  magnitude += later.magnitude;
}

void NumberProfile::note_two_way(std::string_view text, std::uint64_t place, bool is_padded) {
  two_way_.add(text, place);
  if (is_padded) padded_two_way_.add(text, place);
  // A unit may end in a point, so look only where the digits are.
  const std::size_t mark = text.find_first_of(".,", text.find_first_of("0123456789"));
  (text[mark] == '.' ? shows_point_ : shows_comma_) = true;
}

void NumberProfile::note_unit(std::string_view unit, std::string_view text, std::uint64_t place) {
  if (unit_.empty()) unit_ = unit;
  if (!is_currency(unit)) (unit == kFractionUnit ? fractions_ : percents_).add(text, place);
  (is_same_unit(unit, unit_) ? first_unit_ : other_unit_).add(text, place);
}

void NumberProfile::note_spelling(const SpelledNumber& number, std::string_view text,
                                  std::uint64_t place) {
  const bool is_zero = number.value.digits.empty();
  if (!number.unit.empty()) {
    note_unit(number.unit, text, place);
  } else if (!is_zero) {
    unitless_.add(text, place);
  }
  if (number.has_mark || number.is_grouped || is_zero) return;
  unmarked_.add(text, place);
  if (number.is_bracketed && number.unit.empty()) bracketed_.add(text, place);
}

bool NumberProfile::observe(std::string_view text, std::uint64_t place,
                            const std::optional<ColumnPlan>& type) {
  if ((!type || type->kind == ColumnPlan::Kind::kFloat) && read_infinity(text)) {
    seen_.add(text, place);
    for (Reading& each : readings_) each.has_infinity = true;
    return true;
  }
  const bool has_comma = contains(text, ',');
  auto with_point = read_number(text, DecimalMark::kPoint, type.has_value());
  const bool has_point = contains(text, '.');
  // A number that has both marks reads only one way.
  const bool is_settled =
      with_point && with_point->is_grouped && !with_point->is_whole && has_comma;
  std::optional<SpelledNumber> with_comma;
  if (!is_settled) {
    with_comma = has_comma || has_point ? read_number(text, DecimalMark::kComma, type.has_value())
                                        : with_point;
  }
  if (with_point && !fits_type(*with_point, type)) with_point.reset();
  if (with_comma && !fits_type(*with_comma, type)) with_comma.reset();
  if (!with_point && !with_comma) return false;

  seen_.add(text, place);
  const auto tally = [&](Reading& each, const std::optional<SpelledNumber>& number) {
    number ? each.add(*number, text, place) : each.misses.add(text, place);
  };
  tally(readings_[0], with_point);
  tally(readings_[1], with_comma);
  const SpelledNumber& number = with_point ? *with_point : *with_comma;
  has_local_spelling_ |= has_comma || number.is_grouped;
  note_spelling(number, text, place);
  if (with_point && with_comma && with_point->value != with_comma->value)
    note_two_way(text, place, std::max(with_point->value.scale(), with_comma->value.scale()) < 3);
  return true;
}

void NumberProfile::settle(DecimalMark mark) {
  readings_.fill(Reading(reading(mark)));
  two_way_ = padded_two_way_ = {};
  shows_point_ = shows_comma_ = false;
}

void NumberProfile::merge(const NumberProfile& later, std::uint64_t place_offset) {
  seen_.merge(later.seen_, place_offset);
  for (std::size_t i = 0; i < readings_.size(); ++i)
    readings_.at(i).merge(later.readings_.at(i), place_offset);
  if (unit_.empty()) unit_ = later.unit_;
  (is_same_unit(later.unit_, unit_) ? first_unit_ : other_unit_)
      .merge(later.first_unit_, place_offset);
  for (Tally NumberProfile::* tally :
       {&NumberProfile::two_way_, &NumberProfile::padded_two_way_, &NumberProfile::unmarked_,
        &NumberProfile::unitless_, &NumberProfile::bracketed_, &NumberProfile::other_unit_,
        &NumberProfile::percents_, &NumberProfile::fractions_})
    (this->*tally).merge(later.*tally, place_offset);
  shows_point_ |= later.shows_point_;
  shows_comma_ |= later.shows_comma_;
  has_local_spelling_ |= later.has_local_spelling_;
}

}  // namespace assay::files
