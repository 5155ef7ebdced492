#pragma once

#include <memory>
#include <string>

#include "engine/engine.h"
#include "guard/guard.h"
#include "sql/scope.h"
#include "warehouse/private_tables.h"

namespace assay::warehouse {

// A named database server, and the guard in front of it.
struct Source {
  std::string name;
  std::string address;  // For people. It holds no secret.
  bool is_listed = true;
  sql::Scope scope;
  std::unique_ptr<engine::Engine> engine;
  std::unique_ptr<guard::Guard> guard;
  // Empty when none can be. See keep_private().
  std::function<bool(const sql::TableName&, const Control&)> is_private;

  bool shows_cubes = false;  // Whether its engine lists them, whatever the scope.

  bool may_read(const sql::TableName& table, const Control& control) const;
  // `given`, or the default when that is empty. Throws NOT_ALLOWED outside the scope.
  std::string database(const std::string& given, const Control& control) const;
  // The same for a table, which may also be given as "database.table".
  sql::TableName table(const std::string& given_database, const std::string& given_table,
                       const Control& control) const;
};

}  // namespace assay::warehouse
