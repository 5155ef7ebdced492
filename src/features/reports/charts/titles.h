#pragma once

#include <span>

#include "features/reports/charts/chart.h"

// The titles and the number formats that a chart takes from its columns' meanings.
namespace assay::reports {

// The model's title for a column, unless another column has the same. Else the column's name.
std::string title_of(const ResultTable& table, std::size_t column);

// Such as "Revenue by Region". Empty unless a model gives each of the measures a title.
std::string default_title(const ResultTable& table, std::span<const std::size_t> measures);

// Whether both columns are known to have units, and those differ.
bool units_differ(const ResultTable& table, std::size_t a, std::size_t b);

// How a column's numbers are written: as `given` says, else in the column's own unit. Empty for
// plain numbers. Throws INVALID_ARGUMENT for a format that is unknown, or that names another unit.
json::Object format_of(const ResultTable& table, std::size_t column, std::string_view given);
// The same for the column's first cell, as format_number() takes it.
std::string cell_format(const ResultTable& table, std::size_t column, std::string_view given);

// `part` is an axis or a series. These give it the column's title, and its format if it has one.
json::Object titled(json::Object part, const ResultTable& table, std::size_t column);
json::Object measured(json::Object part, const ResultTable& table, std::size_t column,
                      std::string_view given);

}  // namespace assay::reports
