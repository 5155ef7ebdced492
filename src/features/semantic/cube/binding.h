#pragma once

#include "features/semantic/plan/conditions.h"
#include "features/semantic/plan/planner.h"
#include "features/semantic/query.h"

namespace assay::semantic::cube {

// A query with its names looked up. It points into the model and the query.
struct Binding {
  struct Group {
    const Member* member = nullptr;
    std::string grain;

    std::string name() const { return grain.empty() ? member->name : member->name + "." + grain; }
    bool operator==(const Group&) const = default;
  };
  struct Period {
    const Member* member = nullptr;
    Span span;
    bool is_filter = false;  // Whether the caller wrote it as one.
  };

  // Throws a Rejection with every fault that shows without joining.
  static Binding of(const Model& model, const Query& query, Planner& planner, Faults& faults);

  std::vector<const Member*> metrics;
  std::vector<Group> groups;
  std::vector<Group> joined;  // As in Query.
  std::vector<const Member*> segments;
  std::vector<const Member*> imposed_segments;  // As in Query.
  SortedFilters filters;
  std::map<const Filter*, const Member*> tested;
  std::vector<Period> periods;
  std::vector<Period> compared;
  std::vector<std::vector<std::size_t>> join_paths;
  // Positions among the groups and then the metrics, and whether each descends.
  std::vector<std::pair<std::size_t, bool>> order;
  bool is_check = false;  // As in Query.
};

const Dimension& dimension_of(const Model& model, const Member& member);
// A member as filters test it.
Operand operand_of(const Model& model, const Member& member, Expr value);

}  // namespace assay::semantic::cube
