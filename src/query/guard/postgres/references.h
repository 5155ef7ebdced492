#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "query/guard/guard.h"

namespace assay::guard::postgres {

// A function or operator, as a statement names it.
struct Routine {
  enum class Use : std::uint8_t {
    kCall,
    kOperator,
    // `x.name` calls name(x) where x has no such field.
    kFieldOfRow,
    kFieldOfAnything,
  };

  Use use = Use::kCall;
  std::string schema;  // Empty when the SQL left it out.
  std::string name;

  auto operator<=>(const Routine&) const = default;
};

// All that a statement names. It depends on the text alone.
struct ReferencedObjects {
  struct Table {
    sql::TableName name;
    std::size_t offset = 0;  // Where the text names it.
  };

  StatementKind kind = StatementKind::kSelect;
  bool has_limit = false;
  std::vector<Table> tables;
  std::set<Routine> routines;
  std::set<sql::TableName> types;
};

// Throws for anything but one statement that only reads.
ReferencedObjects read_statement(std::string_view sql);

}  // namespace assay::guard::postgres
