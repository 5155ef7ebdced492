#include "platform/store/postgres/connection.h"

#include <endian.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cstring>

#include "base/state_schema.h"
#include "base/text.h"

namespace assay::store::postgres {
namespace {

constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr Oid kInteger = 23;
constexpr Oid kText = 25;
constexpr int kBinary = 1;
constexpr int kPatienceMilliseconds = 30'000;

// TEXT cannot hold NUL. This spelling keeps the order of texts, and their prefixes.
std::string without_nul(std::string_view text) {
  return replace_all(replace_all(text, "\1", "\1\3"), std::string_view("\0", 1), "\1\2");
}

std::string with_nul(std::string_view text) {
  return replace_all(replace_all(text, "\1\2", std::string_view("\0", 1)), "\1\3", "\1");
}

std::string wire_form(const Parameter& parameter) {
  if (const auto* text = std::get_if<std::string_view>(&parameter)) return without_nul(*text);
  const std::uint64_t big_endian = htobe64(std::get<std::int64_t>(parameter));
  return {reinterpret_cast<const char*>(&big_endian), sizeof big_endian};
}

template <class Whole>
Whole raw(std::string_view bytes) {
  Whole value = 0;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

Record read_record(const PGresult* result, int row) {
  Record record;
  for (int column = 0; column < PQnfields(result); ++column) {
    const std::string_view bytes(PQgetvalue(result, row, column), PQgetlength(result, row, column));
    const Oid type = PQftype(result, column);
    if (PQgetisnull(result, row, column) != 0)
      throw Error(ErrorCode::kInternal, "A statement of the store gave NULL.");
    if (type == kBigint) {
      record.cells.emplace_back(static_cast<std::int64_t>(be64toh(raw<std::uint64_t>(bytes))));
    } else if (type == kInteger) {
      record.cells.emplace_back(static_cast<std::int32_t>(be32toh(raw<std::uint32_t>(bytes))));
    } else {
      record.cells.emplace_back(type == kBytea ? std::string(bytes) : with_nul(bytes));
    }
  }
  return record;
}

// What stands before dbname is a default, and what stands after it overrides the address.
PGconn* connect(const std::string& address) {
  const std::array<const char*, 7> names = {"connect_timeout",
                                            "fallback_application_name",
                                            "keepalives_idle",
                                            "tcp_user_timeout",
                                            "dbname",
                                            "client_encoding",
                                            nullptr};
  const std::array<const char*, 7> values = {"5",    "assay state", "30", "30000", address.c_str(),
                                             "UTF8", nullptr};
  return PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1);
}

}  // namespace

Connection::Connection(const std::string& address, Bare /*unused*/)
    : handle_(connect(address), PQfinish) {
  if (PQstatus(handle_.get()) != CONNECTION_OK) throw failure(nullptr);
  PQsetNoticeProcessor(handle_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
}

Connection::Connection(const std::string& address, bool checks_pooler)
    : Connection(address, Bare()) {
  // First, since a setting would stay on a shared session, and reach the pooler's other clients.
  if (checks_pooler) refuse_shared_sessions(address);
  // The probes let the server see soon that a replica's machine is gone, and free its presence.
  run_script(
      fmt::format("SET search_path = {}; SET default_transaction_isolation = 'read committed'; "
                  "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
                  "SET tcp_keepalives_count = 3",
                  kStateSchema));
}

// The server process that runs what follows `script`.
std::string Connection::backend_after(const std::string& script) {
  const Result result =
      finish(PQsendQuery(handle_.get(), (script + "SELECT pg_catalog.pg_backend_pid()").c_str()));
  return PQgetvalue(result.get(), 0, 0);
}

// The store keeps a search path, prepared statements and locks in its sessions.
void Connection::refuse_shared_sessions(const std::string& address) {
  constexpr int kTries = 3;
  const std::string own = backend_after("");
  // Only a pooler gives another number at sign-in than the server's.
  if (own == std::to_string(PQbackendPID(handle_.get()))) return;
  Connection other(address, Bare());
  for (int tries = 0; tries < kTries; ++tries) {
    // Either the other client gets this one's process, or this one gets another meanwhile.
    const bool is_shared = other.backend_after("BEGIN; ") == own || backend_after("") != own;
    other.run_script("ROLLBACK");
    if (!is_shared) continue;
    throw Error(
        ErrorCode::kUnavailable,
        "The shared store cannot be used: ASSAY_STATE_URL leads to a connection pooler in "
        "transaction mode, but the store needs PostgreSQL itself or a pool in session mode.",
        "For PgBouncer, set pool_mode = session for this database.");
  }
}

std::vector<Record> Connection::run_with(std::string_view sql,
                                         std::span<const Parameter> parameters,
                                         std::optional<std::string_view> blob) {
  std::vector<std::string> kept;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> sizes;
  const auto add = [&](Oid type, std::string_view bytes) {
    types.push_back(type);
    values.push_back(bytes.empty() ? "" : bytes.data());
    sizes.push_back(static_cast<int>(bytes.size()));
  };
  kept.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    add(std::holds_alternative<std::int64_t>(parameter) ? kBigint : kText,
        kept.emplace_back(wire_form(parameter)));
  }
  if (blob) add(kBytea, *blob);
  const std::vector<int> formats(values.size(), kBinary);
  const Result result = finish(PQsendQueryPrepared(handle_.get(), prepare(sql, types).c_str(),
                                                   static_cast<int>(values.size()), values.data(),
                                                   sizes.data(), formats.data(), kBinary));
  std::vector<Record> records;
  records.reserve(PQntuples(result.get()));
  for (int row = 0; row < PQntuples(result.get()); ++row)
    records.push_back(read_record(result.get(), row));
  return records;
}

const std::string& Connection::prepare(std::string_view sql, std::span<const unsigned> types) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
  std::string name = "s" + std::to_string(statements_.size());
  finish(PQsendPrepare(handle_.get(), name.c_str(), std::string(sql).c_str(),
                       static_cast<int>(types.size()), types.data()));
  return statements_.emplace(sql, std::move(name)).first->second;
}

