#include "features/rollups/group_by.h"

#include <fmt/core.h>

#include <ranges>

#include "base/text.h"
#include "features/semantic/cube/row_sql.h"
#include "features/semantic/layer/planning.h"

namespace assay::rollups {
namespace {

using semantic::From;
using semantic::JoinClause;
using semantic::Output;
using semantic::Step;
using Kind = Expr::Kind;

const std::string& step_name(const From& from) {
  return from.step.empty() ? from.alias : from.step;
}

void add_sources(const Select& select, std::vector<const From*>& sources) {
  sources.push_back(&select.from);
  for (const JoinClause& join : select.joins) sources.push_back(&join.from);
  for (const Select& next : select.appended) add_sources(next, sources);
}

std::vector<Step> steps_read_by(const Plan& plan, const Select& result) {
  std::vector<const From*> sources;
  add_sources(result, sources);
  std::vector<Step> read;
  for (const Step& step : std::views::reverse(plan.steps)) {
    const auto is_it = [&](const From* from) {
      return from->kind == From::Kind::kStep && step_name(*from) == step.name;
    };
    if (std::ranges::none_of(sources, is_it)) continue;
    add_sources(step.select, sources);
    read.push_back(step);
  }
  std::ranges::reverse(read);
  return read;
}

// Whether it has a window function, or one that makes several rows of one. The value of a row then
// depends on the other rows, or the rows on the columns that are selected.
bool mixes_rows(const Expr& expr) {
  if (expr.kind == Kind::kCountUp) return true;
  if (expr.kind != Kind::kVerbatim) return std::ranges::any_of(expr.parts, mixes_rows);
  return std::ranges::any_of(semantic::cube::bare_words_of(expr.text), semantic::cube::mixes_rows);
}

bool has_aggregate(const Expr& expr) {
  return expr.kind == Kind::kAggregate || std::ranges::any_of(expr.parts, has_aggregate);
}

// No engine has such a function, so it can stand for where a value comes from.
Expr marked(const char* mark, Expr value, std::vector<Expr> source = {}) {
  // A period of a missing row is NULL too, so the mark goes inside, and periods can be compared.
  if (contains(std::array{Kind::kTruncate, Kind::kAsDate, Kind::kExtract}, value.kind)) {
    value.parts[0] = marked(mark, std::move(value.parts[0]), std::move(source));
    return value;
  }
  source.push_back(std::move(value));
  return semantic::call(mark, std::move(source));
}

// What the names in one SELECT stand for.
struct Scope {
  Expr resolve(Expr expr) const {
    if (const auto step = steps.find(expr.table);
        expr.kind == Kind::kColumn && step != steps.end()) {
      const auto found = std::ranges::find(step->second, expr.text, &Output::name);
      if (found != step->second.end()) return found->value;
    }
    // The planners write a table's name before its column only where they must.
    if (expr.kind == Kind::kOwnColumn && expr.table == table) return semantic::verbatim(expr.text);
    // Over a step, a word is not the table's column of that name.
    if (expr.kind == Kind::kVerbatim && table.empty() && !is_plain_logic(expr.text))
      return marked("@step", std::move(expr));
    for (Expr& part : expr.parts) part = resolve(std::move(part));
    return expr;
  }

  std::string table;  // The alias of the first table. Empty if a step stands there.
  std::map<std::string, std::vector<Output>> steps;
};

struct Rows {
  std::vector<GroupBy::Input> inputs;
  std::vector<Expr> conditions;
  std::vector<Output> outputs;
};

class Flattener {
 public:
  Flattener(const Plan& plan, const sql::Dialect& dialect) : plan_(plan), dialect_(dialect) {}

  // False if it reads a table but through a GroupBy.
  bool visit(const Select& select, std::vector<GroupBy>& found) const {
    std::vector<const From*> sources;
    add_sources(select, sources);
    return std::ranges::all_of(sources, [&](const From* from) {
      if (from->kind != From::Kind::kStep) return from->kind == From::Kind::kCount;
      const Step& step = step_at(*from);
      if (std::ranges::count(found, step.name, &GroupBy::step) > 0) return true;
      std::optional<Rows> rows = aggregates(step) ? flatten(step.select) : std::nullopt;
      if (!rows) return visit(step.select, found);
      GroupBy own{step.name, std::move(rows->inputs), std::move(rows->conditions)};
      for (Output& output : rows->outputs) {
        (own.keys.size() < step.select.grouped_outputs ? own.keys : own.totals)
            .push_back(std::move(output.value));
      }
      found.push_back(std::move(own));
      return true;
    });
  }

 private:
  const Step& step_at(const From& from) const {
    return *std::ranges::find(plan_.steps, step_name(from), &Step::name);
  }

  bool aggregates(const Step& step) const {
    return step.select.grouped_outputs > 0 || plan_.grouping.totals.contains(step.name) ||
           std::ranges::any_of(step.select.outputs, has_aggregate, &Output::value);
  }

