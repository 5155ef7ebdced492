#include "features/semantic/plan/conditions.h"

#include <fmt/core.h>

#include "base/calendar/years.h"
#include "base/decimal.h"
#include "base/text.h"

namespace assay::semantic {
namespace {

using Operator = Filter::Operator;
using Value = Filter::Value;

// What a 256-bit integer holds, and a 256-bit decimal.
constexpr int kMaxDigits = 78;
constexpr int kMaxDecimalDigits = 76;

bool is_between(Operator op, Operator first, Operator last) {
  return op >= first && op <= last;
}

bool is_comparison(Operator op) {
  return is_between(op, Operator::kGreater, Operator::kAtMost);
}

bool suits(Operator op, ValueType type, bool is_metric) {
  const bool is_open = type == ValueType::kUnknown;
  if (is_between(op, Operator::kContains, Operator::kLikeInAnyCase))
    return is_open || type == ValueType::kString;
  if (is_comparison(op)) return is_open || type == ValueType::kNumber;
  if (is_between(op, Operator::kInDateRange, Operator::kAfterOrOnDate))
    return is_open || type == ValueType::kTime;
  return op == Operator::kMeasureFilter ? is_metric : op != Operator::kUnknown;
}

std::string like_pattern(Operator op, std::string_view text) {
  if (op >= Operator::kLike) return std::string(text);
  const std::string plain =
      replace_all(replace_all(replace_all(text, "\\", "\\\\"), "%", "\\%"), "_", "\\_");
  const bool starts = is_between(op, Operator::kStartsWith, Operator::kNotStartsWith);
  const bool ends = is_between(op, Operator::kEndsWith, Operator::kNotEndsWith);
  return (starts ? "" : "%") + plain + (ends ? "" : "%");
}

// The times that pass `op`, given the periods of its first and last value.
Span span_between(Operator op, const Span& first, const Span& last) {
  switch (op) {
    case Operator::kLess:
    case Operator::kBeforeDate: return {.end = first.start};
    case Operator::kAtMost:
    case Operator::kBeforeOrOnDate: return {.end = first.end};
    case Operator::kGreater:
    case Operator::kAfterDate: return {first.end};
    case Operator::kAtLeast:
    case Operator::kAfterOrOnDate: return {first.start};
    case Operator::kOnTheDate:
      return {first.start->start_of(Grain::kDay),
              std::max(*first.end, first.start->start_of_next(Grain::kDay))};
    default: return {first.start, last.end};
  }
}

class TestWriter {
 public:
  TestWriter(const Filter& test, const Operand& operand, const Clock& clock, Faults& faults)
      : test_(test), operand_(operand), clock_(clock), faults_(faults) {
    for (const Value& value : test.values) {
      if (value.kind != Value::Kind::kNull) values_.push_back(&value);
    }
    has_null_ = values_.size() < test.values.size();
  }

  Expr condition() {
    const Operator op = test_.op;

    const bool compares_time =
        is_comparison(op) && operand_.type == ValueType::kTime && !follows_cube();
    if (!compares_time && !suits(op, operand_.type, operand_.is_metric)) {
      return fault(fmt::format(
          "takes no operator \"{}\". Its operators are {}{}", abbreviate(test_.spelling),
          join(operators_for(operand_.type, operand_.is_metric), ", "),
          test_.is_in_sql_terms ? ", and SQL's such as =, !=, >= and in" : ""));
    }
    if (op == Operator::kMeasureFilter) return {};
    if (op == Operator::kSet) return is_not_null(operand_.value);
    if (op == Operator::kNotSet) return is_null(operand_.value);
    if (test_.values.empty()) return fault("needs values for " + test_.spelling);
    if (op <= Operator::kDiffers) return membership();
    if (op <= Operator::kLikeInAnyCase) return matching();
    const std::size_t most = op <= Operator::kNotInDateRange && !is_comparison(op) ? 2 : 1;
    if (has_null_ || values_.size() > most)
      return fault(fmt::format("takes {} for {}, and no null",
                               most == 1 ? "one value" : "one or two values", test_.spelling));
    return is_comparison(op) && !compares_time ? comparison() : dating();
  }

