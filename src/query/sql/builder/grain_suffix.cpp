#include "query/sql/builder/grain_suffix.h"

namespace assay::sql::builder {

std::optional<GrainSuffix> split_grain_suffix(std::string_view name) {
  const std::size_t cut = name.rfind("__");
  if (cut == std::string_view::npos) return std::nullopt;
  const std::string_view suffix = name.substr(cut + 2);
  return GrainSuffix{name.substr(0, cut), suffix, grain_named(suffix)};
}

}  // namespace assay::sql::builder
