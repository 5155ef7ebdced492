#include "query/engine/embedded/instances.h"

namespace assay::engine::embedded {

void Instances::renew(std::shared_ptr<Instance>& instance, const LoadedTables& tables) {
  const auto may_read = [&](const auto& table) { return instance->may_read(table.second); };
  if (!instance || !instance->child().is_alive() || !std::ranges::all_of(tables, may_read))
    instance = start_();
}

std::shared_ptr<Instance> Instances::lease(const LoadedTables& tables, bool is_long,
                                           const CallContext& context) {
  const std::string caller = context.caller() == nullptr ? "" : context.caller()->id;
  const std::scoped_lock lock(mutex_);
  auto own = std::ranges::find_if(
      reserved_, [&](const Reserved& each) { return each.leases > 0 && each.caller == caller; });
  if (own == reserved_.end()) {
    // On stdio there is nobody else to keep apart from.
    if (!is_long || caller == Caller::local().id) {
      renew(common_, tables);
      return common_;
    }
    own = std::ranges::find(reserved_, 0, &Reserved::leases);
    if (own == reserved_.end()) own = reserved_.emplace(own);
    own->caller = caller;
  }
  renew(own->instance, tables);
  ++own->leases;
  return {own->instance.get(), [this, own, kept = own->instance](Instance*) { release(own); }};
}

void Instances::release(std::list<Reserved>::iterator reserved) {
  const std::scoped_lock lock(mutex_);
  if (--reserved->leases == 0 && std::ranges::count(reserved_, 0, &Reserved::leases) > 1)
    reserved_.erase(reserved);
}

std::shared_ptr<Instance> Instances::common() {
  const std::scoped_lock lock(mutex_);
  return common_;
}

}  // namespace assay::engine::embedded
