#pragma once

#include <map>
#include <span>

#include "query/files/conversion/field_profile.h"
#include "query/files/conversion/schema.h"
#include "query/files/table_copy.h"

namespace assay::files {

// A place in a combined table is a line or a record, plus this for each member before its own.
inline constexpr std::uint64_t kPlacesInMember = std::uint64_t{1} << 40U;

// Why some columns must stay text, by their keys.
using ColumnDoubts = std::map<std::string, std::string>;

// Decides how a table's columns are stored, from what they have held.
struct SchemaPlanner {
  const DataFile& table;
  char separator = 0;  // That all its files have, if they have one.
  Schema constants;    // The columns that follow the files' own.
  ColumnDoubts doubts;

  // Adds the columns, and what to say of them, to `copy`. Throws unreadable().
  Schema plan(const FieldProfile& profile, TableCopy& copy) const;
};

// The columns of `table.partition_columns` at `partitions`, and then kFileColumn.
Schema constant_columns(const DataFile& table, std::span<const std::size_t> partitions);

// Throws unreadable() when the option `types` names something that is no column.
void check_typed_names(const DataFile& table, const FieldProfile& profile);

}  // namespace assay::files
