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
  // Null for a key of the operator's own.
  const Network* network() const { return network_; }
  const ChainOptions& options() const { return options_; }

  // The archive node answers for the past, where there is one.
  Node& node(bool for_past) const { return for_past && archive_ ? *archive_ : *node_; }
  Rpc rpc(bool for_past, const CallContext& context) const {
    return {node(for_past), retries_, context};
  }

  // As its node says.
  std::int64_t id(const CallContext& context) const;
  // That its node is another chain's, if it is.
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
  // It connects to nothing. Throws INVALID_ARGUMENT for a default that is no chain.
  explicit Chains(const Options& options);

  // By key, name or id, or the default for none. Throws NOT_FOUND, or INVALID_ARGUMENT.
  const Chain& find(std::string_view wanted, const CallContext& context) const;

  const std::list<Chain>& all() const { return chains_; }
  // Null when there are several, and none is preferred.
  const Chain* preferred() const { return preferred_; }

 private:
  std::list<Chain> chains_;
  const Chain* preferred_ = nullptr;
};

}  // namespace assay::evm
