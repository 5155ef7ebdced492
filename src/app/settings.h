#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <map>
#include "base/config/resolve.h"
#include "features/evm/options.h"
#include "features/grafana/options.h"
#include "features/personas/pack.h"
#include "features/reports/gates/rules.h"

namespace assay::app {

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
  bool enabled = true;
  bool allow_write_access = false;
  bool allow_drop = false;
};

// Each location is a path or a URL, or empty.
struct CatalogSettings {
  std::string dbt_manifest;
  std::string dbt_catalog;
  std::string dbt_source;
  std::string elementary_database;
  std::string synonyms;
  std::string docs;
  std::string lessons;
  std::string semantic_registry;
  fs::path query_rules;
  double refresh_seconds = 0;
  std::string embeddings_url;
  std::string embeddings_model;
  std::string embeddings_key;
  double embeddings_min_similarity = 0;
};

struct ReportSettings {
  reports::Rules rules;
  bool strict_figures = false;
  bool thinking_always_on = true;
  double trace_days = 0;
};

struct MonitorSettings {
  std::vector<fs::path> alerts;
  std::string webhook_url;
  double schedule_seconds = 0;
  double cube_days = 0;
  std::int64_t cube_snapshots = 0;
  std::int64_t pivot_cells = 0;
  std::vector<fs::path> document_roots;
};

struct PageSettings {
  fs::path chromium;
  grafana::Options grafana;
  bool scaffolds = false;
  fs::path metrics_dashboard;
};

struct SignInSettings {
  // Whether these settings give any caller a database role.
  bool uses_database_roles() const;

  std::string token;
  std::string token_role;
  std::string default_role;
  std::string default_database_role;
  bool is_disabled = false;
  std::string jwks_url;
  std::string issuer;
  std::vector<std::string> audiences;
  std::vector<std::string> scopes;
  std::string name_claim;
  std::string role_claim;
  std::vector<std::string> roles;
  std::string database_role_claim;
  std::string login_password;
  std::vector<std::string> login_emails;
  std::vector<std::string> client_hosts;
  std::int64_t access_seconds = 0;
  std::int64_t refresh_seconds = 0;
  std::int64_t grace_seconds = 0;
  fs::path authority;
};

struct ServingSettings {
  std::string host;
  std::int64_t port = 0;
  std::string public_url;
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> allowed_origins;
  std::vector<std::string> trusted_proxies;
  double link_hours = 0;
  std::string owner;
  SignInSettings sign_in;
  std::int64_t caller_concurrency = 0;
  std::int64_t caller_rate = 0;
  std::int64_t caller_streams = 0;
  std::int64_t max_requests = 0;
  std::int64_t max_sockets = 0;
  double read_timeout = 0;
  double drain_timeout = 0;
};

struct Settings {
  // The other profiles replace them.
  bool has_own_tools() const { return profile == "assay" || profile == "cerebro"; }

  CatalogSettings catalog;
  ReportSettings reports;
  MonitorSettings monitor;
  PageSettings pages;
  evm::Options chains;
  ServingSettings serving;
  std::string state_url;
  std::string url;
  std::map<std::string, std::string> named_urls;
  std::map<std::string, std::vector<std::string>> named_databases;
  ClickHouseSettings clickhouse;
  std::vector<std::string> allowed_functions;
  std::int64_t max_connections = 0;
  std::string scratch_url;
  std::string scratch_database;
  std::vector<fs::path> custom_tools;
  bool custom_tools_enabled = true;
  bool semantic_enabled = true;
  bool lean_core = false;
  std::int64_t tool_result_max_rows = 0;
  std::vector<fs::path> personas;
  std::vector<std::string> pack_names;
  std::vector<personas::Pack> packs;  // Those, opened.
  std::vector<fs::path> models;
  std::string models_source;
  std::string profile;
  std::string transport;
  bool chdb_enabled = false;
  std::string chdb_data_path;
  std::vector<std::string> chdb_hosts;
  double background_timeout = 0;
  std::int64_t background_queries = 0;
  double max_export_gb = 0;
  double max_sandbox_gb = 0;
  fs::path home;
  std::vector<fs::path> data;
  std::vector<std::string> databases;
  std::vector<std::string> toolsets;
  double query_timeout = 0;
  std::int64_t max_rows = 0;
  std::int64_t max_response_bytes = 0;
  double max_query_memory_gb = 0;
  double result_days = 0;
  double result_megabytes = 0;
  fs::path audit_dir;
  std::string log_level;
  std::string log_format;
  fs::path config;
};

// Every setting, each writing to its member of `target`.
std::vector<config::Setting> declare_settings(Settings& target);

// An http or https URL, of which only the host and the path are ever shown.
config::Type secret_url(std::string& target);
// The part of those that says where the databases are.
std::vector<config::Setting> declare_source_settings(Settings& target);
// The part that says what is known of the data.
std::vector<config::Setting> declare_catalog_settings(CatalogSettings& target);
// The part for reports, their gates and the trace.
std::vector<config::Setting> declare_report_settings(ReportSettings& target);
// The part for cubes, alerts and documents.
std::vector<config::Setting> declare_monitor_settings(MonitorSettings& target);

// The part for captures, Grafana and the scaffolder.
std::vector<config::Setting> declare_page_settings(PageSettings& target);
// The part for HTTP: where to listen, who may sign in, and the limits.
std::vector<config::Setting> declare_serving_settings(ServingSettings& target);
// The part for EVM chains and their scans, and that for one further chain.
std::vector<config::Setting> declare_chain_settings(evm::Options& target);
std::vector<config::Setting> declare_chain(evm::Options& target, const std::string& key);
// The keys of the further chains that some layer has a URL for.
std::set<std::string> further_chains(std::span<const config::Layer> layers);

// ASSAY_URL_<NAME> and ASSAY_DATABASES_<NAME>.
config::Setting declare_named_url(Settings& target, const std::string& name);
config::Setting declare_named_databases(Settings& target, const std::string& name);

struct Configuration {
  Settings settings;
  config::Resolution resolution;
};

// From `flags`, the environment, ./.env and the YAML file, in that order of precedence.
Configuration load_configuration(const config::Layer& flags);

// What gives another assay process the same settings, wherever it starts.
struct Invocation {
  std::vector<std::string> flags;
  // Those that have no flag, or that hold a secret, which is left out.
  std::map<std::string, std::string> variables;
  bool lacks_secrets = false;
};
Invocation invocation_for(const Configuration& configuration);

// This program's own file.
fs::path program_path();

}  // namespace assay::app
