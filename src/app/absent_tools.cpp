#include "app/absent_tools.h"

#include <initializer_list>

namespace assay::app {

void explain_absent_tools(mcp::Registry& registry, const Settings& settings) {
  const auto explain = [&](const std::string& hint, std::initializer_list<const char*> tools) {
    for (const char* tool : tools) registry.note_absence(tool, hint);
  };
  explain(settings.semantic_enabled
              ? "It needs a semantic model, which the operator names in ASSAY_MODELS."
              : "It needs a semantic model. The operator names one in ASSAY_MODELS, and sets "
                "ASSAY_SEMANTIC_ENABLED to true.",
          {"query_metrics", "explain_metric_query", "run_query", "get_metric_details",
           "search_model", "describe_model", "get_semantic_definition", "reload_semantic_registry",
           "quick_metric_chart", "generate_metric_charts"});
  explain("It needs the team's docs, which the operator names in ASSAY_DOCS.",
          {"search_docs", "get_doc_chunk", "get_docs_overview", "get_docs_context"});
  explain("It needs a file of lessons, which the operator names in ASSAY_LESSONS.",
          {"search_dbt_knowledge", "get_dbt_change_context"});
  explain(settings.catalog.query_rules.empty()
              ? "It needs a bundle of rules, which the operator names in ASSAY_QUERY_RULES."
              : "The bundle in ASSAY_QUERY_RULES could not be read. system_status says why.",
          {"get_clickhouse_query_rules"});
  explain("It needs folders to read, which the operator names in ASSAY_DOCUMENT_ROOTS.",
          {"brain_crawl_folder"});
  explain("It needs a chain's node, which the operator names in ASSAY_RPC_URL_<CHAIN>.",
          {"list_chains", "contract_explore", "contract_call_function", "contract_read_history",
           "contract_decode_transaction_input", "contract_decode_receipt_logs",
           "open_contract_explorer"});
  explain(settings.chains.is_configured()
              ? "It is off until the operator sets ASSAY_RPC_SCAN_ENABLED to true."
              : "It needs a chain's node. The operator names one in ASSAY_RPC_URL_<CHAIN>, and "
                "sets ASSAY_RPC_SCAN_ENABLED to true.",
          {"rpc_scan_logs", "rpc_batch_call", "rpc_read_storage", "rpc_get_code", "rpc_scan_traces",
           "rpc_trace_transaction", "rpc_find_block", "rpc_scan_status", "rpc_scan_cancel",
           "rpc_scan_resume", "rpc_list_scans"});
  explain("It is off until the operator sets ASSAY_GRAFANA_TOOLS_ENABLED to true.",
          {"preview_grafana_dashboard", "validate_grafana_dashboard", "verify_grafana_dashboard",
           "publish_grafana_dashboard", "get_grafana_dashboard"});
  explain(
      "It needs a dashboard's project. The operator names one in ASSAY_METRICS_DASHBOARD_PATH, and "
      "sets ASSAY_DASHBOARD_BUILDER_ENABLED to true.",
      {"discover_dashboard_metrics", "scaffold_dashboard_tab"});
}

}  // namespace assay::app
