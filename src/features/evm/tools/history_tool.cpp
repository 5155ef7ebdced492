#include <algorithm>
#include "base/decimal.h"
#include "base/text.h"
#include "base/time.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/tools/chain_reader.h"
#include "toolkit/paging.h"
#include "toolkit/queries.h"

namespace assay::evm {

namespace {

struct HistoryArguments {
  std::string address;
  std::string function_name;
  json::Array args;
  std::string function_signature;
  std::string since;
  std::string until;
  std::string from_block;
  std::string to_block;
  std::int64_t points = 0;
  std::int64_t output_index = 0;
  std::int64_t decimals = 0;
  std::string target = "auto";
  std::string chain;
};

struct Point {
  std::int64_t block = 0;
  json::Value timestamp;
  json::Value value;
  std::string status = "timeout";
  std::string error;
};

void refuse_both(std::string_view first, std::string_view second, std::string_view names) {
  if (!trim(first).empty() && !trim(second).empty())
    throw Error(ErrorCode::kInvalidArgument, fmt::format("Only one of {} can be given.", names),
                "Leave one out.");
}

std::pair<std::int64_t, std::int64_t> blocks_of(const HistoryArguments& given, const Rpc& rpc,
                                                std::int64_t days) {
  refuse_both(given.since, given.from_block, "since and from_block");
  refuse_both(given.until, given.to_block, "until and to_block");
  const Block head = rpc.block("to_block", "latest");
  const auto first_from = [&](std::int64_t time) {
    return bisect(0, head.number,
                  [&](std::int64_t block) { return rpc.block(block).time >= time; });
  };
  std::int64_t last =
      trim(given.to_block).empty() ? head.number : rpc.block("to_block", given.to_block).number;
  if (!trim(given.until).empty())
    last = first_from(read_time("until", given.until, head.time) + 1) - 1;
  if (last < 0)
    throw Error(ErrorCode::kInvalidArgument, "until is before the chain's first block.",
                "Give a later time.");
  const std::int64_t first =
      !trim(given.from_block).empty()
          ? rpc.block("from_block", given.from_block).number
          : first_from(trim(given.since).empty() ? rpc.block(last).time - (days * kSecondsPerDay)
                                                 : read_time("since", given.since, head.time));
  if (first <= last) return {first, last};
  throw Error(
      ErrorCode::kInvalidArgument,
      fmt::format("The range has no blocks: it would run from {} to {}.", first, last),
      fmt::format("The latest is {}, of {}.", head.number, format_instant(head.time * 1000)));
}

abi::Type output_of(const abi::Entry& function, const HistoryArguments& given) {
  if (given.output_index >= std::ssize(function.outputs.items))
    throw Error(
        ErrorCode::kInvalidArgument,
        fmt::format("{} has {} outputs.", function.signature(), function.outputs.items.size()),
        "output_index counts from 0.");
  abi::Type output = function.outputs.items[given.output_index];
  if (given.decimals > 0 && !output.is_number())
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("That output is {}, which has no decimals.", output.canonical),
                "Leave decimals out.");
  output.scale += static_cast<int>(given.decimals);
  return output;
}

json::Value scaled(const json::Value& value, std::int64_t decimals) {
  if (decimals == 0) return value;
  const std::string digits =
      value.is_string() ? std::string(json::text_of(value)) : json::write(value);
  return json::Value(
      Decimal::parse(fmt::format("{}e-{}", digits, decimals)).value_or(Decimal()).text());
}

// An upgrade can keep a function's selector and change what it returns.
void check_same(const Contract& then, const abi::Entry& function, std::size_t output) {
  for (const abi::Entry* old :
       then.interface.abi.find(abi::Entry::Kind::kFunction, function.selector())) {
    const std::vector<abi::Type>& outputs = old->outputs.items;
    if (old->outputs.canonical != function.outputs.canonical ||
        (outputs.size() > 1 && outputs.at(output).name != function.outputs.items.at(output).name))
      throw Error(ErrorCode::kQueryFailed,
                  "It then returned " + old->outputs.declaration() + ". Read those blocks apart.");
  }
}

void sample(Point& point, const Rpc& rpc, const std::function<json::Value()>& value) {
  try {
    point.timestamp = format_instant(rpc.block(point.block).time * 1000);
    point.value = value();
    point.status = "ok";
  } catch (const Fault& fault) {
    point.status = fault.kind() == Fault::Kind::kReverted ? "reverted" : "error";
    point.error = fault.what();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    if (error.code() != ErrorCode::kTimeout) point.status = "error";
    point.error = error.what();
  }
}

json::Object read_history(ChainContext& feature, const HistoryArguments& given, mcp::Call& call) {
  const HistoryOptions& options = feature.options.history;
  const std::string address = abi::read_address("address", given.address);
  ChainReader reader(feature, given.chain, call);
  const Rpc rpc = reader.past().under(reader.context().with_timeout(options.deadline_seconds));
  const auto [asked_first, last] = blocks_of(given, rpc, options.days);
  const Contract contract = reader.contract(rpc, address, last, given.target);
  const abi::Entry function =
      choose_getter(contract, given.function_name, given.function_signature, given.args);
  const std::string data = abi::encode_call(function, given.args);
  const abi::Type output = output_of(function, given);
  const auto is_deployed = [&](std::int64_t block) { return !rpc.code(address, block).empty(); };
  const std::int64_t first =
      is_deployed(asked_first) ? asked_first : bisect(asked_first + 1, last, is_deployed);
  if (first > asked_first)
    reader.warn(fmt::format("It starts at block {}, where the contract was deployed.", first));
  if (given.points > options.max_points)
    reader.warn(fmt::format("points is held to {}.", options.max_points));

  const std::int64_t count = std::min(
      {given.points == 0 ? options.points : given.points, options.max_points, last - first + 1});
  std::vector<Point> points(count);
  for (std::int64_t index = 0; index < count; ++index)
    points[index].block = count == 1 ? last : first + ((last - first) * index / (count - 1));
  const auto earlier = reader.earlier_contracts(contract, first, last, given.target);
  share_out(rpc, points.size(), options.workers,
            [&, &wanted = given](std::size_t index, const Rpc& own) {
              sample(points[index], own, [&] {
                if (const auto era = earlier.upper_bound(points[index].block); era != earlier.end())
                  check_same(era->second, function, wanted.output_index);
                return scaled(call_getter(own, contract, function, data, points[index].block)
                                  .at(wanted.output_index),
                              wanted.decimals);
              });
            });

  json::Array rows;
  for (const Point& point : points)
    rows.push_back(json::Array{point.block, point.timestamp, point.value, point.status});
  const auto failed =
      std::ranges::find_if(points, [](const Point& point) { return point.status != "ok"; });
  if (failed != points.end())
    reader.warn(fmt::format("{} of the {} points have no value. At block {}: {}",
                            count - std::ranges::count(points, "ok", &Point::status), count,
                            failed->block, failed->error));
  const std::string request =
      fmt::format("Output {} of {}.{} with {}, over 10^{}, at {} blocks from {} to {}",
                  given.output_index, abi::checksummed(address), function.signature(),
                  json::write(given.args), given.decimals, count, first, last);
  const std::string result_id = reader.keep("contract_read_history", request,
                                            {{"block", "UInt64"},
                                             {"timestamp", "Nullable(DateTime('UTC'))"},
                                             {"value", "Nullable(" + column_type(output) + ")"},
                                             {"status", "String"}},
                                            rows);
  json::Object reply = reader.reply({{"address", abi::checksummed(address)},
                                     {"signature", function.signature()},
                                     {"type", output.canonical},
                                     {"decimals", given.decimals},
                                     {"from_block", first},
                                     {"to_block", last},
                                     {"result_id", result_id},
                                     {"truncated", false},
                                     {"points", json::Array()}});
  toolkit::ReplyBudget reply_budget(feature.warehouse.limits().reply_bytes, reply);
  for (const Point& point : points) {
    if (reply_budget.add(reply["points"], json::Object{{"block", point.block},
                                                       {"timestamp", point.timestamp},
                                                       {"value", point.value},
                                                       {"status", point.status}}))
      continue;
    reply["truncated"] = true;
    reply["warnings"].as_array().emplace_back(
        "Not all the points fit this reply. get_result has them.");
    break;
  }
  return reply;
}

}  // namespace

