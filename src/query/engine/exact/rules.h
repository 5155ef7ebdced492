#pragma once

#include "query/engine/exact/rewriter.h"

// Each rule takes any site, and leaves those that it has nothing to do with.
namespace assay::engine::exact {

// The next rules change types, so the statement must be analysed again after them.

// Gives a decimal quotient 18 places, and a product of long decimals the room that it needs.
// With `is_wide`, each quotient has 256 bits, which a product of several needs.
Rewritten make_room_for_decimals(const Site& site, bool is_wide);
// Computes a decimal with a literal such as 0.01 exactly, before it becomes the float that it is.
Rewritten keep_fraction_exact(const Site& site);
// Reads a whole number beyond 64 bits exactly, unless it is added to a float or multiplied by one.
Rewritten keep_long_integer_exact(const Site& site);
// Adds up in 128 bits where no check can be put on the result.
Rewritten widen_other_sum(const Site& site);
// After a CAST has met a NULL: lets each CAST pass NULL on, as in standard SQL.
Rewritten let_cast_pass_null(const Site& site);
// Makes the columns of a table Nullable, so that an outer join fills NULL under any settings.
Rewritten make_columns_nullable(const Site& site);
// After a check has failed: the next wider type for each operation that could have overflowed.
Rewritten widen_number(const Site& site);
Rewritten widen_date(const Site& site);
// Adds up amounts as decimals, when their sum has more digits than a float.
Rewritten widen_amount(const Site& site);

// The next rules keep each type, or at most make it Nullable.

// Makes a sum, difference or product of amounts right to the last digit written.
Rewritten keep_amount_exact(const Site& site);
// Fails the query rather than let a sum, difference, product or quotient wrap.
Rewritten check_number(const Site& site);
// Fails the query rather than let a conversion to an integer wrap, and rounds one to a decimal.
Rewritten check_cast(const Site& site);
// As check_cast() and check_date(), for the values inside an array, a tuple or a map.
Rewritten check_nested_cast(const Site& site);
// Fails the query rather than let a date wrap or stop at the end of its type.
// `is_narrowing_checked` tells whether the engine does that itself for toDate() and toDateTime() of
// times.
Rewritten check_date(const Site& site, const std::function<bool()>& is_narrowing_checked);
// Compares with a fraction, a number beyond 64 bits or a far date as it is written.
Rewritten compare_exactly(const Site& site);
// Gives NULL for min() of no rows and for lag() past the edge, and keeps avg() from wrapping.
// With `keeps_type`, for a use that cannot take Nullable, the query fails where NULL is the answer.
Rewritten mend_aggregate(const Site& site, bool keeps_type);

// Whether a site is a sum or an average that cannot overflow: one of floats or short integers, or
// one of 32-bit integers if `has_few_rows` says that there are at most kFewRows.
inline constexpr double kFewRows = 0x1p31;
bool is_modest_total(const Site& site, const std::function<bool()>& has_few_rows);

// A condition that holds where `text` was converted to `date` wrongly. Both are in brackets.
std::string misreads(const std::string& text, const std::string& date);

// Digits such as 19.99 as a decimal constant.
std::string decimal_literal(std::string_view fraction, int least_bits);

}  // namespace assay::engine::exact
