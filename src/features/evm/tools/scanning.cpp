#include "features/evm/tools/scanning.h"

#include <algorithm>
#include "base/text.h"
#include "base/wording.h"
#include "features/evm/abi/bytes.h"
#include "toolkit/queries.h"

namespace assay::evm {

namespace {

class AddressSink final : public engine::RowSink {
 public:
  AddressSink(std::string_view argument, std::int64_t most) : argument_(argument), most_(most) {}

  void begin(std::vector<engine::Column> columns) override {
    if (columns.size() != 1)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("{} gives {} columns.", argument_, columns.size()),
                  "Select only the address.");
  }

  bool row(std::span<engine::Cell> cells) override {
    if (++rows_ > most_)
      throw Error(ErrorCode::kTooLarge,
                  fmt::format("{} gives more than {} rows.", argument_, most_),
                  "Use DISTINCT, or scan in parts.");
    if (cells.front().is_null() || cells.front().json == "\"\"") {
      warn(fmt::format("Rows of {} that have no address are left out.", argument_));
    } else {
      addresses.push_back(
          abi::read_address(fmt::format("Row {} of {}", rows_, argument_), cells.front().text()));
    }
    return true;
  }

  void warn(std::string warning) override {
    if (!contains(warnings, warning)) warnings.push_back(std::move(warning));
  }

  std::vector<std::string> addresses;
  std::vector<std::string> warnings;

 private:
  std::string_view argument_;
  std::int64_t most_;
  std::int64_t rows_ = 0;
};

}  // namespace

Draft::Draft(ChainContext& feature, std::string_view kind, std::string_view chain, mcp::Call& call)
    : reader(feature, chain, call),
      rpc(feature.scans.rpc_for(reader.chain(), kind, reader.context())),
      spec{{"kind", kind}, {"chain", reader.chain().key()}},
      feature_(feature),
      call_(call) {}

void Draft::pin(const Block& block) {
  spec["pinned"] = block.number;
  spec["pinned_hash"] = block.hash;
}

std::int64_t Draft::pin_state(std::string_view block) {
  const Block pinned = rpc.block("block", block);
  rpc.storage(abi::address_in(abi::word_of(0)), abi::word_of(0), pinned.number);
  pin(pinned);
  spec["block"] = pinned.number;
  return pinned.number;
}

std::int64_t Draft::pin_range(std::string_view from_block, std::string_view to_block) {
  const std::int64_t first =
      rpc.block("from_block", wording::filled("from_block", from_block)).number;
  const Block last = rpc.block("to_block", to_block);
  if (first > last.number)
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("from_block {} is after to_block {}.", first, last.number),
                "Swap them.");
  pin(last);
  spec["from_block"] = first;
  spec["to_block"] = last.number;
  return last.number - first + 1;
}

Contract Draft::contract(const std::string& address, std::int64_t block) {
  return resolve_contract(feature_.abis, reader.chain(), rpc, address, block, Target::kAuto);
}

std::vector<std::string> Draft::query_addresses(const Choice& choice) {
  const bool reads_scan =
      choice.sql.find(feature_.scratch.name_of("rpc_").text()) != std::string::npos;
  const std::string source =
      choice.source.empty() && reads_scan ? feature_.scratch.reader().name : choice.source;
  const warehouse::Admitted& query =
      origins_.emplace_back(toolkit::admit(feature_.warehouse, {choice.sql, source}, call_));
  AddressSink sink(choice.sql_argument, feature_.options.scans.max_addresses);
  for (const std::string& warning : query.admission().warnings) sink.warn(warning);
  warehouse::Warehouse::stream(query, sink);
  for (std::string& warning : sink.warnings) reader.warn(std::move(warning));
  if (sink.addresses.empty())
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("{} gives no address.", choice.sql_argument),
                "Try it with execute_query.");
  return std::move(sink.addresses);
}

bool Draft::choose(const std::string& list, const Choice& choice) {
  const bool has_sql = !trim(choice.sql).empty();
  if (!has_sql && choice.addresses.empty()) return false;
  if (has_sql && !choice.addresses.empty())
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("Only one of {} and {} can be given.", choice.list_argument,
                            choice.sql_argument),
                "Leave one out.");
  if (std::ssize(choice.addresses) > feature_.options.scans.max_inline_addresses)
    throw Error(ErrorCode::kTooLarge,
                fmt::format("{} has more than {} addresses.", choice.list_argument,
                            feature_.options.scans.max_inline_addresses),
                fmt::format("Use {}.", choice.sql_argument));
  std::vector<std::string>& all = lists[list];
  if (has_sql) all = query_addresses(choice);
  for (const std::string& address : choice.addresses)
    all.push_back(
        abi::read_address(fmt::format("{}[{}]", choice.list_argument, all.size()), address));
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return true;
}

json::Object Draft::start(std::string_view label, double wait_seconds) {
  constexpr std::size_t kMaxLabelBytes = 200;
  spec["label"] = wording::prose("label", label, kMaxLabelBytes);
  spec["warnings"] = json::strings(reader.warnings());
  const std::string id =
      feature_.scans.start(std::move(spec), std::move(lists), origins_, call_.caller,
                           feature_.warehouse.timed(call_.context));
  call_.trail["job_id"] = id;
  return describe_scan(
      feature_,
      feature_.scans.await(id, call_.caller,
                           std::min(wait_seconds, feature_.options.scans.max_wait_seconds),
                           call_.context),
      &call_);
}

std::string read_slot(const std::string& argument, const json::Value& value) {
  return abi::hex(abi::encode(abi::Type::elementary("uint256"), value, argument));
}

}  // namespace assay::evm
