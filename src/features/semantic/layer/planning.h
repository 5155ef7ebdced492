#pragma once

#include "features/semantic/layer/layer.h"
#include "features/semantic/plan/plan.h"
#include "features/semantic/query.h"

namespace assay::semantic {

// The model that has the query's members. A mix of several models' goes to `faults`.
const Loaded& choose_model(const Models& models, const Query& query, Faults& faults);

// Throws a Rejection, which also holds the `faults` found so far. `quotes_names` is for a registry.
Plan plan(const Model& model, const Query& query, Faults& faults, bool quotes_names = false);

std::string sql_of(const Plan& plan, const sql::Dialect& dialect);
// SQL that counts a plan's rows, whatever its limit and offset.
std::string count_sql_of(Plan plan, const sql::Dialect& dialect);

// Cerebro's word for the shape of a plan.
std::string_view mode_of(const Plan& plan);

}  // namespace assay::semantic
