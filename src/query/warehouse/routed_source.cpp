#include "query/warehouse/routed_source.h"

#include <fmt/core.h>

#include "base/routing.h"
#include "base/text.h"
#include "query/warehouse/inputs.h"

namespace assay::warehouse {
namespace {

std::string only_source(const CallContext& context) {
  const auto routing = routing_of(context);
  return routing ? routing->source : "";
}

}  // namespace

std::string routed_source(const std::string& given, const CallContext& context) {
  if (given.empty()) return only_source(context);
  if (is_routed_away(given, context) && !equals_ignoring_case(given, kJoiningSource))
    throw routed_away(given, context);
  return given;
}

const Source& Warehouse::source(const std::string& name, const CallContext& context) const {
  return source(routed_source(name, context));
}

bool is_routed_away(const std::string& name, const CallContext& context) {
  const std::string only = only_source(context);
  return !only.empty() && !equals_ignoring_case(name, only);
}

Error routed_away(const std::string& name, const CallContext& context) {
  return {ErrorCode::kNotAllowed,
          fmt::format("You may read only the source {}, and not {}.", only_source(context),
                      abbreviate(name)),
          "Leave source out."};
}

bool is_listed_for(const Source& source, const CallContext& context) {
  const std::string only = only_source(context);
  return only.empty() ? source.is_listed : source.name == only;
}

CallContext routed_as_rows(std::span<const Origin> origins, const CallContext& context) {
  const Caller* caller = context.caller();
  if (caller == nullptr || !caller->routing || !caller->routing->is_of_rows) return context;
  // A role that their account has now speaks for itself, unless the hook had routed them.
  const auto found = std::ranges::find_if(origins, [&](const Origin& origin) {
    return is_routing_key(origin.database_role) ||
           (caller->database_role.empty() && !origin.database_role.empty());
  });
  if (found == origins.end()) return context;
  Caller reader = *caller;
  reader.database_role = found->database_role;
  reader.routing = routing_of(context.on_behalf_of(Caller{.database_role = reader.database_role}));
  return context.on_behalf_of(reader);
}

bool have_callers_routing(std::span<const Origin> origins, const CallContext& context) {
  const std::string& own = context.database_role();
  return std::ranges::all_of(origins, [&](const Origin& origin) {
    if (context.caller() == nullptr) {
      routing_of(context.on_behalf_of(Caller{.database_role = origin.database_role}));
      return true;
    }
    if (is_routing_key(origin.database_role)) return origin.database_role == own;
    // An origin without a statement only names tables, and says nothing of who read them.
    return !is_routing_key(own) || (origin.sql.empty() && !is_routed_away(origin.source, context));
  });
}

}  // namespace assay::warehouse
