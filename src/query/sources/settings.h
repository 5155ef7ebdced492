#pragma once

#include <map>
#include <optional>
#include <span>

#include "base/config/resolve.h"
#include "query/files/table_options.h"
#include "query/guard/clickhouse/writing_guard.h"

namespace assay::sources {

// The CLICKHOUSE_* variables of the servers that assay replaces.
struct ClickHouseSettings {
  std::string host;
  std::int64_t port = 0;
  std::string user;
  std::string password;
  std::string database;
  std::string role;
  std::string proxy_path;
  bool secure = true;
  bool verify = true;
  std::string server_host_name;
  fs::path ca_cert;
  fs::path client_cert;
  fs::path client_cert_key;
  std::string tls_mode;
  double connect_timeout = 0;
};

// Where the data is, and how it is reached.
struct Settings {
  bool has_default_server() const { return !url.empty() || !clickhouse.host.empty(); }

  std::vector<fs::path> data;
  std::map<std::string, files::TableOptions> table_options;  // By "table" or "database.table".
  std::vector<std::string> databases;
  std::string url;
  std::map<std::string, std::string> named_urls;
  std::map<std::string, std::vector<std::string>> named_databases;
  ClickHouseSettings clickhouse;
  std::vector<std::string> allowed_functions;
  std::vector<std::string> trusted_definitions;
  std::int64_t max_connections = 0;
  std::string scratch_url;
  std::string scratch_database;
  double max_query_memory_gb = 0;
  double file_cache_gb = 0;

  fs::path work_folder;                  // For the embedded engine.
  fs::path file_cache_folder;            // For the typed copies that outlast a process.
  std::vector<fs::path> hidden_folders;  // assay's own, which no query may read.

  // Only a profile changes these.
  bool reads_final = true;            // Whether replaced rows are left out.
  bool keeps_server_answers = false;  // Whether ClickHouse's arithmetic goes unchecked.
  std::optional<guard::clickhouse::Writes> writes;
};

// A URL of a PostgreSQL database, which is shown without its secrets.
config::Type postgres_url(std::string& target);

config::Settings declare_settings(Settings& target);
// ASSAY_URL_<NAME> and ASSAY_DATABASES_<NAME>, for one name.
config::Settings declare_named_source(Settings& target, const std::string& name);
// ASSAY_URL_<NAME> and ASSAY_DATABASES_<NAME>, for each name that a layer has.
config::Settings declare_named_sources(Settings& target, std::span<const config::Layer> layers);

}  // namespace assay::sources
