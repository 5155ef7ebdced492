#pragma once

#include <set>

#include "features/rollups/builder.h"

namespace assay::rollups {

// The rollups that the models declare, and which of them are due. Thread-safe.
class Rollups {
 public:
  using List = std::vector<std::shared_ptr<const Rollup>>;

  Rollups(const semantic::Runner& runner, Builder& builder, std::vector<Zone> zones)
      : runner_(runner), builder_(builder), zones_(std::move(zones)) {}

  Builder& builder() const { return builder_; }

  // Those of one model, which may be a caller's own.
  List of(const std::shared_ptr<const semantic::Loaded>& loaded);
  // Those that are built: of the models as the scheduler sees them.
  List all(const CallContext& context);
  // The sources' own accounts, as an empty name, and each role for which it has been built.
  static std::set<std::string> roles_of(const Rollup& rollup, std::span<const Build> builds);

  // Notes that a query could have used it. One without scheduled_refresh is built only then.
  void ask_for(const Rollup& rollup, const std::string& database_role);
  // Whether it is to be refreshed now. The next look comes in `pause` milliseconds.
  bool is_due(const Rollup& rollup, const std::string& database_role, std::int64_t pause,
              const CallContext& context);
  // Throws the rollup's fault, or the first failure.
  void refresh(const Rollup& rollup, const std::string& database_role, bool is_full,
               const CallContext& context);
  // Drops the builds that no rollup of `declared` has, once nobody has refreshed them for a week.
  void drop_unused(const List& declared, const CallContext& context);

 private:
  semantic::Models models(const CallContext& context) const;

  const semantic::Runner& runner_;
  Builder& builder_;
  std::vector<Zone> zones_;
  std::mutex mutex_;
  std::vector<std::pair<std::weak_ptr<const semantic::Loaded>, List>> designed_;
  std::set<std::pair<std::string, std::string>> asked_for_;  // Names, with database roles.
};

}  // namespace assay::rollups
