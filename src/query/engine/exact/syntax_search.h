#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "query/engine/exact/operations.h"

namespace assay::engine::exact {

// Nothing for a definition in a form that the parser does not know.
std::optional<Syntax> try_parse(std::string_view select);

// Whether `node`, or any node inside it, is wanted.
bool has_node(const Syntax& node, const std::function<bool(const Syntax&)>& is_wanted);
// Whether `node` holds a name whose last part is `name`.
bool has_name(const Syntax& node, std::string_view name);
bool has_keyword(const Syntax& node, std::string_view word);

// Whether `node` holds an operation that can give a wrong value, given the wrong types.
bool has_arithmetic(const Syntax& node);
// As has_arithmetic(), or it has a grouped min or max, which can be wrong for one type alone.
bool needs_types(const Syntax& node);

// Each * and COLUMNS() of one SELECT, apart from count(*).
std::vector<const Syntax*> stars_of(const Syntax& select);

// The clause of a call's OVER. Null if it has none.
const Syntax* window_of(const Syntax& call);

}  // namespace assay::engine::exact
