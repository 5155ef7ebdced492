#pragma once

#include "features/evm/rpc/rpc.h"

namespace assay::evm {

// EIP-1967's slots.
std::string implementation_slot();
std::string admin_slot();
std::string beacon_slot();

// The address in a slot, or empty.
std::string address_at(const Rpc& rpc, const std::string& address, std::string_view slot,
                       std::int64_t block);

// What an EIP-1167 clone's code points at, or empty for other code.
std::string cloned_address(std::string_view code);

struct Delegation {
  std::string kind;  // eip1167, eip7702, eip1967, beacon, safe or constant.
  std::string implementation;
};

// Where `code` sends its calls, when it runs on the storage of `address`. A constant in the code is
// only a guess, so it is tried only if `may_guess`.
std::optional<Delegation> find_delegation(const Rpc& rpc, const std::string& address,
                                          std::string_view code, std::int64_t block,
                                          bool may_guess);

}  // namespace assay::evm
