#pragma once

#include <string>
#include <vector>

#include "features/catalog/flow/syntax.h"
#include "features/catalog/flow/tokens.h"

namespace assay::catalog::flow {

// What an expression reads.
struct Reads {
  std::vector<std::vector<std::string>> names;  // Each in its dotted parts.
  std::vector<Tokens> subqueries;
  std::vector<std::string> windows;
};

// Throws untraceable() for a word that it does not know the part of.
Reads reads_of(Tokens expression, Syntax syntax);

struct Aliased {
  Tokens expression;
  std::string name;  // Its alias, or the name of the column that it is, or empty.
};

Aliased split_alias(Tokens item);

}  // namespace assay::catalog::flow
