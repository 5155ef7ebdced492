#include "features/policy/policy_in_force.h"

#include <fmt/core.h>

#include "features/policy/subjects.h"

namespace assay::policy {

PolicyInForce::PolicyInForce(PolicyFile* file, RulesNow further_rules, Options options,
                             store::Store& store)
    : file_(file),
      further_rules_(std::move(further_rules)),
      options_(std::move(options)),
      memory_(store) {}

std::shared_ptr<PolicyInForce::Edition> PolicyInForce::edition(const CallContext& context) {
  auto from_file = file_ == nullptr ? nullptr : file_->current(context)->document;
  auto further = further_rules_ ? further_rules_(context) : nullptr;
  const std::scoped_lock lock(mutex_);
  if (edition_->from_file == from_file && edition_->further_rules == further) return edition_;
  auto next = std::make_shared<Edition>();
  if (from_file) next->whole = *from_file;
  if (further) std::ranges::copy(*further, std::back_inserter(next->whole.policy.rules));
  next->from_file = std::move(from_file);
  next->further_rules = std::move(further);
  return edition_ = std::move(next);
}

std::shared_ptr<const Document> PolicyInForce::document(const CallContext& context) {
  const std::shared_ptr<Edition> now = edition(context);
  return {now, &now->whole};
}

std::shared_ptr<const Access> PolicyInForce::access(const CallContext& context) {
  if (file_ == nullptr && !further_rules_) return unrestricted_;
  const std::shared_ptr<Edition> now = edition(context);
  const Document& whole = now->whole;
  const Caller* caller = context.caller();
  if (file_ == nullptr || caller == nullptr || caller->id.empty()) {
    // An admin without a name has the rules that all admins have.
    const bool is_admin = caller != nullptr && caller->role == Role::kAdmin;
    return now->accesses.get(is_admin ? "admin" : "", [&] {
      std::set<std::string> names;
      if (is_admin) names.emplace(role_name(Role::kAdmin));
      return std::make_shared<const Access>(whole.policy, subject_named(whole, std::move(names)));
    });
  }
  if (caller->has_link && options_.are_links_open) return unrestricted_;
  if (caller->id == Caller::kLinkReader) {
    // Anyone could be behind a link, so every rule holds.
    return now->accesses.get(caller->id, [&] {
      return std::make_shared<const Access>(whole.policy, Subject{addressees(whole.policy)});
    });
  }
  json::Object claims;
  if (caller->claims) {
    claims = relevant_claims(whole, *caller->claims, options_.groups_claim);
  } else if (has_jwt(*caller)) {
    claims = memory_.recall(*caller);
  }
  const std::string key =
      fmt::format("{} {} {}", role_name(caller->role), json::write(claims), caller->id);
  return now->accesses.get(key, [&] {
    return std::make_shared<const Access>(
        whole.policy, subject_of(whole, *caller, claims, options_.groups_claim));
  });
}

void PolicyInForce::note(const Caller& caller) {
  if (file_ == nullptr || !caller.claims || !has_jwt(caller)) return;
  memory_.remember(caller, relevant_claims(*file_->current({})->document, *caller.claims,
                                           options_.groups_claim));
}

std::optional<Role> PolicyInForce::last_role(const Caller& caller) {
  const json::Object known = memory_.recall(caller);
  return role_named(json::text_of(json::member(known, "role")));
}

}  // namespace assay::policy
