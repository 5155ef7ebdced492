#include <algorithm>
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/tools/scanning.h"

namespace assay::evm {

namespace {

using abi::Entry;

constexpr std::size_t kMaxContracts = 100;
constexpr std::size_t kMaxTopics = 4;
constexpr std::int64_t kLaggingBlocks = 12;

// Of ERC-20, ERC-721, ERC-1155 and wrapped coins. Where two share a signature, a log's number of
// topics tells them apart.
constexpr auto kStandardEvents = std::to_array({
    "Transfer(address indexed from, address indexed to, uint256 value)",
    "Transfer(address indexed from, address indexed to, uint256 indexed tokenId)",
    "Approval(address indexed owner, address indexed spender, uint256 value)",
    "Approval(address indexed owner, address indexed spender, uint256 indexed tokenId)",
    "ApprovalForAll(address indexed owner, address indexed operator, bool approved)",
    "TransferSingle(address indexed operator, address indexed from, address indexed to, uint256 "
    "id, uint256 value)",
    "Deposit(address indexed dst, uint256 wad)",
    "Withdrawal(address indexed src, uint256 wad)",
});

struct LogScanArguments {
  std::string from_block;
  std::string to_block = "latest";
  std::vector<std::string> contracts;
  std::string event;
  std::string decode_abi_address;
  json::Array topics;
  std::string filter_arg;
  std::vector<std::string> filter_addresses;
  std::string filter_address_sql;
  std::string source;
  std::string label;
  double sync_wait_seconds = 10;
  std::string chain;
};

// Those of the contracts' ABIs and of the standards that `text` may mean. Both give the standard's
// names, so that a table's columns do not depend on the token.
std::vector<Entry> events_named(std::string_view text, const abi::Abi& known) {
  const std::optional<Entry> written =
      contains(text, '(') ? std::optional(Entry::parse(text, Entry::Kind::kEvent)) : std::nullopt;
  if (written && written->kind != Entry::Kind::kEvent)
    throw Error(ErrorCode::kInvalidArgument, "event is no event.",
                "Leave out the word before its name.");
  if (written && written->topic_count() > kMaxTopics)
    throw Error(ErrorCode::kInvalidArgument,
                "event has more indexed parameters than a log has topics.",
                "Copy it from contract_explore.");
  if (written && (written->is_anonymous || written->inputs.has_names() ||
                  std::ranges::any_of(written->inputs.items, &abi::Type::is_indexed)))
    return {*written};
  const auto is_meant = [&](const Entry& event) {
    return event.kind == Entry::Kind::kEvent &&
           (written ? event.hash == written->hash : event.name == text);
  };
  std::vector<Entry> own;
  std::ranges::copy_if(known.entries(), std::back_inserter(own), is_meant);
  if (std::ranges::any_of(own, [&](const Entry& event) { return event.hash != own.front().hash; }))
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("The contracts have several events named {}.", abbreviate(text)),
                "Declare one, as in " + own.front().declaration() + ".");
  std::vector<Entry> events;
  for (const char* declaration : kStandardEvents) {
    Entry event = Entry::parse(declaration, Entry::Kind::kEvent);
    if (is_meant(event) && (own.empty() || own.front().hash == event.hash))
      events.push_back(std::move(event));
  }
  if (!events.empty()) return events;
  if (!own.empty()) return {own.front()};
  if (written) return {*written};
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("The parameters of {} are not known.", abbreviate(text)),
              "Declare it, as in Swap(address indexed sender, uint256 amount), or give "
              "decode_abi_address.");
}

// Of the first few contracts.
abi::Abi known_abi(Draft& draft, const LogScanArguments& given) {
  constexpr std::size_t kLookedUp = 5;
  abi::Abi known;
  const std::int64_t head = draft.rpc.block("to_block", "latest").number;
  draft.spec["newest_from"] = head - kLaggingBlocks;
  for (const std::string& text :
       std::span(given.contracts).first(std::min(kLookedUp, given.contracts.size()))) {
    const std::string address = abi::read_address("Each of contracts", text);
    if (draft.rpc.code(address, head).empty()) {
      draft.reader.warn(address + " has no code now.");
    } else if (!given.event.empty() && given.event.find("indexed") == std::string::npos) {
      known.add_all(draft.contract(address, head).interface.abi);
    }
  }
  return known;
}

