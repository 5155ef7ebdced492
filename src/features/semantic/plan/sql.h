#pragma once

#include "features/semantic/model.h"
#include "query/sql/builder/select.h"

// The SQL builder as the planners use it, and the way from an author's SQL into it.
namespace assay::semantic {

using sql::builder::Expr;
using sql::builder::From;
using sql::builder::JoinClause;
using sql::builder::Output;
using sql::builder::Select;
using sql::builder::SortKey;
using sql::builder::Step;

// The builder's other functions take an Expr, so they are found without their namespace.
using sql::builder::all_of;
using sql::builder::any_of;
using sql::builder::call;
using sql::builder::column;
using sql::builder::moment_value;
using sql::builder::number;
using sql::builder::sequence;
using sql::builder::text_value;
using sql::builder::verbatim;
using sql::builder::within;

// What the query's clock shows at `time`, if that needs no conversion: it is the start of a period,
// or was shifted on that clock. Otherwise null.
const Expr* wall_time(const Expr& time);
// Any time on the clocks of `zone`, which is the query's.
Expr on_clock(Expr time, const Zone& zone);

// The expression for a piece that refers to nothing.
Expr as_written(const Piece& piece);
// An author's SQL that refers to nothing. A lone name is a column of `table`, even a keyword such
// as "user".
Expr written(const Fragment& fragment, const std::string& table, bool quotes_name);

}  // namespace assay::semantic
