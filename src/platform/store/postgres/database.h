#pragma once

#include <atomic>
#include <functional>

#include "base/pool.h"
#include "platform/store/postgres/connection.h"

namespace assay::store::postgres {

// The state's schema, migrated on first use, and the connections to it. Thread-safe.
class Database {
 public:
  Database(std::string address, std::span<const std::string_view> migrations,
           std::size_t connections)
      : address_(std::move(address)), migrations_(migrations), pool_(connections) {}

  const std::string& address() const { return address_; }

  // Runs `work` again while it meets a Conflict. A transaction that it leaves open is undone.
  void use(const std::function<void(Connection&)>& work);
  std::vector<Record> run(std::string_view sql, Parameters parameters, bool is_durable = false);

  // The store's format. Throws UNAVAILABLE for one that this program does not know.
  int version(Connection& connection) const;

 private:
  void migrate(Connection& connection) const;

  std::string address_;
  std::span<const std::string_view> migrations_;
  Pool<Connection> pool_;
  std::atomic<bool> has_connected_ = false;
};

}  // namespace assay::store::postgres