void add_history_tool(mcp::Registry& registry, ChainContext& feature) {
  using HistoryArgument = mcp::Argument<HistoryArguments>;
  registry.add(mcp::make_tool<HistoryArguments>(
      {.name = "contract_read_history",
       .title = "Read a contract over time",
       .toolset = "chain",
       .role = Role::kAnalyst,
       .risk = mcp::Risk::kReadOnly,
       .description = "Sample one getter of an EVM contract at evenly spaced past blocks. It needs "
                      "an archive node. Its result can be charted.",
       .example = R"({"address": "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2", )"
                  R"("function_name": "totalSupply", "since": "7d", "points": 7, "decimals": )"
                  R"(18})"},
      function_arguments<HistoryArguments>(
          {HistoryArgument("since", &HistoryArguments::since,
                           "Such as 30d, an ISO 8601 instant or Unix seconds."),
           HistoryArgument("until", &HistoryArguments::until, "The same. By default now."),
           HistoryArgument("from_block", &HistoryArguments::from_block, "In place of since."),
           HistoryArgument("to_block", &HistoryArguments::to_block, "In place of until."),
           HistoryArgument("points", &HistoryArguments::points,
                           "How many samples. 0 for the default.")
               .between(0, std::nullopt),
           HistoryArgument("output_index", &HistoryArguments::output_index, "Which output, from 0.")
               .between(0, std::nullopt),
           HistoryArgument("decimals", &HistoryArguments::decimals,
                           "Divide by 10 to this power, exactly.")
               .between(0, 255)}),
      std::bind_front(read_history, std::ref(feature))));
}

}  // namespace assay::evm
