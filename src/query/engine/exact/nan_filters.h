#pragma once

#include <string>

namespace assay::engine::exact {

// ClickHouse skips parts of a Parquet file by their least and greatest values, which leave NaN out.
// So a condition that NaN meets, such as `x != 1`, would miss rows. This puts each such condition
// of a SELECT into identity(), which nothing is skipped by.
std::string keep_nan_in_filters(const std::string& sql);

}  // namespace assay::engine::exact
