#include "engine/postgres/client.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <cmath>

#include "base/finally.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/postgres/errors.h"
#include "engine/postgres/text_values.h"
#include "engine/zone_notice.h"
#include "sql/postgres/quoting.h"

namespace assay::engine::postgres {
namespace {

// libpq never gives back the buffer that one row needed.
constexpr std::size_t kSwollenBytes = std::size_t{1} << 20U;
// A kept connection that breaks this soon was most likely dead before it was used.
constexpr double kInnocentSeconds = 1;

constexpr std::string_view kUnstopped =
    "The query may still be running in PostgreSQL: it could not be seen to stop.";

}  // namespace

Client::Session::Session(const Address& address, const Control& control)
    : connection(address, control) {
  const Texts facts = connection.ask(R"sql(
      SELECT pg_catalog.current_setting('search_path'),
        (EXTRACT(epoch FROM pg_catalog.current_setting('statement_timeout')::interval) * 1000)::bigint,
        pg_catalog.scale(0::money::numeric),
        pg_catalog.current_setting('server_version_num')::int >= 140000 AND pg_catalog.version() LIKE '%linux%')sql",
                                     {}, control);
  search_path = facts.at(0).at(0);
  statement_milliseconds = parse_number<std::int64_t>(facts[0].at(1)).value_or(0);
  money_scale = parse_number<int>(facts[0].at(2)).value_or(money_scale);
  can_watch_client = facts[0].at(3) == "t";
}

void Client::Session::queue_settings(const Query& query, const Control& control) {
  // The account's own path stays, since an extension's operators are found by it.
  std::string path = search_path;
  if (!query.database.empty())
    path = sql::postgres::quote_name(query.database) + (trim(path).empty() ? "" : ", " + path);

  // These two end the query if assay dies first. The account's own limit is never raised.
  constexpr double kLongest = 2e9;
  double limit = std::min((control.seconds_left() + 2) * 1000, kLongest);
  if (statement_milliseconds > 0)
    limit = std::min(limit, static_cast<double>(statement_milliseconds));
  const std::string timeout = std::to_string(std::llround(limit));
  const char* watch =
      can_watch_client ? ", pg_catalog.set_config('client_connection_check_interval', '500', true)"
                       : "";

  // The guard's parser and the decoder count on the others.
  connection.queue(std::string("SELECT pg_catalog.set_config('search_path', $1, true), "
                               "pg_catalog.set_config('statement_timeout', $2, true), "
                               "pg_catalog.set_config('standard_conforming_strings', 'on', true), "
                               "pg_catalog.set_config('DateStyle', 'ISO', true), "
                               "pg_catalog.set_config('IntervalStyle', 'iso_8601', true), "
                               "pg_catalog.set_config('extra_float_digits', '3', true), "
                               "pg_catalog.set_config('bytea_output', 'hex', true)") +
                       watch,
                   std::array{path.c_str(), timeout.c_str()});
}

void Client::fill(Lease& lease, const Control& control) const {
  if (lease.connection && lease.connection->connection.is_stale()) lease.connection.reset();
  if (!lease.connection) lease.connection = std::make_unique<Session>(address_, control);
}

// Returns whether nothing runs any more.
bool Client::settle(Lease& lease) {
  if (!lease.connection) return true;
  const auto aftermath = lease.connection->connection.settle();
  if (aftermath != Connection::Aftermath::kReusable || lease.connection->has_swollen)
    lease.connection.reset();
  if (aftermath == Connection::Aftermath::kStillRunning) log::warn(kUnstopped);
  return aftermath != Connection::Aftermath::kStillRunning;
}

