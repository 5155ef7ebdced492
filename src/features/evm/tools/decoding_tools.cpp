#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/tools/chain_reader.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::evm {

namespace {

using abi::Entry;
using mcp::Call;

struct InputArguments {
  std::string address;
  std::string tx_hash;
  std::string input_data;
  std::string target = "auto";
  std::string chain;
};

json::Object decode_call(ChainReader& reader, const Contract& contract, std::string_view data) {
  if (data.size() < abi::kSelectorBytes)
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The input has {} bytes, too few for a selector.", data.size()),
                "A plain transfer of the native coin has no input to decode.");
  const std::string selector = abi::hex(data.substr(0, abi::kSelectorBytes));
  const auto found =
      contract.interface.abi.find(Entry::Kind::kFunction, data.substr(0, abi::kSelectorBytes));
  if (found.empty())
    throw Error(ErrorCode::kNotFound,
                fmt::format("No known function of {} has the selector {}.",
                            abi::checksummed(contract.address), selector),
                contract.warnings.empty() ? AbiSources::advice(contract.address)
                                          : join(contract.warnings, " "));
  const Entry& function = *found.front();
  data.remove_prefix(abi::kSelectorBytes);
  abi::Decoded decoded = abi::decode(function.inputs, data, abi::Addresses::kChecksummed);
  if (decoded.bytes < data.size())
    reader.warn(fmt::format("{} further bytes follow the arguments: {}",
                            data.size() - decoded.bytes,
                            abbreviate(abi::hex(data.substr(decoded.bytes)), 200)));
  return {{"address", abi::checksummed(contract.address)},
          {"contract_name", json::string_or_null(contract.interface.name)},
          {"function", function.name},
          {"signature", function.signature()},
          {"selector", selector},
          {"arguments", abi::by_name(function.inputs, std::move(decoded.values))}};
}

json::Object decode_input(ChainContext& feature, const InputArguments& given, Call& call) {
  if (given.tx_hash.empty() == given.input_data.empty() ||
      (given.tx_hash.empty() && given.address.empty()))
    throw Error(ErrorCode::kInvalidArgument, "Either tx_hash is needed, or address and input_data.",
                "Give one of the two.");
  const std::string address =
      given.address.empty() ? "" : abi::read_address("address", given.address);
  const std::string hash = given.tx_hash.empty() ? "" : abi::read_hash("tx_hash", given.tx_hash);
  const std::string data = abi::read_bytes("input_data", given.input_data);
  ChainReader reader(feature, given.chain, call);
  const Rpc now = reader.at("latest");
  if (hash.empty())
    return reader.reply(decode_call(
        reader, reader.contract(now, address, now.block("block", "latest").number, given.target),
        data));

  const json::Record sent =
      reader.of_transaction([&](const Rpc& rpc) { return rpc.transaction(hash); });
  if (sent.text("to").empty())
    throw Error(ErrorCode::kInvalidArgument,
                "That transaction creates a contract, so its input is code.",
                "rpc_trace_transaction shows what it did.");
  const bool is_mined = sent["blockNumber"].is_string();
  const std::int64_t block =
      is_mined ? read_quantity(sent.text("blockNumber")) : now.block("block", "latest").number;
  const std::string to = abi::read_address("The transaction's target", to_lower(sent.text("to")));
  if (!address.empty() && address != to)
    reader.warn(
        fmt::format("It was sent to {}, and is read by the ABI of address.", abi::checksummed(to)));
  json::Object reply =
      decode_call(reader, reader.past_contract(address.empty() ? to : address, block, given.target),
                  abi::read_bytes("The transaction's input", sent.text("input")));
  reply.insert({{"tx_hash", hash},
                {"block", is_mined ? json::Value(block) : json::Value()},
                {"from", abi::checksummed(abi::read_address("The transaction's sender",
                                                            to_lower(sent.text("from"))))},
                {"value_wei", abi::exact_integer(read_wide_quantity(sent.text("value")))}});
  return reader.reply(std::move(reply));
}

struct LogArguments {
  std::string tx_hash;
  std::string address;
  std::int64_t max_logs = 50;
  std::int64_t max_contracts = 10;
  std::int64_t offset = 0;
  std::string chain;
};

// Resolves each emitter once.
class Emitters {
 public:
  Emitters(ChainReader& reader, std::int64_t most) : reader_(reader), most_(most) {}

  json::Object describe(const Log& log) {
    const std::string address = abi::read_address("A log's address", to_lower(log.address));
    std::vector<std::string> topics;
    json::Array raw_topics;
    for (const std::string_view topic : log.topics())
      raw_topics.emplace_back(
          abi::hex(topics.emplace_back(abi::read_bytes("A log's topic", topic))));
    const std::string data = abi::read_bytes("A log's data", log.data);
    abi::DecodedEvent decoded = read(address, log.block, topics, data);
    json::Object entry = {{"log_index", log.index}, {"address", abi::checksummed(address)}};
    if (decoded.event == nullptr) {
      entry.insert({{"event", nullptr},
                    {"args", nullptr},
                    {"topics", std::move(raw_topics)},
                    {"data", abi::hex(data)},
                    {"decode_error",
                     decoded.problem.empty() ? "No known ABI has this event." : decoded.problem}});
      return entry;
    }
    entry.insert({{"event", decoded.event->name},
                  {"signature", decoded.event->signature()},
                  {"args", std::move(decoded.arguments)}});
    // It is matched only by its shape, so the raw log goes with it.
    if (decoded.event->is_anonymous)
      entry.insert(
          {{"anonymous", true}, {"topics", std::move(raw_topics)}, {"data", abi::hex(data)}});
    return entry;
  }

