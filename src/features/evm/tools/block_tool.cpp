#include "base/text.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/evm/tools/scanning.h"

namespace assay::evm {

namespace {

constexpr std::size_t kMaxAnsweredAtOnce = 20;

struct BlockArguments {
  std::string kind;
  std::string timestamp;
  std::string slot = "0";
  std::string from_block = "1";
  std::string to_block = "latest";
  std::vector<std::string> addresses;
  std::string address_sql;
  std::string source;
  std::string label;
  double sync_wait_seconds = 10;
  std::string chain;
};

json::Object find_by_time(Draft& draft, const BlockArguments& given) {
  const json::Record spec(draft.spec);
  const std::int64_t first = spec.integer("from_block");
  const Block last = draft.rpc.block(spec.integer("to_block"));
  const std::int64_t time =
      read_time("timestamp", given.timestamp, draft.rpc.block("block", "latest").time);
  if (last.time < time)
    throw Error(ErrorCode::kNotFound, fmt::format("No block up to {} is that late.", last.number),
                fmt::format("That one is of {}.", format_instant(last.time * 1000)));
  const Block found = draft.rpc.block(bisect(
      first, last.number, [&](std::int64_t block) { return draft.rpc.block(block).time >= time; }));
  if (found.number == first && first > 0 && draft.rpc.block(first - 1).time >= time)
    draft.reader.warn("Blocks before from_block are as late too.");
  const std::string instant = format_instant(found.time * 1000);
  const std::string result_id = draft.reader.keep(
      "rpc_find_block",
      fmt::format("The first block from {} at or after {}", first, format_instant(time * 1000)),
      {{"found_block", "UInt64"}, {"timestamp", "DateTime('UTC')"}},
      json::Array(1, json::Array{found.number, instant}));
  return draft.reader.reply({{"kind", "timestamp"},
                             {"found_block", found.number},
                             {"timestamp", instant},
                             {"block_hash", found.hash},
                             {"result_id", result_id}});
}

json::Object find_at_once(Draft& draft, const ChainContext& feature) {
  const json::Record spec(draft.spec);
  const std::vector<std::string>& addresses = draft.lists.at("set");
  json::Array results(addresses.size());
  share_out(draft.rpc, addresses.size(), feature.options.scans.code_workers,
            [&](std::size_t index, const Rpc& rpc) {
              results[index] = find_change(spec, addresses[index], rpc);
            });
  json::Array rows;
  for (const json::Value& result : results)
    rows.push_back(json::Array{result.at("address"), result.at("found_block"),
                               result.at("value_before"), result.at("value_after")});
  const std::string result_id = draft.reader.keep(
      "rpc_find_block",
      fmt::format("The {} of each address, from block {} to {}, in slot {}", spec.text("search"),
                  spec.integer("from_block"), spec.integer("to_block"), spec.text("slot")),
      {{"address", "String"},
       {"found_block", "Nullable(UInt64)"},
       {"value_before", "String"},
       {"value_after", "String"}},
      rows);
  return draft.reader.reply({{"kind", spec["search"]},
                             {"from_block", spec["from_block"]},
                             {"to_block", spec["to_block"]},
                             {"results", std::move(results)},
                             {"result_id", result_id}});
}

json::Object find_block(ChainContext& feature, const BlockArguments& given, mcp::Call& call) {
  const std::string kind =
      wording::one_of("kind", given.kind, std::array{"timestamp", "deployment", "storage_change"});
  Draft draft(feature, "blocks", given.chain, call);
  draft.pin_range(given.from_block, given.to_block);
  if (kind == "timestamp") return find_by_time(draft, given);
  draft.spec["slot"] = read_slot("slot", json::Value(given.slot));
  draft.spec["search"] = kind;
  draft.choose_set(given);
  if (kind == "storage_change")
    draft.reader.warn(
        "It is found by halving, so if the slot has also gone back to its first value, an earlier "
        "change can be missed.");
  if (draft.lists.at("set").size() <= kMaxAnsweredAtOnce) return find_at_once(draft, feature);
  draft.rpc.code(draft.lists.at("set").front(), draft.spec.at("from_block").as_int64());
  return draft.start(given.label, given.sync_wait_seconds);
}

}  // namespace

void add_block_tool(mcp::Registry& registry, ChainContext& feature) {
  using BlockArgument = mcp::Argument<BlockArguments>;
  registry.add(mcp::make_tool<BlockArguments>(
      {.name = "rpc_find_block",
       .title = "Find a block",
       .toolset = "scans",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kServerStateWrite,
       .description = "Find the first block at or after a time, or where each address was deployed "
                      "or a slot of it changed. Over 20 addresses go to a scratch table.",
       .example = R"({"kind": "timestamp", "timestamp": "7d"})"},
      set_arguments<BlockArguments>(
          {BlockArgument("kind", &BlockArguments::kind, "timestamp, deployment or storage_change.")
               .required(),
           BlockArgument("timestamp", &BlockArguments::timestamp,
                         "An ISO 8601 instant, Unix seconds, or such as 30d."),
           BlockArgument("slot", &BlockArguments::slot, "For storage_change."),
           BlockArgument("from_block", &BlockArguments::from_block, "The first block to search."),
           BlockArgument("to_block", &BlockArguments::to_block, "The last.")}),
      std::bind_front(find_block, std::ref(feature))));
}

}  // namespace assay::evm
