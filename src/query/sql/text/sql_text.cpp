#include "query/sql/text/sql_text.h"

#include <set>
#include <utility>

#include "base/text.h"

namespace assay::sql {
namespace {

bool opens(const Token& token) {
  return token.is_any({"(", "[", "{"});
}

bool closes(const Token& token) {
  return token.is_any({")", "]", "}"});
}

bool ends_from(const Token& token) {
  return token.is_any({"where", "prewhere", "group", "having", "window", "qualify", "order",
                       "limit", "offset", "fetch", "settings", "union", "except", "intersect",
                       "format"});
}

bool is_alias(const Token& token) {
  return token.is_name() && !ends_from(token) &&
         !token.is_any({"join", "inner", "left",   "right", "full",   "cross",       "natural",
                        "on",   "using", "global", "any",   "all",    "asof",        "semi",
                        "anti", "array", "paste",  "final", "sample", "tablesample", "for"});
}

class TableFinder {
 public:
  explicit TableFinder(const SqlText& text) : text_(text) {}

  std::vector<TableUse> find() && {
    for (; position_ < text_.tokens().size(); ++position_)
      step(std::exchange(expects_table_, false));
    for (TableUse& use : uses_) use.is_beside_query = with_queries_.contains(use.clause);
    return std::move(uses_);
  }

 private:
  // One level of brackets.
  struct Level {
    bool is_query = false;   // FROM is also a word of EXTRACT and SUBSTRING.
    std::size_t clause = 0;  // The number of the FROM that the level is in, or 0.
    bool is_optional = false;
    bool is_testing = false;
    bool is_in_condition = false;
  };

  void step(bool is_expected) {
    const Token& token = text_.at(position_);
    const Token& before = text_.at(position_ - 1);
    const Level& level = levels_.back();
    if (opens(token)) {
      levels_.push_back({.clause = is_expected ? level.clause : 0,
                         .is_optional = is_expected && level.is_optional,
                         .is_in_condition = level.is_in_condition || level.is_testing});
      expects_table_ = is_expected;
    } else if (closes(token)) {
      levels_.resize(token.depth + 1);
    } else if (before.is(".") || follow_keyword(token, before, is_expected)) {
      return;
    } else if (token.is_name() && !token.is("table") &&
               (is_expected || before.is_any({"in", "table"}) ||
                (position_ == 1 && before.is_any({"describe", "desc"})))) {
      read_table(is_expected && !text_.at(0).is("show"));
    }
  }

  // Returns whether `token` is a keyword that bears on where tables stand.
  bool follow_keyword(const Token& token, const Token& before, bool is_expected) {
    Level& level = levels_.back();
    if (token.is_any({"select", "with", "values"})) {
      if (level.clause != 0 && is_expected) with_queries_.insert(level.clause);
      level = {.is_query = true, .is_in_condition = level.is_in_condition};
    } else if (token.is("from") && level.is_query && !before.is("distinct")) {
      level.clause = position_ + 1;
      is_array_join_ = false;
      expects_table_ = true;
    } else if (token.is_any({"join", ","})) {
      if (level.clause == 0) return true;
      is_array_join_ = token.is("join") ? before.is("array") : is_array_join_;
      expects_table_ = !is_array_join_;
      level.is_testing = false;
      level.is_optional = before.is("left") || text_.at(position_ - 2).is("left");
    } else if (token.is_any({"lateral", "only"})) {
      expects_table_ = is_expected;
    } else if ((ends_from(token) || token.is("on")) && !is_expected) {
      if (!token.is("on")) level.clause = 0;
      is_array_join_ = false;
      level.is_testing = token.is_any({"where", "prewhere", "having", "qualify", "on"});
    } else {
      return false;
    }
    return true;
  }

  void read_table(bool takes_alias) {
    const std::size_t first = position_;
    while (text_.at(position_ + 1).is(".") && text_.at(position_ + 2).is_name()) position_ += 2;
    if (text_.at(position_ + 1).is("(")) return;
    const Level& level = levels_.back();
    uses_.push_back(
        {.name = {position_ > first ? text_.at(position_ - 2).name : "", text_.at(position_).name},
         .text = text_.between(first, position_),
         .lacks_alias = takes_alias && !is_alias(text_.at(position_ + 1)),
         .depth = text_.at(first).depth,
         .clause = level.clause,
         .is_optional = level.is_optional,
         .is_in_condition = level.is_in_condition || level.is_testing});
  }

  const SqlText& text_;
  std::size_t position_ = 0;
  std::vector<Level> levels_ = {{.is_query = true}};
  bool expects_table_ = false;
  bool is_array_join_ = false;
  std::set<std::size_t> with_queries_;
  std::vector<TableUse> uses_;
};

}  // namespace

SqlText::SqlText(std::string_view sql, const Dialect& dialect) : tokens_(dialect.tokenize(sql)) {
  int depth = 0;
  for (Token& token : tokens_) {
    if (closes(token) && depth > 0) --depth;
    token.depth = depth;
    if (opens(token)) ++depth;
  }
}

const Token& SqlText::at(std::size_t position) const {
  return position < tokens_.size() ? tokens_[position] : none_;
}

std::string_view SqlText::between(std::size_t first, std::size_t last) const {
  return {tokens_.at(first).text.begin(), tokens_.at(last).text.end()};
}

std::vector<TableUse> SqlText::table_uses() const {
  return TableFinder(*this).find();
}

bool SqlText::defines(std::string_view name) const {
  for (std::size_t position = 0; position < tokens_.size(); ++position) {
    if (!equals_ignoring_case(at(position).name, name) ||
        !at(position - 1).is_any({"with", "recursive", ","}))
      continue;
    if (at(position + 1).is("(") ||
        (at(position + 1).is("as") && at(position + 2).is_any({"(", "materialized", "not"})))
      return true;
  }
  return false;
}

std::string_view SqlText::statement() const {
  std::size_t count = tokens_.size();
  while (count > 0 && tokens_[count - 1].is(";")) --count;
  return count == 0 ? std::string_view() : between(0, count - 1);
}

}  // namespace assay::sql
