#include "query/engine/postgres/client.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "base/finally.h"
#include "base/log.h"
#include "base/routing.h"
#include "base/text.h"
#include "query/engine/postgres/errors.h"
#include "query/engine/postgres/text_values.h"
#include "query/engine/zone_notice.h"
#include "query/sql/postgres/quoting.h"
#include "query/sql/utc_mark.h"

namespace assay::engine::postgres {
namespace {

constexpr std::size_t kSwollenBytes = std::size_t{1} << 20U;
// A kept connection that breaks this soon was most likely dead before it was used.
constexpr double kInnocentSeconds = 1;

constexpr std::string_view kUnstopped =
    "The query may still be running in PostgreSQL: it could not be seen to stop.";

Column column_of(const PGresult* row, int index, const Type& type, bool wants_own_text) {
  using enum Type::Kind;
  Column column{PQfname(row, index), type.name, type.shape()};
  // As numeric.c packs it: after four bytes of header, the scale is the low eleven bits, signed.
  if (const int modifier = PQfmod(row, index) - 4; type.kind == kNumeric && modifier >= 0)
    column.scale = std::max(0, ((modifier & 0x7FF) ^ 1024) - 1024);
  constexpr Oid kFirstUnfixedId = 10'000;
  const bool is_portable = PQftype(row, index) < kFirstUnfixedId && !type.holds(kRecord) &&
                           !type.holds(kMoney) && !type.name.starts_with("reg") &&
                           !is_one_of(type.name, {"void", "unknown", "cstring"});
  if (!wants_own_text || !is_portable) return column;
  // In a definition, these two would mean a length of one.
  const std::string base = type.name.substr(0, type.name.find('['));
  column.postgres_type = (base == "character" ? "bpchar"
                          : base == "bit"     ? "varbit"
                                              : base) +
                         type.name.substr(base.size());
  return column;
}

}  // namespace

void Client::fill(Lease& lease, const CallContext& context) const {
  const auto routing = routing_to(address_.describe(), context);
  std::optional<Address> routed;
  if (routing && routing->credentials)
    routed = address_.for_account(routing->credentials->user, routing->credentials->password);
  const Address& address = routed ? *routed : address_;
  lease.choose([&](const Session& session) { return session.is_at(address); });
  if (lease.connection && lease.connection->connection().is_stale()) lease.connection.reset();
  if (!lease.connection) lease.connection = std::make_unique<Session>(address, context);
}

// Returns whether nothing runs any more.
bool Client::settle(Lease& lease) {
  if (!lease.connection) return true;
  const auto aftermath = lease.connection->connection().settle();
  if (aftermath != Connection::Aftermath::kReusable || lease.connection->has_swollen)
    lease.connection.reset();
  if (aftermath == Connection::Aftermath::kStillRunning) log::warn(kUnstopped);
  return aftermath != Connection::Aftermath::kStillRunning;
}

void Client::run(const Query& query, RowSink& sink, const CallContext& context) {
  Lease lease = query.is_urgent ? pool_.acquire_extra() : pool_.acquire(context);
  auto typing = Connection::Typing::kInferred;
  bool has_begun = false;
  for (bool may_be_dead = lease.connection != nullptr;; may_be_dead = false) {
    const Stopwatch stopwatch;
    try {
      attempt(lease, query, typing, sink, has_begun, context);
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
                     bool& has_begun, const CallContext& context) {
  std::vector<const char*> values;
  for (const Parameter& parameter : query.parameters) {
    sql::postgres::refuse_nul(parameter.text);
    values.push_back(parameter.is_null ? nullptr : parameter.text.c_str());
  }
  sql::postgres::refuse_nul(query.database);

  fill(lease, context);
  Session& session = *lease.connection;
  Connection& connection = session.connection();
  types_.learn_built_ins(
      [&](const std::string& sql, Values given) { return connection.ask(sql, given, context); });
  std::string zone = zones_.of(connection, context);

  std::map<std::string, std::string> settings;
  if (const auto routing = routing_to(address_.describe(), context)) settings = routing->settings;
  if (query.sql.find(sql::kUtcMark) != std::string::npos &&
      (!settings.empty() || !is_one_of(zone, {"UTC", "Etc/UTC"}))) {
    std::erase_if(settings,
                  [](const auto& each) { return equals_ignoring_case(each.first, "TimeZone"); });
    settings["TimeZone"] = "UTC";
  }
  for (const auto& [name, value] : settings) {
    if (equals_ignoring_case(name, "TimeZone")) zone = value;
  }

  const int opening = session.queue_start(query, settings, context);
  connection.queue(query.sql, values, typing);
  connection.queue("ROLLBACK");
  connection.send();

  for (int done = 0; done < opening; ++done) connection.finish_statement(context);
  connection.stream_rows();
  ZoneNotice noticing(sink, std::move(zone));
  if (!read_rows(session, query, noticing, has_begun, context)) return;
  connection.finish_statement(context);
  connection.finish_batch(context);
}

// Returns whether it read them all.
bool Client::read_rows(Session& session, const Query& query, RowSink& sink, bool& has_begun,
                       const CallContext& context) {
  const ValueDecoder decoder(query.max_cell_bytes, session.money_scale());
  std::vector<std::shared_ptr<const Type>> types;
  std::vector<Cell> cells;
  while (const Result result = session.connection().next(context, query.sql)) {
    const PGresult* row = result.get();
    if (!std::exchange(has_begun, true)) {
      std::vector<Column> columns;
      for (int index = 0; index < PQnfields(row); ++index) {
        const auto type = type_of(PQftype(row, index), context);
        const Column& column =
            columns.emplace_back(column_of(row, index, *type, sink.prefers_postgres_text()));
        types.push_back(column.postgres_type.empty() ? type : std::make_shared<const Type>());
        if (!type->holds(Type::Kind::kRecord)) continue;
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
      const auto size = static_cast<std::size_t>(PQgetlength(row, 0, index));
      if (size == 0 && PQgetisnull(row, 0, index) != 0) {
        cells[index] = {"null"};
      } else {
        decoder.read_cell(*types[index], {PQgetvalue(row, 0, index), size}, cells[index]);
      }
    }
    if (!sink.row(cells)) return false;
  }
  return true;
}

// The query's own connection is busy with its rows.
std::shared_ptr<const Type> Client::type_of(std::uint32_t id, const CallContext& context) {
  return types_.find(id, [&](const std::string& sql, Values values) {
    Lease extra = pool_.acquire_extra();
    const Finally tidy([&] { settle(extra); });
    fill(extra, context);
    return extra.connection->connection().ask(sql, values, context);
  });
}

}  // namespace assay::engine::postgres
