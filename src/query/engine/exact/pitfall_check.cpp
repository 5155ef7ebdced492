#include "query/engine/exact/pitfall_check.h"

#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/column_uses.h"
#include "query/engine/exact/mixed_sums.h"
#include "query/engine/exact/rewriting.h"
#include "query/engine/exact/standard_forms.h"
#include "query/engine/exact/syntax_search.h"
#include "query/sql/clickhouse_function_names.h"

namespace assay::engine::exact {
namespace {

// Whether `key` has a say in which rows are added up, and is not merely listed or counted.
bool is_steered_by(const Syntax& node, const std::string& key) {
  if (node.kind == Syntax::Kind::kCall &&
      (is_one_of(node.name, {"count", "countdistinct", "min", "max", "any"}) ||
       sql::clickhouse::starts_with_any(node.name, {"uniq", "group"})))
    return false;
  return node.is(Syntax::Kind::kName, key) ||
         std::ranges::any_of(node.children,
                             [&](const Syntax& child) { return is_steered_by(child, key); });
}

enum class Mixing : std::uint8_t { kNone, kFound, kUnknown };

Mixing try_sums(const Syntax& statement, const std::string& database, const Pitfall& pitfall,
                const Trials& trials) {
  if (!trials.run)
    return may_mix_untried(statement, database, pitfall) ? Mixing::kFound : Mixing::kNone;
  std::optional<std::string> trial = write_mixing_trial(statement, database, pitfall);
  try {
    if (trial) trials.run(std::move(*trial));
    return Mixing::kNone;
  } catch (const Error& error) {
    if (!is_about_statement(error)) throw;
    if (mentions(error, kMixedAlarm, 40)) return Mixing::kFound;
  }
  // A fault of the statement itself, such as an unknown column, is told first.
  trials.column_names();
  return Mixing::kUnknown;
}

void check_sums(const Syntax& statement, const Query& query, Pitfall pitfall, const Trials& trials,
                RowSink& sink) {
  // In this form, a column that is referred to as "sum(x)" keeps that name.
  const std::string standard = standardize(statement);
  const Syntax tried = sql::clickhouse::parse_select(standard);
  Mixing mixing = try_sums(tried, query.database, pitfall, trials);
  while (mixing != Mixing::kNone && pitfall.stand_ins.size() > 1) {
    pitfall.stand_ins.erase(pitfall.stand_ins.begin());
    mixing = try_sums(tried, query.database, pitfall, trials);
  }
  if (mixing == Mixing::kNone) return;
  // Whoever picks files by name, such as all those of a budget, has chosen them. Where the trial
  // cannot tell, naming the key is the only sign of care that there is.
  const bool is_mixed = mixing == Mixing::kFound;
  if ((is_mixed && pitfall.kind != Pitfall::Kind::kFiles) ||
      (!pitfall.is_picked && !is_steered_by(statement, pitfall.key)))
    throw Error(ErrorCode::kQueryFailed, pitfall.cause, pitfall.remedy);
  if (is_mixed) sink.warn(pitfall.cause);
}

// Whether `node` uses one of `amounts` as it stands, other than in a sum that a trial has seen.
bool uses_unconverted(const Syntax& node, const std::set<std::string>& amounts,
                      const std::set<std::string>& tried, bool is_in_sum) {
  if (node.kind == Syntax::Kind::kName)
    return amounts.contains(node.name) && !(is_in_sum && tried.contains(node.name));
  const auto is_rate = [](const Syntax& each) {
    const std::string name = to_lower(each.name);
    return each.kind == Syntax::Kind::kName &&
           (name == "rate" || name.starts_with("fx") || name.starts_with("exchange"));
  };
  if (node.kind == Syntax::Kind::kCall && is_one_of(node.name, {"multiply", "divide"}) &&
      has_node(node, is_rate))
    return false;
  return std::ranges::any_of(node.children, [&](const Syntax& child) {
    return uses_unconverted(child, amounts, tried, is_in_sum || adds_rows(node));
  });
}

// Warns of what no trial looks at, such as the largest of amounts in several currencies.
void check_doubt(const Syntax& statement, const Pitfall& doubt, std::span<const Pitfall> pitfalls,
                 RowSink& sink) {
  std::set<std::string> tried;
  for (const Pitfall& each : pitfalls) {
    if (each.table == doubt.table && each.key == doubt.key && !each.remedy.empty())
      tried = each.columns;
  }
  if (!is_steered_by(statement, doubt.key) &&
      uses_unconverted(statement, doubt.columns, tried, /*is_in_sum=*/false))
    sink.warn(doubt.cause);
}

// Whether `node` asks which of a column's values are the same.
bool tells_apart(const Syntax& node, const ColumnUses& column) {
  if (node.kind == Syntax::Kind::kSelect) {
    const Syntax& list = *node.clause("select");
    const Syntax* keys = node.clause("group");
    const bool is_distinct =
        has_keyword({.text = {list.text.begin(), list.children[0].text.begin()}}, "DISTINCT");
    return (keys != nullptr && column.is_among(keys->children)) ||
           ((keys != nullptr || is_distinct) && column.is_among(list.children));
  }
  if (node.kind != Syntax::Kind::kCall || !column.is_among(node.operands())) return false;
  if (is_one_of(node.name, {"equals", "notequals", "in"})) {
    return std::ranges::none_of(node.operands(), [](const Syntax& operand) {
      return operand.kind == Syntax::Kind::kNumber && fraction_of(operand).empty();
    });
  }
  return node.name.starts_with("uniq") || (node.name.starts_with("count") && !adds_rows(node));
}

void check_codes(const Syntax& statement, const Pitfall& pitfall) {
  const ColumnUses column(statement, pitfall.columns);
  if (!has_node(statement, [&](const Syntax& node) { return tells_apart(node, column); })) return;
  throw Error(ErrorCode::kQueryFailed, pitfall.cause,
              "This statement compares or groups its values, so make one of those calls first.");
}

bool tests_for_null(const Syntax& node) {
  return node.kind == Syntax::Kind::kCall && !node.operands().empty() &&
         is_one_of(node.name, {"is", "isnull", "isnotnull", "count", "coalesce", "ifnull"});
}

void check_nulls(const Syntax& statement, const Pitfall& pitfall) {
  const ColumnUses column(statement, pitfall.columns);
  const auto is_item = [&](const Syntax& node) {
    // As x in ARRAY JOIN list AS x, or list[1], or arrayJoin(list).
    if (node.kind == Syntax::Kind::kName)
      return column.is_column(node) && !pitfall.columns.contains(node.name);
    return (node.kind == Syntax::Kind::kOther || multiplies_rows(node)) &&
           column.is_among(node.children);
  };
  const auto misses_nulls = [&](const Syntax& node) {
    if (pitfall.kind == Pitfall::Kind::kHiddenNulls)
      return tests_for_null(node) && column.is_column(node.children[0]);
    if (tests_for_null(node)) return is_item(node.children[0].unbracketed());
    return column.is_among(node.children) && node.children[0].is(Syntax::Kind::kCall, "lambda") &&
           has_node(node.children[0], [](const Syntax& test) {
             return tests_for_null(test) && test.children[0].children.empty();
           });
  };
  if (has_node(statement, misses_nulls))
    throw Error(ErrorCode::kQueryFailed, pitfall.cause, pitfall.remedy);
}

void check_scales(const Syntax& statement, const Pitfall& percents, const Pitfall& fractions,
                  RowSink& sink) {
  const auto is_factor = [](const Syntax& node) {
    return node.kind == Syntax::Kind::kNumber && is_one_of(node.text, {"100", "100.0", "0.01"});
  };
  if (has_node(statement, is_factor)) return;
  const ColumnUses one(statement, percents.columns);
  const ColumnUses other(statement, fractions.columns);
  const auto are_joined = [&](const Syntax& node) {
    if (node.kind == Syntax::Kind::kQuery && node.children.size() > 1) {
      const bool has_star = has_node(node, [](const Syntax& each) {
        return each.kind == Syntax::Kind::kSelect && !stars_of(each).empty();
      });
      return has_star ? percents.columns == fractions.columns
                      : one.is_in(node) && other.is_in(node);
    }
    if (node.kind != Syntax::Kind::kCall || node.operands().size() != 2 ||
        !is_one_of(node.name,
                   {"plus", "minus", "divide", "equals", "notequals", "less", "greater",
                    "lessorequals", "greaterorequals", "coalesce", "ifnull", "greatest", "least"}))
      return false;
    const Syntax& left = node.children[0];
    const Syntax& right = node.children[1];
    return (one.is_in(left) && other.is_in(right)) || (other.is_in(left) && one.is_in(right));
  };
  const std::string cause = percents.cause + ' ' + fractions.cause;
  if (has_node(statement, are_joined)) {
    throw Error(ErrorCode::kQueryFailed, cause + " This would mix the two scales.",
                "Multiply the second by 100.");
  }
  if (one.is_in(statement) && other.is_in(statement)) sink.warn(cause);
}

}  // namespace

void leave_out_values(Pitfall& pitfall) {
  const std::vector<std::string> columns(pitfall.columns.begin(), pitfall.columns.end());
  const std::string table = pitfall.table.text();
  if (pitfall.kind == Pitfall::Kind::kMergedCodes) {
    pitfall.cause = fmt::format("In {}, {} has equal values that are written differently.", table,
                                join(columns, ", "));
  } else if (!pitfall.key.empty()) {
    pitfall.cause =
        fmt::format("Rows of {} that differ in {} cannot be added up.", table, pitfall.key);
    if (!pitfall.remedy.empty()) pitfall.remedy = "Group or filter by " + pitfall.key + ".";
  }
}

void check_pitfalls(const Syntax& statement, const Query& query, std::span<const Pitfall> pitfalls,
                    const Trials& trials, RowSink& sink) {
  for (const Pitfall& pitfall : pitfalls) {
    if (pitfall.kind == Pitfall::Kind::kCurrencies && pitfall.remedy.empty()) {
      check_doubt(statement, pitfall, pitfalls, sink);
      continue;
    }
    if (pitfall.is_of_sums() && has_node(statement, adds_rows))
      check_sums(statement, query, pitfall, trials, sink);
    if (pitfall.kind == Pitfall::Kind::kMergedCodes) check_codes(statement, pitfall);
    if (pitfall.kind == Pitfall::Kind::kHiddenNulls || pitfall.kind == Pitfall::Kind::kHiddenItems)
      check_nulls(statement, pitfall);
    if (pitfall.kind != Pitfall::Kind::kPercents) continue;
    for (const Pitfall& other : pitfalls) {
      if (other.kind == Pitfall::Kind::kFractions) check_scales(statement, pitfall, other, sink);
    }
  }
}

}  // namespace assay::engine::exact
