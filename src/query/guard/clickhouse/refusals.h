#pragma once

#include <string>

#include "base/error.h"

// The refusals that both the tokens and the tree can lead to.
namespace assay::guard::clickhouse {

inline Error write_refusal(const std::string& statement) {
  return {ErrorCode::kNotReadOnly, statement + " is not a read-only statement.",
          statement == "USE" ? "Pass the database argument, or write database.table."
                             : "Only SELECT, EXPLAIN, DESCRIBE and SHOW run here."};
}

inline Error settings_refusal() {
  return {ErrorCode::kNotAllowed, "A SETTINGS clause is not allowed.",
          "Remove it: the server's own settings and limits apply."};
}

inline Error format_refusal() {
  return {ErrorCode::kNotAllowed, "A FORMAT clause is not allowed.",
          "Remove it: rows always come back as JSON."};
}

}  // namespace assay::guard::clickhouse
