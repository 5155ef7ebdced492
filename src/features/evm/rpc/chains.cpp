#include "features/evm/rpc/chains.h"

#include <algorithm>
#include "base/text.h"

namespace assay::evm {

namespace {

const Network* network_named(std::string_view wanted) {
  for (const Network& network : known_networks()) {
    if (equals_ignoring_case(wanted, network.key) || equals_ignoring_case(wanted, network.name) ||
        wanted == std::to_string(network.id))
      return &network;
  }
  return nullptr;
}

}  // namespace

Chain::Chain(std::string key, const ChainOptions& options, RetryPolicy retries)
    : key_(std::move(key)), network_(network_named(key_)), options_(options), retries_(retries) {
  const std::string setting = "RPC_URL_" + to_upper(key_);
  const std::string archive_setting = setting + "_ARCHIVE";
  if (!options.archive_url.empty())
    archive_ = std::make_unique<Node>(options.archive_url, archive_setting, archive_setting);
  node_ = options.url.empty() ? std::move(archive_)
                              : std::make_unique<Node>(options.url, setting, archive_setting);
}

std::int64_t Chain::id(const CallContext& context) const {
  if (id_ != 0) return id_;
  const std::int64_t own = rpc(/*for_past=*/false, context).chain_id();
  // Blocks are numbered by one and read from the other.
  if (archive_ && rpc(/*for_past=*/true, context).chain_id() != own)
    throw Error(ErrorCode::kUnavailable,
                fmt::format("RPC_URL_{0} and RPC_URL_{0}_ARCHIVE are nodes of different chains.",
                            to_upper(key_)),
                "Correct one of them.");
  // anvil, Hardhat and geth give these ids to a local chain, also to one that forks a real chain.
  const bool is_local = own == 31337 || own == 1337;
  if (network_ != nullptr && network_->id != own && !is_local)
    throw Error(
        ErrorCode::kUnavailable,
        fmt::format("The node of {} has the chain id {}, while {}'s is {}.", key_, own,
                    network_->name, network_->id),
        fmt::format("Correct RPC_URL_{}, or give that node a key of its own.", to_upper(key_)));
  return id_ = own;
}

std::vector<std::string> Chain::warnings(const CallContext& context) const {
  const std::int64_t own = id(context);
  if (network_ == nullptr || network_->id == own) return {};
  return {fmt::format(
      "The node of {} has the chain id {}, that of a local test chain, while {}'s is {}.", key_,
      own, network_->name, network_->id)};
}

Chains::Chains(const Options& options) {
  const RetryPolicy retries{options.timeout_seconds, options.retries, options.retries};
  for (const auto& [key, chain] : options.chains) {
    if (chain.is_configured()) chains_.emplace_back(key, chain, retries);
  }
  const std::string wanted =
      options.default_chain.empty() ? options.preferred_chain : to_lower(options.default_chain);
  const auto found = std::ranges::find(chains_, wanted, &Chain::key);
  if (found == chains_.end() && !options.default_chain.empty())
    throw Error(ErrorCode::kInvalidArgument, "ASSAY_CHAIN names no chain that has a node.",
                "Set RPC_URL_" + to_upper(wanted) + ".");
  if (found != chains_.end() || chains_.size() == 1)
    preferred_ = found == chains_.end() ? &chains_.front() : &*found;
}

const Chain& Chains::find(std::string_view wanted, const CallContext& context) const {
  wanted = trim(wanted);
  if (wanted.empty() && preferred_ != nullptr) return *preferred_;
  const Network* network = network_named(wanted);
  std::vector<std::string> keys;
  for (const Chain& chain : chains_) {
    if (equals_ignoring_case(wanted, chain.key()) ||
        (network != nullptr && chain.network() == network))
      return chain;
    keys.push_back(chain.key());
  }
  const auto id = network == nullptr ? parse_number<std::int64_t>(wanted) : network->id;
  for (const Chain& chain : chains_) {
    if (id && chain.network() == nullptr && chain.id(context) == id) return chain;
  }
  const std::string choices = "Choose from " + join(keys, ", ") + ".";
  if (wanted.empty())
    throw Error(ErrorCode::kInvalidArgument, "chain is needed, since there are several.", choices);
  throw Error(
      ErrorCode::kNotFound,
      fmt::format("No node is configured for the chain {}.", abbreviate(wanted)),
      choices + (network == nullptr ? "" : " Or set RPC_URL_" + to_upper(network->key) + "."));
}

}  // namespace assay::evm
