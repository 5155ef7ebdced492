#pragma once

#include <span>
#include <string>

#include "query/engine/amounts.h"
#include "query/engine/engine.h"

// A file tells the engine which of its floats are amounts. A copy or an input does not, so whoever
// made it declares them, in a parameter of the query.
namespace assay::engine {

// The digits after the point of each column of amounts, by its name. Such a column of a result is a
// float with a Column::scale.
json::Object amount_scales(std::span<const Column> columns);

// `scales` is as amount_scales() gives it.
Parameter declare_amounts(const sql::TableName& table, const json::Object& scales);

// Removes the declarations from `query`, and adds them to `amounts`. Returns their text.
std::string take_declared_amounts(Query& query, AmountColumns& amounts);

}  // namespace assay::engine
