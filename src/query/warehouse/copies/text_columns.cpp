#include "query/warehouse/copies/text_columns.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/json_record.h"
#include "base/text.h"
#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_syntax.h"

namespace assay::warehouse {
namespace {

using sql::clickhouse::Syntax;
using Kind = Syntax::Kind;
using Use = TextColumn::Use;

constexpr std::string_view kIsText = " at its source and text in the copy";

bool has_word(std::string_view sql, std::string_view word) {
  return std::ranges::any_of(sql::clickhouse::tokenize(sql),
                             [&](const auto& token) { return token.is(word); });
}

// Of a select clause or a call: whether DISTINCT stands before the first item.
bool is_distinct(const Syntax& node) {
  return !node.children.empty() &&
         has_word({node.text.begin(), node.children.front().text.begin()}, "DISTINCT");
}

bool is_star(const Syntax& node) {
  return node.is(Kind::kOther, "star");
}

// Whether the function's result is one of the values of its first argument.
bool picks_value(const Syntax& call) {
  return call.kind == Kind::kCall && !call.operands().empty() &&
         is_one_of(call.name, {"min", "max", "any", "anylast", "argmin", "argmax", "tonullable",
                               "tolowcardinality"});
}

// Whether the function takes text as text, or does not look at the value.
bool takes_text(const Syntax& call) {
  const std::string& name = call.name;
  if (name.starts_with("top")) return false;
  return is_one_of(name, {"count", "isnull", "isnotnull", "cast"}) ||
         (name == "is" && call.children.size() == 1) ||
         std::ranges::any_of(
             std::array{"to", "accuratecast", "parse", "json", "simplejson", "isvalidjson"},
             [&](const char* start) { return name.starts_with(start); });
}

// Whether `node` is a string that `accepts`, a parameter if `accepts` takes anything, or a list of
// such.
bool is_constant(const Syntax& node, bool (*accepts)(std::string_view)) {
  if (node.kind == Kind::kBrackets) {
    return std::ranges::all_of(node.children,
                               [&](const Syntax& item) { return is_constant(item, accepts); });
  }
  return (node.kind == Kind::kString || node.is(Kind::kOther, "parameter")) && accepts(node.name);
}

bool is_iso_date(std::string_view text) {
  return std::ranges::equal(text, std::string_view("0000-00-00"), [](char given, char form) {
    return form == '-' ? given == '-' : is_digit(given);
  });
}

// Walks a statement. Each node is visited with the use that is made of its value.
class Checker {
 public:
  explicit Checker(TextColumns& columns) : columns_(columns) {}

  void visit(const Syntax& node, Use use) {
    switch (node.kind) {
      case Kind::kQuery: visit_query(node, use); break;
      case Kind::kSelect: visit_select(node, use); break;
      case Kind::kCall: visit_call(node, use); break;
      case Kind::kTable: visit_table(node); break;
      case Kind::kCommonTable:
        visit_all(node.children, renaming_use(node, node.children[0]));
        break;
      case Kind::kAlias: visit_alias(node, use); break;
      case Kind::kBrackets:
        visit_all(node.children, node.children.size() == 1 ? use : Use::kAny);
        break;
      case Kind::kName:
        if (const TextColumn* column = held_by(node)) require(*column, use);
        break;
      case Kind::kClause:
        visit_all(node.children, is_one_of(node.name, {"over", "frame"}) ? Use::kSort : Use::kAny);
        break;
      default:
        if (is_star(node)) {
          visit_star(node, use);
        } else {
          visit_all(node.children, Use::kAny);
        }
    }
  }

 private:
  static void require(const TextColumn& column, Use use) {
    if (use <= column.allowed) return;
    throw Error(
        ErrorCode::kInvalidSql,
        fmt::format("Column {} is {}{}, so this could sort, compare or compute wrongly.",
                    abbreviate(column.name), abbreviate(column.type), kIsText),
        "Convert it to a number, a date or text in the SELECT that makes the copy. Or convert it "
        "here, as in toDate32(x) or JSONExtractInt(x, 'key'). toString(x) uses it as text.");
  }

