#pragma once

#include <optional>
#include <span>

#include "features/evm/rpc/rpc.h"

// Batches of calls through Multicall3, in which no call sees what another has changed.
namespace assay::evm {

struct BatchedCall {
  std::string to;
  std::string data;
};

struct BatchedAnswer {
  bool has_succeeded = false;
  std::string output;  // Or what it reverted with.
};

// A call that did not get its turn has failed with no output.
std::vector<BatchedAnswer> call_together(const Rpc& rpc, const std::string& multicall,
                                         std::span<const BatchedCall> calls, std::int64_t block);
// Whether the chain has Multicall3, and the node can keep its calls apart.
bool can_call_together(const Rpc& rpc, const std::string& multicall, std::int64_t block);

}  // namespace assay::evm
