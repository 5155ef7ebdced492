#pragma once

#include "query/warehouse/saved_queries.h"
#include "toolkit/module.h"

namespace assay::sql_tools {

// SQL and its results: queries, listings, exports, saved queries, scratch tables and sandboxes.
class Module final : public toolkit::Module {
 public:
  config::Settings settings() override;
  void open() override;
  void add_tools(mcp::Registry& registry) override;
  void add_routes(const toolkit::Routes& routes) override;

  warehouse::SavedQueries& saved_queries() const { return *saved_queries_; }

 private:
  double max_sandbox_gb_ = 0;
  warehouse::SavedQueries* saved_queries_ = nullptr;
};

}  // namespace assay::sql_tools
