#pragma once

#include <map>
#include <memory>
#include <span>

#include "base/error.h"
#include "platform/store/store.h"

struct pg_conn;
struct pg_result;

namespace assay::store::postgres {

// A statement lost to one that ran at the same time. It changed nothing, and may be run again.
class Conflict : public Error {
 public:
  using Error::Error;
};

// One connection to the state's schema, for one thread at a time. Throws UNAVAILABLE.
class Connection {
 public:
  // With `checks_pooler`, it refuses one that shares a session among its clients.
  explicit Connection(const std::string& address, bool checks_pooler = false);

  // `blob`, where given, is one more parameter, of the type BYTEA.
  std::vector<Record> run(std::string_view sql, Parameters parameters = {},
                          std::optional<std::string_view> blob = {}) {
    return run_with(sql, parameters, blob);
  }
  std::vector<Record> run_with(std::string_view sql, std::span<const Parameter> parameters,
                               std::optional<std::string_view> blob = {});
  void run_script(const std::string& sql);
  // Whether commits wait for the disk from now on.
  void set_durable(bool is_durable);

  // Whether the connection is open, has no unread input, and is in no transaction.
  bool is_ready() const;

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  struct Bare {};

  Connection(const std::string& address, Bare /*unused*/);
  std::string backend_after(const std::string& script);
  void refuse_shared_sessions(const std::string& address);
  const std::string& prepare(std::string_view sql, std::span<const unsigned> types);
  Result finish(int was_sent);
  Error failure(const char* cause) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  std::map<std::string, std::string, std::less<>> statements_;  // Prepared names, by SQL.
  bool is_durable_ = true;
};

}  // namespace assay::store::postgres
