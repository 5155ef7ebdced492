#include "query/groups/plain_sql.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "query/groups/size_test.h"
#include "query/sql/text/edits.h"

namespace assay::groups {
namespace {

// The clauses of one SELECT, each without its keywords.
struct Block {
  enum Clause : std::uint8_t { kSelect, kFrom, kWhere, kGroup, kHaving, kRest };

  Range whole;
  std::array<Range, kRest + 1> clauses;

  // The token after the last that comes before HAVING.
  std::size_t head_end() const {
    return std::max({clauses[kFrom].end, clauses[kWhere].end, clauses[kGroup].end});
  }
};

bool is_keyword_at(const sql::SqlText& text, std::size_t at) {
  return !text.at(at - 1).is_any({".", "as"});
}

std::optional<Block::Clause> clause_at(const sql::SqlText& text, std::size_t at) {
  const sql::Token& token = text.at(at);
  const bool has_by = text.at(at + 1).is("by");
  if (!is_keyword_at(text, at)) return std::nullopt;
  if (token.is("from") && !text.at(at - 1).is("distinct")) return Block::kFrom;
  if (token.is_any({"where", "prewhere"})) return Block::kWhere;
  if (token.is("group") && has_by) return Block::kGroup;
  if (token.is("having")) return Block::kHaving;
  if ((token.is("order") && has_by) ||
      token.is_any({"limit", "offset", "fetch", "window", "qualify", "settings"}))
    return Block::kRest;
  return std::nullopt;
}

Block block_at(const sql::SqlText& text, std::size_t select) {
  const int depth = text.at(select).depth;
  Block block;
  Block::Clause current = Block::kSelect;
  block.clauses[current].first = select + 1;
  std::size_t at = select + 1;
  for (; at < text.tokens().size() && text.at(at).depth >= depth; ++at) {
    if (text.at(at).depth > depth) continue;
    if (text.at(at).is_any({"union", "except", "intersect", ";"}) && is_keyword_at(text, at)) break;
    const std::optional<Block::Clause> next = clause_at(text, at);
    if (!next || *next <= current) continue;
    block.clauses[current].end = at;
    current = *next;
    block.clauses[current].first = at + (text.at(at + 1).is("by") ? 2 : 1);
  }
  block.clauses[current].end = at;
  block.whole = {select, at};
  return block;
}

std::string_view text_of(const sql::SqlText& text, Range range) {
  return text.between(range.first, range.end - 1);
}

// The table that a FROM starts with, and the token after its name. No name for a subquery.
std::pair<sql::TableName, std::size_t> table_at(const sql::SqlText& text, std::size_t at) {
  if (!text.at(at).is_name()) return {{}, at};
  if (text.at(at + 1).is(".")) return {{text.at(at).name, text.at(at + 2).name}, at + 3};
  return {{"", text.at(at).name}, at + 1};
}

// ClickHouse lets these stand anywhere in an expression, even in an alias of an outer query.
void refuse_repeats(const sql::SqlText& text, Limit limit) {
  for (const sql::Token& token : text.tokens()) {
    if (is_one_of(to_lower(token.name), {"arrayjoin", "unnest"})) {
      throw limit.refusal(token.name + " could repeat a row until it counts as many",
                          "Leave it out.");
    }
  }
}

// Whether the token is an item of a select list, and not inside one.
bool is_in_select_list(const sql::SqlText& text, std::size_t position) {
  const int depth = text.at(position).depth;
  for (std::size_t at = position; at-- > 0 && text.at(at).depth >= depth;) {
    if (text.at(at).depth > depth) continue;
    if (text.at(at).is("select")) return true;
    if (clause_at(text, at)) break;
  }
  return false;
}

// Whether a HAVING is just count(*) >= n or count(*) > n, and lets no group of too few rows pass.
bool asks_for_large_groups(const sql::SqlText& text, Range having, Limit limit) {
  if (having.empty()) return false;
  std::string condition;
  for (std::size_t at = having.first; at + 1 < having.end; ++at)
    condition += to_lower(text.at(at).text);
  const auto least = parse_number<std::int64_t>(text.at(having.end - 1).text);
  if (is_one_of(condition, {"count(*)>", "count()>"})) return least >= limit.size - 1;
  return is_one_of(condition, {"count(*)>=", "count()>="}) && least >= limit.size;
}

class Rewriter {
 public:
  Rewriter(std::string_view sql, const sql::Dialect& dialect, Limit limit)
      : text_(sql, dialect), limit_(limit), shown_(sql), remainder_(sql) {}

