#include "base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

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
    case ErrorCode::kUnavailable: return "UNAVAILABLE";
    case ErrorCode::kTooLarge: return "TOO_LARGE";
    case ErrorCode::kInternal: break;
  }
  return "INTERNAL";
}

Error system_failure(std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  return {ErrorCode::kUnavailable, fmt::format("Cannot {}: {}.", action, cause)};
}

}  // namespace assay
