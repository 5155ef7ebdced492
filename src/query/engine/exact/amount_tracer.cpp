#include "query/engine/exact/amount_tracer.h"

#include "base/decimal.h"
#include "base/text.h"

namespace assay::engine::exact {
namespace {

std::string_view bare_type(const Line& line) {
  std::string_view type = type_of(line);
  while (consume(type, "Nullable(") || consume(type, "LowCardinality(")) type.remove_suffix(1);
  return type;
}

// The digits after the point of a type that is no float, if it is a number's or NULL's.
std::optional<int> scale_of_type(std::string_view type) {
  if (consume(type, "Decimal(")) {
    consume_digits(type);
    consume(type, ", ");
    return parse_number<int>(consume_digits(type));
  }
  const bool is_whole = type.starts_with("Int") || type.starts_with("UInt");
  return is_whole || is_one_of(type, {"Bool", "Nothing"}) ? std::optional(0) : std::nullopt;
}

// A float that is made of such a decimal is an amount, since it keeps every digit.
bool is_short_decimal(std::string_view type) {
  return consume(type, "Decimal(") &&
         parse_number<int>(consume_digits(type)).value_or(0) <= kFloatDigits;
}

// Whether the result is the first argument, one of its values or their sum.
bool keeps_first_argument(std::string_view name) {
  return is_one_of(name,
                   {"negate",        "abs",         "tofloat64", "cast",    "_cast",  "tonullable",
                    "assumenotnull", "materialize", "identity",  "nullif",  "round",  "sum",
                    "sumif",         "sumdistinct", "sumornull", "min",     "minif",  "max",
                    "maxif",         "any",         "anyif",     "anylast", "argmin", "argmax",
                    "first_value",   "last_value"});
}

// Whether the result is one of the arguments, or their sum or difference.
bool keeps_any_argument(std::string_view name) {
  return is_one_of(name, {"plus", "minus", "if", "multiif", "coalesce", "ifnull", "greatest",
                          "least", "lag", "lead", "laginframe", "leadinframe"});
}

}  // namespace

std::optional<Amount> AmountTracer::amount_of(const Line& expression) {
  const Traced digits = trace(expression);
  return digits && digits->has_column ? std::optional(digits->amount) : std::nullopt;
}

std::optional<Amount> AmountTracer::amount_in(const Line& query, std::size_t position) {
  const Traced digits = trace_result(query, position);
  return digits && digits->has_column ? std::optional(digits->amount) : std::nullopt;
}

AmountTracer::Traced AmountTracer::widest(const Traced& a, const Traced& b) {
  if (!a || !b) return std::nullopt;
  // A sum is counted in units of the last digit, and a long one has no room for finer ones.
  const int scale = std::max(a->amount.scale, b->amount.scale);
  const auto stays_long = [&](const Amount& each) {
    return each.has_long_sum && each.scale == scale;
  };
  return Digits{{scale, stays_long(a->amount) || stays_long(b->amount),
                 a->amount.stays_float || b->amount.stays_float},
                a->has_column || b->has_column};
}

AmountTracer::Traced AmountTracer::trace(const Line& expression) {
  const Line& line = *unmarked(&expression);
  // The entry stays empty meanwhile, which ends a recursive query.
  const auto [known, is_new] = traced_.try_emplace(&line);
  if (!is_new) return known->second;
  const std::string_view type = bare_type(line);
  Traced digits;
  if (type == "Float64") {
    digits = trace_float(line);
  } else if (const std::optional<int> scale = scale_of_type(type)) {
    digits = Digits{{*scale}, is_short_decimal(type)};
  }
  if (digits && digits->amount.scale <= kFloatDigits) known->second = digits;
  return known->second;
}

AmountTracer::Traced AmountTracer::trace_float(const Line& line) {
  // A folded constant's own value is not used: a subquery gives another one each time.
  if (&line.unfolded() != &line) return trace(line.unfolded());
  if (line.is("COLUMN")) return trace_column(line);
  if (line.is("FUNCTION")) return trace_call(line);
  if (line.is("QUERY")) return trace_result(line, 0);
  std::string_view literal = line.constant();
  const auto number = consume(literal, "Float64_") ? Decimal::parse(literal) : std::nullopt;
  return number ? Traced(Digits{{number->scale()}}) : std::nullopt;
}

AmountTracer::Traced AmountTracer::trace_call(const Line& call) {
  const std::string name = to_lower(call.function());
  const auto arguments = call.list("ARGUMENTS");
  if (arguments.empty()) return std::nullopt;
  Traced digits = trace(*arguments[0]);
  if (!digits) return std::nullopt;
  if (keeps_first_argument(name)) {
    // Whoever asks for a float gets one, however long the sum is.
    if (name == "tofloat64") digits->amount = {.scale = digits->amount.scale, .stays_float = true};
    return digits;
  }
  if (name == "multiply" && arguments.size() == 2) {
    const Traced factor = trace(*arguments[1]);
    if (!factor) return std::nullopt;
    return Digits{{.scale = digits->amount.scale + factor->amount.scale,
                   .stays_float = digits->amount.stays_float || factor->amount.stays_float},
                  digits->has_column || factor->has_column};
  }
  if (!keeps_any_argument(name)) return std::nullopt;
  for (const Line* argument : arguments.subspan(1)) digits = widest(digits, trace(*argument));
  return digits;
}

AmountTracer::Traced AmountTracer::trace_column(const Line& column) {
  const auto source = sources_.of(column);
  if (!source) return std::nullopt;
  if (source->query != nullptr) return trace_result(*source->query, source->position);
  const std::optional<Amount> amount = columns_(source->table, source->column);
  return amount ? Traced(Digits{*amount, true}) : std::nullopt;
}

AmountTracer::Traced AmountTracer::trace_result(const Line& query, std::size_t position) {
  if (query.is("UNION")) {
    Traced digits = Digits{};
    for (const Line* part : query.list("QUERIES"))
      digits = widest(digits, trace_result(*part, position));
    return digits;
  }
  const Line* expression = result_expression(query, position);
  return expression == nullptr ? std::nullopt : trace(*expression);
}

void forget_differing_amounts(std::span<Signature> uses) {
  const bool are_floats = std::ranges::all_of(uses, &Signature::may_hold_amounts);
  const bool agree = std::ranges::all_of(
      uses, [&](const Signature& each) { return each.amount == uses[0].amount; });
  for (Signature& each : uses) {
    each.may_hold_amounts = are_floats;
    if (!agree) each.amount.reset();
  }
}

}  // namespace assay::engine::exact
