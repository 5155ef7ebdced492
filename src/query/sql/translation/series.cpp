#include "query/sql/translation/series.h"

#include "base/text.h"
#include "query/sql/translation/conversion.h"
#include "query/sql/translation/expressions.h"
#include "query/sql/translation/intervals.h"
#include "query/sql/translation/numbers.h"

namespace assay::sql::translation {
namespace {

// At least as many steps as lead from the start to the end.
std::string steps_of_time(const Value& start, const Value& span, const Value& step) {
  const auto parts = parts_of(step, "A step");
  const auto is_positive = [](const std::string& part) {
    return parse_number<std::int64_t>(part) > 0;
  };
  if (std::ranges::count(parts, "0") != 2 || std::ranges::none_of(parts, is_positive))
    refuse("generate_series with a step that is not a positive constant of one unit");
  std::string count = fmt::format("toInt64({} / {} * 1.1) + 2", span.sql, step.sql);
  if (parts[0] == "0") return count;
  // PostgreSQL adds each month to the last, so a day that February cuts stays cut.
  return failing_if(fmt::format("toDayOfMonth({}) > 28", start.sql),
                    "Over a cube, generate_series by months must start by the 28th", count);
}

}  // namespace

Relation series(Node call, Context& context, const OuterLookup& outer) {
  const Locale& locale = context.locale;
  const std::string name = call["FuncCall"]["funcname"].name();
  if (name != "generate_series") refuse(fmt::format("The function {} in FROM", abbreviate(name)));
  Scope scope{.outer = outer};
  std::vector<Value> arguments;
  for (const Node each : call["FuncCall"]["args"].items())
    arguments.push_back(Expressions(context, scope, Expressions::Over::kRows).value(each));
  if (arguments.size() == 2) arguments.push_back(number_constant("1"));
  const std::string construct = name + types_of(arguments);
  if (arguments.size() != 3) refuse(construct);
  Kind kind = common_type(std::span(arguments).first(2), name).kind;
  if (kind == Kind::kDate) kind = Kind::kInstant;
  if (!is_whole(kind) && !is_time(kind)) refuse(construct);

  const Value start = convert(arguments[0], kind, locale);
  const Value end = convert(arguments[1], kind, locale);
  const Value step = is_time(kind) ? convert(arguments[2], Kind::kInterval, locale) : arguments[2];
  const Value span = arithmetic(end, "-", start, locale);
  const bool falls = is_whole(kind) && whole_constant(step, "A step of generate_series") < 0;
  const std::string steps = is_whole(kind)
                                ? fmt::format("intDiv({}, {}) + 1", span.sql, step.sql)
                                : steps_of_time(convert(start, Kind::kDate, locale), span, step);
  const Value place{context.new_alias(), {Kind::kInteger}};
  const Value item = arithmetic(start, "+", arithmetic(step, "*", place, locale), locale);
  const Value column{context.new_alias(), {kind}};
  return {fmt::format("SELECT toNullable({}) AS {} FROM (SELECT toInt64(arrayJoin(range(toUInt64("
                      "greatest(ifNull({}, 0), 0))))) AS {}) WHERE {}",
                      item.sql, column.sql, steps, place.sql,
                      compare(column, falls ? ">=" : "<=", end, locale).sql),
          {{{}, name, column}}};
}

}  // namespace assay::sql::translation
