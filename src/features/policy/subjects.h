#pragma once

#include <string>

#include "features/policy/document.h"
#include "query/policy/access.h"

namespace assay::policy {

// Those that a rule or a limit is for.
std::set<std::string> addressees(const Policy& policy);

// The part of a sign-in's claims that bears on `document`. It is all that subject_of() needs, and
// all that is remembered of a caller.
json::Object relevant_claims(const Document& document, const json::Object& claims,
                             const std::string& groups_claim);

// `claims` are from relevant_claims(), or empty when none are known. Throws NOT_ALLOWED for the
// holder of a JWT whose groups are not known, unless no rule depends on a group.
Subject subject_of(const Document& document, const Caller& caller, const json::Object& claims,
                   const std::string& groups_claim);

// Someone who has these names, and nothing of their own.
Subject subject_named(const Document& document, std::set<std::string> names);

std::vector<std::string> groups_of(const Subject& subject, const Document& document);
bool has_jwt(const Caller& caller);

}  // namespace assay::policy
