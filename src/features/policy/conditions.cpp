#include "features/policy/conditions.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::policy {
namespace {

Error bad_condition(const std::string& cause, std::string hint = {}) {
  return {ErrorCode::kInvalidArgument, cause, std::move(hint)};
}

std::vector<sql::Token> tokens_of(std::string_view text, const sql::Dialect& dialect) {
  try {
    return dialect.tokenize(text);
  } catch (const Error& error) {
    throw bad_condition(fmt::format("is not SQL of {}", dialect.name()), error.what());
  }
}

// YAML joins a value's lines, after which a comment would swallow the rest of the condition.
void check_no_comments(std::string_view text, const std::vector<sql::Token>& tokens) {
  const char* end = text.data();
  for (const sql::Token& token : tokens) {
    if (!trim({end, token.text.data()}).empty())
      throw bad_condition("holds a comment", "Put it on a line of its own, after a #.");
    end = token.text.data() + token.text.size();
  }
}

// `tokens` are those of the condition in brackets.
void check_brackets(const std::vector<sql::Token>& tokens) {
  if (!tokens.back().is(")")) throw bad_condition("has a quote or a comment that is not closed");
  std::string awaited;
  for (const sql::Token& token : tokens) {
    if (token.is(";") || (awaited.size() == 1 && token.is_any({",", "select", "where", "union"})))
      throw bad_condition(fmt::format("must be one condition, but holds {}", token.text),
                          "Write what would follow WHERE, such as region = 'EMEA'.");
    if (token.is_any({"(", "[", "{"})) {
      awaited += std::string_view(")]}")[std::string_view("([{").find(token.text)];
    } else if (token.is_any({")", "]", "}"})) {
      if (!awaited.ends_with(token.text) || (awaited.size() == 1) != (&token == &tokens.back()))
        throw bad_condition("has brackets that do not balance");
      awaited.pop_back();
    }
  }
}

}  // namespace

std::vector<sql::Placeholder> check_condition(std::string_view rows, const sql::Dialect& dialect) {
  const std::string bracketed = fmt::format("({}\n)", rows);
  const std::vector<sql::Token> tokens = tokens_of(bracketed, dialect);
  check_no_comments(bracketed, tokens);
  check_brackets(tokens);

  std::vector<sql::Placeholder> placeholders = dialect.placeholders(rows);
  const auto braces =
      std::ranges::count_if(tokens, [](const sql::Token& token) { return token.is("{"); });
  const auto is_value = [&](const sql::Placeholder& placeholder) {
    return sql::is_plain_name(placeholder.name) && placeholder.type != "Identifier" &&
           dialect.may_know_type(placeholder.type);
  };
  if (braces != std::ssize(placeholders) || !std::ranges::all_of(placeholders, is_value))
    throw bad_condition("has a placeholder that is not an attribute's name with a value's type",
                        "Write it as {region:String} or {teams:Array(String)}.");
  return placeholders;
}

bool takes_list(const sql::Placeholder& placeholder) {
  return to_lower(placeholder.type).starts_with("array") || placeholder.type.ends_with(']');
}

}  // namespace assay::policy
