#pragma once

#include <list>
#include "features/evm/options.h"
#include "features/evm/rpc/rpc.h"

namespace assay::evm {

// A chain that has a node. Thread-safe.
class Chain {
 public:
  Chain(std::string key, const ChainOptions& options, RetryPolicy retries);

  const std::string& key() const { return key_; }
  // The known network with this key. Null for a key of the operator's own.
  const Network* network() const { return network_; }
  const ChainOptions& options() const { return options_; }

  // The archive node answers for the past, where there is one.
  Node& node(bool for_past) const { return for_past && archive_ ? *archive_ : *node_; }
  Rpc rpc(bool for_past, const CallContext& context) const {
    return {node(for_past), retries_, context};
  }

  // The chain id that the node reports. Throws UNAVAILABLE if that is another public chain's.
  std::int64_t id(const CallContext& context) const;
  // Warns if the node of a known network turns out to be a local test chain's.
  std::vector<std::string> warnings(const CallContext& context) const;

 private:
  std::string key_;
  const Network* network_ = nullptr;
  ChainOptions options_;
  RetryPolicy retries_;
  std::unique_ptr<Node> node_;
  std::unique_ptr<Node> archive_;
  mutable std::atomic<std::int64_t> id_ = 0;
};

class Chains {
 public:
  // Connects to nothing. Throws INVALID_ARGUMENT when the default chain is not configured.
  explicit Chains(const Options& options);

  // Finds a chain by key, name or id. An empty `wanted` gives the default chain. Throws NOT_FOUND
  // or INVALID_ARGUMENT.
  const Chain& find(std::string_view wanted, const CallContext& context) const;

  const std::list<Chain>& all() const { return chains_; }
  // The default chain. Null when there are several, and none is preferred.
  const Chain* preferred() const { return preferred_; }

 private:
  std::list<Chain> chains_;
  const Chain* preferred_ = nullptr;
};

}  // namespace assay::evm
