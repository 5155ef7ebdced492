#include "features/evm/options.h"

#include <algorithm>
#include <array>

namespace assay::evm {

std::span<const Network> known_networks() {
  static constexpr auto kNetworks = std::to_array<Network>({
      {"mainnet", "Ethereum", 1, "https://etherscan.io"},
      {"gnosis", "Gnosis", 100, "https://gnosisscan.io"},
      {"arbitrum", "Arbitrum One", 42'161, "https://arbiscan.io"},
      {"base", "Base", 8453, "https://basescan.org"},
      {"polygon", "Polygon", 137, "https://polygonscan.com"},
      {"celo", "Celo", 42'220, "https://celoscan.io"},
      {"avalanche", "Avalanche", 43'114, "https://snowtrace.io"},
      {"linea", "Linea", 59'144, "https://lineascan.build"},
      {"ink", "Ink", 57'073, "https://explorer.inkonchain.com"},
      {"plasma", "Plasma", 9745, "https://plasmascan.to"},
      {"sepolia", "Sepolia", 11'155'111, "https://sepolia.etherscan.io"},
      {"bnb", "BNB Smart Chain", 56, "https://bscscan.com"},
  });
  return kNetworks;
}

bool Options::is_configured() const {
  return std::ranges::any_of(chains,
                             [](const auto& chain) { return chain.second.is_configured(); });
}

}  // namespace assay::evm
