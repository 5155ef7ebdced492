#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "features/evm/rpc/fault.h"

namespace assay::evm {

// These read a node's whole reply, which may be large or deep, and throw Fault for a malformed one.

struct Refusal {
  std::int64_t code = 0;
  std::string message;
  std::string data;  // As text.
};

// Of a JSON-RPC error, or of a result that the node cut short. Nothing for any other reply.
std::optional<Refusal> refusal_in(const std::string& reply);

// Its texts are as the node wrote them, and last for one visit.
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

// Of eth_getLogs, or of a receipt. Returns how many there were. `visit` must not call this.
std::size_t visit_logs(const std::string& reply, const std::function<void(const Log&)>& visit);

// One call, creation or self-destruction within a transaction.
struct Frame {
  // Whether its value changes hands, if it succeeds.
  bool moves_value() const;
  // Such as "0.2", and empty for the transaction itself.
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
  std::string error;        // Its own.
  std::string output;       // Raw bytes, kept only of one that failed.
  bool took_effect = true;  // See mark_undone().
};

// Of trace_filter or trace_transaction. Block rewards are left out.
std::vector<Frame> frames_of_list(const std::string& reply);
// Of debug_traceTransaction with callTracer, parents first.
std::vector<Frame> frames_of_tree(const std::string& reply);

// A frame is undone when it failed, or any of those above it did.
void mark_undone(std::vector<Frame>& frames);

std::int64_t read_quantity(std::string_view text);
// In decimal.
std::string read_wide_quantity(std::string_view text);

}  // namespace assay::evm