 private:
  bool follows_cube() const { return operand_.is_instant && !test_.is_in_sql_terms; }

  Expr fault(const std::string& predicate) {
    faults_.add(fmt::format("The filter on {} {}.", abbreviate(test_.member, 200), predicate));
    return verbatim("false");
  }

  Expr literal(const Value& value) {
    const auto digits = Decimal::parse(trim(value.text));
    const bool is_number = digits && digits->integer_digits() + digits->scale() <=
                                         (digits->scale() > 0 ? kMaxDecimalDigits : kMaxDigits);
    if (operand_.type == ValueType::kBoolean ||
        (operand_.type == ValueType::kUnknown && value.kind == Value::Kind::kBoolean)) {
      const std::string word = to_lower(trim(value.text));
      if (is_one_of(word, {"true", "1"})) return verbatim("true");
      return is_one_of(word, {"false", "0"}) ? verbatim("false") : fault("takes true or false");
    }
    // Both engines read a string as the type that it is compared with, and so an id as either.
    const bool wants_number = operand_.type == ValueType::kNumber ||
                              (operand_.type == ValueType::kUnknown && is_number &&
                               ((is_comparison(test_.op) &&
                                 (value.kind == Value::Kind::kNumber || !test_.is_in_sql_terms)) ||
                                (value.kind == Value::Kind::kNumber && digits->scale() > 0)));
    if (!wants_number) return text_value(value.text);
    if (!is_number)
      return fault("takes numbers, not " + json::write(json::Value(abbreviate(value.text))));
    return {Expr::Kind::kNumber, digits->text()};
  }

  std::optional<Span> period(const Value& value) {
    const auto span = parse_period(value.text, clock_);
    if (!span) {
      faults_.add(fmt::format("The date {} in the filter on {} cannot be read. {} {}",
                              abbreviate(value.text), test_.member, kPeriodForms, kYearsAdvice));
    }
    return span;
  }

  Expr equals_any() {
    std::vector<Expr> tests;
    std::vector<Expr> listed;
    for (const Value* value : values_) {
      if (operand_.type == ValueType::kTime) {
        const Span span = period(*value).value_or(Span{Moment(), Moment()});
        tests.push_back(within(operand_, span, clock_.zone));
        continue;
      }
      Expr own = literal(*value);
      if (own.kind == Expr::Kind::kNumber && contains(own.text, '.')) {
        // ClickHouse makes a list of several "=", and cuts its fractions to the column's scale.
        tests.push_back(
            all_of({infix(operand_.value, ">=", own), infix(operand_.value, "<=", own)}));
      } else if (values_.size() == 1) {
        tests.push_back(infix(operand_.value, "=", std::move(own)));
      } else {
        listed.push_back(std::move(own));
      }
    }
    if (!listed.empty()) tests.push_back(infix(operand_.value, "IN", call("", std::move(listed))));
    return any_of(std::move(tests));
  }

  // Cube's negations keep NULL, unless it is among the values.
  Expr none_of(Expr any, bool keeps_null) const {
    if (any.empty()) return is_not_null(operand_.value);
    // ClickHouse says that NULL is in no list, where standard SQL does not know.
    if (keeps_null && !has_null_)
      return any_of({negation(std::move(any)), is_null(operand_.value)});
    return all_of({negation(std::move(any)), is_not_null(operand_.value)});
  }

  Expr or_null(Expr any) const {
    return any_of({std::move(any), has_null_ ? is_null(operand_.value) : Expr()});
  }

  Expr membership() {
    if (test_.op == Operator::kEquals) return or_null(equals_any());
    return none_of(equals_any(), test_.op == Operator::kNotEquals);
  }

  Expr matching() {
    const Operator op = test_.op;
    std::vector<Expr> tests;
    for (const Value* value : values_) {
      const bool is_exact = op == Operator::kLike || op == Operator::kNotLike;
      tests.push_back({Expr::Kind::kLike, is_exact ? "LIKE" : "ILIKE"});
      tests.back().parts = {operand_.value, text_value(like_pattern(op, value->text))};
    }
    const std::array negations = {Operator::kNotContains, Operator::kNotStartsWith,
                                  Operator::kNotEndsWith, Operator::kNotLike};
    if (!contains(negations, op)) return or_null(any_of(std::move(tests)));
    return none_of(any_of(std::move(tests)), op != Operator::kNotLike);
  }

