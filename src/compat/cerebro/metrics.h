#pragma once

#include <memory>

#include "server/http/routes/routes.h"
#include "server/telemetry/metrics.h"

namespace assay::compat::cerebro {

// The metrics under Cerebro's names and labels. Its labels name databases and tables, so scrape()
// has "withheld" in place of each such name.
class Metrics final : public telemetry::Metrics {
 public:
  explicit Metrics(std::string_view version);
  ~Metrics() override;

  void note_call(const mcp::CallRecord& record) override;
  void note_query(const telemetry::QueryRecord& record) override;
  std::string scrape() override;

  // Makes /metrics give the names to a request with an admin's bearer token. This object and `gate`
  // must outlive `routes`.
  void show_names_to_admins(std::vector<http::Route>& routes, http::RequestGate& gate);

 private:
  struct Families;
  std::unique_ptr<Families> named_;
  std::unique_ptr<Families> withheld_;
};

}  // namespace assay::compat::cerebro
