#include "query/engine/exact/standard_forms.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/error.h"
#include "query/engine/exact/operations.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_quoting.h"

namespace assay::engine::exact {
namespace {

using Kind = Syntax::Kind;
using sql::clickhouse::quote_name;

std::string without_spaces(std::string_view text) {
  return replace_all(text, " ", "");
}

// Its ORDER BY, or else its LIMIT.
const Syntax* ending_of(const Syntax& branch) {
  const Syntax* order = branch.clause("order");
  return order != nullptr ? order : branch.clause("limit");
}

// Where an earlier branch has an ending of its own, the statement is not standard SQL, and its
// writer meant each ending for its branch.
bool ends_whole_set(const Syntax& query) {
  return query.children.size() > 1 && ending_of(query.children.back()) != nullptr &&
         std::ranges::count(query.children, nullptr, ending_of) + 1 == std::ssize(query.children);
}

// The types in a structure such as 'day Date, price Decimal(9, 2)'.
std::vector<std::string_view> column_types(std::string_view structure) {
  const auto tokens = sql::clickhouse::tokenize(structure);
  std::vector<std::string_view> types;
  for (sql::clickhouse::Cursor cursor(tokens); !cursor.at_end(); cursor.take()) {
    cursor.take();
    const std::size_t start = cursor.position();
    while (!cursor.at_end() && !cursor.peek().is(",")) cursor.skip_brackets();
    const std::size_t end = std::min(cursor.position(), tokens.size());
    if (end <= start) return {};
    types.push_back(text_between(tokens[start], tokens[end - 1]));
  }
  return types;
}

// The function that converts a cell of values() with a check, or nothing if the cell needs none.
// values() itself moves a far date to the end of its type, and cuts 0.29 to the decimal 0.28.
std::string_view conversion_for(const Syntax& cell, std::string_view type) {
  const std::string lower = to_lower(type);
  const auto has = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  if (has("enum")) return {};
  if (cell.kind == Kind::kNumber)
    return (has("decimal") || has("numeric")) && !fraction_of(cell).empty() ? "CAST" : "";
  const bool is_null = cell.kind == Kind::kName && equals_ignoring_case(cell.text, "NULL");
  if (has("tuple") || has("map")) return has("date") || has("timestamp") ? "CAST" : "";
  // Unlike CAST, accurateCast is never widened, which the column's type would undo.
  return (has("date") || has("timestamp")) && !is_null && !is_ordinary_date(cell) ? "accurateCast"
                                                                                  : "";
}

class Standardizer {
 public:
  explicit Standardizer(const Syntax& statement) {
    if (statement.text.find_first_of("`\"") == std::string_view::npos) return;
    for (const auto& token : sql::clickhouse::tokenize(statement.text)) {
      if (token.kind == sql::clickhouse::TokenKind::kQuotedName && contains(token.text, '('))
        quoted_calls_.emplace(without_spaces(token.value()), token.text);
    }
  }

  std::string write(const Syntax& node) {
    if (const auto found = replacements_.find(&node); found != replacements_.end())
      return found->second;
    if (node.is(Kind::kClause, "totals")) {
      throw Error(ErrorCode::kInvalidSql, "WITH TOTALS would add no row to the result.",
                  "Use WITH ROLLUP, which gives the total as a row whose keys are NULL.");
    }
    if (node.kind == Kind::kSelect) prepare(node);
    if (node.is(Kind::kClause, "apply")) prepare_apply(node.children.front());
    if (node.kind == Kind::kTable && node.children[0].is(Kind::kCall, "values"))
      prepare_values(node.children[0].children);
    if (const auto exact = long_integer(node)) return " " + *exact + " ";
    prepare_long_integers(node);
    const bool wraps = node.kind == Kind::kQuery && ends_whole_set(node);
    if (wraps) prepare_set_ending(node.children.back());
    const std::string text = inside(node);
    if (wraps) return "SELECT * FROM (" + text;
    return set_endings_.contains(&node) ? ") " + text : text;
  }

 private:
  std::string inside(const Syntax& node) {
    return node.spliced([this](const Syntax& child) { return write(child); });
  }

  void prepare(const Syntax& select) {
    if (const Syntax* keys = select.clause("subtotals")) make_keys_nullable(select, *keys);
    if (quoted_calls_.empty()) return;
    for (const Syntax& item : select.clause("select")->children) {
      const auto quoted = item.kind == Kind::kCall ? quoted_calls_.find(without_spaces(item.text))
                                                   : quoted_calls_.end();
      if (quoted != quoted_calls_.end())
        replacements_[&item] = fmt::format("{} AS {}", write(item), quoted->second);
    }
  }

  // Outside the set, a key that repeats an item of the last SELECT can be named only by its place.
  void prepare_set_ending(const Syntax& last) {
    const Syntax& ending = *ending_of(last);
    set_endings_.insert(&ending);
    const Syntax& list = *last.clause("select");
    const auto hides_places = [](const Syntax& item) {
      return item.is(Kind::kOther, "star") || item.kind == Kind::kClause;
    };
    if (ending.name != "order" || std::ranges::any_of(list.children, hides_places)) return;
    for (const Syntax& key : ending.children) {
      const bool is_column = key.kind == Kind::kName && key.children.empty();
      const Syntax* item = is_column ? nullptr : item_for(key, list, /*has_join=*/true);
      if (item != nullptr)
        replacements_[&key] = fmt::format(" {} ", item - list.children.data() + 1);
    }
  }

