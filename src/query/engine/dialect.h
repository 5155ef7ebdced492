#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/json.h"
#include "query/sql/dialect.h"

// What the engines' dialects share in binding values.
namespace assay::engine {

using sql::BoundSql;
using sql::Dialect;
using sql::Parameter;
using sql::Placeholder;

// Checks that `values` has one for each placeholder, and no others. Throws INVALID_ARGUMENT.
void match_values(std::span<const Placeholder> placeholders, const json::Object& values);
// `sql` with each of its `placeholders` replaced by what `spell` gives for it.
std::string replace_placeholders(std::string_view sql, std::span<const Placeholder> placeholders,
                                 const std::function<std::string(const Placeholder&)>& spell);

// Says that a value is not what its placeholder's type must be, as `cause` words it.
Error bad_value(const Placeholder& placeholder, const Error& cause);

}  // namespace assay::engine
