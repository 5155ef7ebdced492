#include "features/evm/module.h"

#include "features/evm/tools/context.h"

namespace assay::evm {
namespace {

// The arguments of contract_explore for a view, or nullopt when the view names no contract.
std::optional<json::Object> contract_of(json::Object view) {
  if (json::text_of(view["address"]).empty()) return std::nullopt;
  view.erase("title");
  return view;
}

mcp::App contract_explorer() {
  using mcp::text_parameter;
  return {.id = "contract_explorer",
          .title = "Contract Explorer",
          .position = 50,
          .tools = {"contract_explore", "list_chains", "contract_call_function",
                    "contract_read_history", "contract_decode_transaction_input",
                    "contract_decode_receipt_logs"},
          .openers = {{.name = "open_contract_explorer",
                       .description = "Show the user an EVM contract: a form for each getter, its "
                                      "history, and its transactions decoded.",
                       .example = R"({"address": "0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"})",
                       .parameters = {text_parameter("address", "The contract."),
                                      text_parameter(
                                          "target",
                                          "Whose ABI, for a proxy: auto, implementation or proxy."),
                                      text_parameter("title", "A heading for the view."),
                                      text_parameter("chain", "Its key, name or id.")},
                       .preview = {"contract_explore",
                                   contract_of,
                                   {"address", "contract_name", "implementation_address",
                                    "function_count", "warnings"}}}}};
}

}  // namespace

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
  registry.add(contract_explorer());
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
