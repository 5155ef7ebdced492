#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include "base/file.h"

namespace assay::evm {

// A chain that is known by its key. Any other key works too.
struct Network {
  std::string_view key;
  std::string_view name;
  std::int64_t id = 0;
  std::string_view explorer;
};

std::span<const Network> known_networks();

struct ChainOptions {
  bool is_configured() const { return !url.empty() || !archive_url.empty(); }

  std::string url;
  std::string archive_url;
  std::string blockscout_url;
  std::string abi_table;
};

struct HistoryOptions {
  std::int64_t points = 0;
  std::int64_t max_points = 0;
  std::int64_t days = 0;
  std::int64_t workers = 0;
  double deadline_seconds = 0;
};

struct ScanOptions {
  bool is_enabled = false;
  double kept_days = 0;
  std::int64_t concurrent_jobs = 0;
  double timeout_seconds = 0;
  std::int64_t log_blocks = 0;
  std::int64_t log_workers = 0;
  std::int64_t address_batch = 0;
  std::int64_t multicall_batch = 0;
  std::string multicall_address;
  std::int64_t storage_workers = 0;
  std::int64_t code_workers = 0;
  std::int64_t trace_workers = 0;
  std::int64_t trace_blocks = 0;
  std::int64_t max_trace_blocks = 0;
  bool prefers_archive_for_logs = true;
  std::int64_t batch_rows = 0;
  double flush_seconds = 0;
  std::int64_t max_rows = 0;
  std::int64_t max_addresses = 0;
  std::int64_t max_inline_addresses = 0;
  double max_wait_seconds = 0;
  std::int64_t max_unindexed_blocks = 0;
};

struct Options {
  bool is_configured() const;

  std::map<std::string, ChainOptions> chains;  // By key, in lower case.
  std::string default_chain;
  std::string preferred_chain;  // The default when `default_chain` is empty, if it has a node.
  fs::path abi_folder;
  std::string sourcify_url;
  double timeout_seconds = 0;
  std::int64_t retries = 0;
  double abi_cache_seconds = 0;
  std::int64_t abi_cache_entries = 0;
  HistoryOptions history;
  ScanOptions scans;
};

}  // namespace assay::evm
