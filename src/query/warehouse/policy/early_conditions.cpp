#include "query/warehouse/policy/early_conditions.h"

#include <fmt/core.h>

#include <optional>

namespace assay::warehouse {
namespace {

using sql::SqlText;
using sql::Token;

// Tokens, from `first` up to but without `end`.
struct Range {
  std::size_t first = 0;
  std::size_t end = 0;
};

bool ends_condition(const Token& token) {
  return token.is_any({"group", "having", "window", "qualify", "order", "limit", "offset", "fetch",
                       "union", "except", "intersect", "select", "settings", "format", ";"});
}

// The condition of the WHERE after the FROM at `from`. Nothing if a join there could add or pick
// rows in view of those that the condition leaves out.
std::optional<Range> find_where(const SqlText& text, std::size_t from) {
  const int depth = text.at(from).depth;
  Range found;
  for (std::size_t at = from; at < text.tokens().size() && text.at(at).depth >= depth; ++at) {
    const Token& token = text.at(at);
    if (token.depth > depth) continue;
    if (found.first == 0) {
      if (ends_condition(token) ||
          token.is_any({"right", "full", "array", "paste", "asof", "any", "semi", "anti"}))
        return std::nullopt;
      if (token.is("where")) found.first = at + 1;
      continue;
    }
    // A column may be named as a clause is, so these are looked for beyond the seeming end.
    if (token.is_any({"or", "xor", "?", "->"})) return std::nullopt;
    if (found.end == 0 && ends_condition(token)) found.end = at;
  }
  if (found.first == 0) return std::nullopt;
  for (std::size_t at = found.first; found.end == 0; ++at) {
    if (at == text.tokens().size() || text.at(at).depth < depth) found.end = at;
  }
  return found;
}

bool is_literal(const Token& token) {
  if (token.is_name() || token.text.empty()) return token.is_any({"true", "false"});
  const char first = token.text.front();
  return is_digit(first) || first == '\'' || first == '$';
}

// A decimal, or a time with more digits than the column, could overflow in a comparison.
bool is_plain_type(const Token& token) {
  const std::string name = to_lower(token.text);
  return name.starts_with("int") || name.starts_with("uint") ||
         token.is_any({"date", "date32", "datetime", "timestamp", "timestamptz", "text", "string",
                       "bigint", "uuid", "bool", "boolean"});
}

class ConditionFinder {
 public:
  ConditionFinder(const SqlText& text, const ComparableColumns& columns,
                  const sql::Dialect& dialect, bool is_first_table)
      : text_(text), columns_(columns), dialect_(dialect), is_first_table_(is_first_table) {}

  // Adds those of the parts that AND joins in `range`. Returns whether that is all of them.
  bool add_parts(Range range, std::vector<std::string>& found) const {
    if (range.first >= range.end) return false;
    const int depth = text_.at(range.first).depth;
    std::vector<Range> parts = {range};
    int open_betweens = 0;
    for (std::size_t at = range.first; at < range.end; ++at) {
      const Token& token = text_.at(at);
      if (token.depth != depth) continue;
      if (token.is_any({"or", "xor", "?", "->", "case", "as", ",", "select", "with"})) return false;
      if (token.is("between")) ++open_betweens;
      if (!token.is("and")) continue;
      if (open_betweens > 0) {
        --open_betweens;
        continue;
      }
      parts.back().end = at;
      parts.push_back({at + 1, range.end});
    }
    bool are_all = true;
    for (const Range& part : parts) {
      const bool is_added = is_bracketed(part) ? add_parts({part.first + 1, part.end - 1}, found)
                                               : add_comparison(part, found);
      are_all = are_all && is_added;
    }
    return are_all;
  }

 private:
  bool is_bracketed(Range range) const {
    if (range.end < range.first + 2 || !text_.at(range.first).is("(")) return false;
    std::size_t close = range.first + 1;
    while (close < range.end && text_.at(close).depth > text_.at(range.first).depth) ++close;
    return close == range.end - 1;
  }

  bool add_comparison(Range range, std::vector<std::string>& found) const {
    std::size_t at = range.first;
    // Of two tables with a column of one name, ClickHouse takes the first.
    if (text_.at(at + 1).is(".") && text_.at(at).name == columns_.qualifier) {
      at += 2;
    } else if (!is_first_table_) {
      return false;
    }
    const Token& sign = text_.at(at + 1);
    if (at + 2 >= range.end || !text_.at(at).is_name() || !columns_.includes(text_.at(at).name) ||
        !sign.is_any({"=", "<>", "!=", "<", "<=", ">", ">=", "in", "between"}) ||
        !is_constant({at + 2, range.end}))
      return false;
    found.push_back(fmt::format("({} {})", dialect_.quote_name(text_.at(at).name),
                                text_.between(at + 1, range.end - 1)));
    return true;
  }

  bool is_constant(Range range) const {
    if (text_.at(range.end - 1).is_any({"+", "-", "and", "::"})) return false;
    for (std::size_t at = range.first; at < range.end; ++at) {
      if (text_.at(at).is("{") && is_plain_type(text_.at(at + 3)) && text_.at(at + 4).is("}")) {
        at += 4;
      } else if (!is_of_constant(at)) {
        return false;
      }
    }
    return true;
  }

  // A word counts only where it cannot be a column.
  bool is_of_constant(std::size_t at) const {
    const Token& token = text_.at(at);
    const Token& before = text_.at(at - 1);
    const Token& after = text_.at(at + 1);
    if (is_literal(token) || token.is_any({"(", ")", ",", "+", "-", "::", "and", "as"}))
      return !token.is("as") || is_plain_type(after);
    if (token.kind != Token::Kind::kWord) return false;
    if (after.is("(")) {
      return token.is_any({"cast", "now", "today", "yesterday", "todate", "todate32", "todatetime",
                           "date_trunc", "tostartofday", "tostartofweek", "tostartofmonth",
                           "tostartofquarter", "tostartofyear", "touuid"});
    }
    if (is_plain_type(token)) return before.is_any({"::", "as"}) || is_literal(after);
    if (token.is_any({"current_date", "current_timestamp"}))
      return !dialect_.traits().calls_without_brackets;
    return text_.at(at - 2).is("interval") && is_literal(before);
  }

  const SqlText& text_;
  const ComparableColumns& columns_;
  const sql::Dialect& dialect_;
  bool is_first_table_;
};

}  // namespace

EarlyConditions early_conditions(const SqlText& text, const sql::TableUse& use,
                                 const ComparableColumns& columns, const sql::Dialect& dialect) {
  EarlyConditions early;
  const std::size_t from = use.clause - 1;
  if (use.clause == 0 || use.is_optional || text.at(from).depth != use.depth) return early;
  if (const std::optional<Range> where = find_where(text, from)) {
    const bool is_first = text.at(from + 1).text.data() == use.text.data();
    early.are_all =
        ConditionFinder(text, columns, dialect, is_first).add_parts(*where, early.found);
  }
  return early;
}

}  // namespace assay::warehouse
