#include "features/evm/contracts/contract.h"

#include <algorithm>
#include "base/text.h"
#include "features/evm/abi/bytes.h"

namespace assay::evm {

namespace {

constexpr std::size_t kMaxDelegations = 4;

bool has_passed(const Contract& contract, const std::string& address) {
  return address == contract.address ||
         std::ranges::count(contract.delegations, address, &Delegation::implementation) > 0;
}

}  // namespace

Contract resolve_contract(AbiSources& sources, const Chain& chain, const Rpc& rpc,
                          const std::string& address, std::int64_t block, Target target) {
  Contract contract{.address = address};
  std::string code = rpc.code(address, block);
  contract.code_bytes = code.size();
  const auto abi_record = sources.find(chain, address, contract.warnings, rpc.context());
  std::vector<Interface> layers = {abi_record->own};
  while (!code.empty() && contract.delegations.size() < kMaxDelegations) {
    const bool is_first = contract.delegations.empty();
    // The chain is believed before a source, whose word may be older than an upgrade.
    const bool is_claimed = is_first && !abi_record->implementation.empty();
    std::optional<Delegation> next = find_delegation(
        rpc, address, code, block,
        is_first && !is_claimed && !abi_record->own.abi.has(abi::Entry::Kind::kFunction));
    if (!next && is_claimed) next = Delegation{"declared", abi_record->implementation};
    if (!next || has_passed(contract, next->implementation)) break;
    const std::string& other = contract.delegations.emplace_back(std::move(*next)).implementation;
    const auto filed = abi_record->implementations.find(other);
    layers.push_back(filed == abi_record->implementations.end()
                         ? sources.find(chain, other, contract.warnings, rpc.context())->own
                         : filed->second);
    code = rpc.code(other, block);
  }
  if (target == Target::kProxy) layers.resize(1);
  if (target == Target::kImplementation) layers.erase(layers.begin(), layers.end() - 1);
  if (layers.back().source.empty() && !contract.delegations.empty() && target != Target::kProxy) {
    const std::string& other = contract.delegations.back().implementation;
    contract.warnings.push_back(fmt::format("No ABI is known for the implementation {}. {}",
                                            abi::checksummed(other), AbiSources::advice(other)));
  }
  for (; !layers.empty(); layers.pop_back()) {
    contract.interface.abi.add_all(layers.back().abi);
    if (!contract.interface.source.empty()) continue;
    contract.interface.name = layers.back().name;
    contract.interface.source = layers.back().source;
  }
  std::ranges::copy(contract.interface.abi.problems(), std::back_inserter(contract.warnings));
  return contract;
}

std::vector<std::int64_t> upgrades_of(const Contract& proxy, const Rpc& rpc, std::int64_t first,
                                      std::int64_t last) {
  constexpr std::size_t kMaxUpgrades = 20;
  std::vector<std::int64_t> blocks;
  if (proxy.delegations.empty() ||
      is_one_of(proxy.delegations.front().kind, {"eip1167", "constant", "declared"}))
    return blocks;
  const std::string code = rpc.code(proxy.address, last);
  const auto implementation_at = [&](std::int64_t block) {
    return find_delegation(rpc, proxy.address, code, block,
                           proxy.delegations.front().kind != "eip1967")
        .value_or(Delegation())
        .implementation;
  };
  for (std::string now = implementation_at(first);
       now != proxy.delegations.front().implementation && first < last;
       now = implementation_at(first)) {
    if (blocks.size() == kMaxUpgrades)
      throw Error(
          ErrorCode::kTooLarge,
          fmt::format("The proxy was upgraded more than {} times in those blocks.", kMaxUpgrades),
          "Take fewer blocks.");
    first = std::min(last, bisect(first + 1, last, [&](std::int64_t block) {
                       return implementation_at(block) != now;
                     }));
    blocks.push_back(first);
  }
  return blocks;
}

Contract resolve_past_contract(AbiSources& sources, const Chain& chain, const Rpc& rpc,
                               const std::string& address, std::int64_t block, Target target) {
  try {
    return resolve_contract(sources, chain, rpc, address, block, target);
  } catch (const Fault& fault) {
    if (fault.kind() != Fault::Kind::kNoState) throw;
  }
  Contract contract =
      resolve_contract(sources, chain, rpc, address, rpc.block("block", "latest").number, target);
  if (!contract.delegations.empty())
    contract.warnings.push_back(fmt::format(
        "The node lacks the state of block {}, so the proxy {} is read by today's implementation.",
        block, abi::checksummed(address)));
  return contract;
}

}  // namespace assay::evm
