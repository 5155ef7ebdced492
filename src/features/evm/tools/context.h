#pragma once

#include "features/evm/contracts/contract.h"
#include "features/evm/scans/scans.h"
#include "server/mcp/registry.h"

namespace assay::evm {

// What the chain tools share. Making one connects to nothing. Thread-safe.
struct ChainContext {
  ChainContext(Options given, store::Store& store, const warehouse::Warehouse& queries,
               warehouse::Scratch& tables)
      : options(std::move(given)),
        warehouse(queries),
        scratch(tables),
        chains(options),
        abis(options, queries),
        scans(store, tables, chains, options) {}

  Options options;
  const warehouse::Warehouse& warehouse;
  warehouse::Scratch& scratch;
  Chains chains;
  AbiSources abis;
  Scans scans;
};

// `feature` must outlive the registry.
void add_contract_tools(mcp::Registry& registry, ChainContext& feature);
void add_history_tool(mcp::Registry& registry, ChainContext& feature);
void add_decoding_tools(mcp::Registry& registry, ChainContext& feature);

void add_log_scan_tool(mcp::Registry& registry, ChainContext& feature);
void add_state_scan_tools(mcp::Registry& registry, ChainContext& feature);
void add_trace_tools(mcp::Registry& registry, ChainContext& feature);
void add_block_tool(mcp::Registry& registry, ChainContext& feature);
void add_scan_job_tools(mcp::Registry& registry, ChainContext& feature);

}  // namespace assay::evm
