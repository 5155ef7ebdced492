#include "query/engine/clickhouse/errors.h"

#include <string>

#include "base/error.h"
#include "base/text.h"
#include "query/engine/amounts.h"
#include "query/engine/rows.h"
#include "query/sql/clickhouse_redaction.h"

namespace assay::engine::clickhouse {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kMaxMessageBytes = 700;

// ClickHouse's own numbers, from src/Common/ErrorCodes.cpp.
enum class Code : std::uint16_t {
  kAttemptToReadAfterEof = 32,
  kUnknownIdentifier = 47,
  kNotImplemented = 48,
  kUnknownTable = 60,
  kSyntaxError = 62,
  kUnknownDatabase = 81,
  kTimeoutExceeded = 159,
  kReadOnly = 164,
  kTooDeepSubqueries = 162,
  kTooDeepAst = 167,
  kTooBigAst = 168,
  kCannotAllocateMemory = 173,
  kUnknownUser = 192,
  kWrongPassword = 193,
  kRequiredPassword = 194,
  kAddressNotAllowed = 195,
  kDnsError = 198,
  kQuotaExceeded = 201,
  kTooManyQueries = 202,
  kSocketTimeout = 209,
  kNetworkError = 210,
  kMemoryLimitExceeded = 241,
  kAllConnectionTriesFailed = 279,
  kTooDeepRecursion = 306,
  kOutOfRange = 321,
  kNoCommonType = 386,
  kCannotScheduleTask = 439,
  kAccessDenied = 497,
  kUnknownRole = 511,
  kRoleNotGranted = 512,
  kAuthenticationFailed = 516,
  kNoRemoteShardAvailable = 519,
  kStdException = 1001,
};

std::string_view before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

// The name in "... identifier `name` ..." or "Identifier 'name' ...".
std::string quoted_identifier(std::string_view text) {
  constexpr std::string_view kLead = "dentifier ";
  for (std::size_t at = text.find(kLead); at != kNone; at = text.find(kLead, at + 1)) {
    const std::string_view rest = text.substr(at + kLead.size());
    if (rest.starts_with('`') || rest.starts_with('\'')) {
      return std::string(before(rest.substr(1), rest.substr(0, 1)));
    }
  }
  return {};
}

std::string tidy(std::string_view text, std::string_view sql) {
  const std::size_t suggestion = text.rfind("Maybe you meant");
  std::string_view kept = text;
  for (const std::string_view marker :
       {"In scope ", " in scope ", " In query ", " in query SELECT", ": while executing",
        " (version ", ": While executing", ", Stack trace"}) {
    kept = before(kept, marker);
  }
  // The symbolic name of the code, such as "(SYNTAX_ERROR)".
  const auto without_symbol = [](std::string_view part) {
    const std::size_t open = part.rfind(". (");
    return open != kNone && part.ends_with(')') && is_upper(part[open + 3]) ? part.substr(0, open)
                                                                            : part;
  };
  const bool lost_suggestion = suggestion != kNone && suggestion >= kept.size();
  kept = trim(without_symbol(kept));
  while (kept.ends_with(':') || kept.ends_with('.')) kept.remove_suffix(1);
  std::string message(kept);
  if (lost_suggestion) message.append(". ").append(without_symbol(text.substr(suggestion)));
  return abbreviate(sql::clickhouse::redact_literals(std::move(message), sql), kMaxMessageBytes) +
         ".";
}

// Leaves the innermost text, since an exception may arrive wrapped in another.
Code unwrap(std::string_view& text) {
  Code code{};
  while (consume(text, "Code: ")) {
    code = Code{parse_number<std::uint16_t>(consume_digits(text)).value_or(0)};
    consume(text, ". ");
    consume(text, "DB::Exception: ");
  }
  return code;
}

}  // namespace

bool is_exhaustion(std::string_view exception_text) {
  const Code code = unwrap(exception_text);
  if (code == Code::kCannotAllocateMemory || code == Code::kCannotScheduleTask) return true;
  consume(exception_text, "std::exception. Code: 1001, type: ");
  return (code == Code{} || code == Code::kStdException) &&
         exception_text.starts_with("std::bad_alloc");
}

