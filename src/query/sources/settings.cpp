#include "query/sources/settings.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"
#include "query/engine/postgres/address.h"
#include "query/engine/remote/endpoint.h"
#include "query/files/options/option_changes.h"
#include "query/sql/names.h"

namespace assay::sources {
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

config::Type options_by_table(std::map<std::string, files::TableOptions>& target) {
  const auto assign = [&target](const std::vector<std::string>& items) {
    const auto refusal = [](std::string_view cause) {
      if (cause.ends_with('.')) cause.remove_suffix(1);
      return Error(
          ErrorCode::kInvalidArgument,
          fmt::format(R"(options by table, such as {{"orders": {{"date_order": "dmy"}}}}. {})",
                      cause));
    };
    target.clear();
    std::string place;
    try {
      const json::Value tables = json::parse(items.front());
      if (!tables.is_object()) throw Error(ErrorCode::kInvalidArgument, "It names no table");
      for (const auto& table : tables.get_object()) {
        place = fmt::format("For {}: ", abbreviate(table.key()));
        if (!table.value().is_object()) throw Error(ErrorCode::kInvalidArgument, "none are given");
        files::check_names(target[compose_accents(table.key())] =
                               files::with_changes({}, table.value().get_object()));
      }
    } catch (const Error& error) {
      throw refusal(place + error.with_hint());
    }
  };
  return {.description = "options by table, in YAML or JSON", .assign = assign};
}

config::Setting clickhouse(const std::string& name, config::Type type, std::string help,
                           std::string fallback = {}) {
  return {"clickhouse_" + name, {"CLICKHOUSE_" + to_upper(name)},
          std::move(type),      std::move(fallback),
          std::move(help),
          /*is_advanced=*/true, /*is_own_data=*/name == "host"};
}

config::Setting declare_named_url(Settings& target, const std::string& name) {
  return {.name = "url_" + name,
          .type = url(target.named_urls[name]),
          .help = "A further source of that name.",
          .is_own_data = true};
}

config::Setting declare_named_databases(Settings& target, const std::string& name) {
  return {.name = "databases_" + name,
          .type = config::names(target.named_databases[name]),
          .help = "In place of `ASSAY_DATABASES`, for the source of that name.",
          .is_own_data = true};
}

std::string source_name(const std::string& suffix, const std::string& origin) {
  if (!sql::is_plain_name(suffix) || (suffix != to_upper(suffix) && suffix != to_lower(suffix))) {
    throw Error(
        ErrorCode::kInvalidArgument,
        "The source name " + abbreviate(suffix) + " (" + origin +
            ") must be letters, digits and _: capitals in a variable, and lower case in YAML.");
  }
  return to_lower(suffix);
}

}  // namespace

config::Type postgres_url(std::string& target) {
  config::Type type = url(target);
  type.show = [](const std::string& written) {
    if (!engine::postgres::Address::is_one(trim(written)))
      throw Error(ErrorCode::kInvalidArgument, "a URL that starts with postgres://");
    return describe_url(written);
  };
  return type;
}

config::Settings declare_named_source(Settings& target, const std::string& name) {
  return {declare_named_url(target, name), declare_named_databases(target, name)};
}

config::Settings declare_named_sources(Settings& target, std::span<const config::Layer> layers) {
  const auto names_for = [&](const char* family) {
    std::set<std::string> names;
    for (const config::Layer& layer : layers) {
      for (const std::string& suffix : config::suffixes_of(family, {&layer, 1}))
        names.insert(source_name(suffix, layer.origin));
    }
    return names;
  };
  config::Settings settings;
  for (const std::string& name : names_for("url"))
    settings.push_back(declare_named_url(target, name));
  for (const std::string& name : names_for("databases"))
    settings.push_back(declare_named_databases(target, name));
  return settings;
}

config::Settings declare_settings(Settings& target) {
  ClickHouseSettings& own = target.clickhouse;
  return {
      {.name = "data",
       .type = config::existing_paths(target.data),
       .help = "Files or folders to serve as the source `local`. A file is a table; a subfolder is "
               "a database."},
      {.name = "table_options",
       .type = options_by_table(target.table_options),
       .help = "How files are read, by `table` or `database.table`: the options of "
               "`set_table_options`."},
      {.name = "databases",
       .aliases = {"ALLOWED_DATABASES", "WAREHOUSE_SCHEMAS"},
       .type = config::names(target.databases),
       .help = "The only databases (PostgreSQL: schemas) that may be read. Unset, all may, and the "
               "system ones stay out "
               "of discovery."},
      {.name = "max_query_memory_gb",
       .aliases = {"CLICKHOUSE_MAX_QUERY_MEMORY_GB"},
       .type = config::number(target.max_query_memory_gb, 0.05, 4096),
       .fallback = "4",
       .help = "GiB of memory for one query. Sorting and grouping spill to disk from half of it."},
      {.name = "file_cache_gb",
       .type = config::number(target.file_cache_gb, 0, 1'000'000),
       .fallback = "10",
       .help = "Most GiB of disk for the typed copies of text files and workbooks that are kept "
               "between runs. 0 keeps none."},
      {.name = "url",
       .aliases = {"WAREHOUSE_DSN"},
       .type = url(target.url),
       .help = "The source `default`: `postgres://`, `clickhouse://` or `clickhouses://`. Unset, "
               "the default source is `local`.",
       .is_own_data = true},
      {.name = "allowed_functions",
       .type = config::names(target.allowed_functions),
       .help = "Functions that may be called although the guard cannot vouch for them, as `name` "
               "or `schema.name`."},
      {.name = "trusted_definitions",
       .type = config::names(target.trusted_definitions),
       .help = "A ClickHouse server's views, tables and functions whose arithmetic may run "
               "although assay cannot check it, as `database.name`, `database.*`, a function's "
               "name, or `*`."},
      {.name = "max_connections",
       .aliases = {"CLICKHOUSE_MCP_MAX_WORKERS"},
       .type = config::whole_number(target.max_connections, 1, 1000),
       .fallback = "10",
       .help = "Queries that run at once on each remote source. Others wait their turn."},
      {.name = "scratch_url",
       .type = url(target.scratch_url),
       .help = "An account that writes scratch tables on the default source's server. Unset, they "
               "are Parquet files in the source `local`.",
       .is_own_data = true},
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
  };
}

}  // namespace assay::sources
