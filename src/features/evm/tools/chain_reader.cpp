#include "features/evm/tools/chain_reader.h"

#include <algorithm>
#include "base/calendar/dates.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/time.h"
#include "base/wording.h"
#include "features/evm/abi/bytes.h"
#include "query/warehouse/computed.h"
#include "query/warehouse/result_id.h"

namespace assay::evm {

namespace {

Target target_named(std::string_view text) {
  return static_cast<Target>(wording::choice("target", trim(text).empty() ? "auto" : text,
                                             std::array{"auto", "implementation", "proxy"}));
}

}  // namespace

ChainReader::ChainReader(ChainContext& feature, std::string_view chain, mcp::Call& call)
    : feature_(feature),
      call_(call),
      context_(feature.warehouse.timed(call.context)),
      chain_(feature.chains.find(chain, context_)),
      warnings_(chain_.warnings(context_)) {
  call.trail["source"] = "chain:" + chain_.key();
}

Rpc ChainReader::at(std::string_view block) const {
  return chain_.rpc(!is_one_of(to_lower(trim(block)), {"", "latest"}), context_);
}

Contract ChainReader::contract(const Rpc& rpc, const std::string& address, std::int64_t block,
                               std::string_view target) {
  Contract found =
      resolve_contract(feature_.abis, chain_, rpc, address, block, target_named(target));
  for (const std::string& warning : found.warnings) warn(warning);
  return found;
}

Contract ChainReader::past_contract(const std::string& address, std::int64_t block,
                                    std::string_view target) {
  Contract found =
      resolve_past_contract(feature_.abis, chain_, past(), address, block, target_named(target));
  for (const std::string& warning : found.warnings) warn(warning);
  return found;
}

std::map<std::int64_t, Contract> ChainReader::earlier_contracts(const Contract& now,
                                                                std::int64_t first,
                                                                std::int64_t last,
                                                                std::string_view target) {
  std::map<std::int64_t, Contract> earlier;
  try {
    for (const std::int64_t block : upgrades_of(now, past(), first, last)) {
      Contract before = contract(past(), now.address, block - 1, target);
      if (before.delegations.empty()) continue;
      warn(fmt::format("The proxy was upgraded at block {}.", block));
      earlier.emplace(block, std::move(before));
    }
  } catch (const Fault& fault) {
    if (fault.kind() != Fault::Kind::kNoState) throw;
    warn(
        "The node lacks old state, so an upgrade of the proxy within these blocks would not be "
        "seen.");
  }
  return earlier;
}

void ChainReader::warn(std::string warning) {
  constexpr std::size_t kMaxWarnings = 20;
  if (warnings_.size() < kMaxWarnings && !contains(warnings_, warning))
    warnings_.push_back(std::move(warning));
}

std::string ChainReader::keep(std::string_view tool, std::string_view request,
                              std::vector<engine::Column> columns, const json::Array& rows) const {
  warehouse::Result result;
  warehouse::Receipt& receipt = result.receipt;
  receipt.id = warehouse::new_result_id();
  receipt.created_at = unix_milliseconds();
  receipt.sql = fmt::format("{}{}, on the chain with id {}: */\n{}", warehouse::kChainMark, tool,
                            chain_.id(context_), request);
  receipt.source = "chain:" + chain_.key();
  receipt.columns = std::move(columns);
  receipt.row_count = rows.size();
  receipt.warnings = warnings_;
  for (const json::Value& row : rows) result.rows += json::write(row) + '\n';
  receipt.sha256 = sha256(warehouse::rows_as_array(result.rows));
  feature_.warehouse.receipts().save(result, call_.caller);
  call_.trail["result_id"] = receipt.id;
  return receipt.id;
}

json::Object ChainReader::reply(json::Object fields) const {
  fields["chain"] = chain_.key();
  fields["warnings"] = json::strings(warnings_);
  return fields;
}

abi::Entry choose_getter(const Contract& contract, const std::string& name,
                         const std::string& signature, const json::Array& arguments) {
  if (trim(name).empty() && trim(signature).empty())
    throw Error(ErrorCode::kInvalidArgument, "function_name or function_signature is needed.",
                "contract_explore lists the functions.");
  if (contract.code_bytes == 0)
    throw Error(ErrorCode::kNotFound,
                abi::checksummed(contract.address) + " has no code at that block.",
                "Check the address and the chain. It may have been deployed later.");
  abi::Entry function;
  try {
    function = abi::choose_function(contract.interface.abi,
                                    trim(signature).empty() ? name : signature, arguments);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    const std::string advice = contract.warnings.empty() && contract.interface.source.empty()
                                   ? AbiSources::advice(contract.address)
                                   : join(contract.warnings, " ");
    throw Error(error.code(), error.what(), std::string(trim(error.hint() + " " + advice)));
  }
  if (!trim(name).empty() && !contains(name, '(') && trim(name) != function.name)
    throw Error(ErrorCode::kInvalidArgument,
                "function_name and function_signature name different functions.",
                "Give one of them.");
  if (function.mutability.empty() || function.only_reads()) return function;
  throw Error(ErrorCode::kNotReadOnly,
              fmt::format("{} is {}, and only view and pure functions are called.",
                          function.signature(), function.mutability),
              "contract_explore lists those.");
}

json::Array call_getter(const Rpc& rpc, const Contract& contract, const abi::Entry& function,
                        std::string_view data, std::int64_t block, const std::string& from) {
  std::string output;
  try {
    output = rpc.call(contract.address, data, block, from);
  } catch (const Fault& fault) {
    if (fault.kind() != Fault::Kind::kReverted) throw;
    const std::string reason = abi::explain_revert(contract.interface.abi, fault.data());
    throw Fault(fault.kind(),
                fmt::format("{} reverted with {}{}.", function.signature(), reason,
                            fault.data().empty() ? fmt::format(" ({})", fault.what()) : ""),
                "Check the arguments and the block. Some functions need from_address.");
  }
  try {
    return abi::decode(function.outputs, output, abi::Addresses::kChecksummed).values;
  } catch (const Error& error) {
    throw Error(ErrorCode::kQueryFailed,
                fmt::format("{} returned {}. {}", function.signature(),
                            abbreviate(abi::hex(output), 200), error.what()),
                error.hint());
  }
}

std::string column_type(const abi::Type& type) {
  using Kind = abi::Type::Kind;
  if (type.is_number() && type.scale > 0) return fmt::format("Decimal(76, {})", type.scale);
  if (type.is_number()) return type.kind == Kind::kSigned ? "Int256" : "UInt256";
  return type.kind == Kind::kBool ? "Bool" : type.kind >= Kind::kArray ? "JSON" : "String";
}

std::int64_t read_time(std::string_view argument, std::string_view text, std::int64_t now) {
  // Fewer digits are a year or a date, and more are milliseconds.
  constexpr std::size_t kLeastDigits = 9;
  constexpr std::size_t kMostDigits = 10;
  constexpr auto kUnits =
      std::to_array<std::pair<std::string_view, std::int64_t>>({{"s", 1},
                                                                {"min", 60},
                                                                {"h", 3600},
                                                                {"d", kSecondsPerDay},
                                                                {"w", 7 * kSecondsPerDay},
                                                                {"y", 365 * kSecondsPerDay}});
  std::string_view rest = trim(text);
  const std::string_view digits = consume_digits(rest);
  const std::int64_t number = parse_number<std::int64_t>(digits).value_or(0);
  if (rest.empty() && digits.size() >= kLeastDigits && digits.size() <= kMostDigits) return number;
  for (const auto& [unit, seconds] : kUnits) {
    if (!digits.empty() && digits.size() < kMostDigits && equals_ignoring_case(trim(rest), unit))
      return now - (number * seconds);
  }
  if (const auto span = parse_date(trim(text), {}); span && span->start)
    return span->start->microseconds / 1'000'000;
  throw Error(ErrorCode::kInvalidArgument,
              fmt::format("{} is no time: '{}'.", argument, abbreviate(text)),
              "Write 30d (or s, min, h, w, y), 2025-06-10, 2025-06-10T03:15:00Z, or Unix seconds.");
}

}  // namespace assay::evm