void Client::run(const Query& query, RowSink& sink, const Control& control) {
  Lease lease = pool_.acquire(control);
  auto typing = Connection::Typing::kInferred;
  bool has_begun = false;
  for (bool may_be_dead = lease.connection != nullptr;; may_be_dead = false) {
    const Stopwatch stopwatch;
    try {
      attempt(lease, query, typing, sink, has_begun, control);
      if (!settle(lease)) sink.warn(std::string(kUnstopped));
      return;
    } catch (const ConnectionLost&) {
      lease.connection.reset();
      if (!may_be_dead || has_begun || stopwatch.seconds() > kInnocentSeconds) throw;
    } catch (const UntypedParameter&) {
      settle(lease);
      if (has_begun ||
          std::exchange(typing, Connection::Typing::kText) == Connection::Typing::kText)
        throw;
    } catch (const Error& error) {
      if (settle(lease)) throw;
      throw Error(error.code(), fmt::format("{} {}", error.what(), kUnstopped), error.hint());
    } catch (const std::exception&) {
      settle(lease);
      throw;
    }
  }
}

void Client::attempt(Lease& lease, const Query& query, Connection::Typing typing, RowSink& sink,
                     bool& has_begun, const Control& control) {
  std::vector<const char*> values;
  for (const Parameter& parameter : query.parameters) {
    sql::postgres::refuse_nul(parameter.text);
    values.push_back(parameter.is_null ? nullptr : parameter.text.c_str());
  }
  sql::postgres::refuse_nul(query.database);

  fill(lease, control);
  Session& session = *lease.connection;
  Connection& connection = session.connection;
  types_.learn_built_ins(
      [&](const std::string& sql, Values given) { return connection.ask(sql, given, control); });

  connection.queue("BEGIN READ ONLY");
  session.queue_settings(query, control);
  connection.queue(query.sql, values, typing);
  connection.queue("ROLLBACK");
  connection.send();

  connection.finish_statement(control);
  connection.finish_statement(control);
  connection.stream_rows();
  ZoneNotice noticing(sink, connection.reported("TimeZone"));
  if (!read_rows(session, query, noticing, has_begun, control)) return;
  connection.finish_statement(control);
  connection.finish_batch(control);
}

// Returns whether it read them all.
bool Client::read_rows(Session& session, const Query& query, RowSink& sink, bool& has_begun,
                       const Control& control) {
  const ValueDecoder decoder(query.max_cell_bytes, session.money_scale);
  std::vector<std::shared_ptr<const Type>> types;
  std::vector<Cell> cells;
  while (const Result result = session.connection.next(control, query.sql)) {
    const PGresult* row = result.get();
    if (!std::exchange(has_begun, true)) {
      std::vector<Column> columns;
      for (int index = 0; index < PQnfields(row); ++index) {
        const Type& type = *types.emplace_back(type_of(PQftype(row, index), control));
        columns.push_back({PQfname(row, index), type.name, type.shape()});
        if (!type.holds(Type::Kind::kRecord)) continue;
        sink.warn(
            "PostgreSQL tells no types for an unnamed row, so its fields come as text. Wrap it in "
            "to_jsonb() for typed values.");
      }
      cells.resize(types.size());
      sink.begin(std::move(columns));
    }
    if (PQntuples(row) == 0) continue;
    session.has_swollen = session.has_swollen || PQresultMemorySize(row) > kSwollenBytes;
    for (int index = 0; index < std::ssize(cells); ++index) {
      if (PQgetisnull(row, 0, index) != 0) {
        cells[index] = {"null"};
        continue;
      }
      const auto size = static_cast<std::size_t>(PQgetlength(row, 0, index));
      decoder.read_cell(*types[index], {PQgetvalue(row, 0, index), size}, cells[index]);
    }
    if (!sink.row(cells)) return false;
  }
  return true;
}

// The query's own connection is busy with its rows.
std::shared_ptr<const Type> Client::type_of(std::uint32_t id, const Control& control) {
  return types_.find(id, [&](const std::string& sql, Values values) {
    Lease extra = pool_.acquire_extra();
    const Finally tidy([&] { settle(extra); });
    fill(extra, control);
    return extra.connection->connection.ask(sql, values, control);
  });
}

}  // namespace assay::engine::postgres