  // The text column whose values `node` gives, or null.
  const TextColumn* held_by(const Syntax& node) const {
    const Syntax& value = node.unbracketed();
    if (picks_value(value)) return held_by(value.children.front());
    if (value.kind != Kind::kName) return nullptr;
    const auto found = std::ranges::find_if(columns_, [&](const TextColumn& column) {
      return column.name == value.name || column.name == abbreviate(value.name);
    });
    return found == columns_.end() ? nullptr : &*found;
  }

  void visit_all(std::span<const Syntax> nodes, Use use) {
    for (const Syntax& node : nodes) visit(node, use);
  }

  void visit_alias(const Syntax& alias, Use use) {
    visit_all(alias.children, use);
    const TextColumn* column = alias.children.empty() ? nullptr : held_by(alias.children.front());
    if (column != nullptr && std::ranges::count(columns_, alias.name, &TextColumn::name) == 0)
      columns_.push_back({alias.name, column->type, column->allowed});
  }

  void visit_star(const Syntax& star, Use use) {
    for (const TextColumn& column : columns_)
      require(column, star.clause("apply") == nullptr ? use : Use::kAny);
    for (const Syntax& change : star.children) {
      for (const Syntax& item : change.children) {
        // A bare name is one that EXCEPT leaves out.
        if (item.kind != Kind::kName) visit(item, use);
      }
    }
  }

  // A list of names, as in "AS t(a, b)", would pass columns on under names that are not followed.
  static Use renaming_use(const Syntax& whole, const Syntax& body) {
    const std::string around = std::string(whole.text.begin(), body.text.begin()) +
                               std::string(body.text.end(), whole.text.end());
    return has_word(around, "(") ? Use::kAny : Use::kShow;
  }

  void visit_table(const Syntax& table) {
    const Syntax& source = table.children.front();
    if (source.kind == Kind::kName) return;
    const Use use = renaming_use(table, source);
    if (use == Use::kAny) visit_star(Syntax(), use);
    visit(source, use);
  }

  void visit_query(const Syntax& query, Use use) {
    const std::span<const Syntax> branches = query.children;
    for (std::size_t at = 1; at < branches.size(); ++at) {
      if (!has_word({branches[at - 1].text.end(), branches[at].text.begin()}, "ALL"))
        use = std::max(use, Use::kGroup);
    }
    const auto select_list = [](const Syntax& branch) {
      const Syntax* items = branch.clause("select");
      return items == nullptr ? branch.text : items->text;
    };
    // The first branch names the columns, so a later one may pass them on under other names.
    for (const Syntax& branch : branches)
      visit(branch, select_list(branch) == select_list(branches.front()) ? use : Use::kAny);
  }

  void visit_select(const Syntax& select, Use use) {
    for (const Syntax& clause : select.children) {
      if (clause.name == "select") {
        visit_all(clause.children, is_distinct(clause) ? std::max(use, Use::kGroup) : use);
      } else if (clause.name == "with") {
        visit_all(clause.children, Use::kShow);
      } else if (is_one_of(clause.name, {"order", "group", "subtotals"})) {
        for (const Syntax& key : clause.children)
          visit_key(key, select.clause("select")->children,
                    clause.name == "order" ? Use::kSort : Use::kGroup);
      } else {
        visit_all(clause.children, clause.name == "limit" ? Use::kGroup : Use::kAny);
      }
    }
  }

  // A key of ORDER BY or GROUP BY may stand for items of the select list.
  void visit_key(const Syntax& key, std::span<const Syntax> items, Use use) {
    const auto position = parse_number<std::size_t>(key.text);
    const auto named = std::ranges::find_if(
        items, [&](const Syntax& item) { return item.is(Kind::kAlias, key.text); });
    if (equals_ignoring_case(key.text, "ALL") ||
        (position && std::ranges::any_of(items, is_star))) {
      visit_all(items, use);
    } else if (position && *position - 1 < items.size()) {
      visit(items[*position - 1], use);
    } else {
      visit(named == items.end() ? key : *named, use);
    }
  }

