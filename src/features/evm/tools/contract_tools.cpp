#include <algorithm>
#include "base/text.h"
#include "base/time.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/tools/chain_reader.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::evm {

namespace {

using abi::Entry;
using mcp::Call;

json::Object describe_chain(const ChainContext& feature, std::string_view key,
                            const Network* network, const Chain* chain) {
  return {{"key", key},
          {"name", network == nullptr ? key : network->name},
          {"chain_id", network == nullptr ? json::Value() : json::Value(network->id)},
          {"rpc_configured", chain != nullptr},
          {"archive_configured", chain != nullptr && !chain->options().archive_url.empty()},
          {"is_default", chain != nullptr && chain == feature.chains.preferred()},
          {"explorer", json::string_or_null(network == nullptr ? "" : network->explorer)}};
}

json::Object list_chains(const ChainContext& feature, const mcp::NoArguments& /*none*/,
                         Call& /*call*/) {
  json::Array chains;
  for (const Chain& chain : feature.chains.all())
    chains.push_back(describe_chain(feature, chain.key(), chain.network(), &chain));
  for (const Network& network : known_networks()) {
    if (std::ranges::count(feature.chains.all(), &network, &Chain::network) == 0)
      chains.push_back(describe_chain(feature, network.key, &network, nullptr));
  }
  return {{"chains", std::move(chains)}};
}

json::Array describe_parameters(const abi::Type& parameters) {
  json::Array all;
  for (abi::Type type : parameters.items) {
    json::Object one = {{"name", std::exchange(type.name, {})}};
    if (std::exchange(type.is_indexed, false)) one["indexed"] = true;
    one["type"] = type.declaration();
    all.push_back(std::move(one));
  }
  return all;
}

json::Object describe_entry(const Entry& entry) {
  json::Object described = {{"name", entry.name}, {"signature", entry.signature()}};
  if (entry.kind == Entry::Kind::kEvent) {
    described["topic0"] = json::string_or_null(entry.is_anonymous ? "" : abi::hex(entry.hash));
  } else {
    described["selector"] = abi::hex(entry.selector());
  }
  described["inputs"] = describe_parameters(entry.inputs);
  if (entry.kind == Entry::Kind::kFunction)
    described.insert({{"outputs", describe_parameters(entry.outputs)},
                      {"mutability", json::string_or_null(entry.mutability)}});
  return described;
}

struct ExploreArguments {
  std::string address;
  bool include_abi = false;
  std::string search;
  std::string target = "auto";
  std::string chain;
};

// Getters first, then events, then the rest.
void add_entries(const abi::Abi& abi, const ExploreArguments& given, json::Object& reply,
                 std::size_t reply_bytes) {
  constexpr auto kLists = std::to_array({"functions", "events", "errors"});
  std::vector<const Entry*> entries;
  for (const Entry& entry : abi.entries()) {
    if (to_lower(entry.name).find(to_lower(trim(given.search))) != std::string::npos)
      entries.push_back(&entry);
  }
  std::ranges::sort(entries, {}, [](const Entry* entry) {
    return std::tuple(!entry->only_reads(), entry->kind != Entry::Kind::kEvent, entry->kind,
                      entry->signature());
  });
  reply.insert(
      {{"function_count", std::ranges::count(abi.entries(), Entry::Kind::kFunction, &Entry::kind)},
       {"event_count", std::ranges::count(abi.entries(), Entry::Kind::kEvent, &Entry::kind)},
       {"truncated", false}});
  for (const char* list : kLists) reply[list] = json::Array();
  if (given.include_abi) {
    const bool fits = json::write(abi.items()).size() < reply_bytes * 3 / 4;
    reply["abi"] = fits ? json::Value(abi.items()) : json::Value();
    reply["truncated"] = !fits;
    if (!fits)
      reply["warnings"].as_array().emplace_back(
          "The ABI is too large for a reply. Raise ASSAY_MAX_RESPONSE_BYTES, or use the lists.");
  }
  toolkit::ReplyBudget reply_budget(reply_bytes, reply);
  for (const Entry* entry : entries) {
    if (reply_budget.add(reply[kLists.at(static_cast<std::size_t>(entry->kind))],
                         describe_entry(*entry)))
      continue;
    reply["truncated"] = true;
    reply["warnings"].as_array().emplace_back(
        "Not all of the ABI fits this reply. Give search to see a part.");
    break;
  }
}

json::Object explore(ChainContext& feature, const ExploreArguments& given, Call& call) {
  const std::string address = abi::read_address("address", given.address);
  ChainReader reader(feature, given.chain, call);
  const Rpc rpc = reader.at("latest");
  const Block block = rpc.block("block", "latest");
  const Contract contract = reader.contract(rpc, address, block.number, given.target);
  if (contract.code_bytes == 0) {
    reader.warn(
        "There is no code at this address: it is a plain account, or its contract is on another "
        "chain.");
  } else if (contract.interface.source.empty() && contract.delegations.empty()) {
    reader.warn("No ABI is known. " + AbiSources::advice(address));
  }
  json::Array path;
  for (const Delegation& step : contract.delegations)
    path.push_back(json::Object{{"kind", step.kind},
                                {"implementation", abi::checksummed(step.implementation)}});
  const json::Value first = path.empty() ? json::Value() : path.front();
  const json::Value last = path.empty() ? json::Value() : path.back();
  json::Object reply = reader.reply(
      {{"address", abi::checksummed(address)},
       {"block", block.number},
       {"has_code", contract.code_bytes > 0},
       {"code_size", contract.code_bytes},
       {"contract_name", json::string_or_null(abbreviate(contract.interface.name, 200))},
       {"abi_source", json::string_or_null(contract.interface.source)},
       {"proxy_kind", json::member(first, "kind")},
       {"implementation_address", json::member(last, "implementation")},
       {"proxy_path", std::move(path)}});
  add_entries(contract.interface.abi, given, reply, feature.warehouse.limits().reply_bytes);
  return reply;
}

struct CallArguments {
  std::string address;
  std::string function_name;
  json::Array args;
  std::string function_signature;
  std::string block_identifier = "latest";
  std::string from_address;
  std::string target = "auto";
  std::string chain;
};

json::Object call_function(ChainContext& feature, const CallArguments& given, Call& call) {
  const Stopwatch elapsed;
  const std::string address = abi::read_address("address", given.address);
  const std::string from =
      given.from_address.empty() ? "" : abi::read_address("from_address", given.from_address);
  ChainReader reader(feature, given.chain, call);
  const Rpc rpc = reader.at(given.block_identifier);
  const Block block = rpc.block("block_identifier", given.block_identifier);
  const Contract contract = reader.contract(rpc, address, block.number, given.target);
  const Entry function =
      choose_getter(contract, given.function_name, given.function_signature, given.args);
  const json::Array values = call_getter(
      rpc, contract, function, abi::encode_call(function, given.args), block.number, from);

  std::vector<engine::Column> columns;
  for (const abi::Type& output : function.outputs.items) {
    const std::string unnamed =
        values.size() == 1 ? "value" : fmt::format("value_{}", columns.size());
    columns.push_back({output.name.empty() ? unnamed : output.name, column_type(output)});
  }
  const std::string request =
      fmt::format("{}.{} with {} at block {}{}", abi::checksummed(address), function.signature(),
                  json::write(given.args), block.number, from.empty() ? "" : " from " + from);
  const std::string result_id =
      reader.keep("contract_call_function", request, std::move(columns), json::Array(1, values));
  json::Value value = values;
  if (values.size() == 1) value = values.front();
  if (values.size() > 1 && function.outputs.has_names())
    value = abi::by_name(function.outputs, values);
  return reader.reply({{"address", abi::checksummed(address)},
                       {"signature", function.signature()},
                       {"mutability", json::string_or_null(function.mutability)},
                       {"block", block.number},
                       {"timestamp", format_instant(block.time * 1000)},
                       {"value", std::move(value)},
                       {"outputs", describe_parameters(function.outputs)},
                       {"elapsed_seconds", std::round(elapsed.seconds() * 1000) / 1000},
                       {"result_id", result_id}});
}

}  // namespace

