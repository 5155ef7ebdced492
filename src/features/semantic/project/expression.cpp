#include "features/semantic/project/expression.h"

#include "base/text.h"

namespace assay::semantic::project {
namespace {

constexpr std::size_t kMaxBrackets = 32;

std::string_view first_word(std::string_view text) {
  text = trim(text);
  return {text.begin(), std::ranges::find_if_not(text, is_word_char)};
}

}  // namespace

bool Expression::reads_context(std::string_view text) {
  return is_one_of(first_word(text),
                   {"SECURITY_CONTEXT", "USER_CONTEXT", "COMPILE_CONTEXT", "securityContext",
                    "security_context", "userAttributes", "user_attributes"});
}

json::Value Expression::evaluate() {
  const bool is_braced = take("{");
  json::Value value = either(0);
  if (is_braced) expect("}");
  if (!trim(rest_).empty()) throw unreadable();
  return value;
}

json::Value Expression::either(std::size_t depth) {
  json::Value value = both(depth);
  while (take("or")) {
    const bool was_broken = is_broken_;
    json::Value other = both(depth);
    // Cube would not have evaluated it.
    if (is_truthy(value)) is_broken_ = was_broken;
    if (!is_truthy(value)) value = std::move(other);
  }
  return value;
}

json::Value Expression::both(std::size_t depth) {
  json::Value value = operand(depth);
  while (take("and")) {
    const bool was_broken = is_broken_;
    json::Value other = operand(depth);
    if (!is_truthy(value)) is_broken_ = was_broken;
    if (is_truthy(value)) value = std::move(other);
  }
  return value;
}

json::Value Expression::operand(std::size_t depth) {
  if (depth == kMaxBrackets) throw unreadable();
  if (take("not")) {
    const json::Value value = operand(depth + 1);
    // Text that may mean false passes neither way.
    return !is_truthy(value) && json::text_of(value).empty();
  }
  if (take("(")) {
    json::Value value = either(depth + 1);
    expect(")");
    return value;
  }
  if (take("True") || take("true")) return true;
  if (take("False") || take("false")) return false;
  if (take("None")) return nullptr;
  if (const auto text = take_string()) return json::Value(*text);
  return take_path();
}

json::Value Expression::take_path() {
  keys_.clear();
  if (first_word(rest_) == "groups") {
    keys_.push_back(take_word());
  } else if (!reads_context(rest_)) {
    throw unreadable();
  } else if (take_word() == "COMPILE_CONTEXT") {
    expect(".");
    if (!take("securityContext")) expect("security_context");
  }
  while (true) {
    const std::string_view before = rest_;
    if (take("[")) {
      const auto key = take_string();
      if (!key) throw unreadable();
      keys_.push_back(*key);
      expect("]");
    } else if (!take(".")) {
      break;
    } else if (std::string key = take_word(); take("(")) {
      rest_ = before;
      break;
    } else {
      keys_.push_back(std::move(key));
    }
  }
  if (keys_.empty()) throw unreadable();
  const json::Value* value = &json::member(context_, keys_.front());
  for (const std::string& key : std::span(keys_).subspan(1)) {
    is_broken_ |= value->is_null();
    value = &json::member(*value, key);
  }
  return *value;
}

std::optional<std::string> Expression::take_string() {
  std::string_view rest = trim(rest_);
  consume(rest, "f");
  for (const std::string_view quote : {R"(""")", "'''", "\"", "'"}) {
    if (!consume(rest, quote)) continue;
    std::string text;
    while (!consume(rest, quote)) {
      if (rest.size() > 1 && rest[0] == '\\' && is_one_of(rest.substr(1, 1), {"\\", "'", "\""}))
        rest.remove_prefix(1);
      if (rest.empty()) throw unreadable();
      text += rest.front();
      rest.remove_prefix(1);
    }
    rest_ = rest;
    return text;
  }
  return std::nullopt;
}

std::string Expression::take_word() {
  std::string word(first_word(rest_));
  if (word.empty()) throw unreadable();
  expect(word);
  return word;
}

bool Expression::take(std::string_view sign) {
  std::string_view rest = trim(rest_);
  if ((is_word_char(sign.front()) && first_word(rest) != sign) || !consume(rest, sign))
    return false;
  rest_ = rest;
  return true;
}

void Expression::expect(std::string_view sign) {
  if (!take(sign)) throw unreadable();
}

Error Expression::unreadable() const {
  return place_.fault(
      "assay cannot evaluate this expression, from \"" + abbreviate(trim(rest_), 40) + "\" on.",
      "It takes values of the security context, not, and, or and brackets.");
}

bool is_truthy(const json::Value& value) {
  if (value.is_number()) return value.to_number<double>() != 0;
  if (value.is_string())
    return !is_one_of(to_lower(json::text_of(value)),
                      {"", "0", "false", "no", "none", "null", "off", "undefined"});
  return !value.is_null() && value != false;
}

std::string plain_text(const json::Value& value) {
  return value.is_string() ? std::string(json::text_of(value)) : json::write(value);
}

}  // namespace assay::semantic::project
