#pragma once

#include "features/evm/tools/chain_reader.h"

namespace assay::evm {

// `first`, then the arguments of every scan, for a struct with the members label, sync_wait_seconds
// and chain.
template <class Arguments>
std::vector<mcp::Argument<Arguments>> job_arguments(std::vector<mcp::Argument<Arguments>> first) {
  first.insert(first.end(), {{"label", &Arguments::label, "A note, to find it again."},
                             {"sync_wait_seconds", &Arguments::sync_wait_seconds,
                              "How long to wait. The scan goes on after that."},
                             chain_argument<Arguments>()});
  return first;
}

// As job_arguments(), for a struct that also has addresses, address_sql and source.
template <class Arguments>
std::vector<mcp::Argument<Arguments>> set_arguments(std::vector<mcp::Argument<Arguments>> first) {
  first.insert(first.end(), {{"addresses", &Arguments::addresses, "The addresses to read."},
                             {"address_sql", &Arguments::address_sql,
                              "Or a read-only query that gives them, in one column."},
                             {"source", &Arguments::source, "That query's source."}});
  return job_arguments(std::move(first));
}

// A scan that a tool is putting together.
class Draft {
 public:
  Draft(ChainContext& feature, std::string_view kind, std::string_view chain, mcp::Call& call);

  // Sets the spec's `block`, and returns it. Throws if the node lacks that block's state.
  std::int64_t pin_state(std::string_view block);
  // Sets the spec's from_block and to_block, and returns the number of blocks.
  std::int64_t pin_range(std::string_view from_block, std::string_view to_block);

  // Resolves a contract for a check that also works without an ABI, so a missing ABI gives no
  // warning.
  Contract contract(const std::string& address, std::int64_t block);

  struct Choice {
    std::string_view list_argument;
    const std::vector<std::string>& addresses;
    std::string_view sql_argument;
    const std::string& sql;
    const std::string& source;
  };
  // Fills the named list from the choice's addresses or its SQL. Returns whether either was given.
  bool choose(const std::string& list, const Choice& choice);
  template <class Arguments>
  void choose_set(const Arguments& given) {
    if (!choose("set",
                {"addresses", given.addresses, "address_sql", given.address_sql, given.source}))
      throw Error(ErrorCode::kInvalidArgument, "addresses or address_sql is needed.",
                  "Give one of them.");
  }

  json::Object start(std::string_view label, double wait_seconds);

  ChainReader reader;
  Rpc rpc;
  json::Object spec;
  Lists lists;

 private:
  std::vector<std::string> query_addresses(const Choice& choice);
  void pin(const Block& block);

  ChainContext& feature_;
  mcp::Call& call_;
  std::vector<warehouse::Admitted> origins_;
};

// A scan as the job tools show it. With `call`, a scan that has ended also has a summary of its
// table.
json::Object describe_scan(ChainContext& feature, const Scan& scan, mcp::Call* call);

// A slot's number, as 32 bytes in hexadecimal.
std::string read_slot(const std::string& argument, const json::Value& value);

}  // namespace assay::evm
