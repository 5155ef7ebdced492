#include "features/policy/security_context.h"

#include "base/caller_id.h"
#include "base/text.h"
#include "features/policy/names.h"
#include "features/policy/subjects.h"

namespace assay::policy {
namespace {

json::Object lasting_claims(const json::Object& claims, const std::string& claims_namespace) {
  const json::Object* within = json::member(claims, claims_namespace).if_object();
  json::Object values = claims_namespace.empty() ? claims
                        : within != nullptr      ? *within
                                                 : json::Object();
  // These differ between one person's tokens.
  for (const char* name : {"iat", "exp", "nbf", "jti"}) values.erase(name);
  if (json::member(values, "email_verified") == false) values.erase("email");
  return values;
}

// Null if the attribute is not of that type.
json::Value typed(const json::Value& attribute, std::string_view type) {
  const std::string_view text = json::text_of(attribute);
  if (type == "boolean")
    return is_one_of(text, {"true", "false"}) ? json::Value(text == "true") : nullptr;
  if (type != "number") return attribute;
  if (const auto whole = parse_number<std::int64_t>(text)) return *whole;
  const auto number = parse_number<double>(text);
  return number ? json::Value(*number) : nullptr;
}

}  // namespace

std::optional<SecurityContext> security_context_of(PolicyInForce& in_force,
                                                   const CallContext& context,
                                                   const std::string& claims_namespace) {
  const Caller& caller = *context.caller();
  if (has_jwt(caller) && !caller.claims) return std::nullopt;
  const auto document = in_force.document(context);
  const json::Object claims = caller.claims ? *caller.claims : json::Object();
  const Subject subject =
      subject_of(*document, caller, relevant_claims(*document, claims, in_force.groups_claim()),
                 in_force.groups_claim());

  SecurityContext made{lasting_claims(claims, claims_namespace)};
  for (const auto& [name, type] : document->context_types) {
    json::Value value = typed(json::member(subject.attributes, name), type);
    // A claim within the namespace is no attribute, and stays.
    if (!value.is_null() || claims_namespace.empty()) made.values.erase(name);
    if (!value.is_null()) made.values[name] = std::move(value);
  }
  for (std::string_view name : subject.names) {
    if (consume(name, kClaimPrefix) || document->policy.groups.contains(std::string(name)))
      made.names.emplace(name);
  }
  made.values.insert({{"groups", json::Array(made.names.begin(), made.names.end())},
                      {"role", role_name(caller.role)}});
  made.names.emplace(role_name(caller.role));
  for (const std::string_view name : {kCallerAttribute, kCallerNameAttribute})
    made.values.erase(name);
  if (!caller.id.empty() && name_of_caller(caller.id) != kGuests) {
    const std::string own = caller_name(caller.id);
    made.values.insert(
        {{kCallerAttribute, own}, {kCallerNameAttribute, own.substr(own.find(':') + 1)}});
  }
  return made;
}

}  // namespace assay::policy