  Expr comparison() {
    const auto position =
        static_cast<std::size_t>(test_.op) - static_cast<std::size_t>(Operator::kGreater);
    return infix(operand_.value, std::array{">", ">=", "<", "<="}.at(position),
                 literal(*values_[0]));
  }

  Expr dating() {
    const auto first = period(*values_.front());
    const auto last = period(*values_.back());
    if (!first || !last) return verbatim("false");
    if (*last->end <= *first->start) return fault("has a range that ends before it starts");
    const auto in = [&](Span span) { return within(operand_, span, clock_.zone); };
    if (test_.op == Operator::kNotInDateRange)
      return any_of({in({.end = first->start}), in({last->end})});
    return in(span_between(test_.op, *first, *last));
  }

  const Filter& test_;
  const Operand& operand_;
  const Clock& clock_;
  Faults& faults_;
  std::vector<const Value*> values_;  // But for nulls.
  bool has_null_ = false;
};

}  // namespace

std::vector<std::string> operators_for(ValueType type, bool is_metric) {
  std::vector<std::string> names;
  for (auto at = static_cast<int>(Operator::kEquals); at < static_cast<int>(Operator::kUnknown);
       ++at) {
    const auto op = static_cast<Operator>(at);
    if (suits(op, type, is_metric) && !name_of(op).empty()) names.emplace_back(name_of(op));
  }
  return names;
}

Expr test_condition(const Filter& test, const Operand& operand, const Clock& clock,
                    Faults& faults) {
  const Clock own = test.is_in_utc ? Clock{{}, clock.utc_now} : clock;
  return TestWriter(test, operand, own, faults).condition();
}

std::optional<Span> span_of(const Filter& filter, const Clock& clock) {
  const Operator op = filter.op;
  const bool is_range = is_comparison(op) ||
                        is_between(op, Operator::kInDateRange, Operator::kAfterOrOnDate) ||
                        (op == Operator::kEquals && filter.values.size() == 1);
  if (!is_range || op == Operator::kNotInDateRange || filter.values.empty()) return std::nullopt;
  const auto first = parse_period(filter.values.front().text, clock);
  const auto last = parse_period(filter.values.back().text, clock);
  return first && last ? std::optional(span_between(op, *first, *last)) : std::nullopt;
}

Expr filter_condition(const Filter& filter, const std::function<Expr(const Filter&)>& test) {
  if (!filter.is_group()) return test(filter);
  std::vector<Expr> parts;
  for (const Filter& part : filter.parts) {
    parts.push_back(filter_condition(part, test));
    if (parts.back().empty() && filter.op == Operator::kOr) return {};
  }
  return filter.op == Operator::kOr ? any_of(std::move(parts)) : all_of(std::move(parts));
}

Expr within(const Operand& operand, Span span, const Zone& zone) {
  if (!operand.is_instant) return within(operand.value, span);
  const Expr* wall = wall_time(operand.value);
  return wall != nullptr ? within(*wall, span) : within(operand.value, span, zone);
}

SortedFilters sort_filters(std::span<const Filter> filters,
                           const std::function<bool(const Filter&)>& tests_metric, Faults& faults) {
  SortedFilters sorted;
  for (const Filter& filter : filters) {
    std::vector<std::string> metrics;
    std::vector<std::string> others;
    for (const Filter* test : filter.tests())
      (tests_metric(*test) ? metrics : others).push_back(test->member);
    if (!metrics.empty() && !others.empty()) {
      faults.add(fmt::format(
          "One and/or group tests both the measure {} and the dimension {}. Dimensions are "
          "filtered before aggregation and measures after it, so give each kind its own filter.",
          metrics.front(), others.front()));
    }
    (metrics.empty() ? sorted.on_rows : sorted.on_metrics).push_back(&filter);
  }
  return sorted;
}

}  // namespace assay::semantic
