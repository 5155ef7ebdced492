#include "query/files/table_copy.h"

#include <fmt/core.h>

#include "base/text.h"

namespace assay::files {

std::string ColumnNamer::next(std::string_view written) {
  std::string base = compose_accents(trim(written));
  if (base.empty()) base = fmt::format("column_{}", taken_.size() + 1);
  std::string name = base;
  for (int copy = 2; !taken_.insert(name).second; ++copy) name = fmt::format("{}_{}", base, copy);
  return name;
}

}  // namespace assay::files
