#pragma once

#include <memory>

#include "query/engine/engine.h"
#include "query/engine/remote/endpoint.h"
#include "query/sql/scope.h"

namespace assay::engine::remote {

struct Options {
  Endpoint endpoint;
  sql::Scope scope;
  std::size_t max_connections = 16;
  std::int64_t memory_bytes = 0;  // For one query, where the account may set that.
  bool allows_writes = false;     // For queries that are marked may_write.
  // Whether outer joins and far dates give what the server's own settings say, without remark.
  bool keeps_server_answers = false;
};

// An idle ClickHouse Cloud service holds its first request until it is awake, which can take longer
// than a query may. The result waits for that, and is empty for any other server. `engine` must
// outlive it.
std::function<void(const CallContext&)> make_waker(Engine& engine, const Endpoint& endpoint);

// A ClickHouse server or cluster, over HTTP(S). Nothing connects until it is needed.
std::unique_ptr<Engine> make_engine(Options options);

}  // namespace assay::engine::remote
