#include "features/semantic/cube/pushdown.h"

#include <fmt/core.h>

#include "base/text.h"
#include "features/semantic/cube/row_sql.h"

namespace assay::semantic::cube {
namespace {

bool is_negation(Filter::Operator op) {
  using enum Filter::Operator;
  return contains(std::array{kNotEquals, kDiffers, kNotContains, kNotStartsWith, kNotEndsWith,
                             kNotLike, kNotInDateRange},
                  op);
}

bool passes_null(const Filter& test) {
  using enum Filter::Operator;
  const bool lists_null =
      std::ranges::count(test.values, Filter::Value::Kind::kNull, &Filter::Value::kind) > 0;
  if (contains(std::array{kNotEquals, kNotContains, kNotStartsWith, kNotEndsWith}, test.op))
    return !lists_null;
  return test.op == kNotSet || (lists_null && !is_negation(test.op));
}

// Whether it is surely NULL in a row that a join did not find. CASE and COALESCE are not.
bool keeps_null(const Model& model, const Dimension& dimension) {
  return std::ranges::all_of(dimension.sql.pieces, [&](const Piece& piece) {
    if (piece.kind == Piece::Kind::kDimension)
      return keeps_null(model, model.tables[piece.table].dimensions[piece.index]);
    const bool may_have_words =
        piece.kind == Piece::Kind::kText || (piece.kind == Piece::Kind::kWord && !piece.is_column);
    return !may_have_words ||
           std::ranges::all_of(bare_words_of(piece.text), [](const std::string& word) {
             return is_digit(word.front()) ||
                    is_one_of(word, {"as", "at", "cast", "date", "date_trunc", "lower", "text",
                                     "time", "timestamp", "timestamptz", "to_timestamp", "todate",
                                     "todatetime", "tostring", "trim", "upper", "zone"});
           });
  });
}

class PushdownWriter {
 public:
  using Target = Pushdown::Target;

  PushdownWriter(const Pushdown& pushdown, const Model& model, const Clock& clock,
                 std::span<const Target> targets)
      : pushdown_(pushdown),
        binding_(*pushdown.binding),
        model_(model),
        clock_(clock),
        targets_(targets) {}

  Expr write() const {
    std::vector<Expr> conditions;
    conditions.reserve(binding_.periods.size() + binding_.filters.on_rows.size());
    for (const Binding::Period& period : binding_.periods) conditions.push_back(of_period(period));
    for (const Filter* filter : binding_.filters.on_rows) conditions.push_back(of_filter(*filter));
    return all_of(std::move(conditions));
  }

 private:
  // A view's member stands for its cube's, but not the other way round.
  const Target* target_of(const Member& member) const {
    const auto found = std::ranges::find_if(targets_, [&](const Target& target) {
      const Member& named = *target.member;
      return &named == &member || (!model_.topic_of(named).is_view && named.kind == member.kind &&
                                   named.table == member.table && named.index == member.index);
    });
    return found == targets_.end() ? nullptr : &*found;
  }

  [[noreturn]] void reject(const Member& member, std::string_view limit) const {
    pushdown_.faults->reject(
        fmt::format("The model gives the filter on {} to a function in FILTER_PARAMS, which {}.",
                    member.name, limit));
  }

  // A filter that would cut off needed rows is left to the query. A function may do more than
  // filter, so it cannot be left out.
  Expr left_out(const Member& member, const Target& target) const {
    if (target.arity) reject(member, "cannot follow a rolling window or a time_shift");
    return {};
  }

  bool is_window_time(const Member& member) const {
    const auto timed = std::ranges::find_if(
        binding_.groups, [](const Binding::Group& group) { return !group.grain.empty(); });
    return pushdown_.has_window && pushdown_.source &&
           (timed == binding_.groups.end() ||
            &dimension_of(model_, *timed->member) == &dimension_of(model_, member));
  }

  // A row that a filter took out of a joined table comes back from the join as NULL.
  bool may_pass_again(const Member& member, const Target& target, bool lets_null_pass) const {
    const Dimension& dimension = dimension_of(model_, member);
    const bool is_joined = pushdown_.source && *pushdown_.source != pushdown_.root;
    return is_joined && !target.arity && reads_rows(dimension) &&
           (lets_null_pass || (member.table == pushdown_.source && !keeps_null(model_, dimension)));
  }

