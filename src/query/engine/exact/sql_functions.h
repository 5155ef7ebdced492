#pragma once

#include <map>
#include <string>

#include "query/engine/clickhouse/user_functions.h"
#include "query/engine/exact/operations.h"

namespace assay::engine::exact {

// Functions by name, each as "SELECT <lambda>".
using Lambdas = std::map<std::string, std::string>;

// The SQL functions that `statement` uses, and those that they use. A program is none.
Lambdas find_lambdas(const Syntax& statement, clickhouse::UserFunctions& functions,
                     const CallContext& context);

// The name as it is written, for a call in the form name(...). Empty for an operator.
std::string function_name(const Syntax& node);
// The child of `node` that may name a function, as in arrayMap(f, a) or APPLY(f). Null if none may.
const Syntax* passed_function(const Syntax& node);

}  // namespace assay::engine::exact
