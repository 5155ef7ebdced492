#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "query/warehouse/sandbox/snapshot.h"

namespace assay::warehouse {

// Follows which floats of a sandbox are amounts, through one write. Any statement can change how
// many digits they have, so a table's own values tell. It does nothing in a sandbox that was made
// without amounts, whose floats stay floats.
class AmountTracker {
 public:
  explicit AmountTracker(const Snapshot& before);

  bool is_active() const { return is_active_; }
  // For a statement on the tables as they were last looked at.
  std::vector<engine::Parameter> declarations() const;

  // Looks at the values of the tables that `sql` names.
  void measure(std::string_view sql, engine::embedded::TemporaryEngine& temporary,
               const CallContext& context);
  // `scales` is as engine::amount_scales() gives it. Returns whether they are new.
  bool note_view(const std::string& view, const json::Object& scales);

  void settle(Snapshot& after) const;

 private:
  bool is_active_ = false;
  std::map<std::string, json::Object> scales_;
};

}  // namespace assay::warehouse
