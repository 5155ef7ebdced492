#pragma once

#include "features/evm/contracts/abi_sources.h"
#include "features/evm/contracts/proxies.h"

namespace assay::evm {

// Whose ABI to use for a proxy. Calls go to the proxy all the same.
enum class Target : std::uint8_t { kAuto, kImplementation, kProxy };

// An address as it stood at one block.
struct Contract {
  std::string address;
  std::size_t code_bytes = 0;
  std::vector<Delegation> delegations;  // From the address to the code that runs.
  Interface interface;
  std::vector<std::string> warnings;
};

// Reads the contract at an address. With kAuto its ABI is the implementation's, and then the
// proxy's own.
Contract resolve_contract(AbiSources& sources, const Chain& chain, const Rpc& rpc,
                          const std::string& address, std::int64_t block, Target target);

// The blocks from `first` to `last` at which a proxy took another implementation. Each is found by
// halving, so a change that was also undone can be missed.
std::vector<std::int64_t> upgrades_of(const Contract& proxy, const Rpc& rpc, std::int64_t first,
                                      std::int64_t last);

// As resolve_contract(), for decoding what happened in a block. A node without that block's state
// gives today's contract, with a warning.
Contract resolve_past_contract(AbiSources& sources, const Chain& chain, const Rpc& rpc,
                               const std::string& address, std::int64_t block, Target target);

}  // namespace assay::evm
