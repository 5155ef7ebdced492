#include "app/settings.h"
#include "base/error.h"
#include "base/text.h"
#include "base/url.h"
#include "query/engine/postgres/address.h"
#include "query/engine/remote/endpoint.h"

namespace assay::app {
namespace {

// Throws as a config::Type's assignment does.
std::string describe_url(const std::string& written) {
  const std::string url(trim(written));
  if (has_unescaped_password(url))
    throw Error(ErrorCode::kInvalidArgument,
                "a URL whose password has any @, / or ? percent-encoded, as %40, %2F and %3F");
  if (engine::postgres::Address::is_one(url)) return engine::postgres::Address(url).describe();
  if (!is_one_of(to_lower(url.substr(0, url.find("://"))), {"clickhouse", "clickhouses"}))
    throw Error(ErrorCode::kInvalidArgument,
                "a URL that starts with postgres://, clickhouse:// or, for TLS, clickhouses://");
  engine::remote::Endpoint endpoint;
  endpoint.read_url(url);
  endpoint.complete();
  return endpoint.describe();
}

config::Type url(std::string& target) {
  return {
      .description = "URL",
      .assign = [&target](const std::vector<std::string>& items) { target = trim(items.front()); },
      .show = describe_url};
}

config::Type postgres_url(std::string& target) {
  config::Type type = url(target);
  type.show = [](const std::string& written) {
    if (!engine::postgres::Address::is_one(trim(written)))
      throw Error(ErrorCode::kInvalidArgument, "a URL that starts with postgres://");
    return describe_url(written);
  };
  return type;
}

config::Setting clickhouse(const std::string& name, config::Type type, std::string help,
                           std::string fallback = {}) {
  return {"clickhouse_" + name,
          {"CLICKHOUSE_" + to_upper(name)},
          std::move(type),
          std::move(fallback),
          std::move(help)};
}

}  // namespace

config::Setting declare_named_url(Settings& target, const std::string& name) {
  return {.name = "url_" + name,
          .type = url(target.named_urls[name]),
          .help = "A further source of that name."};
}

config::Setting declare_named_databases(Settings& target, const std::string& name) {
  return {.name = "databases_" + name,
          .type = config::names(target.named_databases[name]),
          .help = "In place of `ASSAY_DATABASES`, for the source of that name."};
}

std::vector<config::Setting> declare_source_settings(Settings& target) {
  ClickHouseSettings& own = target.clickhouse;
  return {
      {.name = "url",
       .aliases = {"WAREHOUSE_DSN"},
       .type = url(target.url),
       .help = "The source `default`: `postgres://`, `clickhouse://` or `clickhouses://`. Unset, "
               "the default source is `local`."},
      {.name = "state_url",
       .type = postgres_url(target.state_url),
       .help = "A PostgreSQL database for all of assay's own state, so that replicas can share it. "
               "Unset, it is in `ASSAY_HOME`."},
      {.name = "allowed_functions",
       .type = config::names(target.allowed_functions),
       .help = "Functions that may be called although the guard cannot vouch for them, as `name` "
               "or `schema.name`."},
      {.name = "max_connections",
       .aliases = {"CLICKHOUSE_MCP_MAX_WORKERS"},
       .type = config::whole_number(target.max_connections, 1, 1000),
       .fallback = "10",
       .help = "Queries that run at once on each remote source. Others wait their turn."},
      {.name = "scratch_url",
       .type = url(target.scratch_url),
       .help = "An account that writes scratch tables on the default source's server. Unset, they "
               "are Parquet files in the source `local`."},
      {.name = "scratch_database",
       .aliases = {"RPC_SCAN_SCRATCH_DATABASE"},
       .type = config::text(target.scratch_database),
       .fallback = "scratch",
       .help = "The database, or schema, that this account writes in."},
      clickhouse("host", config::text(own.host),
                 "Without `ASSAY_URL`, the ClickHouse server of the source `default`."),
      clickhouse("port", config::whole_number(own.port, 1, 65'535),
                 "Its HTTP port. Unset, 8443 with TLS and 8123 without."),
      clickhouse("user", config::text(own.user), "The account. Unset, `default`."),
      clickhouse("password", config::secret(own.password), "Its password."),
      clickhouse("database", config::text(own.database),
                 "The default database. Unset, the account's."),
      clickhouse("role", config::text(own.role), "The role to use."),
      clickhouse("proxy_path", config::text(own.proxy_path),
                 "The path under which a proxy serves it."),
      clickhouse("secure", config::truth(own.secure), "Whether to use TLS.", "true"),
      clickhouse("verify", config::truth(own.verify), "Whether to check the server's certificate.",
                 "true"),
      clickhouse("server_host_name", config::text(own.server_host_name),
                 "The name to send (SNI) and to expect in that certificate."),
      clickhouse("ca_cert", config::path(own.ca_cert),
                 "The CA to trust, in place of the system's."),
      clickhouse("client_cert", config::path(own.client_cert), "A client certificate."),
      clickhouse("client_cert_key", config::path(own.client_cert_key),
                 "Its key, if that is in a file of its own."),
      clickhouse("tls_mode", config::choice(own.tls_mode, {"mutual", "proxy", "strict"}),
                 "With a client certificate: `mutual` signs in by it alone; the others also send "
                 "the password."),
      clickhouse("connect_timeout", config::number(own.connect_timeout, 0.01, 3600),
                 "Seconds to wait for a connection to any ClickHouse source, within the query's "
                 "time limit. An idle Cloud service may need 120.",
                 "150"),
      clickhouse("enabled", config::truth(own.enabled),
                 "Profile `clickhouse`: whether it offers the server's three tools.", "true"),
      clickhouse("allow_write_access", config::opt_in(own.allow_write_access),
                 "Profile `clickhouse`: lets `run_query` write.", "false"),
      clickhouse("allow_drop", config::opt_in(own.allow_drop),
                 "Profile `clickhouse`: with the above, lets it also remove and overwrite data.",
                 "false"),
      {.name = "chdb_enabled",
       .aliases = {"CHDB_ENABLED"},
       .type = config::opt_in(target.chdb_enabled),
       .fallback = "false",
       .help = "Profile `clickhouse`: offers `run_chdb_select_query`."},
      {.name = "chdb_data_path",
       .aliases = {"CHDB_DATA_PATH"},
       .type = config::text(target.chdb_data_path),
       .fallback = ":memory:",
       .help = "A chDB folder whose tables that tool reads."},
      {.name = "chdb_hosts",
       .type = config::names(target.chdb_hosts),
       .help = "The only hosts that its `url()` and `s3()` may read, as `host` or `host:port`."},
  };
}

}  // namespace assay::app
