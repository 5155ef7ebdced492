#pragma once

#include <memory>
#include <optional>
#include <string>

#include "query/engine/engine.h"
#include "query/guard/guard.h"
#include "query/sql/scope.h"
#include "query/warehouse/origin.h"
#include "query/warehouse/private_tables.h"
#include "query/warehouse/query_queue.h"

namespace assay::policy {
class Enforcer;  // query/policy/enforcer.h defines it.
}  // namespace assay::policy

namespace assay::warehouse {

// A named database server, and the guard in front of it.
struct Source {
  std::string name;
  std::string address;  // For people. It holds no secret.
  bool is_listed = true;
  sql::Scope scope;
  std::unique_ptr<engine::Engine> engine;
  std::unique_ptr<guard::Guard> guard;
  // Whether a table is private. Empty when none can be. See keep_private().
  std::function<bool(const sql::TableName&, const CallContext&)> is_private;
  // What a policy lets each caller see of it. Null for a source that is itself a copy.
  std::shared_ptr<const policy::Enforcer> policy;

  bool shows_cubes = false;            // Whether its engine lists them, whatever the scope.
  std::unique_ptr<QueryQueue> queue;   // Null when only one caller can reach it.
  std::optional<Origins> copied_from;  // Of a source that is itself a copy, as a sandbox is.
  // Waits for a server that idles to wake. Empty for one that does not.
  std::function<void(const CallContext&)> wake;

  // Only a server has grants and views of its own.
  bool is_server() const { return !address.empty(); }
  bool may_read(const sql::TableName& table, const CallContext& context) const;
  // `given`, or the default when that is empty. Throws NOT_ALLOWED outside the scope.
  std::string database(const std::string& given, const CallContext& context) const;
  // Resolves a table's name, which may also be given as "database.table". Throws as database()
  // does.
  sql::TableName table(const std::string& given_database, const std::string& given_table,
                       const CallContext& context) const;
};

}  // namespace assay::warehouse
