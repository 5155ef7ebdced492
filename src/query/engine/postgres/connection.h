#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <cstdint>
#include <functional>
#include "base/call_context.h"
#include "query/engine/postgres/address.h"

struct pg_conn;
struct pg_result;

namespace assay::engine::postgres {

using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;
using Texts = std::vector<std::vector<std::string>>;

// A value for $1, $2, ...: null for NULL.
using Values = std::span<const char* const>;

// libpq's connection, made to honour a CallContext. One thread at a time.
//
// Statements are queued, sent together, and answered in order. After any Error, call settle().
class Connection {
 public:
  Connection(const Address& address, const CallContext& context);

  enum class Typing : std::uint8_t { kInferred, kText };
  void queue(const std::string& sql, Values values = {}, Typing typing = Typing::kInferred);
  void send();

  // Makes the next statement's rows come one to a result, so that memory stays flat.
  void stream_rows();
  // The next result of the current statement, or null at its end. Throws for a failure.
  Result next(const CallContext& context, std::string_view sql = {});
  // All the rows of the current statement, with NULL as empty text.
  Texts finish_statement(const CallContext& context);
  // After the last statement that was sent.
  void finish_batch(const CallContext& context);

  // One statement of assay's own. Its names must be qualified with pg_catalog.
  Texts ask(const std::string& sql, Values values, const CallContext& context);
  // COPY ... FROM STDIN, with the data that `produce` passes to its argument.
  using Producer = std::function<void(const std::function<void(std::string_view)>&)>;
  void copy_in(const std::string& sql, const Producer& produce, const CallContext& context);

  enum class Aftermath : std::uint8_t { kReusable, kSpoilt, kStillRunning };
  // Ends whatever is still running, within a second.
  Aftermath settle();

  // Whether the server has closed it, or said that it will, while it lay unused.
  bool is_stale() const;
  std::string reported(const char* setting) const;
  int process_id() const;

 private:
  bool await(std::chrono::milliseconds patience);
  bool drain(std::chrono::milliseconds patience);
  void cancel() const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  bool is_awaited_ = false;
};

}  // namespace assay::engine::postgres