void throw_failure(std::string_view exception_text, std::string_view sql) {
  const Code code = unwrap(exception_text);
  const std::string message = tidy(exception_text, sql);
  switch (code) {
    case Code::kUnknownIdentifier:
      if (const std::string name = quoted_identifier(message); !name.empty()) {
        throw UnknownColumn(name);
      }
      [[fallthrough]];
    case Code::kUnknownTable:
    case Code::kUnknownDatabase:
      // What ClickHouse suggests may lie outside the permitted databases.
      throw Error(ErrorCode::kNotFound, std::string(trim(before(message, "Maybe you meant"))));
    case Code::kUnknownUser:
    case Code::kWrongPassword:
    case Code::kRequiredPassword:
    case Code::kAddressNotAllowed:
    case Code::kAuthenticationFailed:
      throw Error(ErrorCode::kUnavailable,
                  "ClickHouse refused the sign-in: authentication failed. The user name, password "
                  "or certificate is wrong, or the account may not connect from here.",
                  "Correct the source's credentials.");
    case Code::kUnknownRole:
    case Code::kRoleNotGranted:
      throw Error(ErrorCode::kUnavailable, message,
                  "Correct the source's role, or grant it to the account.");
    case Code::kDnsError:
    case Code::kSocketTimeout:
    case Code::kNetworkError:
    case Code::kAllConnectionTriesFailed:
    case Code::kNoRemoteShardAvailable:
      throw Error(ErrorCode::kUnavailable,
                  "A shard or another server that the query needs is down. " + message,
                  "No partial result is given. Call again when it is back.");
    case Code::kAttemptToReadAfterEof:
      if (message.find("while receiving packet from") == kNone) break;
      throw Error(ErrorCode::kUnavailable, "A shard went down during the query. " + message,
                  "No partial result is given. Call again when it is back.");
    case Code::kQuotaExceeded:
    case Code::kTooManyQueries: throw Error(ErrorCode::kUnavailable, message, "Call again later.");
    case Code::kSyntaxError:
      throw Error(ErrorCode::kInvalidSql, message, "The dialect is ClickHouse SQL.");
    case Code::kTimeoutExceeded: throw Error(ErrorCode::kTimeout, message);
    case Code::kReadOnly: throw Error(ErrorCode::kNotReadOnly, message);
    case Code::kAccessDenied:
      throw Error(ErrorCode::kNotAllowed, message,
                  "The database account lacks this right. list_tables shows what it may read.");
    case Code::kTooDeepSubqueries:
    case Code::kTooDeepAst:
    case Code::kTooBigAst:
    case Code::kTooDeepRecursion:
      throw Error(ErrorCode::kTooLarge, message, "Simplify the statement, or split it.");
    case Code::kOutOfRange:
      throw Error(ErrorCode::kQueryFailed, message,
                  "Date and DateTime hold about 1970 to 2105: use toDate32 or toDateTime64. If the "
                  "value is a "
                  "Parquet file's INT96, leave the column out or save it in microseconds.");
    case Code::kNotImplemented:
      if (message.find("orrelated") == kNone) break;
      throw Error(ErrorCode::kQueryFailed, message,
                  "Write the correlated subquery as a JOIN or a window function.");
    case Code::kNoCommonType:
      throw Error(ErrorCode::kQueryFailed, message,
                  message.find("Decimal") == kNone ? "Convert one side, as in toInt64(number)."
                                                   : std::string(kFloatAndDecimalHint));
    case Code::kMemoryLimitExceeded:
      throw Error(ErrorCode::kTooLarge, message,
                  "The query needs too much memory. Filter earlier, group by fewer keys, or use an "
                  "approximate function such as uniq() or quantile().");
    case Code::kCannotAllocateMemory:
    case Code::kCannotScheduleTask:
    case Code::kStdException: break;
  }
  if (message.starts_with("Decimal result's scale is less")) {
    throw Error(ErrorCode::kQueryFailed, message,
                "Give the dividend at least the divisor's places: toDecimal128(a, 18) / b.");
  }
  throw Error(ErrorCode::kQueryFailed, message,
              "Change the SQL. describe_table gives the columns' types.");
}

}  // namespace assay::engine::clickhouse