 private:
  abi::DecodedEvent read(const std::string& address, std::int64_t block,
                         const std::vector<std::string>& topics, const std::string& data) {
    if (!readers_.contains(address)) {
      if (std::ssize(readers_) >= most_)
        return {.problem = "Its contract is beyond max_contracts."};
      readers_.try_emplace(address, reader_.past_contract(address, block, "auto").interface.abi,
                           abi::Addresses::kChecksummed);
    }
    return readers_.at(address).read(topics, data);
  }

  ChainReader& reader_;
  std::int64_t most_;
  std::map<std::string, abi::LogReader> readers_;
};

json::Object decode_logs(ChainContext& feature, const LogArguments& given, Call& call) {
  const std::string hash = abi::read_hash("tx_hash", given.tx_hash);
  const std::string address =
      given.address.empty() ? "" : abi::read_address("address", given.address);
  ChainReader reader(feature, given.chain, call);
  const std::string receipt =
      reader.of_transaction([&](const Rpc& rpc) { return rpc.receipt(hash); });
  Emitters emitters(reader, given.max_contracts);
  json::Array entries;
  std::int64_t matching = 0;
  const std::size_t total = visit_logs(receipt, [&](const Log& log) {
    if (!address.empty() && !equals_ignoring_case(log.address, address)) return;
    if (matching++ >= given.offset && std::ssize(entries) < given.max_logs)
      entries.push_back(emitters.describe(log));
  });
  const json::Record facts(json::parse(receipt).at("result"));
  json::Object reply =
      reader.reply({{"tx_hash", hash},
                    {"block", read_quantity(facts.text("blockNumber"))},
                    {"success", facts["status"].is_string()
                                    ? json::Value(read_quantity(facts.text("status")) == 1)
                                    : json::Value()},
                    {"total_logs", total},
                    {"matching_logs", matching},
                    {"truncated", false},
                    {"logs", json::Array()}});
  toolkit::ReplyBudget reply_budget(feature.warehouse.limits().reply_bytes, reply);
  std::int64_t next = given.offset;
  for (json::Value& entry : entries) {
    if (!reply_budget.add(reply["logs"], std::move(entry))) break;
    ++next;
  }
  if (next == given.offset && !entries.empty())
    throw Error(ErrorCode::kTooLarge,
                fmt::format("The log at offset {} is larger than a reply.", next),
                "Raise offset to pass it, or read it with rpc_scan_logs.");
  if (next < matching) {
    reply["truncated"] = true;
    reply["warnings"].as_array().emplace_back(
        fmt::format("{} more logs follow. Call again with offset={}.", matching - next, next));
  }
  return reply;
}

}  // namespace

void add_decoding_tools(mcp::Registry& registry, ChainContext& feature) {
  registry.add(mcp::make_tool<InputArguments>(
      {.name = "contract_decode_transaction_input",
       .title = "Decode a transaction's input",
       .toolset = "chain",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "Decode the function and arguments of an EVM transaction, or of calldata for "
                      "a contract.",
       .example = R"({"tx_hash": )"
                  R"("0x7d3b1f5a9c2e48d6b0a4f7c1e9358b2d6a0c4e8f1b5d9372c6e0a48f2b7d1c95"})"},
      {{"address", &InputArguments::address, "The contract, with input_data."},
       {"tx_hash", &InputArguments::tx_hash, "The transaction."},
       {"input_data", &InputArguments::input_data, "Calldata, in hexadecimal."},
       target_argument<InputArguments>(),
       chain_argument<InputArguments>()},
      std::bind_front(decode_input, std::ref(feature))));
  using A = mcp::Argument<LogArguments>;
  registry.add(mcp::make_tool<LogArguments>(
      {.name = "contract_decode_receipt_logs",
       .title = "Decode a transaction's events",
       .toolset = "chain",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description =
           "Decode the events of an EVM transaction. A log that no ABI explains comes raw.",
       .example = R"({"tx_hash": )"
                  R"("0x7d3b1f5a9c2e48d6b0a4f7c1e9358b2d6a0c4e8f1b5d9372c6e0a48f2b7d1c95"})"},
      {A("tx_hash", &LogArguments::tx_hash, "The transaction.").required(),
       A("address", &LogArguments::address, "Only this emitter's."),
       A("max_logs", &LogArguments::max_logs, "Most logs.").between(1, 10'000),
       A("max_contracts", &LogArguments::max_contracts, "Most emitters whose ABIs are looked up.")
           .between(0, 100),
       A("offset", &LogArguments::offset, "Logs to pass over.").between(0, std::nullopt),
       chain_argument<LogArguments>()},
      std::bind_front(decode_logs, std::ref(feature))));
}

}  // namespace assay::evm
