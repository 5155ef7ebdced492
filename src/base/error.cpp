#include "base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include "base/log.h"

namespace assay {

std::string_view code_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument: return "INVALID_ARGUMENT";
    case ErrorCode::kInvalidSql: return "INVALID_SQL";
    case ErrorCode::kNotReadOnly: return "NOT_READ_ONLY";
    case ErrorCode::kNotAllowed: return "NOT_ALLOWED";
    case ErrorCode::kNotFound: return "NOT_FOUND";
    case ErrorCode::kQueryFailed: return "QUERY_FAILED";
    case ErrorCode::kTimeout: return "TIMEOUT";
    case ErrorCode::kCancelled: return "CANCELLED";
    case ErrorCode::kInterrupted: return "INTERRUPTED";
    case ErrorCode::kUnavailable: return "UNAVAILABLE";
    case ErrorCode::kTooLarge: return "TOO_LARGE";
    case ErrorCode::kGateUnmet: return "GATE_UNMET";
    case ErrorCode::kInternal: break;
  }
  return "INTERNAL";
}

ErrorCode code_named(std::string_view name) {
  auto code = ErrorCode::kInvalidArgument;
  while (code != ErrorCode::kInternal && code_name(code) != name)
    code = static_cast<ErrorCode>(static_cast<int>(code) + 1);
  return code;
}

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  log::error(fmt::format("Unexpected failure: {}", exception.what()));
  return {ErrorCode::kInternal, "assay failed in a way that it should not.",
          "The server's log has the cause. Other calls are not affected."};
}

Error system_failure(std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  return {ErrorCode::kUnavailable, fmt::format("Cannot {}: {}.", action, cause)};
}

}  // namespace assay
