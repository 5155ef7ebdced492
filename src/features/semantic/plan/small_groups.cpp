#include "features/semantic/plan/small_groups.h"

#include "query/groups/size_test.h"
#include "query/sql/text/sql_text.h"

namespace assay::semantic {
namespace {

// The column that is above 0 in a row that rests on a small group.
constexpr const char* kIsSmall = "_is_small_group";

bool merges_rows(const Select& select) {
  return select.grouped_outputs > 0 || std::ranges::any_of(select.outputs, [](const Output& each) {
           return each.value.kind == Expr::Kind::kAggregate ||
                  each.value.kind == Expr::Kind::kAnyTrue;
         });
}

// Marks the small groups where rows are aggregated, and carries the mark through the later steps.
// If they were dropped there, a later step could fill a 0 in for them.
class Marker {
 public:
  Marker(Plan& plan, const sql::Dialect& dialect, groups::Limit limit)
      : plan_(plan), dialect_(dialect), limit_(limit) {}

  // The mark of a row that `select` reads. Empty if it reads only calendars.
  Expr mark_in(const Select& select) {
    Expr sum;
    const auto add = [&](const From& from) {
      if (from.kind != From::Kind::kStep) throw limit_.raw_rows();
      if (!mark_step(from.step.empty() ? from.alias : from.step)) return;
      Expr own = call("COALESCE", {column(from.alias, kIsSmall), number(0)});
      sum = sum.empty() ? std::move(own) : infix(std::move(sum), "+", std::move(own));
    };
    add(select.from);
    for (const JoinClause& join : select.joins) add(join.from);
    return sum;
  }

 private:
  // Returns whether the step has the mark.
  bool mark_step(const std::string& name) {
    if (plan_.grouping.calendars.contains(name)) return false;
    Select& select = std::ranges::find(plan_.steps, name, &Step::name)->select;
    if (select.outputs.empty() || select.outputs.back().name != kIsSmall) {
      const auto totals = plan_.grouping.totals.find(name);
      if (totals == plan_.grouping.totals.end()) {
        carry(select);
      } else {
        measure(select, totals->second);
      }
    }
    return true;
  }

  void carry(Select& select) {
    Expr mark = mark_in(select);
    if (mark.empty()) mark = number(0);
    if (merges_rows(select)) mark = aggregate(Aggregation::kMax, std::move(mark));
    select.outputs.push_back({kIsSmall, std::move(mark)});
    for (Select& next : select.appended) carry(next);
  }

  void measure(Select& select, std::span<const Expr> counts) const {
    if (std::exchange(select.is_distinct, false)) select.grouped_outputs = select.outputs.size();
    groups::SizeTest test(limit_);
    for (const Expr& count : counts) test.add_count(render(count, dialect_));
    for (const Output& output : std::span(select.outputs).subspan(select.grouped_outputs)) {
      Expr total = output.value;
      // A percentile's SQL gathers values, but rests on the same rows as their count.
      if (total.kind == Expr::Kind::kAggregate && total.aggregation != Aggregation::kSum &&
          total.aggregation != Aggregation::kAverage)
        total.aggregation = Aggregation::kCount;
      const std::string sql = render(total, dialect_);
      const sql::SqlText text(sql, dialect_);
      test.read(text, {0, text.tokens().size()});
    }
    select.outputs.push_back(
        {kIsSmall, verbatim("CASE WHEN " + test.sql() + " THEN 0 ELSE 1 END")});
  }

  Plan& plan_;
  const sql::Dialect& dialect_;
  groups::Limit limit_;
};

// The count ignores what sorts, cuts or filters by a figure, or it would tell of a withheld one.
void keep_every_group(Select& select) {
  select.conditions.clear();
  select.order.clear();
  select.limit.reset();
  select.offset = 0;
}

}  // namespace

LimitedPlan limit_plan(const Plan& plan, const sql::Dialect& dialect, groups::Limit limit) {
  if (!plan.grouping.objection.empty())
    throw limit.refusal(plan.grouping.objection, "Ask for the plain metrics that it is made of.");
  LimitedPlan limited{plan};
  Plan& shown = limited.shown;
  const Expr mark = Marker(shown, dialect, limit).mark_in(shown.result);
  if (mark.empty()) return limited;

  Plan& count = limited.count.emplace(shown);
  for (std::size_t at = 0; at < plan.steps.size(); ++at) {
    if (!plan.grouping.answers.contains(plan.steps[at].name)) continue;
    Select& answer = shown.steps[at].select;
    answer.conditions.push_back(infix(answer.outputs.back().value, "=", number(0)));
    keep_every_group(count.steps[at].select);
  }
  shown.result.conditions.push_back(infix(mark, "=", number(0)));
  keep_every_group(count.result);
  count.result.conditions.push_back(infix(mark, ">", number(0)));
  count.result.outputs = {{"small_groups", verbatim("count(*)")}};
  return limited;
}

}  // namespace assay::semantic
