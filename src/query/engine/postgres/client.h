#pragma once

#include "base/pool.h"
#include "query/engine/engine.h"
#include "query/engine/postgres/session.h"
#include "query/engine/postgres/type.h"
#include "query/engine/postgres/zone_names.h"

namespace assay::engine::postgres {

// Statements on pooled connections, each in a read-only transaction of its own. Thread-safe.
class Client {
 public:
  Client(Address address, std::size_t max_connections)
      : address_(std::move(address)), pool_(max_connections) {}

  const Address& address() const { return address_; }

  void run(const Query& query, RowSink& sink, const CallContext& context);

 private:
  using Lease = Pool<Session>::Lease;

  void fill(Lease& lease, const CallContext& context) const;
  static bool settle(Lease& lease);
  void attempt(Lease& lease, const Query& query, Connection::Typing typing, RowSink& sink,
               bool& has_begun, const CallContext& context);
  bool read_rows(Session& session, const Query& query, RowSink& sink, bool& has_begun,
                 const CallContext& context);
  std::shared_ptr<const Type> type_of(std::uint32_t id, const CallContext& context);

  Address address_;
  Pool<Session> pool_;
  TypeCatalog types_;
  ZoneNames zones_;
};

}  // namespace assay::engine::postgres
