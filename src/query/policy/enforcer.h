#pragma once

#include <memory>
#include <optional>

#include "query/engine/engine.h"
#include "query/policy/access.h"

namespace assay::policy {

// Tells what the policy lets a caller see of one source. The source's guard and engine already
// enforce it. This is for what keeps rows or names, and for explaining. Thread-safe.
class Enforcer {
 public:
  virtual ~Enforcer() = default;

  virtual std::shared_ptr<const Access> access(const CallContext& context) const = 0;
  // The table's own rules, and those of each table that it is a part of, as a partition or a
  // month's file is. Throws NOT_ALLOWED, with the reason, for a table that is denied, or that gets
  // rows from a governed one while no rule names it.
  virtual TableView view(const Access& access, const sql::TableName& table,
                         const CallContext& context) const = 0;
  // What the subqueries of the table's row conditions find now. Throws as view() does.
  virtual std::set<std::string> effects(const Access& access, const sql::TableName& table,
                                        const CallContext& context) const = 0;
  // The source's engine, without the policy. Nothing from it may reach a caller.
  virtual engine::Engine& ungoverned() const = 0;
};

}  // namespace assay::policy
