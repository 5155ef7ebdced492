#pragma once

#include "features/catalog/flow/syntax.h"

namespace assay::catalog::flow {

using Dialect = Syntax;
inline Syntax dialect_named(std::string_view name) {
  return syntax_named(name);
}

}  // namespace assay::catalog::flow
