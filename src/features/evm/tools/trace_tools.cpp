#include <boost/multiprecision/cpp_int.hpp>
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/tools/scanning.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::evm {

namespace {

using mcp::Call;
using Wei = boost::multiprecision::int1024_t;

struct ScanArguments {
  std::string from_block;
  std::string to_block;
  std::optional<std::vector<std::string>> from_addresses;
  std::string from_address_sql;
  std::optional<std::vector<std::string>> to_addresses;
  std::string to_address_sql;
  std::string source;
  std::string min_value_wei = "1";
  bool include_failed = false;
  std::string label;
  double sync_wait_seconds = 10;
  std::string chain;
};

json::Object scan_traces(ChainContext& feature, const ScanArguments& given, Call& call) {
  const std::string least = abi::digits_of(abi::encode(
      abi::Type::elementary("uint256"), json::Value(given.min_value_wei), "min_value_wei"));
  Draft draft(feature, "traces", given.chain, call);
  if (const std::int64_t most = feature.options.scans.max_trace_blocks;
      draft.pin_range(given.from_block, given.to_block) > most)
    throw Error(ErrorCode::kTooLarge, fmt::format("A scan of traces is held to {} blocks.", most),
                "Scan fewer at a time.");
  const std::string first = quantity(draft.spec.at("from_block").as_int64());
  try {
    draft.rpc.ask_raw(
        Method::kTraceFilter,
        json::Array(1, json::Object{{"fromBlock", first}, {"toBlock", first}, {"count", 1}}));
  } catch (const Fault& fault) {
    // The scan itself copes with one bad block.
    if (fault.kind() != Fault::Kind::kRefused) throw;
  }
  const auto choose = [&](const std::string& side,
                          const std::optional<std::vector<std::string>>& addresses,
                          const std::string& sql) {
    if (!draft.choose(side, {side + "_addresses", addresses.value_or(std::vector<std::string>()),
                             side + "_address_sql", sql, given.source}) &&
        addresses)
      draft.reader.warn(side + "_addresses is empty, so it leaves nothing out.");
  };
  choose("from", given.from_addresses, given.from_address_sql);
  choose("to", given.to_addresses, given.to_address_sql);
  draft.spec.insert({{"min_value_wei", least}, {"include_failed", given.include_failed}});
  return draft.start(given.label, given.sync_wait_seconds);
}

struct TraceArguments {
  std::string tx_hash;
  std::int64_t max_depth = 8;
  bool store = false;
  std::string chain;
};

// Address and amount, the largest gain first.
json::Array net_flows(const std::vector<Frame>& frames) {
  std::map<std::string, Wei> nets;
  for (const Frame& frame : frames) {
    if (!frame.took_effect || !frame.moves_value()) continue;
    const Wei value(frame.value);
    nets[frame.from] -= value;
    nets[frame.to] += value;
  }
  std::multimap<Wei, std::string, std::greater<>> ranked;
  for (const auto& [address, net] : nets) ranked.emplace(net, address);
  json::Array rows;
  for (const auto& [net, address] : ranked) {
    if (net != 0) rows.push_back(json::Array{address, abi::exact_integer(net.str())});
  }
  return rows;
}

json::Object describe_frame(const Frame& frame) {
  json::Object entry = {{"trace_address", frame.place()},
                        {"call_type", frame.type},
                        {"from_address", frame.from},
                        {"to_address", frame.to},
                        {"value_wei", abi::exact_integer(frame.moves_value() ? frame.value : "0")},
                        {"gas_used", frame.gas_used},
                        {"input_selector", frame.selector},
                        {"success", frame.took_effect}};
  if (!frame.error.empty())
    entry["error"] = abbreviate(frame.error, 200) +
                     (frame.output.empty() ? "" : ": " + abi::explain_revert({}, frame.output));
  return entry;
}

json::Value fee_of(const json::Record& receipt) {
  if (!receipt["effectiveGasPrice"].is_string()) return nullptr;
  const Wei fee = Wei(read_wide_quantity(receipt.text("gasUsed"))) *
                  Wei(read_wide_quantity(receipt.text("effectiveGasPrice")));
  return abi::exact_integer(fee.str());
}

json::Object trace_transaction(ChainContext& feature, const TraceArguments& given, Call& call) {
  const std::string hash = abi::read_hash("tx_hash", given.tx_hash);
  Draft draft(feature, "traces", given.chain, call);
  const json::Record receipt(json::parse(draft.rpc.receipt(hash)).at("result"));
  const std::int64_t block = read_quantity(receipt.text("blockNumber"));
  const std::vector<Frame> frames = draft.rpc.frames(hash, block);
  const json::Array flows = net_flows(frames);
  const std::string result_id =
      draft.reader.keep("rpc_trace_transaction",
                        fmt::format("Each address's net wei in the calls of {}, without gas", hash),
                        {{"address", "String"}, {"net_wei", "Int256"}}, flows);
  json::Object reply = draft.reader.reply({{"tx_hash", hash},
                                           {"block", block},
                                           {"success", frames.front().took_effect},
                                           {"gas_fee_wei", fee_of(receipt)},
                                           {"call_count", frames.size()},
                                           {"result_id", result_id},
                                           {"truncated", false},
                                           {"scan", nullptr},
                                           {"net_flows", json::Array()},
                                           {"calls", json::Array()}});
  if (given.store) {
    draft.pin_range(std::to_string(block), std::to_string(block));
    draft.spec["tx_hash"] = hash;
    json::Object scan = draft.start(hash, feature.options.scans.max_wait_seconds);
    scan.erase("summary");
    reply["scan"] = std::move(scan);
  }
  toolkit::ReplyBudget reply_budget(feature.warehouse.limits().reply_bytes, reply);
  bool fits = true;
  for (const json::Value& flow : flows)
    fits = fits && reply_budget.add(reply["net_flows"],
                                    json::Object{{"address", flow.at(0)}, {"net_wei", flow.at(1)}});
  for (const Frame& frame : frames) {
    if (std::ssize(frame.path) <= given.max_depth)
      fits = fits && reply_budget.add(reply["calls"], describe_frame(frame));
  }
  if (reply["calls"].as_array().size() < frames.size()) {
    reply["truncated"] = true;
    reply["warnings"].as_array().emplace_back(
        "Not all the calls are shown. The result's net flows count them all, and store=true keeps "
        "them all.");
  }
  return reply;
}

}  // namespace

void add_trace_tools(mcp::Registry& registry, ChainContext& feature) {
  using S = mcp::Argument<ScanArguments>;
  registry.add(mcp::make_tool<ScanArguments>(
      {.name = "rpc_scan_traces",
       .title = "Scan native transfers",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Read transfers of an EVM chain's native coin, inner ones too, into a "
                      "scratch table. They leave no logs. It needs a node with trace_filter.",
       .example = R"({"from_block": "1", "to_block": "20", "to_addresses": )"
                  R"(["0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"]})"},
      job_arguments<ScanArguments>(
          {S("from_block", &ScanArguments::from_block, "The first block.").required(),
           S("to_block", &ScanArguments::to_block, "The last.").required(),
           S("from_addresses", &ScanArguments::from_addresses, "Only from these."),
           S("from_address_sql", &ScanArguments::from_address_sql,
             "Or a read-only query that gives them."),
           S("to_addresses", &ScanArguments::to_addresses, "And only to these."),
           S("to_address_sql", &ScanArguments::to_address_sql,
             "Or a read-only query that gives them."),
           S("source", &ScanArguments::source, "Those queries' source."),
           S("min_value_wei", &ScanArguments::min_value_wei, "The least amount."),
           S("include_failed", &ScanArguments::include_failed,
             "Also those that were undone, with success = 0.")}),
      std::bind_front(scan_traces, std::ref(feature))));
  using T = mcp::Argument<TraceArguments>;
  registry.add(mcp::make_tool<TraceArguments>(
      {.name = "rpc_trace_transaction",
       .title = "Trace a transaction",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Give an EVM transaction's call tree, and each address's net flow of the "
                      "native coin over the whole tree, without gas.",
       .example = R"({"tx_hash": )"
                  R"("0x7d3b1f5a9c2e48d6b0a4f7c1e9358b2d6a0c4e8f1b5d9372c6e0a48f2b7d1c95"})"},
      {T("tx_hash", &TraceArguments::tx_hash, "The transaction.").required(),
       T("max_depth", &TraceArguments::max_depth, "The deepest calls to show.").between(0, 1024),
       T("store", &TraceArguments::store, "Also keep every call in a scratch table."),
       chain_argument<TraceArguments>()},
      std::bind_front(trace_transaction, std::ref(feature))));
}

}  // namespace assay::evm