  Rewriting rewrite(const std::function<bool(const sql::TableName&)>& is_free) && {
    refuse_repeats(text_, limit_);
    std::vector<Block> blocks;
    for (std::size_t at = 0; at < text_.tokens().size(); ++at) {
      if (!text_.at(at).is("select") || is_in_vetted_filter(at, blocks)) continue;
      const Block block = block_at(text_, at);
      if (block.clauses[Block::kFrom].empty()) continue;
      const auto [table, after] = table_at(text_, block.clauses[Block::kFrom].first);
      if (table.table.empty() || text_.at(after).is("(") || is_free(table) ||
          (table.database.empty() && text_.defines(table.table)))
        continue;
      limit(block, after);
      blocks.push_back(block);
    }
    if (blocks.empty()) throw limit_.raw_rows();
    if (blocks.size() > 1 && !limit_.is_vetted) {
      throw limit_.refusal("two reads in one statement could differ by a smaller one",
                           "Read the table once. An admin can publish other forms as a metric.");
    }
    const Range whole = blocks.front().whole;
    statements_.needs_every_group = blocks.size() > 1 || text_of(text_, whole) != text_.statement();
    statements_.shown = shown_.apply();
    return {std::move(statements_), remainder_.apply()};
  }

 private:
  // A subquery in a WHERE only chooses rows.
  bool is_in_vetted_filter(std::size_t position, std::span<const Block> blocks) const {
    return limit_.is_vetted && std::ranges::any_of(blocks, [&](const Block& block) {
             const Range where = block.clauses[Block::kWhere];
             return where.first <= position && position < where.end;
           });
  }

  // What the block calls its table, whose name ends before `at`.
  std::string_view qualifier_of(const Block& block, std::size_t at) const {
    const std::size_t end = block.clauses[Block::kFrom].end;
    std::size_t name = at - 1;
    if (text_.at(at).is("as")) ++at;
    if (at < end && text_.at(at).is_name() && !text_.at(at).is("final")) name = at++;
    if (at < end && text_.at(at).is("final")) ++at;
    if (at != end) {
      throw limit_.refusal("a join could repeat a row until it counts as many",
                           "Read one table. An admin can make a cube or a model of the join.");
    }
    return text_.at(name).text;
  }

  // The aliases of the items that hold an aggregate.
  std::set<std::string> aliases_of(const Block& block) const {
    std::set<std::string> aliases;
    for (const Range item : items_of(text_, block.clauses[Block::kSelect])) {
      SizeTest own(limit_);
      own.read(text_, item);
      if (own.has_aggregates() && text_.at(item.end - 1).is_name())
        aliases.insert(text_.at(item.end - 1).name);
    }
    return aliases;
  }

  // In ClickHouse, an alias anywhere can make a formula look like a column.
  void refuse_disguises(const std::set<std::string>& columns) const {
    for (std::size_t at = 1; at < text_.tokens().size(); ++at) {
      const sql::Token& token = text_.at(at);
      if (!token.is_name() || !text_.at(at - 1).is("as") || !columns.contains(token.name) ||
          is_in_select_list(text_, at))
        continue;
      throw limit_.refusal(fmt::format("the alias {} could hide a formula that picks out one row",
                                       abbreviate(token.name)),
                           "Aggregate the table's own columns, and give the alias another name.");
    }
  }

