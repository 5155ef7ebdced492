#pragma once

#include "features/evm/abi/messages.h"
#include "features/evm/tools/context.h"

namespace assay::evm {

// One call's reading of one chain, within the time limit of a query.
class ChainReader {
 public:
  ChainReader(ChainContext& feature, std::string_view chain, mcp::Call& call);

  const Chain& chain() const { return chain_; }
  const CallContext& context() const { return context_; }
  // An Rpc on the archive node, where there is one.
  Rpc past() const { return chain_.rpc(/*for_past=*/true, context_); }
  Rpc at(std::string_view block) const;
  // Calls `ask` for a transaction on either node: an archive node may lag, and the other may have
  // dropped the transaction.
  template <class Ask>
  auto of_transaction(Ask ask) const {
    try {
      return ask(at("latest"));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound || &chain_.node(true) == &chain_.node(false)) throw;
      return ask(past());
    }
  }

  Contract contract(const Rpc& rpc, const std::string& address, std::int64_t block,
                    std::string_view target);
  Contract past_contract(const std::string& address, std::int64_t block, std::string_view target);
  // What the contract `now`, read at `last`, was before each upgrade since `first`. The key is the
  // block of the upgrade.
  std::map<std::int64_t, Contract> earlier_contracts(const Contract& now, std::int64_t first,
                                                     std::int64_t last, std::string_view target);

  void warn(std::string warning);
  const std::vector<std::string>& warnings() const { return warnings_; }
  // Stores rows as a result that charts and reports can cite, and gives its id.
  std::string keep(std::string_view tool, std::string_view request,
                   std::vector<engine::Column> columns, const json::Array& rows) const;
  // `fields`, with `chain` and `warnings` added.
  json::Object reply(json::Object fields) const;

 private:
  ChainContext& feature_;
  mcp::Call& call_;
  CallContext context_;
  const Chain& chain_;
  std::vector<std::string> warnings_;
};

template <class Arguments>
mcp::Argument<Arguments> chain_argument() {
  return {"chain", &Arguments::chain, "Its key, name or id. Leave out for the default one."};
}

template <class Arguments>
mcp::Argument<Arguments> target_argument() {
  return {"target", &Arguments::target, "Whose ABI, for a proxy: auto, implementation or proxy."};
}

// The arguments that choose a function, for a struct with the members address, function_name, args
// and function_signature.
template <class Arguments>
std::vector<mcp::Argument<Arguments>> function_arguments(
    std::vector<mcp::Argument<Arguments>> further) {
  using A = mcp::Argument<Arguments>;
  further.insert(
      further.begin(),
      {A("address", &Arguments::address, "The contract.").required(),
       A("function_name", &Arguments::function_name, "A view or pure function."),
       A("args", &Arguments::args, "Its arguments. Give large integers as strings.")
           .of_any_values(),
       A("function_signature", &Arguments::function_signature,
         "For an overload: f(uint256). With outputs it needs no ABI: f(uint256)(bool).")});
  further.insert(further.end(), {target_argument<Arguments>(), chain_argument<Arguments>()});
  return further;
}

// The function that the caller means. Throws NOT_READ_ONLY for a function that is declared to
// write.
abi::Entry choose_getter(const Contract& contract, const std::string& name,
                         const std::string& signature, const json::Array& arguments);

// Calls `function`, and returns its outputs. A revert is thrown as a Fault that gives the reason.
json::Array call_getter(const Rpc& rpc, const Contract& contract, const abi::Entry& function,
                        std::string_view data, std::int64_t block, const std::string& from = {});

// The type of a result's column that holds values of an ABI type.
std::string column_type(const abi::Type& type);

// Unix seconds, from such as 30d, an ISO 8601 instant or that number. `now` is what 30d goes back
// from.
std::int64_t read_time(std::string_view argument, std::string_view text, std::int64_t now);

}  // namespace assay::evm
