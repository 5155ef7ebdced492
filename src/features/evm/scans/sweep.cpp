#include "features/evm/scans/sweep.h"

#include <algorithm>
#include <set>
#include "base/text.h"

namespace assay::evm {

void Sweep::over_blocks(std::int64_t first, std::int64_t last, std::int64_t laps) {
  lap = last - first + 1;
  size = lap * laps;
  describe = [first, blocks = lap](Range range) {
    return json::Object{{"from_block", first + (range.first % blocks)},
                        {"to_block", first + ((range.end - 1) % blocks)}};
  };
}

void Sweep::over_addresses(std::shared_ptr<const Lists> lists) {
  size = lap = std::ssize(lists->at("set"));
  describe = [lists = std::move(lists)](Range range) {
    return json::Object{{"address", lists->at("set").at(range.first)}};
  };
}

Column column_for(std::string name, const abi::Type& type) {
  using Kind = abi::Type::Kind;
  const bool is_narrow = type.bytes <= sizeof(std::uint64_t);
  Cell cell = Cell::kText;
  if (type.kind == Kind::kUnsigned && type.scale == 0)
    cell = is_narrow ? Cell::kUInt64 : Cell::kUInt256;
  if (type.kind == Kind::kSigned && type.scale == 0)
    cell = is_narrow ? Cell::kInt64 : Cell::kInt256;
  if (type.kind == Kind::kBool) cell = Cell::kFlag;
  if (type.kind == Kind::kArray && !type.is_hashed()) cell = Cell::kTexts;
  return {std::move(name), cell, /*is_nullable=*/true};
}

Sweep make_sweep(const json::Record& spec, const std::shared_ptr<const Lists>& lists,
                 const ScanOptions& options) {
  const std::string kind = spec.text("kind");
  const std::map<std::string, decltype(&sweep_logs)> makers = {
      {"logs", sweep_logs}, {"calls", sweep_calls},   {"storage", sweep_storage},
      {"code", sweep_code}, {"blocks", sweep_blocks}, {"traces", sweep_traces}};
  Sweep sweep = makers.at(kind)(spec, lists, options);
  sweep.columns.push_back({"_scanned_at", Cell::kInstant});
  std::set<std::string> names;
  for (const Column& column : sweep.columns) {
    if (!names.insert(column.name).second)
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("Two columns would be named {}.", column.name),
                  "Give each its own name or alias.");
  }
  return sweep;
}

}  // namespace assay::evm
