#include "base/error.h"
#include "base/text.h"
#include "features/evm/abi/bytes.h"
#include "features/evm/module.h"
#include "features/evm/rpc/service.h"
#include "query/sql/names.h"

namespace assay::evm {

namespace {

config::Type keyed_url(std::string& target) {
  config::Type type = config::secret_url(target);
  type.show = [](const std::string& url) { return Service::describe(trim(url)); };
  return type;
}

config::Type address(std::string& target) {
  return {.description = "address", .assign = [&target](const std::vector<std::string>& items) {
            if (abi::unhex(items.front()).value_or("").size() != abi::kAddressBytes)
              throw Error(ErrorCode::kInvalidArgument, "0x and 40 hexadecimal digits");
            target = to_lower(items.front());
          }};
}

// A setting with an alias: its name without ASSAY_.
config::Setting aliased(const std::string& name, config::Type type, const char* fallback,
                        const char* help) {
  return {name, {to_upper(name)}, std::move(type), fallback, help};
}

config::Settings declare_scan_settings(ScanOptions& scans) {
  const auto count = [](const std::string& name, std::int64_t& target, std::int64_t most,
                        const char* fallback, const char* help) {
    return aliased("rpc_scan_" + name, config::whole_number(target, 1, most), fallback, help);
  };
  constexpr std::int64_t kMany = 1'000'000'000;
  constexpr std::int64_t kThreads = 64;
  return {
      aliased("rpc_scan_enabled", config::truth(scans.is_enabled), "false",
              "With a chain, offers the scans."),
      aliased("rpc_scan_scratch_ttl_days", config::number(scans.kept_days, 0.00001, 36500), "7",
              "Days for which a scan's table is kept."),
      count("max_concurrent_jobs", scans.concurrent_jobs, kThreads, "2",
            "Scans that run at once. Others wait their turn."),
      aliased("rpc_scan_rpc_timeout_seconds", config::number(scans.timeout_seconds, 0.01, 3600),
              "60", "For one request of a scan."),
      count("log_init_chunk_blocks", scans.log_blocks, kMany, "10000",
            "The most blocks in one request for logs."),
      count("log_workers", scans.log_workers, kThreads, "3",
            "Requests for logs, or to Multicall3, that are sent at once."),
      count("address_batch", scans.address_batch, 100'000, "600",
            "Addresses in one filter of logs."),
      count("multicall_batch", scans.multicall_batch, 100'000, "600",
            "Calls in one request to Multicall3."),
      aliased("rpc_scan_multicall_address", address(scans.multicall_address),
              "0xcA11bde05977b3631167028862bE2a173976CA11",
              "Multicall3. Where it has no code, each call is sent alone."),
      count("storage_workers", scans.storage_workers, kThreads, "30",
            "Requests for storage, or lone calls, that are sent at once."),
      count("code_workers", scans.code_workers, kThreads, "30",
            "Requests for code, or for finding blocks, that are sent at once."),
      count("trace_workers", scans.trace_workers, kThreads, "8",
            "Requests for traces that are sent at once."),
      count("trace_blocks_per_call", scans.trace_blocks, kMany, "100",
            "The most blocks in one request for traces."),
      count("trace_max_range_blocks", scans.max_trace_blocks, kMany, "200000",
            "The most blocks in a scan of traces."),
      aliased("rpc_scan_prefer_archive_for_logs", config::truth(scans.prefers_archive_for_logs),
              "true", "Asks the archive node for logs."),
      count("insert_batch_rows", scans.batch_rows, 100'000, "5000",
            "Rows that are written to the table together."),
      aliased("rpc_scan_insert_flush_seconds", config::number(scans.flush_seconds, 0.01, 3600), "5",
              "The longest that fewer wait."),
      count("max_rows_per_job", scans.max_rows, kMany, "5000000", "Rows at which a scan stops."),
      count("max_addresses", scans.max_addresses, 10'000'000, "500000",
            "The most addresses from a query."),
      count("max_inline_addresses", scans.max_inline_addresses, 100'000, "500",
            "The most in a list."),
      aliased("rpc_scan_sync_wait_max_seconds", config::number(scans.max_wait_seconds, 0, 3600),
              "25", "The longest that a call waits for its scan."),
      count("unindexed_filter_max_blocks", scans.max_unindexed_blocks, kMany, "250000",
            "The most blocks when logs are filtered by a parameter that is not indexed.")};
}

std::set<std::string> chain_keys(std::span<const config::Layer> layers) {
  std::set<std::string> keys;
  for (const config::Layer& layer : layers) {
    for (const auto& [name, value] : layer.values) {
      std::string_view key = name;
      const bool is_foreign = consume(key, "RPC_URL_");
      if (!is_foreign &&
          !consume(key, layer.keys == config::Layer::Keys::kNames ? "rpc_url_" : "ASSAY_RPC_URL_"))
        continue;
      // Other programs keep their WebSocket URLs under such names.
      const auto* text = std::get_if<std::string>(&value);
      if (is_foreign && text != nullptr && trim(*text).starts_with("ws")) continue;
      std::string lower = to_lower(key);
      if (lower.ends_with("_archive")) lower.resize(lower.rfind('_'));
      if (sql::is_plain_name("_" + lower) && !lower.empty()) keys.insert(lower);
    }
  }
  return keys;
}

}  // namespace

config::Settings Module::chain_settings(const std::string& key) {
  ChainOptions& chain = options_.chains[key];
  return {aliased("rpc_url_" + key, keyed_url(chain.url), "",
                  "That EVM chain's node. Any one enables the contract tools."),
          aliased("rpc_url_" + key + "_archive", keyed_url(chain.archive_url), "",
                  "Its node for past state and traces."),
          {"abi_table_" + key,
           {},
           config::text(chain.abi_table),
           "",
           "A table of its ABIs, in the default source."},
          {"blockscout_url_" + key,
           {},
           keyed_url(chain.blockscout_url),
           "",
           "Its Blockscout API, ending in `/api/v2`."}};
}

config::Settings Module::named_settings(std::span<const config::Layer> layers) {
  config::Settings settings;
  for (const std::string& key : chain_keys(layers)) config::append(settings, chain_settings(key));
  return settings;
}

config::Settings Module::settings() {
  HistoryOptions& history = options_.history;
  config::Settings settings = {
      {"chain",
       {},
       config::text(options_.default_chain),
       "",
       "The key of the chain for calls that name none. Unset, the only one."},
      {"abi_dir",
       {},
       config::path(options_.abi_folder),
       "",
       "A folder of ABIs, each with its address in its file's name."},
      {"sourcify_url",
       {},
       keyed_url(options_.sourcify_url),
       "",
       "A Sourcify server, such as `https://sourcify.dev/server`."},
      aliased("rpc_timeout_seconds", config::number(options_.timeout_seconds, 0.01, 3600), "15",
              "For one request to a node."),
      aliased("rpc_max_retries", config::whole_number(options_.retries, 0, 20), "3",
              "How often a request that broke is sent again."),
      aliased("abi_cache_ttl_seconds", config::number(options_.abi_cache_seconds, 0, 31'536'000),
              "3600", "How long an ABI from a table or a service is remembered."),
      aliased("abi_cache_max_entries", config::whole_number(options_.abi_cache_entries, 1, 100'000),
              "512", "How many such ABIs are remembered."),
      aliased("contract_history_default_points", config::whole_number(history.points, 1, 10'000),
              "60", "Samples of a getter's history."),
      aliased("contract_history_max_points", config::whole_number(history.max_points, 1, 10'000),
              "200", "The most that can be asked for."),
      aliased("contract_history_default_days", config::whole_number(history.days, 1, 36500), "30",
              "How far back it goes."),
      aliased("contract_history_workers", config::whole_number(history.workers, 1, 64), "6",
              "Samples that are read at once."),
      aliased("contract_history_deadline_seconds",
              config::number(history.deadline_seconds, 0.01, 3600), "25",
              "After this the rest have no value.")};
  config::append(settings, declare_scan_settings(options_.scans));
  return as_advanced(std::move(settings));
}

}  // namespace assay::evm
