#include "features/sql_metrics/binding.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "query/warehouse/result_table.h"

namespace assay::sql_metrics {
namespace {

Error must_be(const std::string& name, const char* expectation) {
  return {ErrorCode::kInvalidArgument,
          fmt::format("The parameter {} must be {}.", name, expectation),
          "get_metric shows its default."};
}

Binding bind_number(const std::string& name, const json::Value& value, bool has_fraction,
                    const engine::Dialect::Traits& traits) {
  const std::optional<Decimal> number = warehouse::number_in(value);
  constexpr int kMostDigits = 76;
  if (!number || number->integer_digits() + number->scale() > kMostDigits)
    throw must_be(name, "a number");
  // A rate of 1.0 must not turn PostgreSQL's division into that of integers.
  if (has_fraction || number->scale() > 0) return {std::string(traits.fraction_type), value};
  if (const auto whole = parse_number<std::int64_t>(number->text())) return {"Int64", *whole};
  return {std::string(traits.wide_integer_type), value};
}

Binding bind_list(const std::string& name, const json::Value& value, const json::Value& fallback,
                  const engine::Dialect& dialect) {
  const json::Array items = value.is_array() ? value.get_array() : json::Array(1, value);
  const json::Array* usual = fallback.if_array();
  const json::Value example = usual != nullptr && !usual->empty() ? usual->front()
                              : items.empty()                     ? json::Value("")
                                                                  : items.front();
  if (example.is_structured()) throw must_be(name, "a list of plain values");
  std::string type = bind_like(name, example, example, dialect).type;
  json::Array bound;
  for (const json::Value& item : items) {
    if (item.is_null()) throw must_be(name, "a list without nulls");
    Binding each = bind_like(name, item, example, dialect);
    if (type == "Int64") type = each.type;
    bound.push_back(std::move(each.value));
  }
  return {fmt::format("Array({})", type == "numeric" ? "Decimal(76, 38)" : type), std::move(bound)};
}

}  // namespace

Binding bind_like(const std::string& name, const json::Value& value, const json::Value& fallback,
                  const engine::Dialect& dialect) {
  if (value.is_null()) throw must_be(name, "a value, and not null");
  const json::Value& example = fallback.is_null() ? value : fallback;

  if (example.is_array()) return bind_list(name, value, fallback, dialect);
  if (value.is_structured()) throw must_be(name, "a single value");

  if (example.is_number()) return bind_number(name, value, example.is_double(), dialect.traits());
  if (example.is_bool()) {
    const std::string text = to_lower(warehouse::label_of(value));
    if (!is_one_of(text, {"true", "false"})) throw must_be(name, "true or false");
    return {"Bool", text == "true"};
  }
  return {"String", json::Value(warehouse::label_of(value))};
}

}  // namespace assay::sql_metrics
