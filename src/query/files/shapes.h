#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "query/files/period_names.h"
#include "query/files/table_copy.h"

namespace assay::files {

// The columns of a combined table. They are followed by `partitions`, and then by kFileColumn.
struct CombinedColumns {
  std::vector<std::string> names;  // In the order in which they first appear.
  // For each member, the place in `names` of each of its columns.
  std::vector<std::vector<std::size_t>> places;
  // The places in `partition_columns` of the columns that the members do not hold themselves.
  std::vector<std::size_t> partitions;
  std::vector<std::string> notes;     // Which columns some members lack.
  std::vector<std::string> warnings;  // Of a column that a later period's member has lost.
  std::vector<LostColumn> lost;
};

// What combine_columns() throws: the files make no table at all.
class DifferentShapes : public Error {
 public:
  explicit DifferentShapes(const std::string& cause) : Error(ErrorCode::kQueryFailed, cause) {}
};

// What a member's path below its table's folder says of its rows.
PeriodName period_of_member(const DataFile& member);

// Matches by name, in any letter case. `columns` has the column names of each of `table.members`;
// a member without any fits every shape. The columns must be the same or grow: of any two members,
// one has all the columns of the other.
CombinedColumns combine_columns(const DataFile& table,
                                std::span<const std::vector<std::string>> columns);

}  // namespace assay::files
