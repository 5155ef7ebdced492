#pragma once

#include <cstdint>
#include <string_view>

// The options of cube.js and cube.py.
namespace assay::semantic::project {

enum class Effect : std::uint8_t {
  kNone,       // It changes no row.
  kRewrite,    // It changes each query.
  kAdmission,  // It gives a caller their groups, or their right to query.
  kGuard,      // Its result only sorts Cube's caches, but it may throw to turn a caller away.
  kContext,    // It makes the security context.
  kDatabase,   // It connects to the database, which assay does by its own settings.
  kUnknown,    // It may change anything.
};

// Whether two names are one, in camel case or in snake case.
bool is_same_option(std::string_view a, std::string_view b);
bool is_known_option(std::string_view name);
Effect effect_of(std::string_view name);

}  // namespace assay::semantic::project