  Expr of_period(const Binding::Period& period) const {
    const Member& member = *period.member;
    const Target* target = target_of(member);
    if (target == nullptr || period.span.is_open() || may_pass_again(member, *target, false))
      return {};
    if (target->is_shifted || is_window_time(member)) return left_out(member, *target);
    if (target->arity) return of_range(member, *target, period.span);
    return in_either_zone(*target, [&](const Clock& clock) {
      return within(operand_of(model_, member, target->sql({})), period.span, clock.zone);
    });
  }

  // The query's zone moves a time and not a date, so the rows of both readings are let through.
  Expr in_either_zone(const Target& target, const std::function<Expr(const Clock&)>& test) const {
    if (!target.may_be_its_date || clock_.zone.name() == "UTC") return test(clock_);
    return any_of({test(clock_), test({{}, clock_.utc_now})});
  }

  Expr of_filter(const Filter& filter) const {
    const auto can_push = [&](const Filter* test) {
      const Member& member = *binding_.tested.at(test);
      const Target* target = member.kind == Member::Kind::kMetric ? nullptr : target_of(member);
      return target != nullptr && !may_pass_again(member, *target, passes_null(*test));
    };
    if (std::ranges::all_of(filter.tests(), can_push))
      return filter_condition(filter, [&](const Filter& test) { return of_test(test); });
    if (filter.op != Filter::Operator::kAnd) return {};
    std::vector<Expr> parts;
    parts.reserve(filter.parts.size());
    for (const Filter& part : filter.parts) parts.push_back(of_filter(part));
    return all_of(std::move(parts));
  }

  Expr of_test(const Filter& test) const {
    const Member& member = *binding_.tested.at(&test);
    const Target& target = *target_of(member);
    if (target.is_shifted) return left_out(member, target);
    if (target.arity) return of_function(member, target, test);
    return in_either_zone(target, [&](const Clock& clock) {
      return test_condition(test, operand_of(model_, member, target.sql({})), clock,
                            *pushdown_.faults);
    });
  }

  // A function sees the values and not the operator.
  Expr of_function(const Member& member, const Target& target, const Filter& test) const {
    if (test.op == Filter::Operator::kSet || test.op == Filter::Operator::kNotSet) return {};
    if (is_negation(test.op) || passes_null(test))
      reject(member, "takes no negated filter and no null");
    if (test.op == Filter::Operator::kInDateRange || test.op == Filter::Operator::kOnTheDate) {
      const auto first = parse_period(test.values.front().text, clock_).value();
      const auto last = parse_period(test.values.back().text, clock_).value();
      return of_range(member, target, {first.start, last.end});
    }
    if (*target.arity != 0 && *target.arity != test.values.size()) {
      reject(
          member,
          member.type == ValueType::kTime && *target.arity == 2
              ? "takes a date range: give inDateRange, a dateRange, or start_time and end_time"
              : fmt::format("takes {} of its values, not {}", *target.arity, test.values.size()));
    }
    std::vector<Expr> values;
    values.reserve(test.values.size());
    for (const Filter::Value& value : test.values) values.push_back(text_value(value.text));
    return enclosed(target.sql(values));
  }

  // The first and the last millisecond, in UTC, as Cube gives them.
  Expr of_range(const Member& member, const Target& target, const Span& span) const {
    if (!span.start || !span.end) reject(member, "takes a date range with both its ends");
    if (*target.arity > 2) reject(member, "takes more values than a date range has");
    const auto written = [](Moment moment) { return text_value(cube_time(moment) + "Z"); };
    return enclosed(
        target.sql(std::array{written(clock_.zone.to_utc(*span.start)),
                              written(clock_.zone.to_utc(*span.end) + Interval{0, -1})}));
  }

  const Pushdown& pushdown_;
  const Binding& binding_;
  const Model& model_;
  const Clock& clock_;
  std::span<const Target> targets_;
};

}  // namespace

Expr Pushdown::condition(const Model& model, const Clock& clock,
                         std::span<const Target> targets) const {
  Expr all = binding == nullptr ? Expr() : PushdownWriter(*this, model, clock, targets).write();
  return call("", {all.empty() ? verbatim("1 = 1") : std::move(all)});
}

bool reads_rows(const Dimension& dimension) {
  return std::ranges::any_of(dimension.sql.pieces, [](const Piece& piece) {
    return piece.is_column || !piece.path.empty();
  });
}

std::string cube_time(Moment moment) {
  const Moment second = moment.start_of(Grain::kSecond);
  return fmt::format("{}.{:03}", replace_all(second.text(), " ", "T"),
                     (moment.microseconds - second.microseconds) / 1000);
}

}  // namespace assay::semantic::cube
