#include "query/engine/exact/unit_tracer.h"

#include "base/text.h"

namespace assay::engine::exact {
namespace {

// The function's name without the endings that only choose its rows.
std::string without_combinators(const Line& call) {
  std::string name = to_lower(call.function());
  if (is_one_of(name, {"if", "multiif", "nullif"})) return name;
  for (const std::string_view ending : {"ornull", "if", "distinct"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return name;
}

// Whether the argument at `at`, of `count`, gives the result its unit. The others are conditions,
// keys, types or numbers of digits.
bool carries_unit(std::string_view name, std::size_t at, std::size_t count) {
  if (name == "if" || name == "multiif") return at % 2 == 1 || at + 1 == count;
  if (is_one_of(name, {"lag", "lead", "laginframe", "leadinframe"})) return at != 1;
  if (is_one_of(name, {"plus", "minus", "coalesce", "ifnull", "greatest", "least"})) return true;
  return at == 0 &&
         is_one_of(name, {"sum",         "avg",          "min",           "max",
                          "any",         "anylast",      "argmin",        "argmax",
                          "median",      "quantile",     "quantileexact", "quantileexactinclusive",
                          "first_value", "last_value",   "round",         "floor",
                          "ceil",        "abs",          "negate",        "nullif",
                          "cast",        "_cast",        "tofloat64",     "toint64",
                          "todecimal64", "todecimal128", "tonullable",    "assumenotnull"});
}

bool is_zero_or_null(const Line& constant) {
  const std::string_view value = constant.constant();
  return is_one_of(value, {"NULL", "UInt64_0", "Int64_0", "Float64_0"});
}

std::optional<UnitOrigin> merged(std::optional<UnitOrigin> a, std::optional<UnitOrigin> b) {
  if (!a || !b) return std::nullopt;
  a->columns.merge(b->columns);
  a->has_arithmetic = a->has_arithmetic || b->has_arithmetic;
  return a;
}

}  // namespace

std::string UnitOrigin::unit(const UnitColumns& units) const {
  std::set<std::string> all;
  for (const auto& [table, column] : columns) all.insert(units(table, column));
  if (all.size() != 1 || (has_arithmetic && is_one_of(*all.begin(), {"%", "fraction"}))) return {};
  return *all.begin();
}

UnitTracer::Traced UnitTracer::trace_result(const Line& query, std::size_t position) {
  if (!query.is("UNION")) {
    const Line* expression = result_expression(query, position);
    return expression == nullptr ? std::nullopt : trace(*expression);
  }
  Traced origin = UnitOrigin();
  for (const Line* part : query.list("QUERIES"))
    origin = merged(std::move(origin), trace_result(*part, position));
  return origin;
}

UnitTracer::Traced UnitTracer::trace(const Line& expression) {
  // A folded constant's own value is not used: a subquery gives another one each time.
  const Line& line = unmarked(&expression)->unfolded();
  // The entry stays empty meanwhile, which ends a recursive query.
  const auto [known, is_new] = traced_.try_emplace(&line);
  if (!is_new) return known->second;
  if (line.is("COLUMN")) known->second = trace_column(line);
  if (line.is("FUNCTION")) known->second = trace_call(line);
  if (line.is("QUERY")) known->second = trace_result(line, 0);
  if (is_zero_or_null(line)) known->second = UnitOrigin();
  return known->second;
}

UnitTracer::Traced UnitTracer::trace_call(const Line& call) {
  const std::string name = without_combinators(call);
  const auto arguments = call.list("ARGUMENTS");
  Traced origin = UnitOrigin{.has_arithmetic = name == "plus" || name == "minus"};
  bool is_followed = false;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (!carries_unit(name, at, arguments.size())) continue;
    origin = merged(std::move(origin), trace(*arguments[at]));
    is_followed = true;
  }
  return is_followed ? origin : std::nullopt;
}

UnitTracer::Traced UnitTracer::trace_column(const Line& column) {
  const auto source = sources_.of(column);
  if (!source) return std::nullopt;
  if (source->query != nullptr) return trace_result(*source->query, source->position);
  UnitOrigin origin;
  origin.columns.emplace(source->table, source->column);
  return origin;
}

}  // namespace assay::engine::exact
