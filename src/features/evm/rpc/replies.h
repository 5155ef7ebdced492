#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "features/evm/rpc/fault.h"

namespace assay::evm {

// Each function here reads a node's whole reply, which may be large or deep, and throws Fault for a
// malformed one.

struct Refusal {
  std::int64_t code = 0;
  std::string message;
  std::string data;  // As text.
};

// The JSON-RPC error in `reply`, or a refusal for a result that the node cut short. Otherwise
// nullopt.
std::optional<Refusal> refusal_in(const std::string& reply);

// An event log. Its texts are as the node wrote them, and are valid only while `visit` runs.
struct Log {
  std::span<const std::string_view> topics() const { return {topic_places.data(), topic_count}; }

  std::int64_t block = 0;
  std::int64_t index = 0;
  std::int64_t transaction_index = 0;
  std::string_view transaction;
  std::string_view address;
  std::string_view data;
  std::array<std::string_view, 4> topic_places;
  std::size_t topic_count = 0;
};

// Calls `visit` for each log in a reply to eth_getLogs, or in a receipt, and returns their number.
// `visit` must not call visit_logs().
std::size_t visit_logs(const std::string& reply, const std::function<void(const Log&)>& visit);

// One call, creation or self-destruction within a transaction.
struct Frame {
  // Whether the frame's value changes hands, if the frame succeeds.
  bool moves_value() const;
  // The frame's path in the call tree, such as "0.2". Empty for the transaction itself.
  std::string place() const;

  std::int64_t block = 0;
  std::string transaction;
  std::vector<std::int64_t> path;
  std::string type;  // In lower case, such as call, delegatecall, create or selfdestruct.
  std::string from;
  std::string to;
  std::string value = "0";  // Wei, in decimal.
  std::int64_t gas_used = 0;
  std::string selector;
  std::string error;        // The frame's own error, not a parent's.
  std::string output;       // Raw bytes, kept only for a failed frame.
  bool took_effect = true;  // See mark_undone().
};

// The frames in a reply to trace_filter or trace_transaction, without block rewards.
std::vector<Frame> frames_of_list(const std::string& reply);
// The frames in a reply to debug_traceTransaction with callTracer, parents first.
std::vector<Frame> frames_of_tree(const std::string& reply);

// Clears took_effect for each frame that failed, or that is below one that failed.
void mark_undone(std::vector<Frame>& frames);

std::int64_t read_quantity(std::string_view text);
// The decimal digits of a JSON-RPC quantity that may exceed 64 bits.
std::string read_wide_quantity(std::string_view text);

}  // namespace assay::evm
