#include "query/sql/text/column_use.h"

#include <set>
#include <vector>

#include "base/text.h"

namespace assay::sql {
namespace {

std::string_view first_part(std::string_view name) {
  return name.substr(0, name.find('.'));
}

// A name, a number or a string, unless it is a word that may stand beside a star.
bool is_value(const Token& token) {
  if (token.text.empty()) return false;
  if (!token.is_name()) return is_digit(token.text.front()) || token.text.front() == '\'';
  return !token.is_any({"select", "distinct",  "all",    "by",      "with",     "ties",
                        "from",   "except",    "apply",  "replace", "as",       "into",
                        "where",  "prewhere",  "group",  "having",  "window",   "qualify",
                        "order",  "limit",     "offset", "fetch",   "settings", "format",
                        "union",  "intersect", "and",    "or",      "not",      "in",
                        "is",     "like",      "ilike",  "between", "case",     "when",
                        "then",   "else",      "on",     "using",   "join",     "for"});
}

// False for a product, and for count(*).
bool is_all_columns(const SqlText& text, std::size_t at) {
  const Token& before = text.at(at - 1);
  const Token& after = text.at(at + 1);
  if (before.is("(") && after.is(")")) return !text.at(at - 2).is("count");
  const bool follows_value = is_value(before) || before.is_any({")", "]", "}", "end"});
  return !follows_value || !(is_value(after) || after.is_any({"(", "{", "case"}));
}

bool may_be_wildcard(const SqlText& text, std::size_t at) {
  const Token& token = text.at(at);
  // ClickHouse's virtual columns, such as _partition_value, tell the keys of a table.
  return token.is("natural") || token.name.starts_with("_part") ||
         (equals_ignoring_case(token.name, "columns") && text.at(at + 1).is("("));
}

// Whether the token at `at` is inside brackets that hold a join, which can have an alias of its
// own.
bool is_in_bracketed_join(const SqlText& text, std::size_t at) {
  const int depth = text.at(at).depth;
  if (depth == 0) return false;
  while (at > 0 && text.at(at - 1).depth >= depth) --at;
  return !text.at(at).is_any({"select", "with"});
}

// The names by which a statement knows the rows of one table.
class RowNames {
 public:
  explicit RowNames(const SqlText& text) : text_(text) {}

  // False for a use that gives columns without their names.
  bool add(const TableUse& use) {
    std::size_t first = 0;
    while (text_.at(first).text.data() != use.text.data()) ++first;
    std::size_t last = first;
    while (text_.at(last + 1).is(".") && text_.at(last + 2).is_name()) last += 2;
    if (!text_.at(first - 1).is_any({"from", "join", ",", "only"}) || text_.at(last + 1).is("*") ||
        is_in_bracketed_join(text_, first))
      return false;
    for (std::size_t at = first; at <= last; ++at) definitions_.insert(at);
    names_.push_back(use.name.table);
    places_.push_back(first);
    if (use.lacks_alias) return true;
    const std::size_t alias = text_.at(last + 1).is("as") ? last + 2 : last + 1;
    definitions_.insert(alias);
    names_.push_back(text_.at(alias).name);
    return !text_.at(alias + 1).is("(");
  }

  bool empty() const { return names_.empty(); }

  // A star gives the columns of its own FROM. Those of a subquery there are named in it.
  bool is_reached_by_star(std::size_t at) const {
    if (!text_.at(at).is("*") || !is_all_columns(text_, at)) return false;
    if (text_.at(at - 1).is("."))
      return !text_.at(at - 2).is_name() || is_among(names_, text_.at(at - 2).name);
    int depth = text_.at(at).depth;
    for (; at > 0 && (!text_.at(at).is("select") || text_.at(at).depth != depth); --at)
      depth = std::min(depth, text_.at(at - 1).depth);
    return std::ranges::any_of(places_, [&](std::size_t place) {
      const auto [first, last] = std::minmax(place, at);
      return text_.at(place).depth == depth &&
             std::ranges::all_of(text_.tokens().subspan(first, last - first),
                                 [&](const Token& token) { return token.depth >= depth; });
    });
  }

  bool is_whole_row(std::size_t at, std::span<const std::string> columns) const {
    const Token& token = text_.at(at);
    if (!token.is_name() || definitions_.contains(at) || !is_among(names_, token.name) ||
        text_.at(at - 1).is("as"))
      return false;
    if (text_.at(at + 1).is("."))
      return !columns.empty() && !is_among(columns, text_.at(at + 2).name);
    return !sorts_by_output(at);
  }

 private:
  // As in `SELECT count(*) AS orders FROM orders ORDER BY orders DESC`.
  bool sorts_by_output(std::size_t at) const {
    if (text_.at(at).depth > 0 || !text_.at(at - 1).is("by") || !text_.at(at - 2).is("order") ||
        !(text_.at(at + 1).is_any({"", "asc", "desc", "limit", ",", ";"})))
      return false;
    for (std::size_t other = 0; other < at; ++other) {
      if (text_.at(other).depth == 0 && text_.at(other - 1).is("as") &&
          text_.at(other).name == text_.at(at).name && !definitions_.contains(other))
        return true;
    }
    return false;
  }

  const SqlText& text_;
  std::vector<std::string> names_;
  std::vector<std::size_t> places_;  // Of each use.
  std::set<std::size_t> definitions_;
};

}  // namespace

bool names_column(const SqlText& text, std::string_view column) {
  return std::ranges::any_of(text.tokens(), [&](const Token& token) {
    return token.is_name() && equals_ignoring_case(first_part(token.name), first_part(column));
  });
}

bool may_read_unnamed_columns(const SqlText& text, std::string_view table,
                              std::span<const std::string> columns) {
  RowNames names(text);
  for (const TableUse& use : text.table_uses()) {
    if (equals_ignoring_case(use.name.table, table) && !names.add(use)) return true;
  }
  const auto is_select = [](const Token& token) { return token.is("select"); };
  if (names.empty() || std::ranges::none_of(text.tokens(), is_select)) return true;
  for (std::size_t at = 0; at < text.tokens().size(); ++at) {
    if (may_be_wildcard(text, at) || names.is_reached_by_star(at) ||
        names.is_whole_row(at, columns))
      return true;
  }
  return false;
}

}  // namespace assay::sql