  Use use_in_comparison(const Syntax& call) const {
    const TextColumn* column = held_by(call.children.front());
    if (column == nullptr) return Use::kAny;
    const auto others = call.operands().subspan(1);
    const auto are_all = [&](bool (*accepts)(std::string_view)) {
      return std::ranges::all_of(others,
                                 [&](const Syntax& other) { return is_constant(other, accepts); });
    };
    if (column->allowed == Use::kSort) return are_all(is_iso_date) ? Use::kSort : Use::kAny;
    const bool is_equality = is_one_of(call.name, {"equals", "notequals", "in"});
    return is_equality && are_all([](std::string_view) { return true; }) ? Use::kMatch : Use::kAny;
  }

  void visit_call(const Syntax& call, Use use) {
    if (call.operands().empty()) {
      visit_all(call.children, Use::kAny);
      return;
    }
    Use first = Use::kAny;
    if (picks_value(call)) {
      first = is_one_of(call.name, {"min", "max"}) ? std::max(use, Use::kSort) : use;
    } else if (takes_text(call)) {
      first = is_distinct(call) ? Use::kGroup : Use::kShow;
    } else if (is_one_of(call.name, {"uniq", "uniqexact"})) {
      first = Use::kGroup;
    } else if (is_one_of(call.name, {"equals", "notequals", "in", "less", "lessorequals", "greater",
                                     "greaterorequals", "between"})) {
      first = use_in_comparison(call);
    } else if (call.name == "exists") {
      first = Use::kShow;
    }
    visit(call.children.front(), first);
    visit_all(std::span(call.children).subspan(1), Use::kAny);
  }

  TextColumns& columns_;
};

}  // namespace

TextColumn TextColumn::of_type(std::string name, std::string type) {
  const auto has_any = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return type.find(part) != std::string::npos; });
  };
  // What is left is an enum, or a type that is spelled as plainly.
  Use allowed = Use::kMatch;
  if (has_any({"Variant", "Dynamic", "JSON", "json", "interval", "citext", "hstore"})) {
    allowed = Use::kShow;
  } else if (has_any({"time", "Time", "date", "numeric", "range", "inet", "cidr", "macaddr", "IPv6",
                      "[]"})) {
    allowed = Use::kGroup;
  }
  return {std::move(name), std::move(type), allowed};
}

std::string TextColumn::caveat() const {
  return fmt::format("Column {} is {}{}, so convert it to sort it or compute with it.",
                     abbreviate(name), abbreviate(type), kIsText);
}

json::Array encode_text_columns(const TextColumns& columns) {
  json::Array encoded;
  for (const auto& [name, type, allowed] : columns)
    encoded.push_back(
        json::Object{{"name", name}, {"type", type}, {"allowed", static_cast<int>(allowed)}});
  return encoded;
}

TextColumns text_columns_in(const json::Value& history) {
  const json::Record stored(history);
  TextColumns columns;
  for (const json::Value& each : stored.list("text_columns")) {
    const json::Record column(each);
    columns.push_back(
        {column.text("name"), column.text("type"), static_cast<Use>(column.integer("allowed"))});
  }
  if (!stored["text_columns"].is_null()) return columns;
  // A table of store format 6 tells of them only in its caveats.
  for (const std::string& caveat : stored.texts("caveats")) {
    std::string_view start = std::string_view(caveat).substr(0, caveat.find(kIsText));
    if (start.size() == caveat.size() || !consume(start, "Column ")) continue;
    constexpr std::string_view kIs = " is ";
    const std::size_t end = start.rfind(kIs);
    columns.push_back(TextColumn::of_type(std::string(start.substr(0, end)),
                                          std::string(start.substr(end + kIs.size()))));
  }
  return columns;
}

TextColumns check_text_columns(std::string_view select, TextColumns columns) {
  if (columns.empty()) return columns;
  const Syntax statement = sql::clickhouse::parse_select(select);
  // An alias may be used before the place that defines it.
  for (std::size_t known = 0; std::exchange(known, columns.size()) != columns.size();)
    Checker(columns).visit(statement, Use::kShow);
  return columns;
}

}  // namespace assay::warehouse
