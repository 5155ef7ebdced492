#include "features/policy/subjects.h"

#include "base/caller_id.h"
#include "base/error.h"
#include "base/text.h"
#include "features/policy/names.h"
#include "server/auth/accounts.h"
#include "server/auth/claims.h"
#include "server/auth/provider.h"

namespace assay::policy {
namespace {

using Values = std::vector<std::string>;

// A claim's one value or several, as a list of texts. Null for a claim of any other form.
json::Value claimed_texts(const json::Value& claim) {
  if (claim.is_null()) return nullptr;
  json::Array texts;
  for (const json::Value& item : claim.is_array() ? claim.get_array() : json::Array(1, claim)) {
    if (!item.is_primitive() || item.is_null()) return nullptr;
    texts.emplace_back(item.is_string() ? std::string(json::text_of(item)) : json::write(item));
  }
  return texts;
}

// Providers leave the claim out for someone who is in no group. But so does Entra ID for someone in
// too many, and then says so in `_claim_names` or `hasgroups`.
json::Value claimed_groups(const json::Object& claims, const std::string& name) {
  const json::Value& listed = auth::find_claim(claims, name);
  if (!listed.is_null()) return claimed_texts(listed);
  const bool is_left_out = !json::member(json::member(claims, "_claim_names"), name).is_null() ||
                           (name == "groups" && claims.contains("hasgroups"));
  return is_left_out ? json::Value() : json::Value(json::Array());
}

const std::string& claim_of(const Document& document, const std::string& attribute) {
  const auto named = document.claims.find(attribute);
  return named == document.claims.end() ? attribute : named->second;
}

Values values_in(const json::Value& texts) {
  Values values;
  for (const json::Value& text : texts.as_array()) values.emplace_back(json::text_of(text));
  return values;
}

bool depends_on_groups(const Document& document) {
  const auto is_group = [&](const std::string& name) {
    return name.starts_with(kClaimPrefix) || document.policy.groups.contains(name);
  };
  const auto is_for_group = [&](const auto& rule) {
    return std::ranges::any_of(rule.to, is_group);
  };
  return std::ranges::any_of(document.policy.rules, is_for_group) ||
         std::ranges::any_of(document.policy.limits, is_for_group) ||
         std::ranges::any_of(document.attributes,
                             [&](const auto& holder) { return is_group(holder.first); });
}

Error unknown_groups(const Caller& caller, bool was_seen, const std::string& groups_claim) {
  const std::string start =
      "The policy depends on groups, and those of " + caller_name(caller.id) + " are not known";
  if (!was_seen)
    return {ErrorCode::kNotAllowed, start + ".", "They become known at that caller's next call."};
  return {ErrorCode::kNotAllowed,
          start + ": the token does not list them in its claim " + groups_claim + ".",
          "A provider leaves out a list that is too long. Have it send only the groups that are "
          "assigned to this application."};
}

void join_groups(const Policy& policy, std::set<std::string>& names) {
  const auto is_own = [&](const std::string& name) {
    return name == kEveryone || names.contains(name);
  };
  for (bool has_joined = true; std::exchange(has_joined, false);) {
    for (const auto& [group, members] : policy.groups) {
      if (!names.contains(group) &&
          (is_own(std::string(kClaimPrefix) + group) || std::ranges::any_of(members, is_own)))
        has_joined = names.insert(group).second;
    }
  }
}

// Nothing when none of `holders` has the attribute.
std::optional<Values> values_of(const Document& document, const std::set<std::string>& holders,
                                const std::string& attribute) {
  std::optional<Values> all;
  for (const auto& [holder, attributes] : document.attributes) {
    const auto found = attributes.find(attribute);
    if (found == attributes.end() || !holders.contains(holder)) continue;
    if (!all) all.emplace();
    all->insert(all->end(), found->second.begin(), found->second.end());
  }
  return all;
}

// Where one value is wanted, several are as good as none, which refuses the table.
void set_attribute(Subject& subject, const std::string& name, bool is_list, Values values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (is_list) {
    subject.attributes[name] = json::strings(values);
  } else if (values.size() == 1) {
    subject.attributes[name] = values.front();
  }
}

// `id` is empty for someone who has no name of their own.
void add_attributes(Subject& subject, const Document& document, const std::string& id,
                    const json::Value& claimed) {
  const std::string own = caller_name(id);
  for (const auto& [name, is_list] : document.is_list) {
    std::optional<Values> values;
    if (is_one_of(name, {kCallerAttribute, kCallerNameAttribute})) {
      if (!id.empty() && name_of_caller(id) != kGuests)
        values = Values{name == kCallerAttribute ? own : own.substr(own.find(':') + 1)};
    } else {
      values = values_of(document, {name_of_caller(id)}, name);
      if (!values) values = values_of(document, subject.names, name);
      const json::Value& claim = json::member(claimed, claim_of(document, name));
      if (!values && claim.is_array()) values = values_in(claim);
      if (!values) values = values_of(document, {std::string(kEveryone)}, name);
    }
    if (values) set_attribute(subject, name, is_list, std::move(*values));
  }
}

}  // namespace

std::vector<std::string> groups_of(const Subject& subject, const Document& document) {
  std::vector<std::string> groups;
  std::ranges::copy_if(subject.names, std::back_inserter(groups), [&](const std::string& name) {
    return document.policy.groups.contains(name);
  });
  return groups;
}

bool has_jwt(const Caller& caller) {
  return caller.id.starts_with(auth::kProviderPrefix);
}

json::Object relevant_claims(const Document& document, const json::Object& claims,
                             const std::string& groups_claim) {
  json::Object values;
  for (const auto& attribute : document.is_list) {
    const std::string& name = claim_of(document, attribute.first);
    if (name != "email" || json::member(claims, "email_verified") != false)
      values[name] = claimed_texts(auth::find_claim(claims, name));
  }
  return {{"groups_claim", groups_claim},
          {"groups", claimed_groups(claims, groups_claim)},
          {"values", std::move(values)}};
}

Subject subject_of(const Document& document, const Caller& caller, const json::Object& claims,
                   const std::string& groups_claim) {
  Subject subject{.names = {std::string(role_name(caller.role))}};
  // The id of assay's own work, such as "scheduler", must not pass for a group of that name.
  if (std::string own = name_of_caller(caller.id); is_built_in_name(own))
    subject.names.insert(std::move(own));
  const bool was_seen = json::text_of(json::member(claims, "groups_claim")) == groups_claim;
  if (const json::Value& groups = json::member(claims, "groups"); was_seen && groups.is_array()) {
    for (const std::string& group : values_in(groups))
      subject.names.insert(std::string(kClaimPrefix) + auth::plain_name(group));
  } else if (has_jwt(caller) && depends_on_groups(document)) {
    throw unknown_groups(caller, was_seen, groups_claim);
  }
  join_groups(document.policy, subject.names);
  add_attributes(subject, document, caller.id, json::member(claims, "values"));
  return subject;
}

std::set<std::string> addressees(const Policy& policy) {
  std::set<std::string> names;
  for (const Rule& rule : policy.rules) names.insert(rule.to.begin(), rule.to.end());
  for (const LimitRule& rule : policy.limits) names.insert(rule.to.begin(), rule.to.end());
  return names;
}

Subject subject_named(const Document& document, std::set<std::string> names) {
  Subject subject{.names = std::move(names)};
  join_groups(document.policy, subject.names);
  add_attributes(subject, document, "", json::Value());
  return subject;
}

}  // namespace assay::policy
