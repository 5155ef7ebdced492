#pragma once

#include <functional>
#include "base/json_record.h"
#include "features/evm/rpc/node.h"

namespace assay::evm {

struct Block {
  std::int64_t number = 0;
  std::string hash;
  std::int64_t time = 0;  // Unix seconds.
};

// A number as JSON-RPC writes it.
std::string quantity(std::int64_t number);

// Sends the requests of one piece of work to one node. Each request throws Fault, or what its
// CallContext throws.
class Rpc {
 public:
  Rpc(Node& node, RetryPolicy retries, CallContext context)
      : node_(&node), retries_(retries), context_(std::move(context)) {}

  const CallContext& context() const { return context_; }
  Rpc under(CallContext context) const { return {*node_, retries_, std::move(context)}; }
  // A copy for a request that covers `count` blocks or addresses.
  Rpc over(std::int64_t count) const;

  std::string ask_raw(Method method, const json::Array& params) const {
    return node_->ask(method, params, retries_, context_);
  }

  std::int64_t chain_id() const;
  // Finds a block by its number or tag, as a caller wrote it. Throws INVALID_ARGUMENT or NOT_FOUND,
  // naming `argument`.
  Block block(std::string_view argument, std::string_view written) const;
  Block block(std::int64_t number) const { return block("block", std::to_string(number)); }
  // Throws NOT_FOUND.
  json::Record transaction(const std::string& hash) const;
  // The node's whole reply with a receipt. Throws NOT_FOUND, also for a transaction that is not in
  // a block yet.
  std::string receipt(const std::string& hash) const;
  // Every frame of a transaction, parents first, by whichever API the node has.
  std::vector<Frame> frames(const std::string& hash, std::int64_t block) const;

  // Code, storage and the output of a call are returned as raw bytes.
  std::string code(const std::string& address, std::int64_t block) const;
  std::string storage(const std::string& address, std::string_view slot, std::int64_t block) const;
  std::string call(const std::string& to, std::string_view data, std::int64_t block,
                   const std::string& from = {}) const;
  // A call for which the node is to suppose that `host` has `code`. Not every node can.
  std::string call_with_code(const std::string& to, std::string_view data, std::int64_t block,
                             const std::string& host, const std::string& code) const;

 private:
  json::Value ask(Method method, const json::Array& params) const;

  Node* node_;
  RetryPolicy retries_;
  CallContext context_;
};

// The first number from `first` to `last` for which `holds` is true, or last + 1. Once true,
// `holds` must stay true.
std::int64_t bisect(std::int64_t first, std::int64_t last,
                    const std::function<bool(std::int64_t)>& holds);

// Calls `work` for 0 to count - 1, on several threads, and throws the first failure.
void share_out(const Rpc& rpc, std::size_t count, std::int64_t workers,
               const std::function<void(std::size_t, const Rpc&)>& work);

}  // namespace assay::evm
