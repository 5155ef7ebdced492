#include "query/sql/clickhouse_redaction.h"

#include "base/secrets.h"
#include "base/text.h"
#include "query/sql/clickhouse_secrets.h"

namespace assay::sql::clickhouse {

std::string redact_sql(std::string_view sql) {
  std::string redacted;
  for (const std::string_view secret : secret_literals(sql)) {
    redacted.append(sql.begin(), secret.begin()).append("'").append(kRedacted).append("'");
    sql = {secret.end(), sql.end()};
  }
  return redact_urls(redacted.append(sql));
}

std::string redact_literals(std::string message, std::string_view sql) {
  // An error may quote only the start of a literal, and then nothing after that is safe to keep.
  constexpr std::size_t kTellingBytes = 4;
  for (const std::string_view secret : secret_literals(sql)) {
    message = replace_all(message, secret, kRedacted);
    if (secret.size() <= kTellingBytes + 1) continue;
    const std::size_t start = message.find(secret.substr(1, kTellingBytes));
    if (start != std::string::npos) message = message.substr(0, start).append(kRedacted);
  }
  return redact_urls(message);
}

}  // namespace assay::sql::clickhouse
