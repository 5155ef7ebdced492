#include "query/sources/sources.h"

#include <fmt/core.h>

#include <cmath>

#include "base/nearest.h"
#include "base/program.h"
#include "base/text.h"
#include "query/engine/embedded/channel.h"
#include "query/engine/embedded/embedded_engine.h"
#include "query/engine/exact/exact_engine.h"
#include "query/engine/file_columns/explanations.h"
#include "query/engine/file_columns/null_lists.h"
#include "query/engine/postgres/postgres_engine.h"
#include "query/engine/remote/remote_engine.h"
#include "query/files/listing.h"
#include "query/guard/clickhouse/clickhouse_guard.h"
#include "query/guard/clickhouse/writing_guard.h"
#include "query/guard/postgres/postgres_guard.h"
#include "query/sources/locations.h"
#include "query/sources/table_options_store.h"

namespace assay::sources {
namespace {

using engine::postgres::Address;
using engine::remote::Endpoint;
using warehouse::Source;

sql::Scope scope_of(const Settings& settings, const std::string& source) {
  const auto own = settings.named_databases.find(source);
  return {own == settings.named_databases.end() ? settings.databases : own->second};
}

Endpoint endpoint_of(const std::string& url, const Settings& settings) {
  Endpoint endpoint{.server = {.connect_seconds = settings.clickhouse.connect_timeout}};
  endpoint.read_url(url);
  endpoint.complete();
  return endpoint;
}

// The CLICKHOUSE_* variables give what ASSAY_URL leaves out, unless they are another host's.
Endpoint default_endpoint(const Settings& settings) {
  const ClickHouseSettings& own = settings.clickhouse;
  if (!settings.url.empty()) {
    Endpoint alone = endpoint_of(settings.url, settings);
    if (!own.host.empty() && !equals_ignoring_case(own.host, alone.server.host)) return alone;
  }
  Endpoint endpoint{.server = {own.secure,
                               own.host,
                               static_cast<std::uint16_t>(own.port),
                               {own.verify, own.ca_cert, own.client_cert, own.client_cert_key,
                                own.server_host_name},
                               own.connect_timeout},
                    .path = own.proxy_path,
                    .user = own.user,
                    .password = own.password,
                    .database = own.database,
                    .role = own.role,
                    .tls_mode = own.tls_mode};
  try {
    if (!settings.url.empty()) endpoint.read_url(settings.url);
    endpoint.complete();
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("The server in the CLICKHOUSE_* settings must be {}.", error.what()));
  }
  return endpoint;
}

engine::embedded::Options files_of(const Settings& settings) {
  return {.launch = engine_launch(settings),
          .data = settings.data,
          .hidden = settings.hidden_folders,
          .scope = scope_of(settings, "local")};
}

Source local_source(const Settings& settings, store::Store& store) {
  engine::embedded::Options options = files_of(settings);
  options.scope.scratch = files::kScratchDatabase;
  options.scratch = store.blob_file(warehouse::kScratchBlobs);
  options.refresh_scratch = [&store] { store.fetch_blobs(warehouse::kScratchBlobs); };
  if (!settings.data.empty()) {
    options.table_options = std::bind_front(&TableOptionsStore::current,
                                            std::make_shared<TableOptionsStore>(settings, store));
  }
  Source source{.name = "local", .scope = options.scope};
  source.queue = std::make_unique<warehouse::QueryQueue>(engine::embedded::kReaders);
  source.engine = engine::embedded::make_engine(std::move(options));
  if (!settings.keeps_server_answers)
    source.engine = engine::exact::make_engine(std::move(source.engine));
  source.engine = engine::file_columns::with_explanations(
      engine::file_columns::with_null_lists(std::move(source.engine)));
  source.guard = guard::clickhouse::make_guard(*source.engine, source.scope);
  return source;
}

void connect_clickhouse(Source& source, const Endpoint& endpoint, const Settings& settings) {
  const bool is_unchecked = settings.keeps_server_answers;
  source.address = endpoint.describe();
  source.engine = engine::remote::make_engine(
      {.endpoint = endpoint,
       .scope = source.scope,
       .max_connections = static_cast<std::size_t>(settings.max_connections),
       .memory_bytes = is_unchecked ? 0 : engine_launch(settings).memory_bytes,
       .allows_writes = settings.writes.has_value(),
       .keeps_server_answers = is_unchecked});
  source.wake = engine::remote::make_waker(*source.engine, endpoint);
  if (!is_unchecked) {
    source.engine = engine::exact::make_engine(
        std::move(source.engine), {.is_server = true,
                                   .reads_final = settings.reads_final,
                                   .trusted_definitions = settings.trusted_definitions});
  }
  source.guard = guard::clickhouse::make_guard(*source.engine, source.scope,
                                               {.has_user_functions = true,
                                                .allowed_functions = settings.allowed_functions,
                                                .keeps_server_answers = is_unchecked});
  if (!settings.writes) return;
  source.guard =
      make_writing_guard(std::move(source.guard), *source.engine, source.scope, *settings.writes);
}

Source remote_source(const std::string& name, const std::string& url, const Settings& settings) {
  const bool is_default = name == "default";
  Source source{.name = name, .scope = scope_of(settings, name)};
  source.queue = std::make_unique<warehouse::QueryQueue>(settings.max_connections);
  if (is_default && !settings.scratch_url.empty()) source.scope.scratch = settings.scratch_database;
  if (!Address::is_one(url)) {
    connect_clickhouse(source, is_default ? default_endpoint(settings) : endpoint_of(url, settings),
                       settings);
    return source;
  }
  const Address address(url);
  source.scope.has_schemas = true;
  source.address = address.describe();
  source.engine = engine::postgres::make_engine(address, source.scope, settings.max_connections);
  source.guard =
      guard::postgres::make_guard(*source.engine, source.scope, settings.allowed_functions);
  return source;
}

}  // namespace

