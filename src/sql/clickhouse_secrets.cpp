#include "sql/clickhouse_secrets.h"

#include "base/secrets.h"
#include "base/text.h"
#include "sql/clickhouse_lexer.h"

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

}  // namespace

std::vector<std::string_view> secret_literals(std::string_view sql) {
  std::vector<std::string_view> secrets;
  int depth = 0;
  int secret_depth = 0;  // The depth of the call being hidden, or 0.
  bool identified = false;
  Token previous;
  Token subject;  // The latest token that is not an operator.
  for (const Token& token : tokenize(sql)) {
    depth += nesting_change(token);
    if (depth < secret_depth) secret_depth = 0;
    if (secret_depth == 0 && token.is("(") && previous.is_name() && takes_credentials(previous)) {
      secret_depth = depth;
    }
    identified = identified || token.is("IDENTIFIED");
    // An unclosed quote is a literal that runs to the end.
    const bool is_literal = token.kind == TokenKind::kString ||
                            (token.kind == TokenKind::kInvalid && token.text.starts_with('\''));
    if (is_literal && (secret_depth > 0 || identified ||
                       (subject.is_name() && is_secret_name(subject.value())))) {
      secrets.push_back(token.text);
    }
    if (!token.is_any({"=", "==", "!=", "<>"})) subject = token;
    previous = token;
  }
  return secrets;
}

}  // namespace assay::sql::clickhouse
