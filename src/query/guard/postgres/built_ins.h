#pragma once

#include <cstdint>
#include <string_view>

// What the guard knows of the things that come with PostgreSQL.
namespace assay::guard::postgres {

enum class Standing : std::uint8_t {
  kByVolatility,  // Harmless unless it is volatile.
  kHarmless,
  kDescribesCatalog,  // It tells of any schema's objects.
  kForbidden,         // Whatever its volatility says.
};

Standing standing_of(std::string_view function);

// Whether a function of a well-known extension is harmless, though it is not immutable.
bool is_harmless_extension_function(std::string_view function);

bool is_built_in_operator(std::string_view spelling);

// Whether the type is one such as regclass, whose values are the names of any schema's objects.
bool names_objects(std::string_view type);

bool is_public_setting(std::string_view name);

// Whether a table or view of the catalogs can show a password or a key.
bool holds_credentials(std::string_view relation);
bool holds_others_values(std::string_view relation);

}  // namespace assay::guard::postgres