  std::string test_for(const Block& block, std::size_t after_table) const {
    const std::string table(qualifier_of(block, after_table));
    SizeTest test(limit_);
    test.qualify(aliases_of(block), table);
    for (const auto clause : {Block::kSelect, Block::kGroup, Block::kHaving, Block::kRest})
      test.read(text_, block.clauses[clause]);
    if (!test.has_aggregates() && block.clauses[Block::kGroup].empty()) throw limit_.raw_rows();
    if (!limit_.is_vetted) refuse_disguises(test.columns());
    return test.sql();
  }

  // The WITH clause that a block may read from.
  std::string with_clause_of(const Block& block) const {
    const std::size_t first = block.whole.first;
    if (!text_.at(0).is("with") || text_.at(first).depth > 0) return {};
    std::size_t select = 1;
    while (!text_.at(select).is("select") || text_.at(select).depth > 0) ++select;
    return std::string(text_.between(0, select - 1)) + " ";
  }

  void append(std::size_t position, const std::string& sql) {
    shown_.replace(text_.at(position).text, std::string(text_.at(position).text) + sql);
  }

  // The test comes before ORDER BY, LIMIT and the statement's own HAVING, and the count ignores
  // them. So none of them tells how a small group compares with the others.
  void limit(const Block& block, std::size_t after_table) {
    const std::string test = test_for(block, after_table);
    const Range having = block.clauses[Block::kHaving];
    if (having.empty()) {
      append(block.head_end() - 1, " HAVING " + test);
    } else {
      append(having.first - 1, " " + test + " AND (");
      append(having.end - 1, ")");
    }
    Range head{block.whole.first + 1, block.head_end()};
    if (text_.at(head.first).is("distinct") && !text_.at(head.first + 1).is("on")) ++head.first;
    std::string is_withheld = "NOT (" + test + ")";
    // A group that the statement itself leaves out for its size is not missing from the answer.
    if (asks_for_large_groups(text_, having, limit_))
      is_withheld = fmt::format("{} AND {}", text_of(text_, having), is_withheld);
    statements_.counts.push_back(
        fmt::format("SELECT count(*) FROM ({}SELECT {} HAVING {}) AS small_groups",
                    with_clause_of(block), text_of(text_, head), is_withheld));
    Range read = block.clauses[Block::kFrom];
    if (limit_.is_vetted) read.end = std::max(read.end, block.clauses[Block::kWhere].end);
    remainder_.replace(text_of(text_, read), "(SELECT 1) AS limited");
  }

  sql::SqlText text_;
  Limit limit_;
  sql::Edits shown_;
  sql::Edits remainder_;
  Statements statements_;
};

}  // namespace

Rewriting limit_groups(std::string_view sql, const sql::Dialect& dialect, Limit limit,
                       const std::function<bool(const sql::TableName&)>& is_free) {
  return Rewriter(sql, dialect, limit).rewrite(is_free);
}

bool asks_for_columns(std::string_view sql, const sql::Dialect& dialect) {
  const sql::SqlText text(sql, dialect);
  if (text.at(0).is_any({"describe", "desc", "show", "exists"})) {
    return std::ranges::none_of(text.tokens(),
                                [](const sql::Token& token) { return token.is("select"); });
  }
  const std::size_t after = table_at(text, 3).second;
  return text.at(0).is("select") && text.at(1).is("*") && text.at(2).is("from") &&
         text.at(after).is("limit") && text.at(after + 1).is("0") &&
         text.tokens().size() == after + 2;
}

void check_condition(std::string_view sql, const sql::Dialect& dialect, Limit limit) {
  const sql::SqlText text(sql, dialect);
  refuse_repeats(text, limit);
  for (const sql::Token& token : text.tokens()) {
    if (token.is_any({"select", "table"}))
      throw limit.refusal("a subquery in a condition could give one away", "Leave it out.");
  }
}

}  // namespace assay::groups