engine::embedded::Launch engine_launch(const Settings& settings) {
  return {.program = ASSAY_CHILD_PROGRAM,
          .library = program_path().parent_path() / "lib/libchdb.so",
          .work_root = settings.work_folder,
          .memory_bytes = std::llround(settings.max_query_memory_gb * kGibibyte),
          .cache_folder = settings.file_cache_folder,
          .cache_bytes = std::llround(settings.file_cache_gb * kGibibyte)};
}

std::vector<Source> make_sources(const Settings& settings, store::Store& store) {
  std::vector<Source> sources;
  if (settings.has_default_server())
    sources.push_back(remote_source("default", settings.url, settings));
  sources.push_back(local_source(settings, store));
  sources.back().is_listed = sources.size() == 1 || !settings.data.empty();
  for (const auto& [name, url] : settings.named_urls) {
    if (is_one_of(name, {"default", "local"})) {
      throw Error(ErrorCode::kInvalidArgument,
                  fmt::format("ASSAY_URL_{} cannot be set: assay keeps that name for itself.",
                              to_upper(name)),
                  "Choose another name, or use ASSAY_URL for the default source.");
    }
    sources.push_back(remote_source(name, url, settings));
  }

  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const Source& source : sources) names.push_back(source.name);
  for (const auto& [name, databases] : settings.named_databases) {
    // A misspelt one would leave its source unrestricted.
    if (contains(names, name)) continue;
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("ASSAY_DATABASES_{} names no source.", to_upper(name)),
                nearest_hint(name, names));
  }
  return sources;
}

engine::TableDescription describe_with(const Settings& settings, files::OptionsByTable options,
                                       const sql::TableName& table, const CallContext& context) {
  engine::embedded::Options trial = files_of(settings);
  trial.table_options =
      [tried = std::make_shared<const files::OptionsByTable>(std::move(options))] { return tried; };
  return engine::embedded::make_engine(std::move(trial))->describe(table, context);
}

std::vector<store::SourceIds::Source> locate_sources(const Settings& settings) {
  std::vector<store::SourceIds::Source> sources;
  if (settings.has_default_server()) {
    sources.push_back({"default",
                       {Address::is_one(settings.url) ? location_of_postgres(settings.url)
                                                      : location_of(default_endpoint(settings))}});
  }
  sources.push_back({"local", locations_of(settings.data)});
  for (const auto& [name, url] : settings.named_urls) {
    sources.push_back({name,
                       {Address::is_one(url) ? location_of_postgres(url)
                                             : location_of(endpoint_of(url, settings))}});
  }
  return sources;
}

std::unique_ptr<warehouse::ScratchBackend> make_scratch_backend(const Settings& settings,
                                                                store::Store& store,
                                                                warehouse::Copier copier) {
  const std::string& url = settings.scratch_url;
  if (url.empty()) return make_parquet_backend(store, std::move(copier));
  if (!settings.has_default_server() || Address::is_one(url) != Address::is_one(settings.url)) {
    throw Error(ErrorCode::kInvalidArgument,
                "ASSAY_SCRATCH_URL must be an account on the server of ASSAY_URL, which reads what "
                "it writes.");
  }
  if (Address::is_one(url))
    return make_postgres_backend(Address(url), settings.scratch_database, std::move(copier));
  return make_clickhouse_backend(endpoint_of(url, settings), settings.scratch_database,
                                 std::move(copier));
}

}  // namespace assay::sources
