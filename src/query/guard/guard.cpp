#include "query/guard/guard.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace assay::guard {

void check_size(std::string_view sql) {
  if (sql.size() <= kMaxSqlBytes) return;
  throw Error(ErrorCode::kTooLarge,
              fmt::format("The SQL is {} bytes long; the limit is {} ({}).", sql.size(),
                          kMaxSqlBytes, readable_size(kMaxSqlBytes)),
              "Pass a long list of values as an Array parameter in params.");
}

}  // namespace assay::guard
