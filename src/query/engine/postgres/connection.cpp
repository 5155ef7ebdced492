#include "query/engine/postgres/connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <future>
#include <thread>

#include "query/engine/postgres/errors.h"

namespace assay::engine::postgres {
namespace {

using std::chrono::milliseconds;
using Handle = std::unique_ptr<PGconn, void (*)(PGconn*)>;

// A query that is told to stop gets this long, so that the call ends within a second.
constexpr double kStopSeconds = 0.9;
// Most that are told to stop are about to end anyway.
constexpr milliseconds kFirstCancelDelay(3);
constexpr milliseconds kCancelInterval(100);
constexpr Oid kTextType = 25;

// What stands before dbname is a default, and what stands after it overrides the address.
Handle connect_blocking(const std::string& address) {
  const std::array<const char*, 7> names = {"connect_timeout",
                                            "fallback_application_name",
                                            "keepalives_idle",
                                            "tcp_user_timeout",
                                            "dbname",
                                            "client_encoding",
                                            nullptr};
  const std::array<const char*, 7> values = {"10",   "assay", "60", "60000", address.c_str(),
                                             "UTF8", nullptr};
  return {PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1), PQfinish};
}

// On a thread of its own: libpq's polling form still blocks on the name look-up, and never times
// out one host to try the next.
Handle connect(const Address& address, const CallContext& context) {
  std::packaged_task<Handle()> task([text = address.text()] { return connect_blocking(text); });
  std::future<Handle> connecting = task.get_future();
  std::thread(std::move(task)).detach();
  while (connecting.wait_for(CallContext::kPollInterval) != std::future_status::ready) {
    if (context.seconds_left() == 0) {
      throw Error(ErrorCode::kUnavailable,
                  "Cannot connect to " + address.describe() + " within the time limit.",
                  "Check the host and port, and that the server is up. The next call tries again.");
    }
    context.check();
  }
  Handle handle = connecting.get();
  if (PQstatus(handle.get()) != CONNECTION_OK) throw connect_failure(handle.get());
  return handle;
}

}  // namespace

Connection::Connection(const Address& address, const CallContext& context)
    : handle_(connect(address, context)) {
  // A notice can quote data, and would go to standard error.
  PQsetNoticeProcessor(handle_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  PQsetnonblocking(handle_.get(), 1);
  PQenterPipelineMode(handle_.get());
}

void Connection::queue(const std::string& sql, Values values, Typing typing) {
  const std::vector<Oid> types(values.size(), typing == Typing::kText ? kTextType : 0);
  is_awaited_ = true;
  if (PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()), types.data(),
                        values.data(), nullptr, nullptr, /*resultFormat=*/0) == 0) {
    throw connection_lost();
  }
}

void Connection::send() {
  if (PQpipelineSync(handle_.get()) == 0) throw connection_lost();
}

void Connection::stream_rows() {
  if (PQsetSingleRowMode(handle_.get()) == 0) throw connection_lost();
}

// Moves bytes both ways, and says whether the connection still stands.
bool Connection::await(milliseconds patience) {
  const int unsent = PQflush(handle_.get());
  pollfd watched{.fd = PQsocket(handle_.get()),
                 .events = static_cast<short>(POLLIN | (unsent > 0 ? POLLOUT : 0))};
  if (unsent < 0 || watched.fd < 0) return false;
  return poll(&watched, 1, static_cast<int>(patience.count())) <= 0 ||
         PQconsumeInput(handle_.get()) != 0;
}

Result Connection::next(const CallContext& context, std::string_view sql) {
  while (PQisBusy(handle_.get()) != 0) {
    context.check();
    if (!await(CallContext::kPollInterval)) throw connection_lost();
  }
  Result result(PQgetResult(handle_.get()), PQclear);
  if (result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) throw_failure(result.get(), sql);
  return result;
}

