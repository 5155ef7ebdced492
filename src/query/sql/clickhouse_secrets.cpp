#include "query/sql/clickhouse_secrets.h"

#include "base/secrets.h"
#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"

namespace assay::sql::clickhouse {
namespace {

bool takes_credentials(const Token& function) {
  const std::string name = to_lower(function.value());
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          "s3",       "gcs",   "oss",    "cosn",     "azure",      "remote",  "mysql",
          "postgres", "mongo", "redis",  "iceberg",  "deltalake",  "hudi",    "paimon",
          "jdbc",     "odbc",  "dblink", "headers",  "encrypt",    "decrypt", "trydecrypt",
          "aes_",     "hmac",  "pgp_",   "ytsaurus", "arrowflight"},
      [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_comparison(const Token& token) {
  return token.is_any({"=", "==", "!=", "<>", "NOT", "IN", "LIKE", "ILIKE"});
}

bool names_secret(const Token& token) {
  return token.is_name() && is_secret_name(token.value());
}

// As in the connection string 'host=db password=x'. A URL has only its secret part hidden.
bool assigns_secret(std::string_view literal) {
  if (literal.find("://") != std::string_view::npos) return false;
  std::size_t word = 0;
  for (std::size_t at = 0; at < literal.size(); ++at) {
    if (literal[at] == '=' && is_secret_name(literal.substr(word, at - word))) return true;
    if (!is_word_char(literal[at])) word = at + 1;
  }
  return false;
}

}  // namespace

std::vector<std::string_view> secret_literals(std::string_view sql) {
  // Most text has no string in it.
  if (std::ranges::none_of(sql, [](char c) {
        return c == '\'' || c == '$' || c == '"' || c == '`' || !is_ascii(c);
      }))
    return {};
  std::vector<std::string_view> secrets;
  int depth = 0;
  int secret_depth = 0;  // The depth of the call being hidden, or 0.
  bool identified = false;
  bool in_list = false;
  Token previous;
  Token subject;  // The latest token that is not an operator.
  const std::vector<Token> tokens = tokenize(sql);
  for (Cursor cursor(tokens); !cursor.at_end();) {
    const Token token = cursor.take();
    depth += nesting_change(token);
    if (depth < secret_depth) secret_depth = 0;
    if (secret_depth == 0 && token.is("(") && previous.is_name() && takes_credentials(previous)) {
      secret_depth = depth;
    }
    identified = identified || token.is("IDENTIFIED");
    // An unclosed quote is a literal that runs to the end.
    const bool is_literal = token.kind == TokenKind::kString ||
                            (token.kind == TokenKind::kInvalid && token.text.starts_with('\''));
    if (is_literal && (secret_depth > 0 || identified || names_secret(subject) ||
                       (is_comparison(cursor.peek()) && names_secret(cursor.peek(1))) ||
                       assigns_secret(token.text))) {
      secrets.push_back(token.text);
    }
    // So that every item of "password IN ('a', 'b')" has the same subject.
    in_list = (token.is("(") && previous.is("IN")) || (in_list && (is_literal || token.is(",")));
    if (!in_list && !is_comparison(token)) subject = token;
    previous = token;
  }
  return secrets;
}

}  // namespace assay::sql::clickhouse
