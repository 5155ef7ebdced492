#pragma once

#include <memory>

#include "app/configuration.h"
#include "server/audit/audit_log.h"
#include "server/mcp/server.h"

namespace assay::app {

// Neither touches anything until it is first used.
std::unique_ptr<store::Store> open_store(const toolkit::Settings& settings);
std::unique_ptr<journal::Journal> open_journal(const toolkit::Settings& settings,
                                               store::Store& store);

// A running assay: the lower layers, with the modules of `configuration` opened on them. Making it
// connects to nothing, and starts nothing. A configuration serves one runtime, and must outlive it.
class Runtime {
 public:
  explicit Runtime(const Configuration& configuration);

  const toolkit::Services& services() const { return services_; }
  store::SourceIds& source_ids() { return source_ids_; }
  audit::AuditLog& audit_log() { return audit_log_; }
  const mcp::Server& server() const { return *server_; }

  // For a server: begins the modules' background work, which lasts as long as the result does.
  [[nodiscard]] toolkit::Scheduler start();
  // Waits for the background work that calls have left.
  void finish();

 private:
  std::vector<warehouse::Source> make_sources();
  std::vector<toolkit::Module*> offered_modules() const;
  void add_tools();
  mcp::Identity identity() const;

  // Each member may use those before it.
  const Configuration& configuration_;
  const toolkit::Settings& settings_;
  std::unique_ptr<store::Store> store_;
  store::SourceIds source_ids_;
  warehouse::Receipts receipts_;
  toolkit::Owner source_objects_;
  warehouse::Warehouse warehouse_;
  warehouse::Exports exports_;
  warehouse::Scratch scratch_;
  std::unique_ptr<journal::Journal> journal_;
  audit::AuditLog audit_log_;
  toolkit::Owner module_objects_;
  warehouse::Jobs jobs_;
  mcp::Registry registry_;
  mcp::Dispatcher dispatcher_;
  toolkit::Services services_;
  std::optional<mcp::Server> server_;
};

}  // namespace assay::app
