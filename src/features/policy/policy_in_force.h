#pragma once

#include <mutex>

#include "features/policy/claim_memory.h"
#include "features/policy/policy_file.h"
#include "query/policy/access.h"

namespace assay::policy {

// Rules that come from elsewhere than the file, and are for everyone. Never null, and thread-safe.
using RulesNow = std::function<std::shared_ptr<const std::vector<Rule>>(const CallContext&)>;

// The file's rules together with the further ones, as they bear on each caller. Thread-safe.
class PolicyInForce {
 public:
  struct Options {
    std::string groups_claim;
    bool are_links_open = false;
  };

  // `file` may be null, and `further_rules` empty.
  PolicyInForce(PolicyFile* file, RulesNow further_rules, Options options, store::Store& store);

  PolicyFile* file() const { return file_; }
  const std::string& groups_claim() const { return options_.groups_claim; }
  std::shared_ptr<const Document> document(const CallContext& context);
  // As AccessNow. Throws NOT_ALLOWED when it cannot be told which rules apply to the caller.
  std::shared_ptr<const Access> access(const CallContext& context);

  // Remembers the claims of a caller who has shown a JWT.
  void note(const Caller& caller);
  // The role in the last JWT that was noted for `caller`.
  std::optional<Role> last_role(const Caller& caller);

 private:
  struct Edition {
    std::shared_ptr<const Document> from_file;
    std::shared_ptr<const std::vector<Rule>> further_rules;
    Document whole;
    TtlCache<std::shared_ptr<const Access>> accesses{3600, 1024};
  };

  std::shared_ptr<Edition> edition(const CallContext& context);

  PolicyFile* file_;
  RulesNow further_rules_;
  Options options_;
  ClaimMemory memory_;
  const std::shared_ptr<const Access> unrestricted_ = std::make_shared<const Access>();
  std::mutex mutex_;
  std::shared_ptr<Edition> edition_ = std::make_shared<Edition>();
};

}  // namespace assay::policy
