#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace assay::semantic {

// A query that cannot be answered as it stands. The message holds all its faults, after the
// reason if there is one.
class Rejection : public Error {
 public:
  Rejection(ErrorCode code, std::vector<std::string> faults, std::string reason);

  const std::vector<std::string>& faults() const { return faults_; }
  const std::string& reason() const { return reason_; }

 private:
  std::vector<std::string> faults_;
  std::string reason_;
};

// Gathers what is wrong with a query, so that one reply can tell all of it.
class Faults {
 public:
  void add(const std::string& fault, ErrorCode code = ErrorCode::kInvalidArgument);
  // "There is no <kind> <name>.", with the nearest of `choices`.
  void add_unknown(std::string_view kind, std::string_view name,
                   std::span<const std::string> choices);
  // Why governed metrics cannot answer, for programs. The first that is given stands.
  void give_reason(std::string_view reason);

  bool empty() const { return faults_.empty(); }
  // Throws a Rejection if there is any.
  void check() const;
  [[noreturn]] void reject(const std::string& fault, ErrorCode code = ErrorCode::kInvalidArgument);

 private:
  std::vector<std::string> faults_;
  std::size_t untold_ = 0;
  ErrorCode code_ = ErrorCode::kInvalidArgument;
  std::string reason_;
};

}  // namespace assay::semantic
