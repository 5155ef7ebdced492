#pragma once

#include <string>
#include <vector>

#include "base/http/address.h"
#include "base/pool.h"
#include "features/hook/reply.h"
#include "query/warehouse/warehouse.h"
#include "server/mcp/interceptor.h"

namespace assay::hook {

struct Options {
  std::string url;
  std::string token;
  std::vector<std::string> headers;
  double seconds = 0;
};

// Asks the operator's HTTP service about each request, on connections that are kept open.
class Hook final : public mcp::Interceptor {
 public:
  Hook(Options options, const warehouse::Warehouse& warehouse);

  Permission ask(const Question& question, const CallContext& context) override;
  std::span<const std::string> headers() const override { return options_.headers; }

  // Throws UNAVAILABLE, with the whole cause, unless the hook gives a well-formed answer.
  void ping();

  const http::Address& address() const { return address_; }

 private:
  static constexpr std::size_t kMaxConnections = 64;

  // Both throw an Error whose message completes "The hook", and whose hint is for the operator.
  std::string post(std::string body, const CallContext& context);
  Caller routed(Caller caller, Routing routing) const;

  Options options_;
  http::Address address_;
  const warehouse::Warehouse& warehouse_;
  Pool<http::Connection> connections_{kMaxConnections};
};

}  // namespace assay::hook
