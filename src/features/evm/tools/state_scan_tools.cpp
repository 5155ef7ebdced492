#include <algorithm>
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/scans/multicall.h"
#include "features/evm/tools/scanning.h"
#include "query/sql/names.h"

namespace assay::evm {

namespace {

using mcp::Call;

constexpr std::size_t kMaxCalls = 5;
constexpr std::size_t kMaxSlots = 8;

// Each tool takes the part that it declares.
struct StateScanArguments {
  json::Array calls;
  json::Array slots;
  std::string block = "latest";
  bool detect_proxies = true;
  bool store_bytecode = false;
  std::vector<std::string> addresses;
  std::string address_sql;
  std::string source;
  std::string label;
  double sync_wait_seconds = 10;
  std::string chain;
};

void check_count(std::string_view argument, std::size_t count, std::size_t most) {
  if (count == 0 || count > most)
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} must have from 1 to {} items.", argument, most),
                "For more, scan again.");
}

json::Object read_call(const json::Value& item) {
  const json::Record given(
      mcp::check_arguments("A call",
                           std::array{mcp::Parameter{"function", mcp::ValueType::kString, {}, true},
                                      mcp::Parameter{"args", mcp::ValueType::kValues},
                                      mcp::Parameter{"to"}, mcp::Parameter{"alias"}},
                           item));
  const abi::Entry function = abi::Entry::parse(given.text("function"));
  if (!function.mutability.empty() && !function.only_reads())
    throw Error(ErrorCode::kNotReadOnly,
                fmt::format("{} is {}, and only view and pure functions are called.",
                            function.signature(), function.mutability),
                "Choose a getter.");
  const std::string alias = given.text("alias").empty() ? function.name : given.text("alias");
  if (!sql::is_plain_name(alias))
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("'{}' cannot start a column's name.", abbreviate(alias)),
                "Give an alias of letters, digits and _.");
  const std::string to = given.text("to");
  return {
      {"function", given["function"]},
      {"args", json::Array(given.list("args").begin(), given.list("args").end())},
      {"to", is_one_of(trim(to), {"", "{address}"}) ? "" : abi::read_address("A call's to", to)},
      {"alias", alias}};
}

json::Object batch_call(ChainContext& feature, const StateScanArguments& given, Call& call) {
  check_count("calls", given.calls.size(), kMaxCalls);
  json::Array calls;
  for (const json::Value& item : given.calls) calls.push_back(read_call(item));
  Draft draft(feature, "calls", given.chain, call);
  const std::int64_t block = draft.pin_state(given.block);
  const std::string multicall =
      abi::read_address("RPC_SCAN_MULTICALL_ADDRESS", feature.options.scans.multicall_address);
  draft.spec["multicall"] = can_call_together(draft.rpc, multicall, block) ? multicall : "";
  draft.choose_set(given);
  // This refuses a function that its ABI says writes.
  for (const json::Value& each : calls) {
    const json::Record asked(each);
    const Contract target = draft.contract(
        asked.text("to").empty() ? draft.lists.at("set").front() : asked.text("to"), block);
    if (!target.interface.abi
             .find(abi::Entry::Kind::kFunction,
                   abi::Entry::parse(asked.text("function")).selector())
             .empty() &&
        target.code_bytes > 0)
      choose_getter(target, {}, asked.text("function"), {});
  }
  draft.spec["calls"] = std::move(calls);
  return draft.start(given.label, given.sync_wait_seconds);
}

json::Object read_storage(ChainContext& feature, const StateScanArguments& given, Call& call) {
  check_count("slots", given.slots.size(), kMaxSlots);
  std::set<std::string> slots;
  for (const json::Value& slot : given.slots) slots.insert(read_slot("A slot", slot));
  Draft draft(feature, "storage", given.chain, call);
  draft.pin_state(given.block);
  draft.spec["slots"] = json::strings(std::vector(slots.begin(), slots.end()));
  draft.choose_set(given);
  return draft.start(given.label, given.sync_wait_seconds);
}

json::Object get_code(ChainContext& feature, const StateScanArguments& given, Call& call) {
  Draft draft(feature, "code", given.chain, call);
  draft.pin_state(given.block);
  draft.spec.insert(
      {{"detect_proxies", given.detect_proxies}, {"store_bytecode", given.store_bytecode}});
  draft.choose_set(given);
  return draft.start(given.label, given.sync_wait_seconds);
}

}  // namespace

void add_state_scan_tools(mcp::Registry& registry, ChainContext& feature) {
  using StateScanArgument = mcp::Argument<StateScanArguments>;
  const StateScanArgument block("block", &StateScanArguments::block,
                                "A number, or a tag, which is pinned to its number.");
  registry.add(mcp::make_tool<StateScanArguments>(
      {.name = "rpc_batch_call",
       .title = "Call getters for many addresses",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Call up to five getters for each of many addresses at one block, by "
                      "Multicall3, into a scratch table. A call that fails has null outputs.",
       .example = R"({"addresses": ["0x000000000000000000000000000000000000dEaD"], "calls": )"
                  R"([{"to": "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2", "function": )"
                  R"x("balanceOf(address)(uint256)", "args": ["{address}"]}]})x"},
      set_arguments<StateScanArguments>(
          {StateScanArgument(
               "calls", &StateScanArguments::calls,
               R"x(Each {function: "balanceOf(address)(uint256)", args: ["{address}"], to, alias}. {address} is the address being read, which is also called if there is no `to`.)x")
               .required(),
           block}),
      std::bind_front(batch_call, std::ref(feature))));
  registry.add(mcp::make_tool<StateScanArguments>(
      {.name = "rpc_read_storage",
       .title = "Read storage slots",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Read up to eight storage slots of each of many contracts at one block, into "
                      "a scratch table.",
       .example = R"({"addresses": ["0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"], "slots": )"
                  R"(["0"]})"},
      set_arguments<StateScanArguments>({StateScanArgument("slots", &StateScanArguments::slots,
                                                           "Their numbers, in decimal or with 0x.")
                                             .of_any_values()
                                             .required(),
                                         block}),
      std::bind_front(read_storage, std::ref(feature))));
  registry.add(mcp::make_tool<StateScanArguments>(
      {.name = "rpc_get_code",
       .title = "Classify addresses by their code",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Tell which of many addresses are contracts, clones or proxies at one block, "
                      "into a scratch table.",
       .example = R"({"addresses": ["0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2", )"
                  R"("0x000000000000000000000000000000000000dEaD"]})"},
      set_arguments<StateScanArguments>(
          {block,
           StateScanArgument("detect_proxies", &StateScanArguments::detect_proxies,
                             "Read the EIP-1967 slots too."),
           StateScanArgument("store_bytecode", &StateScanArguments::store_bytecode,
                             "Keep the whole code.")}),
      std::bind_front(get_code, std::ref(feature))));
}

}  // namespace assay::evm
