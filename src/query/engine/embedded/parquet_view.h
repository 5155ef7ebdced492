#pragma once

#include <string>

#include "query/engine/embedded/attachment.h"

namespace assay::engine::embedded {

// Makes a File table for each schema among the Parquet files of a combined, Delta or Iceberg table,
// and returns the SELECT that unites them. Throws QUERY_FAILED when they are not one table.
//
// The engine reads links whose paths hold the partition values and the member's name. A column
// that is computed from a path alone lets it skip the files that a filter rules out.
std::string select_from_parquet_set(const files::DataFile& table, const Attaching& engine,
                                    Attachment& attachment);

}  // namespace assay::engine::embedded