void add_contract_tools(mcp::Registry& registry, ChainContext& feature) {
  registry.add(mcp::make_tool<mcp::NoArguments>(
      {.name = "list_chains",
       .title = "List the chains",
       .toolset = "chain",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "List the EVM chains, and which have a node here.",
       .example = R"({})"},
      {}, std::bind_front(list_chains, std::cref(feature))));
  using E = mcp::Argument<ExploreArguments>;
  registry.add(mcp::make_tool<ExploreArguments>(
      {.name = "contract_explore",
       .title = "Explore a contract",
       .toolset = "chain",
       .listing = mcp::Listing::kWithCore,
       .core_priority = mcp::CorePriority::kSpecialist,
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "List an EVM contract's functions, events and errors, through any proxy. "
                      "search_tools finds the other chain tools.",
       .example = R"({"address": "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"})"},
      {E("address", &ExploreArguments::address, "The contract.").required(),
       E("include_abi", &ExploreArguments::include_abi, "Add the JSON ABI."),
       E("search", &ExploreArguments::search, "Only names that hold this."),
       target_argument<ExploreArguments>(), chain_argument<ExploreArguments>()},
      std::bind_front(explore, std::ref(feature))));
  registry.add(mcp::make_tool<CallArguments>(
      {.name = "contract_call_function",
       .title = "Read a contract",
       .toolset = "chain",
       .listing = mcp::Listing::kWithCore,
       .core_priority = mcp::CorePriority::kSpecialist,
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "Call one getter of an EVM contract. Amounts are in its smallest unit.",
       .example = R"({"address": "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2", )"
                  R"("function_name": "balanceOf", "args": )"
                  R"(["0x000000000000000000000000000000000000dEaD"]})"},
      function_arguments<CallArguments>(
          {{"block_identifier", &CallArguments::block_identifier, "A number or a tag."},
           {"from_address", &CallArguments::from_address, "Who calls."}}),
      std::bind_front(call_function, std::ref(feature))));
}

}  // namespace assay::evm
