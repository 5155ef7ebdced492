#pragma once

#include <optional>
#include <string>
#include <string_view>

// ClickHouse's types of one column in several Parquet files.
namespace assay::engine::embedded {

// The type that also holds NULL.
std::string with_null(std::string_view type);

// A type for the values of both, or nothing when they are different kinds of value.
std::optional<std::string> common_type(std::string_view one, std::string_view other);

// `value`, which is of type `from`, as a common_type(). It fails rather than change a value.
std::string converted(const std::string& value, std::string_view from, std::string_view to);

}  // namespace assay::engine::embedded