void Connection::run_script(const std::string& sql) {
  finish(PQsendQuery(handle_.get(), sql.c_str()));
}

void Connection::set_durable(bool is_durable) {
  if (is_durable == is_durable_) return;
  run_script(is_durable ? "RESET synchronous_commit" : "SET synchronous_commit = off");
  is_durable_ = is_durable;
}

// The last result of what was sent.
Connection::Result Connection::finish(int was_sent) {
  if (was_sent == 0) throw failure(nullptr);
  Result last(nullptr, PQclear);
  while (true) {
    while (PQisBusy(handle_.get()) != 0) {
      pollfd watched{.fd = PQsocket(handle_.get()), .events = POLLIN};
      if (poll(&watched, 1, kPatienceMilliseconds) == 0) throw failure("it does not answer");
      if (PQconsumeInput(handle_.get()) == 0) throw failure(nullptr);
    }
    PGresult* next = PQgetResult(handle_.get());
    if (next == nullptr) break;
    last.reset(next);
  }
  if (PQresultStatus(last.get()) != PGRES_FATAL_ERROR) return last;
  // The error's detail can quote stored values, so only its first line is passed on.
  const char* cause = PQresultErrorField(last.get(), PG_DIAG_MESSAGE_PRIMARY);
  const char* state = PQresultErrorField(last.get(), PG_DIAG_SQLSTATE);
  // unique_violation and deadlock_detected.
  if (state != nullptr && is_one_of(state, {"23505", "40P01"}))
    throw Conflict(ErrorCode::kUnavailable, failure(cause).what(), "Call again.");
  throw failure(cause);
}

Error Connection::failure(const char* cause) const {
  const std::string_view text = cause == nullptr ? PQerrorMessage(handle_.get()) : cause;
  return {ErrorCode::kUnavailable,
          fmt::format("The shared store cannot be used: {}.", text.substr(0, text.find('\n'))),
          "Check ASSAY_STATE_URL, and that its server is up. The next call tries again."};
}

bool Connection::is_ready() const {
  pollfd watched{.fd = PQsocket(handle_.get()), .events = POLLIN};
  return PQtransactionStatus(handle_.get()) == PQTRANS_IDLE && poll(&watched, 1, 0) == 0;
}

}  // namespace assay::store::postgres
