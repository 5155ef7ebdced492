#pragma once

#include "base/error.h"

namespace assay::auth::oauth {

// One of the errors that OAuth names, such as "invalid_grant".
class Failure : public Error {
 public:
  Failure(const char* name, const std::string& description)
      : Error(ErrorCode::kInvalidArgument, description), name_(name) {}

  std::string_view name() const { return name_; }

 private:
  const char* name_;
};

}  // namespace assay::auth::oauth
