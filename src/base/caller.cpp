#include "base/caller.h"

#include <array>

#include "base/text.h"

namespace assay {
namespace {

constexpr auto kNames = std::to_array<std::string_view>({"viewer", "analyst", "admin"});

}  // namespace

std::string_view role_name(Role role) {
  return kNames.at(static_cast<std::size_t>(role));
}

std::optional<Role> role_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, to_lower(name));
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Role>(found - kNames.begin());
}

}  // namespace assay
