#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace assay {

struct Routing;  // base/routing.h defines it.

// Each role may do all that the ones before it may.
enum class Role : std::uint8_t { kViewer, kAnalyst, kAdmin };

std::string_view role_name(Role role);
// The role of that name, in any letter case.
std::optional<Role> role_named(std::string_view name);

// Who is asking. Stored state belongs to an id.
struct Caller {
  std::string id;
  Role role = Role::kViewer;
  bool authenticated = false;  // Whether a credential was presented.
  std::string database_role;   // Empty for the sources' own accounts.
  std::string label;  // The person whom the client names. It is unproven, so it grants nothing.
  // Of the JWT or the sign-in that proved who is asking. Null when this request showed none.
  std::shared_ptr<const json::Object> claims;
  std::shared_ptr<const json::Object> headers;  // Those of the request that the hook is told of.
  std::shared_ptr<const Routing> routing;       // What the hook chose for this request, or null.
  // Whether they open another's link. Its id is kLinkReader if they have not signed in.
  bool has_link = false;

  static constexpr std::string_view kLinkReader = "link";

  // The one lasting identity behind stdio and the command line.
  static Caller local(std::string label = {}) {
    return {.id = "local", .role = Role::kAdmin, .label = std::move(label)};
  }
};

}  // namespace assay
