#pragma once

#include <map>

#include "query/engine/engine.h"
#include "query/engine/postgres/connection.h"

namespace assay::engine::postgres {

// A connection, with the settings that the guard and the decoder count on.
//
// Behind a pooler, which may pass the server's session on to others, they are set anew for each
// transaction. On a connection of its own they are set once.
class Session {
 public:
  Session(const Address& address, const CallContext& context);

  // Queues what opens a read-only transaction for `query`, and returns how many statements that is.
  // `settings` last as long as that transaction.
  int queue_start(const Query& query, const std::map<std::string, std::string>& settings,
                  const CallContext& context);

  bool is_at(const Address& address) const { return address.text() == address_; }

  Connection& connection() { return connection_; }
  // The fractional digits that the server's locale gives money.
  int money_scale() const { return money_scale_; }

  // libpq never gives back the buffer that one row needed.
  bool has_swollen = false;

 private:
  std::string time_limit(const CallContext& context) const;
  std::string settings_sql(bool is_local) const;

  std::string address_;
  Connection connection_;
  std::string search_path_;  // This and the next two are the account's own.
  std::string schema_;
  std::int64_t statement_milliseconds_ = 0;
  int money_scale_ = 2;
  bool can_watch_client_ = false;
  std::string lasting_time_limit_;  // Empty behind a pooler.
};

}  // namespace assay::engine::postgres
