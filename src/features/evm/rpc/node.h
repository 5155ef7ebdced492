#pragma once

#include <atomic>
#include "base/json.h"
#include "features/evm/rpc/replies.h"
#include "features/evm/rpc/service.h"

namespace assay::evm {

// Every JSON-RPC method that assay sends to a node. None of them changes the node.
enum class Method : std::uint8_t {
  kChainId,
  kGetBlock,
  kGetCode,
  kGetStorage,
  kCall,
  kGetLogs,
  kGetTransaction,
  kGetReceipt,
  kTraceFilter,
  kTraceTransaction,
  kDebugTrace,
};

struct RetryPolicy {
  double seconds = 0;  // The time limit of one request.
  std::int64_t retries = 0;
  std::int64_t rate_limit_retries = 0;
  // A request that can be halved is not sent again when it is too slow or too large.
  bool can_halve = false;
};

// One JSON-RPC endpoint. Thread-safe.
class Node {
 public:
  // `setting` is the variable that gave `url`, and `archive_setting` the one for a node with
  // history.
  Node(const std::string& url, std::string setting, std::string archive_setting)
      : service_(url), setting_(std::move(setting)), archive_setting_(std::move(archive_setting)) {}

  // Returns the node's whole reply, which is never a JSON-RPC error. Throws Fault, or what
  // `context` throws.
  std::string ask(Method method, const json::Array& params, const RetryPolicy& retries,
                  const CallContext& context);

 private:
  struct Attempt;

  Attempt attempt(Method method, const std::string& request, const RetryPolicy& retries,
                  const CallContext& context);
  Attempt judge(Method method, const Refusal& refusal) const;
  Attempt judge(Service::Answer answer) const;

  Service service_;
  std::string setting_;
  std::string archive_setting_;
  std::atomic<CallContext::Clock::time_point>
      quiet_until_;  // A rate limit holds every thread back.
};

}  // namespace assay::evm