void add_earlier_events(abi::Abi& events, const abi::Abi& earlier, std::int64_t upgraded_at) {
  for (const Entry& old : earlier.entries()) {
    for (const Entry* now : events.find(Entry::Kind::kEvent, old.hash)) {
      if (old.kind == Entry::Kind::kEvent && now->declaration() != old.declaration())
        throw Error(ErrorCode::kInvalidArgument,
                    fmt::format("At block {} an upgrade changed {} to {}.", upgraded_at,
                                old.declaration(), now->declaration()),
                    "Scan the blocks before it and those from it apart.");
    }
    events.add(old);
  }
}

std::vector<Entry> events_of(Draft& draft, const std::string& address) {
  const std::int64_t last = draft.spec.at("to_block").as_int64();
  const Contract contract = draft.reader.past_contract(address, last, "auto");
  abi::Abi all = contract.interface.abi;
  for (const auto& [block, earlier] : draft.reader.earlier_contracts(
           contract, draft.spec.at("from_block").as_int64(), last, "auto"))
    add_earlier_events(all, earlier.interface.abi, block);
  std::vector<Entry> events;
  std::ranges::copy_if(all.entries(), std::back_inserter(events),
                       [](const Entry& entry) { return entry.kind == Entry::Kind::kEvent; });
  if (!events.empty()) return events;
  throw Error(
      ErrorCode::kNotFound,
      fmt::format("No ABI with events is known for {}.", abi::checksummed(address)),
      contract.warnings.empty() ? AbiSources::advice(address) : join(contract.warnings, " "));
}

json::Value read_topic(const json::Value& given, bool is_inner = false) {
  const std::string_view text = trim(json::text_of(given));
  if (!is_inner && (given.is_null() || (given.is_string() && is_one_of(text, {"", "null"}))))
    return nullptr;
  if (text.starts_with('[')) return read_topic(json::parse(text), is_inner);
  if (given.is_array() && !is_inner) {
    json::Array choices;
    for (const json::Value& choice : given.get_array())
      choices.push_back(read_topic(choice, /*is_inner=*/true));
    return choices;
  }
  const bool is_address = text.size() == 2 + (2 * abi::kAddressBytes);
  return json::Value(is_address ? abi::hex(abi::word_of_address(abi::read_address("A topic", text)))
                                : abi::read_hash("A topic", text));
}

json::Object filter_of(const LogScanArguments& given, const std::vector<Entry>& events) {
  if (given.contracts.size() > kMaxContracts)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("contracts has more than {} addresses.", kMaxContracts),
                "Leave it out, and filter the table.");
  if (given.topics.size() > kMaxTopics)
    throw Error(ErrorCode::kInvalidArgument, "A log has at most four topics.",
                "For any of several, give a list at one position.");
  json::Array contracts;
  for (const std::string& contract : given.contracts)
    contracts.emplace_back(
        abi::read_address(fmt::format("contracts[{}]", contracts.size()), contract));
  json::Array topics;
  for (const json::Value& topic : given.topics) topics.push_back(read_topic(topic));
  // A node would take a last null to need a topic there.
  while (!topics.empty() && topics.back().is_null()) topics.pop_back();
  json::Array hashes;
  for (const Entry& event : events) {
    if (const json::Value hash(abi::hex(event.hash));
        !event.is_anonymous && !contains(hashes, hash))
      hashes.push_back(hash);
  }
  if (!events.empty() && hashes.empty() && contracts.empty())
    throw Error(ErrorCode::kInvalidArgument, "An anonymous event has no topic to search by.",
                "Give contracts.");
  // With an ABI and contracts, logs that it does not explain are kept too.
  if (!hashes.empty() && (contracts.empty() || !given.event.empty()))
    topics.push_back(std::move(hashes));
  json::Object filter = {{"topics", std::move(topics)}};
  if (!contracts.empty()) filter["address"] = std::move(contracts);
  return filter;
}

// The topic that holds that argument, or 0.
std::int64_t topic_of(const Entry& event, const std::string& argument) {
  std::int64_t topic = 0;
  std::vector<std::string> names;
  for (std::size_t input = 0; input < event.inputs.items.size(); ++input) {
    const abi::Type& type = event.inputs.items[input];
    topic += type.is_indexed ? 1 : 0;
    if (type.kind == abi::Type::Kind::kAddress &&
        names.emplace_back(event.inputs.key_of(input)) == argument)
      return type.is_indexed && !event.is_anonymous ? topic : 0;
  }
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("{} has no address named '{}'.", event.declaration(), abbreviate(argument)),
      names.empty() ? "It has none to filter by."
                    : "Give filter_arg as one of " + join(names, ", ") + ".");
}

