#include "server/mcp/parameter.h"

#include <fmt/core.h>

#include <array>
#include <limits>

#include "base/decimal.h"
#include "base/error.h"
#include "base/nearest.h"
#include "base/text.h"

namespace assay::mcp {
namespace {

struct Spelling {
  const char* schema;
  const char* phrase;
};

Spelling spelling_of(ValueType type) {
  constexpr auto kSpellings = std::to_array<Spelling>({{"string", "a string"},
                                                       {"integer", "a whole number"},
                                                       {"boolean", "true or false"},
                                                       {"object", "an object"},
                                                       {"array", "a list of strings"},
                                                       {"array", "a list of objects"},
                                                       {"integer", "a whole number"},
                                                       {"number", "a number"},
                                                       {"array", "a list"}});
  return kSpellings.at(static_cast<std::size_t>(type));
}

// Some hosts send every value as a string.
json::Value unwrap(const json::Value& value) {
  if (!value.is_string()) return value;
  try {
    return json::parse(json::text_of(value));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kTooLarge) throw;
    return value;
  }
}

std::optional<json::Value> as_string(const json::Value& value) {
  if (value.is_string()) return value;
  if (value.is_int64() || value.is_uint64()) return json::Value(json::write(value));
  return std::nullopt;
}

std::optional<json::Value> as_integer(const json::Value& value) {
  const auto number = Decimal::parse(value.is_string() ? std::string(trim(json::text_of(value)))
                                                       : json::write(value));
  if (!number || number->scale() > 0) return std::nullopt;
  using Limits = std::numeric_limits<std::int64_t>;
  if (number->integer_digits() > Limits::digits10) {
    return json::Value(number->negative ? Limits::min() : Limits::max());
  }
  return json::Value(parse_number<std::int64_t>(number->text()).value());
}

std::optional<json::Value> as_digits(const json::Value& value, bool is_whole) {
  const std::string text =
      value.is_string() ? std::string(trim(json::text_of(value))) : json::write(value);
  const auto number = Decimal::parse(text);
  if (!number || (is_whole && number->scale() > 0)) return std::nullopt;
  return json::Value(text);
}

std::optional<json::Value> as_boolean(const json::Value& value) {
  const std::string text =
      value.is_string() ? to_lower(trim(json::text_of(value))) : json::write(value);
  if (text != "true" && text != "false") return std::nullopt;
  return json::Value(text == "true");
}

std::optional<json::Value> as_strings(const json::Value& value) {
  const json::Value list = unwrap(value);
  json::Array items;
  for (const json::Value& item : list.is_array() ? list.get_array() : json::Array(1, value)) {
    const auto text = as_string(item);
    if (!text) return std::nullopt;
    items.push_back(*text);
  }
  return json::Value(std::move(items));
}

std::optional<json::Value> as_objects(const json::Value& value) {
  const json::Value list = unwrap(value);
  json::Array items;
  for (const json::Value& item : list.is_array() ? list.get_array() : json::Array(1, list)) {
    if (!items.emplace_back(unwrap(item)).is_object()) return std::nullopt;
  }
  return json::Value(std::move(items));
}

std::optional<json::Value> convert(const json::Value& value, ValueType type) {
  switch (type) {
    case ValueType::kString: return as_string(value);
    case ValueType::kInteger: return as_integer(value);
    case ValueType::kBoolean: return as_boolean(value);
    case ValueType::kStrings: return as_strings(value);
    case ValueType::kObjects: return as_objects(value);
    case ValueType::kExactInteger: return as_digits(value, /*is_whole=*/true);
    case ValueType::kExactNumber: return as_digits(value, /*is_whole=*/false);
    case ValueType::kValues:
      return unwrap(value).is_array() ? unwrap(value) : json::Array(1, value);
    case ValueType::kObject: break;
  }
  json::Value object = unwrap(value);
  if (!object.is_object()) return std::nullopt;
  return object;
}

bool is_absent(const json::Value& value, ValueType type) {
  return value.is_null() ||
         (type != ValueType::kString && value.is_string() && value.get_string().empty());
}

// The value is not quoted back, since it could be a secret.
json::Value checked_value(const Parameter& parameter, const json::Value& given) {
  auto value = convert(given, parameter.type);
  if (!value) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must be {}.", parameter.name, spelling_of(parameter.type).phrase),
                parameter.description);
  }
  if (parameter.least && value->as_int64() < *parameter.least) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must be at least {}.", parameter.name, *parameter.least),
                parameter.description);
  }
  if (parameter.most && value->as_int64() > *parameter.most) *value = *parameter.most;
  return std::move(*value);
}

}  // namespace

json::Object input_schema(std::span<const Parameter> parameters) {
  json::Object properties;
  json::Array required;
  for (const Parameter& parameter : parameters) {
    json::Object property = {{"type", spelling_of(parameter.type).schema}};
    if (parameter.type == ValueType::kStrings || parameter.type == ValueType::kValues)
      property["items"] = json::Object{{"type", "string"}};
    if (parameter.type == ValueType::kObjects) property["items"] = json::Object{{"type", "object"}};
    property["description"] = parameter.description;
    if (!parameter.fallback.is_null()) property["default"] = parameter.fallback;
    if (parameter.least) property["minimum"] = *parameter.least;
    if (parameter.most) property["maximum"] = *parameter.most;
    properties[parameter.name] = std::move(property);
    if (parameter.is_required) required.emplace_back(parameter.name);
  }
  json::Object schema = {{"type", "object"}, {"properties", std::move(properties)}};
  if (!required.empty()) schema["required"] = std::move(required);
  return schema;
}

json::Object check_arguments(std::string_view tool, std::span<const Parameter> parameters,
                             const json::Value& arguments) {
  const json::Value given =
      is_absent(arguments, ValueType::kObject) ? json::Object() : unwrap(arguments);
  if (!given.is_object()) {
    throw Error(ErrorCode::kInvalidArgument, "The arguments must be a JSON object.",
                "Give each argument by name.");
  }
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  for (const auto& entry : given.get_object()) {
    if (contains(names, std::string_view(entry.key()))) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} has no argument {}.", tool, abbreviate(entry.key())),
                names.empty() ? "It takes no arguments." : nearest_hint(entry.key(), names));
  }
  json::Object checked;
  for (const Parameter& parameter : parameters) {
    const json::Value& value = json::member(given, parameter.name);
    if (!is_absent(value, parameter.type)) {
      checked[parameter.name] = checked_value(parameter, value);
    } else if (parameter.is_required) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} needs the argument {}.", tool, parameter.name),
                  parameter.description);
    }
  }
  return checked;
}

}  // namespace assay::mcp
