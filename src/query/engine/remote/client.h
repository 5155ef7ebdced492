#pragma once

#include <string>
#include <vector>

#include "base/pool.h"
#include "query/engine/engine.h"
#include "query/engine/remote/endpoint.h"
#include "query/engine/remote/query_killer.h"
#include "query/engine/scan_meter.h"

namespace assay::engine::remote {

using Settings = std::vector<Parameter>;

// The server refused one of the settings that were sent.
class SettingRefused : public Error {
 public:
  using Error::Error;
};

// The time limit passed while a query was with the server, and nothing came back.
class Silence : public Error {
 public:
  using Error::Error;
};

// For a server that is slow to take a connection, or to answer a trivial query.
Error not_answering(const http::Server& server);

// How much one statement reads, as far as the server tells.
struct ScanWatch {
  ScanMeter meter;
  bool has_setting = false;  // The server was given the meter's limit.
  bool may_ask = false;      // The account can see the progress of its queries.
  bool is_final = false;     // The server has told all that the statement read.
};

// Statements over ClickHouse's HTTP interface, on pooled connections. Thread-safe.
class Client {
 public:
  Client(Endpoint endpoint, std::size_t max_connections)
      : endpoint_(std::move(endpoint)), pool_(max_connections) {}

  const Endpoint& endpoint() const { return endpoint_; }

  // Each has an id of its own, by which it is killed if it is given up on.
  // With `upload`, the statement is an INSERT and that file is its data.
  void run(const Query& query, const Settings& settings, RowSink& sink, const CallContext& context,
           const fs::path& upload = {}, ScanWatch* watch = nullptr);

 private:
  http::Request compose(const Query& query, const Settings& settings, std::string_view id,
                        const CallContext& context) const;
  void read(http::Connection& connection, const Query& query, RowSink& sink,
            const CallContext& context, ScanWatch* watch = nullptr) const;
  CallContext watching(const std::string& id, ScanWatch& watch, const CallContext& context);
  bool stop(http::Connection& connection, const std::string& id, const CallContext& context);
  Kill kill(const std::string& id, const CallContext& context) const;

  Endpoint endpoint_;
  std::string address_ = endpoint_.describe();
  Pool<http::Connection> pool_;
  QueryKiller killer_{std::bind_front(&Client::kill, this)};
};

}  // namespace assay::engine::remote