void add_address_filter(Draft& draft, const LogScanArguments& given,
                        const std::vector<Entry>& events, std::int64_t blocks,
                        const ScanOptions& options) {
  const bool has_addresses = !given.filter_addresses.empty() || !given.filter_address_sql.empty();
  if (!has_addresses && given.filter_arg.empty()) return;
  if (!has_addresses || given.event.empty())
    throw Error(ErrorCode::kInvalidArgument,
                "A filter needs event, filter_arg, and filter_addresses or filter_address_sql.",
                "Give them all, or none.");
  const std::int64_t topic = topic_of(events.front(), given.filter_arg);
  if (topic == 0 && blocks > options.max_unindexed_blocks)
    throw Error(
        ErrorCode::kTooLarge,
        fmt::format("{} is not indexed, so every log must be read, and that is held to {} blocks.",
                    given.filter_arg, options.max_unindexed_blocks),
        "Scan fewer blocks at a time.");
  draft.choose("set", {"filter_addresses", given.filter_addresses, "filter_address_sql",
                       given.filter_address_sql, given.source});
  draft.spec.insert({{"filter_arg", given.filter_arg},
                     {"filter_topic", topic},
                     {"batch", options.address_batch}});
}

json::Object scan_logs(ChainContext& feature, const LogScanArguments& given, mcp::Call& call) {
  if (std::ranges::count(
          std::array{given.event.empty(), given.decode_abi_address.empty(), given.topics.empty()},
          false) > 1)
    throw Error(ErrorCode::kInvalidArgument,
                "Only one of event, decode_abi_address and topics can be given.",
                "Leave the others out.");
  Draft draft(feature, "logs", given.chain, call);
  const std::int64_t blocks = draft.pin_range(given.from_block, given.to_block);
  const abi::Abi known = known_abi(draft, given);
  std::vector<Entry> events;
  if (!given.event.empty()) events = events_named(trim(given.event), known);
  if (!given.decode_abi_address.empty() && given.contracts.empty())
    draft.reader.warn("Without contracts, these are every emitter's logs of that ABI's events.");
  if (!given.decode_abi_address.empty())
    events = events_of(draft, abi::read_address("decode_abi_address", given.decode_abi_address));
  json::Array declarations;
  for (const Entry& event : events)
    declarations.emplace_back("event " + event.declaration() +
                              (event.is_anonymous ? " anonymous" : ""));
  draft.spec["filter"] = filter_of(given, events);
  draft.spec.insert({{"events", std::move(declarations)}, {"has_columns", !given.event.empty()}});
  add_address_filter(draft, given, events, blocks, feature.options.scans);
  return draft.start(given.label, given.sync_wait_seconds);
}

}  // namespace

void add_log_scan_tool(mcp::Registry& registry, ChainContext& feature) {
  using LogScanArgument = mcp::Argument<LogScanArguments>;
  registry.add(mcp::make_tool<LogScanArguments>(
      {.name = "rpc_scan_logs",
       .title = "Scan event logs",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Read an EVM chain's event logs over a range of blocks into a scratch table, "
                      "which execute_query can read while it fills.",
       .example = R"({"from_block": "1", "to_block": "20", "contracts": )"
                  R"(["0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"], "event": )"
                  R"x("Transfer(address indexed from, address indexed to, uint256 value)"})x"},
      job_arguments<LogScanArguments>(
          {LogScanArgument("from_block", &LogScanArguments::from_block, "The first block.")
               .required(),
           LogScanArgument("to_block", &LogScanArguments::to_block,
                           "The last. A tag is pinned to its number."),
           LogScanArgument("contracts", &LogScanArguments::contracts,
                           "Only these emitters, up to 100."),
           LogScanArgument(
               "event", &LogScanArguments::event,
               "Such as Transfer(address indexed from, address indexed to, uint256 value). Each "
               "parameter gets a column arg_<name>."),
           LogScanArgument("decode_abi_address", &LogScanArguments::decode_abi_address,
                           "Or decode every event by this contract's ABI, into args_json."),
           LogScanArgument("topics", &LogScanArguments::topics,
                           "Or raw topics by position: a hash, a list of hashes, or null.")
               .of_any_values(),
           LogScanArgument("filter_arg", &LogScanArguments::filter_arg,
                           "An address parameter of event."),
           LogScanArgument("filter_addresses", &LogScanArguments::filter_addresses,
                           "What it must be one of."),
           LogScanArgument("filter_address_sql", &LogScanArguments::filter_address_sql,
                           "Or a read-only query that gives those, in one column."),
           LogScanArgument("source", &LogScanArguments::source, "That query's source.")}),
      std::bind_front(scan_logs, std::ref(feature))));
}

}  // namespace assay::evm
