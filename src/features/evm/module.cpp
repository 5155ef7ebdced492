#include "features/evm/module.h"

#include "features/evm/tools/context.h"

namespace assay::evm {

void Module::check_settings(const toolkit::Resolved& /*resolved*/) {
  if (!options_.is_configured()) {
    options_.default_chain.clear();
  } else if (!options_.abi_folder.empty() && !fs::is_directory(options_.abi_folder)) {
    throw Error(ErrorCode::kInvalidArgument, "ASSAY_ABI_DIR must be a folder that exists, not " +
                                                 options_.abi_folder.string() + ".");
  }
}

std::string Module::off_reason() const {
  return options_.is_configured()
             ? ""
             : "It needs a chain's node, which the operator names in ASSAY_RPC_URL_<CHAIN>.";
}

void Module::add_tools(mcp::Registry& registry) {
  const toolkit::Services& all = services();
  context_ = &all.owner.make<ChainContext>(options_, all.store, all.warehouse, all.scratch);
  add_contract_tools(registry, *context_);
  add_history_tool(registry, *context_);
  add_decoding_tools(registry, *context_);
  const char* no_scans = !options_.is_configured()
                             ? "It needs a chain's node. The operator names one in "
                               "ASSAY_RPC_URL_<CHAIN>, and sets ASSAY_RPC_SCAN_ENABLED to true."
                         : !options_.scans.is_enabled
                             ? "It is off until the operator sets ASSAY_RPC_SCAN_ENABLED to true."
                             : "";
  registry.add_unless(no_scans, [&] {
    add_log_scan_tool(registry, *context_);
    add_state_scan_tools(registry, *context_);
    add_trace_tools(registry, *context_);
    add_block_tool(registry, *context_);
    add_scan_job_tools(registry, *context_);
  });
}

void Module::finish() {
  if (context_ != nullptr) context_->scans.finish_all();
}

}  // namespace assay::evm
