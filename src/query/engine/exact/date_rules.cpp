#include <fmt/core.h>

#include "base/text.h"
#include "query/engine/exact/rules.h"

namespace assay::engine::exact {
namespace {

using ValueKind = Value::Kind;

// A date that is moved by an amount of some unit.
struct Shift {
  std::size_t date = 0;  // Both are indexes of operands.
  std::size_t amount = 0;
  Value date_type;
  std::string unit;  // One that dateDiff() counts exactly.
  int factor = 1;    // From the amount to that unit, with its sign.
};

std::string unit_of(const Signature& call, const Value& date, const Value& amount) {
  if (amount.is_interval()) {
    const std::string name = to_lower(amount.type_name);
    const std::string rest = name.substr(name.find("interval") + std::strlen("interval"));
    return rest.substr(0, rest.find(')'));
  }
  std::string_view name = call.function;
  if (consume(name, "add") || consume(name, "subtract")) return {name.begin(), name.end() - 1};
  return date.is(ValueKind::kDate) ? "day" : "second";
}

std::optional<Shift> shift_of(const Site& site) {
  const std::vector<Value>& arguments = site.signature.arguments;
  const bool shifts =
      site.operation == Operation::kAddition || site.operation == Operation::kDateShift;
  if (!shifts || !site.result().is_temporal() || arguments.size() < 2) return std::nullopt;
  const std::size_t date = arguments[0].is_temporal() ? 0 : 1;
  const Value& amount = arguments[1 - date];
  if (!arguments[date].is_temporal() || !amount.is(ValueKind::kInteger)) return std::nullopt;
  const std::string& function = site.signature.function;
  Shift shift{date, 1 - date, arguments[date], unit_of(site.signature, arguments[date], amount),
              function == "minus" || function.starts_with("sub") ? -1 : 1};
  // DATE_ADD(unit, amount, date) has become date + interval.
  if (site.node.operands().size() > arguments.size()) shift.date = 2;
  for (const auto& [unit, counted, size] :
       {std::tuple{"week", "day", 7}, {"hour", "second", 3600}, {"minute", "second", 60}}) {
    if (shift.unit != unit) continue;
    shift.unit = counted;
    shift.factor *= size;
  }
  // DateTime64 counts its fractions in 64 bits, and takes no calendar to do it.
  if (shift.unit.ends_with("second") && site.result().type.width == 8) return std::nullopt;
  return shift;
}

bool is_plain_conversion(const Site& site) {
  return is_one_of(site.node.name, {"cast", "date", "todate", "todatetime"});
}

// In WHERE, a wider type shows nowhere, and a check would keep the table's index from being used.
bool is_lone_filter(const Site& site) {
  return site.facts.is_filter && is_plain_conversion(site) && site.node.operands().size() == 1;
}

// The index of the time that a conversion or a truncation takes into a narrower type.
std::optional<std::size_t> narrowed_time(const Site& site) {
  const std::vector<Value>& arguments = site.signature.arguments;
  const auto source = std::ranges::find_if(arguments, &Value::is_temporal);
  if (source == arguments.end() || !site.result().is_narrow_temporal()) return std::nullopt;
  const bool fits = source->is_narrow_temporal() &&
                    (source->is(ValueKind::kDateTime) || site.result().is(ValueKind::kDate));
  return fits ? std::nullopt : std::optional<std::size_t>(source - arguments.begin());
}

std::string is_far_text(const std::string& text) {
  return fmt::format(
      "{0} LIKE '____-__-__%' AND {0} > '0001' AND {0} NOT BETWEEN '1970' AND '2106'", text);
}

Rewritten check_conversion(const Site& site, const std::function<bool()>& is_narrowing_checked) {
  const Value& source = site.argument(0);
  const bool is_truncation = site.node.name.ends_with("trunc");
  const Site plain = site.plain();
  std::string condition;
  if (site.node.name.starts_with("make")) {
    condition = fmt::format("toYear{} != {}", plain.whole(), plain.operand(0));
  } else if (source.is(ValueKind::kString) && !is_truncation) {
    condition = misreads(plain.operand(0), plain.whole());
  } else if (const std::optional<std::size_t> time = narrowed_time(site)) {
    if (is_plain_conversion(site) && is_narrowing_checked()) return std::nullopt;
    if (is_lone_filter(site) && site.result().is(ValueKind::kDate))
      return "toDate32" + site.operand(0);
    condition = fmt::format("toYear{} NOT BETWEEN 1970 AND {}", plain.operand(*time),
                            site.result().is(ValueKind::kDate) ? 2148 : 2105);
  } else {
    const bool is_number = source.is(ValueKind::kInteger) || source.is(ValueKind::kFloat);
    const bool fits = source.magnitude <= UINT32_MAX && !source.type.is_signed;
    if (!is_number || fits || !site.result().is_narrow_temporal()) return std::nullopt;
    if (is_lone_filter(site) && site.result().is(ValueKind::kDateTime))
      return "toDateTime64(" + site.operand(0) + ", 0)";
    condition = fmt::format("{} NOT BETWEEN 0 AND {}", plain.operand(0), UINT32_MAX);
  }
  if (!site.node.name.ends_with("ornull")) return site.checked(site.whole(), condition, kDateAlarm);
  std::string or_null = fmt::format("if({}, NULL, {})", condition, site.whole());
  if (!source.is(ValueKind::kString)) return or_null;
  // A real date that the type cannot hold must not be lost as NULL.
  return site.checked(or_null, fmt::format("{} AND {}", is_far_text(plain.operand(0)), condition),
                      kDateAlarm);
}

// Where a shift ends outside its type. Adding an unsigned number can only pass the type's last
// value.
std::string shift_overflows(const Site& site, const Shift& shift) {
  const Site plain = site.plain();
  const std::string date = plain.operand(shift.date);
  const std::string amount = plain.operand(shift.amount);
  if (site.node.name == "plus" && shift.date_type.is_narrow_temporal() &&
      !site.argument(shift.amount).is_interval() && !site.argument(shift.amount).type.is_signed) {
    return fmt::format("{} > {} - toUInt32{}", amount,
                       shift.date_type.is(ValueKind::kDate) ? UINT16_MAX : UINT32_MAX, date);
  }
  const std::string zone = site.signature.arguments.size() > 2 ? ", " + site.operand(2) : "";
  return fmt::format("dateDiff('{}', {}, {}{}) != toInt64{}{}", shift.unit, date, plain.whole(),
                     zone, amount, shift.factor == 1 ? "" : fmt::format(" * {}", shift.factor));
}

// toUnixTimestamp() and toRelativeDayNum() count from 1970, without a sign.
Rewritten check_count_since_1970(const Site& site) {
  const Value& source = site.argument(0);
  const bool counts = site.node.name == "tounixtimestamp" ||
                      (site.node.name.starts_with("torelative") &&
                       !is_one_of(site.node.name, {"torelativeyearnum", "torelativequarternum",
                                                   "torelativemonthnum"}));
  if (!counts || site.result().type.is_signed) return std::nullopt;
  const std::string value = site.plain().operand(0);
  if (source.is(ValueKind::kString))
    return site.checked(site.whole(), is_far_text(value), kDateAlarm);
  if (!source.is_temporal() || source.is_narrow_temporal()) return std::nullopt;
  return site.checked(site.whole(), fmt::format("toYear{} NOT BETWEEN 1970 AND 2105", value),
                      kDateAlarm);
}

}  // namespace

// ClickHouse reads 2024-02-30 as 1 March, and a date beyond its type as an end of that type. Text
// with a time zone may rightly land on another day.
std::string misreads(const std::string& text, const std::string& date) {
  return fmt::format(
      "if({0} LIKE '____-__-__%', NOT startsWith(toString{1}, substring({0}, 1, 10)) AND "
      "(NOT match(substring({0}, 12), '[-+A-Za-z]') OR {0} NOT BETWEEN '1970' AND '2106'), "
      "toYYYYMMDD{1} IN (19000101, 19700101, 21060207, 21490606, 22991231) AND "
      "NOT match({0}, '1900|1970|2106|2149|2299|^[0-9]{{1,5}}$'))",
      text, date);
}

Rewritten check_date(const Site& site, const std::function<bool()>& is_narrowing_checked) {
  if (site.operation == Operation::kConversion) {
    return site.result().is_temporal() ? check_conversion(site, is_narrowing_checked)
                                       : check_count_since_1970(site);
  }
  const std::optional<Shift> shift = shift_of(site);
  if (!shift) return std::nullopt;
  return site.checked(site.whole(), shift_overflows(site, *shift), kDateAlarm);
}

Rewritten widen_date(const Site& site) {
  const bool is_date = site.result().is(ValueKind::kDate);
  if (const std::optional<Shift> shift = shift_of(site)) {
    if (!shift->date_type.is_narrow_temporal()) return std::nullopt;
    const std::string date = site.operand(shift->date);
    return site.with(
        {{shift->date, is_date ? "toDate32" + date : "toDateTime64(" + date + ", 0)"}});
  }
  if (is_one_of(site.node.name, {"todateornull", "todate32ornull"}))
    return fmt::format("toDate32(toDateTime64OrNull({}, 3))", site.operand(0));
  if (site.node.name == "tounixtimestamp" && site.node.children.size() == 1 &&
      check_count_since_1970(site))
    return fmt::format("toInt64(toDateTime64({}, 0))", site.operand(0));
  const bool is_widenable = is_plain_conversion(site) || site.node.name == "todate32";
  if (!is_widenable || site.node.operands().size() != 1 || !site.result().is_temporal() ||
      site.result().type.width == 8)
    return std::nullopt;
  const std::string value = site.operand(0);
  if (site.argument(0).is(ValueKind::kString)) {
    return is_date ? fmt::format("toDate32(toDateTime64({}, 0))", value)
                   : fmt::format("toDateTime64({}, 0)", value);
  }
  if (!narrowed_time(site)) return std::nullopt;
  return is_date ? "toDate32" + value : "toDateTime64(" + value + ", 0)";
}

}  // namespace assay::engine::exact