  void prepare_values(std::span<const Syntax> arguments) {
    if (arguments.empty() || arguments[0].kind != Kind::kString) return;
    const std::vector<std::string_view> types = column_types(arguments[0].name);
    for (const Syntax& row : arguments.subspan(1)) {
      const bool is_tuple = row.kind == Kind::kBrackets || row.is(Kind::kCall, "tuple");
      const std::span<const Syntax> cells =
          is_tuple && !row.is_subquery() ? row.operands() : std::span(&row, 1);
      if (cells.size() != types.size()) continue;
      for (std::size_t at = 0; at < cells.size(); ++at) {
        const std::string_view function = conversion_for(cells[at], types[at]);
        if (function.empty()) continue;
        std::string converted = fmt::format(" {}({}, {}) ", function, write(cells[at]),
                                            sql::clickhouse::quote_string(types[at]));
        replacements_[&cells[at]] = std::move(converted);
      }
    }
  }

  // Leaves a long integer where the rules read it by the type of the other operand, and where the
  // result is a float anyway.
  void prepare_long_integers(const Syntax& node) {
    const Operation operation = operation_of(node);
    const bool is_typed = operation == Operation::kAddition || operation == Operation::kProduct;
    const bool is_exact = is_typed || operation == Operation::kIntegerDivision;
    const bool gives_float = operation == Operation::kQuotient ||
                             (node.kind == Kind::kCall && is_one_of(node.name, {"pow", "power"}));
    for (const Syntax& operand : node.children) {
      const Syntax& value = operand.unbracketed();
      if (!is_long_integer(value)) continue;
      if (is_typed || gives_float || (operation == Operation::kComparison && &value == &operand))
        replacements_[&value] = value.text;
      if (is_exact && !long_integer(value)) {
        throw Error(
            ErrorCode::kQueryFailed,
            fmt::format("{} is out of range for every integer type.", abbreviate(value.text)),
            "End it with .0 to compute with floats.");
      }
    }
  }

  void prepare_apply(const Syntax& function) {
    if (function.kind != Kind::kName) return;
    const Syntax call{Kind::kCall, function.text, to_lower(function.name), {Syntax()}};
    if (operation_of(call) != Operation::kNone)
      replacements_[&function] = fmt::format(" assay__column -> {}(assay__column) ", function.text);
  }

  // The item of the SELECT list that a key stands for, by place, alias or spelling.
  static const Syntax* item_for(const Syntax& key, const Syntax& list, bool has_join) {
    const auto place = key.kind == Kind::kNumber ? parse_number<std::size_t>(key.text) : 0;
    if (place > 0U && place <= list.children.size()) return &list.children[*place - 1];
    for (const Syntax& item : list.children) {
      if (key.kind == Kind::kName && key.children.empty() && item.is(Kind::kAlias, key.name))
        return &item;
    }
    for (const Syntax& item : list.children) {
      const Syntax& value = item.kind == Kind::kAlias ? item.children[0] : item;
      if (is_same(value, key, has_join)) return &item;
    }
    return nullptr;
  }

  // Among joined tables, a.x and b.x differ, and x is whichever of them there is.
  static bool is_same(const Syntax& a, const Syntax& b, bool has_join) {
    if (a.unbracketed().kind != b.unbracketed().kind) return false;
    const auto is_bare = [](const Syntax& each) {
      return each.canonical(true) == each.canonical(false);
    };
    const bool has_qualifiers = has_join && !is_bare(a) && !is_bare(b);
    return a.canonical(has_qualifiers) == b.canonical(has_qualifiers);
  }

  // A subtotal row has each key's default value, which for a Nullable type is NULL.
  void make_keys_nullable(const Syntax& select, const Syntax& keys) {
    const Syntax* from = select.clause("from");
    const bool has_join = from != nullptr && from->children.size() > 1;
    std::set<std::string> aliases;
    for (const Syntax& key : keys.children) {
      if (replacements_.contains(&key)) continue;
      if (key.kind == Kind::kName && equals_ignoring_case(key.text, "ALL")) {
        throw Error(ErrorCode::kInvalidSql, "Subtotals of GROUP BY ALL would show keys as 0 or ''.",
                    "List the keys in GROUP BY.");
      }
      const Syntax* item = item_for(key, *select.clause("select"), has_join);
      if (item != nullptr && replacements_.contains(item)) continue;
      const Syntax& named = item != nullptr ? *item : key;
      const Syntax& value = named.kind == Kind::kAlias ? named.children[0] : named;
      const std::string nullable = fmt::format(" toNullable({}) ", inside(value));
      const bool keeps_name =
          named.kind == Kind::kAlias ||
          (item != nullptr && named.kind == Kind::kName && aliases.insert(named.name).second);
      const std::string use = keeps_name ? " " + quote_name(named.name) + " " : nullable;
      replacements_[&named] = keeps_name ? nullable + "AS" + use : nullable;
      for (const Syntax& clause : select.children) {
        if (!is_one_of(clause.name, {"from", "prewhere", "where"}))
          replace_uses(clause, value, use, has_join);
      }
    }
  }

  void replace_uses(const Syntax& node, const Syntax& key, const std::string& text, bool has_join) {
    if (replacements_.contains(&node) || node.kind == Kind::kQuery) return;
    if (node.kind == key.unbracketed().kind && is_same(node, key, has_join)) {
      replacements_[&node] = text;
    } else if (node.kind != Kind::kName) {
      for (const Syntax& child : node.children) replace_uses(child, key, text, has_join);
    }
  }

  std::map<std::string, std::string_view> quoted_calls_;
  std::map<const Syntax*, std::string> replacements_;
  std::set<const Syntax*> set_endings_;
};

}  // namespace

std::string standardize(const Syntax& statement) {
  return Standardizer(statement).write(statement);
}

}  // namespace assay::engine::exact
