#pragma once

#include "base/error.h"

namespace assay::evm {

// A request to a node that did not give its answer.
class Fault : public Error {
 public:
  enum class Kind : std::uint8_t {
    kReverted,  // The EVM ran the call, and it failed.
    kNoState,   // The node no longer has that block's state.
    kNoMethod,
    kRefused,  // A smaller request, or a later one, may work.
    kDown,     // No request will work for now.
  };

  Fault(Kind kind, const std::string& message, std::string hint = {}, std::string data = {})
      : Error(kind == Kind::kReverted ? ErrorCode::kQueryFailed : ErrorCode::kUnavailable, message,
              std::move(hint)),
        kind_(kind),
        data_(std::move(data)) {}

  Kind kind() const { return kind_; }
  // What a reverted call returned.
  const std::string& data() const { return data_; }

 private:
  Kind kind_;
  std::string data_;
};

inline Fault garbled(std::string_view what) {
  return {Fault::Kind::kRefused, "The node's answer is malformed: " + std::string(what) + ".",
          "Check that the URL is an EVM node's."};
}

}  // namespace assay::evm
