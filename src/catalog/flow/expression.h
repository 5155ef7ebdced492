#pragma once

#include <string>
#include <vector>

#include "catalog/flow/tokens.h"

namespace assay::catalog::flow {

// What an expression reads.
struct Reads {
  std::vector<std::vector<std::string>> names;  // Each in its dotted parts.
  std::vector<Tokens> subqueries;
  std::vector<std::string> windows;
};

Reads reads_of(Tokens expression);

struct Aliased {
  Tokens expression;
  std::string name;  // Its alias, or the name of the column that it is, or empty.
};

Aliased split_alias(Tokens item);

}  // namespace assay::catalog::flow