Texts Connection::finish_statement(const CallContext& context) {
  Texts rows;
  while (const Result result = next(context)) {
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      std::vector<std::string>& cells = rows.emplace_back();
      for (int column = 0; column < PQnfields(result.get()); ++column)
        cells.emplace_back(PQgetvalue(result.get(), row, column));
    }
  }
  return rows;
}

void Connection::finish_batch(const CallContext& context) {
  if (PQresultStatus(next(context).get()) != PGRES_PIPELINE_SYNC) throw connection_lost();
  is_awaited_ = false;
}

Texts Connection::ask(const std::string& sql, Values values, const CallContext& context) {
  queue(sql, values);
  send();
  Texts rows = finish_statement(context);
  finish_batch(context);
  return rows;
}

void Connection::copy_in(const std::string& sql, const Producer& produce,
                         const CallContext& context) {
  PGconn* connection = handle_.get();
  const auto insist = [&](const std::function<int()>& attempt) {
    int outcome = attempt();
    for (; outcome == 0 || PQflush(connection) > 0; outcome = outcome == 0 ? attempt() : outcome) {
      context.check();
      if (!await(CallContext::kPollInterval)) throw connection_lost();
    }
    if (outcome < 0) throw connection_lost();
  };
  // A pipeline cannot carry COPY.
  if (PQexitPipelineMode(connection) == 0 || PQsendQuery(connection, sql.c_str()) == 0)
    throw connection_lost();
  next(context);
  produce([&](std::string_view bytes) {
    context.check();
    insist([&] { return PQputCopyData(connection, bytes.data(), static_cast<int>(bytes.size())); });
  });
  insist([&] { return PQputCopyEnd(connection, nullptr); });
  finish_statement(context);
  PQenterPipelineMode(connection);
}

// Drops results, and says whether the last has come or none can.
bool Connection::drain(milliseconds patience) {
  const auto deadline = CallContext::Clock::now() + patience;
  while (is_awaited_ && PQstatus(handle_.get()) == CONNECTION_OK) {
    if (PQisBusy(handle_.get()) == 0) {
      const Result result(PQgetResult(handle_.get()), PQclear);
      is_awaited_ = PQresultStatus(result.get()) != PGRES_PIPELINE_SYNC;
    } else if (!await(milliseconds(1))) {
      break;
    }
    if (CallContext::Clock::now() >= deadline) return !is_awaited_;
  }
  return true;
}

// On a thread of its own, since it connects, and nothing can interrupt that.
void Connection::cancel() const {
  std::thread([request = std::shared_ptr<PGcancel>(PQgetCancel(handle_.get()), PQfreeCancel)] {
    std::array<char, 256> ignored{};
    if (request) PQcancel(request.get(), ignored.data(), ignored.size());
  }).detach();
}

Connection::Aftermath Connection::settle() {
  if (PQpipelineStatus(handle_.get()) == PQ_PIPELINE_OFF) return Aftermath::kSpoilt;
  const CallContext patience = CallContext().with_timeout(kStopSeconds);
  if (!drain(kFirstCancelDelay)) {
    // Repeated, since one that comes between two statements does nothing. One that comes late
    // could stop the connection's next query, so there is none.
    while (patience.seconds_left() > 0) {
      cancel();
      if (drain(kCancelInterval)) return Aftermath::kSpoilt;
    }
    return Aftermath::kStillRunning;
  }
  try {
    if (is_awaited_) return Aftermath::kSpoilt;
    if (PQtransactionStatus(handle_.get()) != PQTRANS_IDLE) ask("ROLLBACK", {}, patience);
    return Aftermath::kReusable;
  } catch (const Error&) {
    return Aftermath::kSpoilt;
  }
}

bool Connection::is_stale() const {
  pollfd watched{.fd = PQsocket(handle_.get()), .events = POLLIN};
  return watched.fd < 0 || poll(&watched, 1, 0) != 0;
}

int Connection::process_id() const {
  return PQbackendPID(handle_.get());
}

std::string Connection::reported(const char* setting) const {
  const char* value = PQparameterStatus(handle_.get(), setting);
  return value == nullptr ? "" : value;
}

}  // namespace assay::engine::postgres
