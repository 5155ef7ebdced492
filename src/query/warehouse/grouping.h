#pragma once

#include <functional>
#include <optional>

#include "query/groups/limit.h"
#include "query/warehouse/warehouse.h"

// min_group_size on the road to data. A statement that reads rows under that limit is replaced by
// one that leaves the small groups out, and by others that count them. So no value of a small group
// leaves the engine.
namespace assay::warehouse {

struct Grouping {
  // For a plain aggregate that assay wrote, or that an admin or an operator published.
  static std::shared_ptr<const Grouping> vetted();
  // For any other SQL that assay wrote. `write` may throw NOT_ALLOWED.
  static std::shared_ptr<const Grouping> written_by(
      std::function<groups::Statements(groups::Limit)> write);
  // For a caller's SQL whose rows go to a file, from which assay computes nothing.
  static std::shared_ptr<const Grouping> exported();

  groups::Limit limit;  // Only the warehouse sets its size.
  std::function<groups::Statements(groups::Limit)> write;
  bool is_exported = false;

  // Of an admitted query: its Statements::counts.
  std::vector<Admitted> counts;
  bool needs_every_group = false;
};

// The query to run in place of `query`, which is `request` as it was admitted. Nothing if
// no limit bears on what it reads. Throws NOT_ALLOWED for one that cannot be limited.
std::optional<Admitted> limit_groups(const Warehouse& warehouse, const QueryRequest& request,
                                     const Admitted& query, const CallContext& context,
                                     const std::function<Admitted(QueryRequest)>& admit);

// Whether min_group_size bears on the rows that an admitted query reads.
bool has_group_limit(const Admitted& query);
// Throws NOT_ALLOWED for a query under that limit, since a plan has estimates of its rows.
void check_plan_is_shown(const Admitted& query);
// Throws in place of `error`, with which a query under that limit failed, if that may quote a row.
void hide_failure(const Warehouse& warehouse, const Admitted& query, const Error& error);
// Counts a query's small groups, and warns `sink` of them. It must be the first warning, since
// later ones may not fit a reply. Only a reply or an export may lack groups. For any other use,
// such as a copy, this throws NOT_ALLOWED, since a total of the rest would pass for the whole.
void tell_of_small_groups(const Admitted& query, engine::RowSink& sink, bool is_reply);
// Whether a result lacks groups. A reply that has it must then hold no total of the same rows.
bool withholds_groups(const Receipt& receipt);
// Throws NOT_ALLOWED for such a result. `what` is what would be wrong, such as "a pie's shares".
void require_every_group(const Receipt& receipt, std::string_view what);
inline constexpr std::string_view kTotalsWithheld =
    "Totals are withheld too, since a small group could be worked out from them.";

// Records in each origin the limit under which the caller has read it.
void note_group_sizes(const Warehouse& warehouse, Origins& origins, const CallContext& context);
// A sentence, unless the rows were read under the caller's limit or a higher one.
std::optional<std::string> group_size_objection(const Source& source, const Origin& origin,
                                                const CallContext& context);
// `origins`, for judging what needs no earlier limit: names alone, or a cube, whose rows are
// counted whenever they are read.
Origins ignoring_group_size(Origins origins);

}  // namespace assay::warehouse
