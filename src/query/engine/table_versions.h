#pragma once

#include <optional>
#include <span>
#include <string>

#include "query/sql/names.h"

namespace assay::engine {

// For an engine that can tell, without a query, whether its tables have changed. Thread-safe.
class TableVersions {
 public:
  virtual ~TableVersions() = default;

  // Text that differs whenever the columns of one of `tables` may. Nothing when it cannot tell.
  virtual std::optional<std::string> version_of(std::span<const sql::TableName> tables) = 0;
};

}  // namespace assay::engine
