#include "app/chain_parts.h"

#include "features/evm/tools/context.h"

namespace assay::app {

void offer_chain_tools(const Settings& settings, Assembly& assembly) {
  if (!settings.chains.is_configured()) return;
  if (const fs::path& folder = settings.chains.abi_folder;
      !folder.empty() && !fs::is_directory(folder))
    throw Error(ErrorCode::kInvalidArgument,
                "ASSAY_ABI_DIR must be a folder that exists, not " + folder.string() + ".");
  assembly.chains = std::make_shared<evm::ChainContext>(settings.chains, *assembly.store,
                                                        assembly.warehouse, assembly.scratch);
  using namespace evm;
  for (const auto add : {add_contract_tools, add_history_tool, add_decoding_tools})
    add(assembly.registry, *assembly.chains);
  if (!settings.chains.scans.is_enabled) return;
  for (const auto add : {add_log_scan_tool, add_state_scan_tools, add_trace_tools, add_block_tool,
                         add_scan_job_tools})
    add(assembly.registry, *assembly.chains);
}

void finish_scans(Assembly& assembly) {
  if (assembly.chains) assembly.chains->scans.finish_all();
}

}  // namespace assay::app
