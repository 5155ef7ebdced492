#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "query/engine/pitfalls.h"
#include "query/warehouse/sandbox/snapshot.h"

namespace assay::warehouse {

// Follows the pitfalls of a sandbox's tables through one write. A `table` is as the write spells
// it.
class PitfallTracker {
 public:
  // Runs a SELECT as query_sandbox would, so it throws if that falls into a pitfall.
  using ColumnsOf = std::function<std::vector<engine::Column>(const std::string& select)>;

  PitfallTracker(const Snapshot& before, ColumnsOf columns_of);

  // The marked columns of `select`, or none if it names no table with a pitfall. It has the
  // pitfalls from before the write.
  std::vector<engine::Column> trace(std::string_view select) const;
  // The traced `columns` go to the columns `names` of `table`.
  void fill(std::string_view table, std::vector<engine::Column> columns,
            std::span<const std::string> names);
  // The columns `names` are about to get `values`, in the rows for which `condition` holds.
  void assign(std::string_view table, std::span<const std::string> names,
              std::span<const std::string> values, std::string_view condition);
  void empty(std::string_view table);
  void rename_column(std::string_view table, const std::string& from, const std::string& to);
  // For a write that moves whole tables or parts: each may get the rows of any other that it names.
  void share_among(std::string_view sql);

  // Gives the tables of `after` their pitfalls, for the columns that they now have.
  void settle(Snapshot& after, engine::embedded::TemporaryEngine& temporary,
              const CallContext& context) const;

 private:
  void add(const std::string& table, engine::Pitfall pitfall);

  std::map<std::string, std::vector<engine::Pitfall>> tables_;
  ColumnsOf columns_of_;
};

}  // namespace assay::warehouse
