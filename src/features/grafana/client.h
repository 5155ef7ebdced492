#pragma once

#include "base/http/address.h"
#include "base/json_record.h"

namespace assay::grafana {

// Grafana's HTTP API. Each call throws UNAVAILABLE, with no secret in it.
class Client {
 public:
  struct Answer {
    std::string error;  // Empty when the query ran.
    std::size_t rows = 0;
    std::vector<std::string> columns;
  };

  Client(const std::string& url, std::string token, CallContext context);

  // Grafana's {dashboard, meta} for that uid, or null when it has none.
  json::Record find(const std::string& uid);
  // Saves `model`, which must name the version that it replaces, if any. Throws GATE_UNMET if
  // Grafana now has another version.
  void save(const json::Object& model, const std::string& folder_uid);
  // Runs a panel's query over the last 365 days.
  Answer query(json::Object target);
  // The full URL of a path that Grafana returned.
  std::string url_of(std::string_view path) const;

 private:
  // Sends a request, as a GET when `body` is null. Any status but 200 and those `expected` is a
  // failure.
  std::pair<long, json::Record> exchange(const std::string& path, const json::Value& body,
                                         std::initializer_list<long> expected);

  http::Address address_;
  http::Connection connection_;
  std::string token_;
  CallContext context_;
};

}  // namespace assay::grafana
