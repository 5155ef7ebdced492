#pragma once

#include <memory>

#include "app/settings.h"
#include "audit/audit_log.h"
#include "mcp/server.h"
#include "warehouse/warehouse.h"

namespace assay::app {

// The parts of a running assay, wired together. Making one opens no file and starts nothing.
// Only commands hold it: each part is handed just the others that it needs.
struct Assembly {
  explicit Assembly(const Settings& settings);

  std::unique_ptr<store::Store> store;
  warehouse::Receipts receipts;
  warehouse::Warehouse warehouse;
  audit::AuditLog audit_log;
  mcp::Registry registry;
  mcp::Dispatcher dispatcher;
  mcp::Server server;
};

}  // namespace assay::app
