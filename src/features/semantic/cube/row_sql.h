#pragma once

#include "features/semantic/plan/planner.h"

// What can be proved of an expression over joined tables. It may hold an author's SQL, which is
// not parsed, so in doubt each function gives the answer that allows the fewest shortcuts.
namespace assay::semantic::cube {

// The words of an author's SQL that stand outside its strings, in lower case.
Names bare_words_of(std::string_view sql);
// Whether such a word begins a window, or names a function that makes several rows of one.
bool mixes_rows(std::string_view word);

// Those of `aliases` that it may read. All of them if it has a subquery, a window, or a function
// that makes rows.
std::set<std::string> aliases_read(const Expr& sql, const Names& aliases);

// Whether it is surely NULL in a row for which a left join found none of the tables `absent`.
bool is_null_without(const Expr& value, const Names& absent);
// Whether such a row surely fails it.
bool fails_without(const Expr& condition, const Names& absent);

// The parts of planned conditions that must each hold.
std::vector<Expr> conjuncts_of(const std::vector<Expr>& conditions);

// The sides of `a = b AND c = d`. Empty for a condition of any other form.
std::vector<std::pair<Expr, Expr>> equalities_of(const Expr& condition);

const Expr& without_brackets(const Expr& sql);

}  // namespace assay::semantic::cube