  std::optional<Rows> rows_of(const From& from) const {
    const Step& step = step_at(from);
    return aggregates(step) ? std::nullopt : flatten(step.select);
  }

  // A step's SQL, without the numbers that its own steps happen to have in this plan.
  Rows as_table(const Step& step) const {
    const std::vector<Step> steps = steps_read_by(plan_, step.select);
    std::string sql = render(steps, step.select, dialect_);
    for (std::size_t at = 0; at < steps.size(); ++at)
      sql = replace_all(sql, steps[at].name, fmt::format("@{}", at));
    Rows rows{.inputs = {{.table = semantic::verbatim(std::move(sql))}}};
    for (const Output& output : step.select.outputs)
      rows.outputs.push_back({output.name, semantic::verbatim(output.name)});
    return rows;
  }

  // A joined step's alias differs from plan to plan, so it is known by its table and condition.
  GroupBy::Input join_step(const JoinClause& join, Scope& scope) const {
    std::optional<Rows> rows = rows_of(join.from);
    if (!rows || rows->inputs.size() > 1 || !rows->conditions.empty())
      rows = as_table(step_at(join.from));
    std::vector<Output>& outputs = scope.steps[join.from.alias];
    for (const Output& output : rows->outputs)
      outputs.push_back({output.name, marked("@own", output.value)});
    GroupBy::Input input{{}, rows->inputs.front().table, join.kind, scope.resolve(join.condition)};
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      outputs[at].value =
          marked("@joined", rows->outputs[at].value, {input.table, input.condition});
    }
    return input;
  }

  std::optional<Rows> flatten(const Select& select) const {
    if (select.is_distinct || select.limit || select.offset > 0 || !select.appended.empty() ||
        !select.group_condition.empty() || select.from.kind == From::Kind::kCount ||
        std::ranges::any_of(select.outputs, mixes_rows, &Output::value) ||
        std::ranges::any_of(select.conditions, mixes_rows))
      return std::nullopt;
    Scope scope;
    std::optional<Rows> rows = Rows{.inputs = {{select.from.alias, select.from.sql}}};
    if (select.from.kind == From::Kind::kStep) {
      rows = rows_of(select.from);
      if (!rows) return std::nullopt;
      scope.steps[select.from.alias] = std::exchange(rows->outputs, {});
    } else {
      scope.table = select.from.alias;
    }
    for (const JoinClause& join : select.joins) {
      if (join.kind != JoinClause::Kind::kLeft && join.kind != JoinClause::Kind::kInner)
        return std::nullopt;
      GroupBy::Input input = join.from.kind == From::Kind::kStep
                                 ? join_step(join, scope)
                                 : GroupBy::Input{join.from.alias, join.from.sql, join.kind,
                                                  scope.resolve(join.condition)};
      if (contains(rows->inputs, input)) return std::nullopt;
      rows->inputs.push_back(std::move(input));
    }
    for (const Expr& condition : select.conditions) {
      for (const Expr& part : semantic::cube::conjuncts_of({scope.resolve(condition)}))
        rows->conditions.push_back(semantic::cube::without_brackets(part));
    }
    for (const Output& output : select.outputs)
      rows->outputs.push_back({output.name, scope.resolve(output.value)});
    return rows;
  }

  const Plan& plan_;
  const sql::Dialect& dialect_;
};

}  // namespace

std::optional<std::vector<GroupBy>> group_bys_of(const Plan& plan, const sql::Dialect& dialect) {
  std::vector<GroupBy> found;
  if (!Flattener(plan, dialect).visit(plan.result, found) || found.empty()) return std::nullopt;
  return found;
}

bool is_plain_logic(std::string_view sql) {
  while (!sql.empty()) {
    std::size_t length = 1;
    if (sql.front() == '\'') {
      length = sql.find_first_of("'\\", 1);
      if (length == std::string_view::npos || sql[length++] != '\'') return false;
    } else if (is_letter(sql.front())) {
      length = static_cast<std::size_t>(std::ranges::find_if_not(sql, is_word_char) - sql.begin());
      if (!is_one_of(to_lower(sql.substr(0, length)),
                     {"and", "or", "not", "in", "is", "null", "true", "false", "between", "like",
                      "ilike"}))
        return false;
    } else if (!is_digit(sql.front()) && !contains(std::string_view(" (),.=<>!-"), sql.front())) {
      return false;
    }
    sql.remove_prefix(length);
  }
  return true;
}

Select* step_of(Plan& plan, const From& from) {
  if (from.kind != From::Kind::kStep) return nullptr;
  return &std::ranges::find(plan.steps, step_name(from), &Step::name)->select;
}

std::string statement_of(const Plan& plan, const Select& result, const sql::Dialect& dialect) {
  return semantic::sql_of(
      {.steps = steps_read_by(plan, result), .result = result, .is_in_utc = plan.is_in_utc},
      dialect);
}

void drop_unread_steps(Plan& plan) {
  plan.steps = steps_read_by(plan, plan.result);
}

}  // namespace assay::rollups
