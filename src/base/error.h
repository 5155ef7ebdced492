#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace assay {

enum class ErrorCode : std::uint8_t {
  kInvalidArgument,
  kInvalidSql,
  kNotReadOnly,
  kNotAllowed,
  kNotFound,
  kQueryFailed,
  kTimeout,
  kCancelled,
  kInterrupted,
  kUnavailable,
  kTooLarge,
  kGateUnmet,
  kInternal,
};

// The spelling that callers see, such as "INVALID_SQL".
std::string_view code_name(ErrorCode code);
// The code of that spelling, or INTERNAL for one that is no code.
ErrorCode code_named(std::string_view name);

// A failure that a caller can read. The message says what happened; the hint, what to change.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, std::string hint = {})
      : std::runtime_error(message), code_(code), hint_(std::move(hint)) {}

  ErrorCode code() const { return code_; }
  const std::string& hint() const { return hint_; }
  std::string with_hint() const { return what() + (hint_.empty() ? "" : " " + hint_); }

  // The kind of thing that is missing or wrong, such as "metric". A profile's codes tell of it.
  std::string_view topic() const { return topic_; }
  Error about(const char* topic) const {
    Error error = *this;
    error.topic_ = topic;
    return error;
  }

 private:
  ErrorCode code_;
  std::string hint_;
  const char* topic_ = "";
};

// What any exception means to a caller. One that is no Error is logged, and not passed on.
Error as_error(const std::exception& exception);

// UNAVAILABLE, worded as "Cannot <action>: <errno's text>."
Error system_failure(std::string_view action);

}  // namespace assay
