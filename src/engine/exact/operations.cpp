#include "engine/exact/operations.h"

#include "base/text.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::string_view without_suffix(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

// Nothing for text that does not start as 2024-01-31 does.
std::optional<int> year_of(const Syntax& node) {
  const std::string_view text = node.name;
  if (node.kind != Kind::kString || text.size() < 10 || text[4] != '-' || text[7] != '-')
    return std::nullopt;
  return parse_number<int>(text.substr(0, 4));
}

// Every type of date holds it, and every month has that day.
bool is_ordinary_date(const Syntax& node) {
  if (!year_of(node) || is_far_date(node)) return false;
  const std::string month = node.name.substr(5, 2);
  const std::string day = node.name.substr(8, 2);
  return month >= "01" && month <= "12" && day >= "01" && day <= "28";
}

bool has_doubtful_literal(const Syntax& node) {
  const auto is_doubtful = [](const Syntax& value) {
    return is_fraction(value) || is_far_date(value) ||
           (value.is(Kind::kOther, "parameter") && value.text.find("Float") != value.text.npos);
  };
  return std::ranges::any_of(node.children, [&](const Syntax& operand) {
    const bool is_list = operand.kind == Kind::kBrackets || operand.is(Kind::kOther, "array");
    return is_doubtful(operand) || (is_list && std::ranges::any_of(operand.children, is_doubtful));
  });
}

Operation aggregate_named(std::string_view name) {
  for (const char* combinator : {"ornull", "if", "ornull", "distinct"})
    name = without_suffix(name, combinator);
  if (name == "sum") return Operation::kSum;
  if (is_one_of(name, {"sumarray", "sumforeach", "summap"})) return Operation::kArraySum;
  if (is_one_of(name, {"avg", "avgweighted"})) return Operation::kAverage;
  const bool has_other_combinator =
      std::ranges::any_of(std::array{"state", "merge", "array", "map", "ordefault", "foreach"},
                          [&](const char* combinator) { return name.ends_with(combinator); });
  const bool selects =
      is_one_of(name, {"min", "max", "any", "any_value", "anylast", "anyheavy", "argmin", "argmax",
                       "min_by", "max_by", "first_value", "last_value", "std"}) ||
      starts_with_any(name, {"median", "quantile", "stddev", "varpop", "varsamp", "var_", "corr",
                             "covar", "skew", "kurt"});
  return selects && !has_other_combinator ? Operation::kSelection : Operation::kNone;
}

bool converts(std::string_view name) {
  if (name.ends_with("orzero") || name.ends_with("ordefault") || name.starts_with("tointerval"))
    return false;
  return is_one_of(name,
                   {"cast", "date", "timestamp", "tomonday", "date_trunc", "datetrunc", "makedate",
                    "makedate32", "makedatetime", "fromunixtimestamp", "from_unixtime"}) ||
         starts_with_any(
             name, {"toint", "touint", "todecimal", "todate", "tostartof", "tolastdayof",
                    "last_day", "parsedatetimebest", "parsedatetime32best", "parsedatetime64best"});
}

bool shifts_date(std::string_view name) {
  if (is_one_of(name, {"dateadd", "date_add", "timestampadd", "timestamp_add", "datesub",
                       "date_sub", "timestampsub", "timestamp_sub", "adddate", "subdate"}))
    return true;
  return (consume(name, "add") || consume(name, "subtract")) &&
         is_one_of(name,
                   {"seconds", "minutes", "hours", "days", "weeks", "months", "quarters", "years"});
}

}  // namespace

bool is_fraction(const Syntax& node) {
  return node.kind == Kind::kNumber && contains(node.text, '.') &&
         node.text.find_first_not_of("+-.0123456789") == std::string_view::npos;
}

bool is_far_date(const Syntax& node) {
  const std::optional<int> year = year_of(node);
  return year && (*year < 1970 || *year > 2105);
}

Operation operation_of(const Syntax& node) {
  if (node.kind != Kind::kCall || node.operands().empty()) return Operation::kNone;
  const std::string& name = node.name;
  const Syntax& first = node.children.front();
  if (is_one_of(name, {"plus", "minus", "negate"})) return Operation::kAddition;
  if (name == "multiply") return Operation::kProduct;
  if (name == "divide") return Operation::kQuotient;
  if (is_one_of(name, {"modulo", "mod", "intdiv"})) return Operation::kIntegerDivision;
  if (is_one_of(name, {"arraysum", "arraycumsum", "arrayavg"})) return Operation::kArraySum;
  if (is_one_of(name, {"lag", "lead", "laginframe", "leadinframe", "nth_value"}))
    return node.operands().size() < 3 ? Operation::kNeighbour : Operation::kNone;
  // With a second argument, timestamp() adds a time.
  if (name == "timestamp" && node.children.size() > 1) return Operation::kNone;
  if (converts(name)) return is_ordinary_date(first) ? Operation::kNone : Operation::kConversion;
  if (shifts_date(name)) return Operation::kDateShift;
  if (is_one_of(name, {"equals", "notequals", "less", "lessorequals", "greater", "greaterorequals",
                       "between", "in"}))
    return has_doubtful_literal(node) ? Operation::kComparison : Operation::kNone;
  // In x = ANY (SELECT ...), no function is called.
  return name == "any" && first.unbracketed().is_subquery() ? Operation::kNone
                                                            : aggregate_named(name);
}

}  // namespace assay::engine::exact
