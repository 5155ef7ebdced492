#include "features/evm/scans/multicall.h"

#include "features/evm/abi/bytes.h"
#include "features/evm/abi/messages.h"

namespace assay::evm {
namespace {

// Each call of a batch goes to this address, where the node is told to suppose some code. The code
// makes the call as a batch of one, and reverts with its answer, which undoes what it changed.
constexpr const char* kUndoer = "0x000000000000000000000000000000a55a1ca115";

std::string undoer_code(std::string_view multicall) {
  return fmt::format(
      "0x366000600037"              // calldatacopy(0, 0, calldatasize())
      "60006000366000600073{}5af1"  // call(gas(), multicall, 0, 0, calldatasize(), 0, 0)
      "3d600060003e"                // returndatacopy(0, 0, returndatasize())
      "3d026000fd",                 // revert(0, returndatasize() * the call's success)
      multicall.substr(2));
}

const abi::Entry& aggregate3() {
  static const abi::Entry entry =
      abi::Entry::parse("aggregate3((address,bool,bytes)[])((bool,bytes)[])");
  return entry;
}

std::string encode_batch(std::span<const BatchedCall> calls) {
  json::Array items;
  for (const BatchedCall& call : calls)
    items.push_back(json::Array{call.to, true, abi::hex(call.data)});
  return abi::encode_call(aggregate3(), json::Array(1, std::move(items)));
}

std::vector<BatchedAnswer> decode_batch(const std::string& output, std::size_t count) {
  const auto decoded = abi::decode(aggregate3().outputs, output, abi::Addresses::kLowerCase);
  std::vector<BatchedAnswer> answers;
  for (const json::Value& item : decoded.values.at(0).as_array())
    answers.push_back({item.at(0) == true, abi::unhex(json::text_of(item.at(1))).value_or("")});
  if (answers.size() != count) throw garbled("Multicall3 gave another number of results");
  return answers;
}

}  // namespace

std::vector<BatchedAnswer> call_together(const Rpc& rpc, const std::string& multicall,
                                         std::span<const BatchedCall> calls, std::int64_t block) {
  std::vector<BatchedCall> undone;
  for (const BatchedCall& call : calls) undone.push_back({kUndoer, encode_batch({&call, 1})});
  std::vector<BatchedAnswer> answers = decode_batch(
      rpc.call_with_code(multicall, encode_batch(undone), block, kUndoer, undoer_code(multicall)),
      calls.size());
  // There is no output if the gas ran out, or if the node ignored the code.
  for (BatchedAnswer& answer : answers)
    answer = answer.output.empty() ? BatchedAnswer() : decode_batch(answer.output, 1).front();
  return answers;
}

bool can_call_together(const Rpc& rpc, const std::string& multicall, std::int64_t block) {
  if (rpc.code(multicall, block).empty()) return false;
  // The precompiled contract at address 4 gives its input back.
  const BatchedCall echo{"0x0000000000000000000000000000000000000004", "echo"};
  try {
    return call_together(rpc.over(2), multicall, {&echo, 1}, block).front().has_succeeded;
  } catch (const Fault& fault) {
    if (fault.kind() == Fault::Kind::kDown) throw;
    return false;
  }
}

}  // namespace assay::evm
