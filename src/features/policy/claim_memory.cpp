#include "features/policy/claim_memory.h"

#include "base/error.h"
#include "base/hash.h"

namespace assay::policy {
namespace {

std::string record_id(const Caller& caller) {
  return "claims_" + sha256(caller.id);
}

}  // namespace

json::Object ClaimMemory::load(const Caller& caller) const {
  const auto found = records_.find(record_id(caller), caller);
  return found ? found->body.value().as_object() : json::Object();
}

json::Object ClaimMemory::recall(const Caller& caller) {
  return known_.get(caller.id, [&] { return load(caller); });
}

void ClaimMemory::remember(const Caller& caller, json::Object claims) {
  claims["role"] = role_name(caller.role);
  if (recall(caller) == claims) return;
  const std::scoped_lock lock(writing_);
  const auto replace = [&] {
    return records_.change(record_id(caller), caller,
                           [&](const json::Record& /*earlier*/) { return claims; });
  };
  try {
    if (!replace()) records_.create(record_id(caller), claims, caller);
  } catch (const Error&) {
    // Another replica may have made the record meanwhile.
    if (!replace()) throw;
  }
  known_.keep(caller.id, std::move(claims));
}

}  // namespace assay::policy
