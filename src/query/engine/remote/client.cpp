#include "query/engine/remote/client.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/routing.h"
#include "base/text.h"
#include "base/url.h"
#include "query/engine/clickhouse/errors.h"
#include "query/engine/clickhouse/row_binary.h"
#include "query/engine/remote/response.h"

namespace assay::engine::remote {
namespace {

using std::chrono::milliseconds;

// A query that is told to stop gets this long, so that the call ends within a second.
constexpr double kStopSeconds = 0.9;
// Most that are told to stop are about to end anyway.
constexpr milliseconds kFirstKillDelay(3);
constexpr milliseconds kKillInterval(100);
constexpr milliseconds kMissInterval(15);
constexpr int kMaxKillFailures = 3;
// The server's default http_max_field_value_size.
constexpr std::size_t kMaxParameterBytes = 128 << 10;

// The server sends less than this only once the query has ended.
constexpr std::size_t kUnsentBytes = 512 << 10;

constexpr std::string_view kUnstopped =
    "The query may still be running in ClickHouse: it could not be seen to stop. To kill its own "
    "queries, the account needs SELECT on system.processes.";

void add_field(std::string& target, std::string_view name, std::string_view value) {
  target.append("&").append(percent_encode(name)).append("=").append(percent_encode(value));
}

bool refuses_setting(std::string_view text) {
  return text.starts_with("Code: 452.") ||
         (text.starts_with("Code: 164.") && text.find("setting") != std::string_view::npos);
}

// The header has what the query had read when its response began.
void note_summary(const http::Connection& connection, ScanMeter& meter) {
  const std::string summary = connection.header("X-ClickHouse-Summary");
  if (summary.empty()) return;
  const json::Value figures = json::parse(summary);
  meter.note(
      parse_number<std::uint64_t>(json::text_of(json::member(figures, "read_bytes"))).value_or(0));
}

// At a limit of the account's own, the server tells how much it has met, hidden rows included.
std::string without_count(const std::string& exception) {
  return exception.substr(
      0, std::min(exception.find(", current rows: "), exception.find(", current bytes: ")));
}

// Where both name a setting, it is a limit, and the lower one holds. 0 means none.
Settings with_routed(Settings settings, const Routing& routing) {
  for (const auto& [name, text] : routing.settings) {
    const auto own = std::ranges::find(settings, name, &Parameter::name);
    const double limit = parse_number<double>(text).value_or(0);
    if (own == settings.end()) {
      settings.push_back({name, text});
    } else if (limit > 0 && limit < parse_number<double>(own->text).value_or(0)) {
      own->text = text;
    }
  }
  return settings;
}

// Only the account that ran a query may kill it, and it does so with its default roles.
CallContext as_killer(const std::string& address, const CallContext& context) {
  const auto routing = routing_to(address, context);
  if (!routing || !routing->credentials) return {};
  return CallContext().on_behalf_of(
      Caller{.routing = std::make_shared<const Routing>(
                 Routing{.address = address, .credentials = routing->credentials})});
}

}  // namespace

Error not_answering(const http::Server& server) {
  return {ErrorCode::kUnavailable,
          fmt::format("Cannot connect to {} within the time limit: it has not answered.",
                      server.address()),
          "An idle ClickHouse Cloud service can take two minutes to wake, so call again. "
          "Otherwise check the host and port, and that the server is up."};
}

http::Request Client::compose(const Query& query, const Settings& settings, std::string_view id,
                              const CallContext& context) const {
  http::Request request{.target = fmt::format("{}?query_id={}&default_format={}", endpoint_.path,
                                              id, clickhouse::kResultFormat),
                        .body = query.sql,
                        .is_repeatable = !query.may_write};
  if (!query.database.empty()) add_field(request.target, "database", query.database);
  const auto routing = routing_to(address_, context);
  const Routing::Credentials* credentials =
      routing && routing->credentials ? &*routing->credentials : nullptr;
  std::string role = role_in_database(context);
  if (role.empty() && credentials == nullptr) role = endpoint_.role;
  if (!role.empty()) add_field(request.target, "role", role);
  for (const Parameter& setting : routing ? with_routed(settings, *routing) : settings)
    add_field(request.target, setting.name, setting.text);
  for (const Parameter& parameter : query.parameters) {
    if (parameter.text.size() > kMaxParameterBytes) {
      throw Error(
          ErrorCode::kTooLarge,
          fmt::format("The parameter {} is longer than the 128 KiB that a ClickHouse server takes.",
                      parameter.name),
          "Split it over several parameters or queries.");
    }
    add_field(request.target, "param_" + parameter.name, parameter.text);
  }
  if (credentials != nullptr) {
    request.user = credentials->user;
    request.password = credentials->password;
  } else if (endpoint_.signs_in_by_certificate()) {
    request.headers = {"X-ClickHouse-User: " + endpoint_.user,
                       "X-ClickHouse-SSL-Certificate-Auth: on"};
  } else {
    request.user = endpoint_.user;
    request.password = endpoint_.password;
  }
  if (endpoint_.compresses.value_or(!is_loopback(endpoint_.server.host)))
    request.headers.emplace_back("Accept-Encoding: zstd");
  return request;
}

void Client::read(http::Connection& connection, const Query& query, RowSink& sink,
                  const CallContext& context, ScanWatch* watch) const {
  Response response(connection, endpoint_.server, context);
  try {
    std::size_t received = 0;
    clickhouse::ByteReader reader([&] {
      const std::string_view bytes = response.next();
      received += bytes.size();
      if (watch != nullptr && received >= kUnsentBytes) watch->is_final = false;
      return bytes;
    });
    reader.at_end();
    if (watch != nullptr) {
      note_summary(connection, watch->meter);
      watch->is_final = true;
      watch->meter.check();
    }
    const std::string zone = connection.header("X-ClickHouse-Timezone");
    clickhouse::Decoding decoding{query.max_cell_bytes};
    if (query.has_client_times) decoding.client_zone = zone;
    clickhouse::decode_rows(reader, sink, decoding);
  } catch (const Exception& exception) {
    if (watch != nullptr && watch->has_setting && exception.text.starts_with("Code: 307.") &&
        exception.text.find("to read exceeded") != std::string::npos)
      watch->meter.stop();
    if (refuses_setting(exception.text)) {
      throw SettingRefused(ErrorCode::kNotAllowed,
                           "The account may not change a setting that the query was sent with.");
    }
    clickhouse::throw_failure(query.hides_values ? without_count(exception.text) : exception.text,
                              query.sql);
  }
}

// `context`, which also ends once the query `id` is seen to be beyond its limit.
CallContext Client::watching(const std::string& id, ScanWatch& watch, const CallContext& context) {
  const auto look = [&] {
    context.check();
    if (!watch.may_ask || !watch.meter.is_due()) return;
    TextRows seen;
    try {
      run({.sql = fmt::format("SELECT read_bytes FROM system.processes WHERE query_id = '{}'", id),
           .is_urgent = true},
          {}, seen, context.without_heartbeat());
    } catch (const Error&) {
      // A busy server may refuse one more query, and answer the next.
      context.check();
    }
    for (const auto& row : seen.rows())
      watch.meter.note(parse_number<std::uint64_t>(row.at(0)).value_or(0));
    watch.meter.check();
  };
  return CallContext({}, look).on_behalf_of(context);
}

void Client::run(const Query& query, const Settings& settings, RowSink& sink,
                 const CallContext& context, const fs::path& upload, ScanWatch* watch) {
  const std::string id = random_id("assay-");
  http::Request request = compose(query, settings, id, context);
  if (!upload.empty()) {
    add_field(request.target, "query", query.sql);
    request.body_file = upload;
  }
  auto lease = query.is_urgent ? pool_.acquire_extra() : pool_.acquire(context);
  if (!lease.connection) lease.connection = std::make_unique<http::Connection>(endpoint_.server);
  lease.connection->start(std::move(request));
  const auto settle = [&] {
    if (stop(*lease.connection, id, context)) {
      if (watch == nullptr) return true;
      // A query that fails or is killed before its first rows tells all that it has read.
      watch->is_final = watch->is_final || lease.connection->status() > 200;
      note_summary(*lease.connection, watch->meter);
      return true;
    }
    lease.connection.reset();
    killer_.chase(id, as_killer(address_, context));
    log::warn(fmt::format("{} Its id is {}.", kUnstopped, id));
    return false;
  };
  try {
    read(*lease.connection, query, sink, watch == nullptr ? context : watching(id, *watch, context),
         watch);
  } catch (const Error& error) {
    if (!lease.connection->has_sent()) {
      lease.connection.reset();
      if (error.code() != ErrorCode::kTimeout) throw;
      throw not_answering(endpoint_.server);
    }
    if (dynamic_cast<const http::Failure*>(&error) != nullptr)
      killer_.chase(id, as_killer(address_, context));
    const bool is_silent = error.code() == ErrorCode::kTimeout && lease.connection->status() == 0;
    const bool has_stopped = settle();
    if (has_stopped && !is_silent) throw;
    const std::string message =
        has_stopped ? error.what() : fmt::format("{} {}", error.what(), kUnstopped);
    if (is_silent) throw Silence(error.code(), message, error.hint());
    throw Error(error.code(), message, error.hint());
  }
  if (!settle()) sink.warn(std::string(kUnstopped));
}

// The end of its response is the proof that a query has stopped.
bool Client::stop(http::Connection& connection, const std::string& id, const CallContext& context) {
  if (connection.discard(kFirstKillDelay)) return true;
  const CallContext patience = as_killer(address_, context).with_timeout(kStopSeconds);
  // Repeated, since a query that is still being read is not yet there to be killed, and a load
  // balancer may send the KILL to another replica.
  for (int failures = 0; patience.seconds_left() > 0 && failures < kMaxKillFailures;) {
    const Kill outcome = kill(id, patience);
    if (connection.discard(outcome == Kill::kFound ? kKillInterval : kMissInterval)) return true;
    if (outcome == Kill::kFailed) ++failures;
  }
  return false;
}

// On a new connection, since a load balancer keeps an open one with the same replica.
Kill Client::kill(const std::string& id, const CallContext& context) const {
  const Query statement{.sql = fmt::format("KILL QUERY WHERE query_id = '{}' ASYNC", id)};
  try {
    http::Connection connection(endpoint_.server);
    TextRows killed;
    connection.start(compose(statement, {}, random_id("assay-"), context));
    read(connection, statement, killed, context);
    return killed.rows().empty() ? Kill::kMissed : Kill::kFound;
  } catch (const Error&) {
    return Kill::kFailed;
  }
}

}  // namespace assay::engine::remote
