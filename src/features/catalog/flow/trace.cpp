#include "features/catalog/flow/trace.h"

#include "base/finally.h"
#include "base/text.h"
#include "features/catalog/flow/expression.h"
#include "features/catalog/flow/scope.h"

namespace assay::catalog::flow {
namespace {

constexpr std::size_t kMaxSqlBytes = 4 << 20;
constexpr int kMaxNesting = 128;
constexpr std::size_t kMaxOutputs = 20'000;
// dbt puts an ephemeral model's SQL in a common table of this prefix.
constexpr std::string_view kEphemeral = "__dbt__cte__";

sql::TableName table_named(std::vector<std::string> parts) {
  if (parts.size() == 1 && parts.front().starts_with(kEphemeral))
    return {"", parts.front().substr(kEphemeral.size())};
  // BigQuery quotes all three parts as one.
  if (parts.size() == 1) parts = split(parts.front(), '.');
  if (parts.empty()) return {};
  return {parts.size() > 1 ? parts[parts.size() - 2] : "", parts.back()};
}

bool starts_clause(const Token& before, const Tokens& rest) {
  if (before.is_any({".", "AS"})) return false;
  return rest.peek().is_any({"WHERE", "PREWHERE", "HAVING", "QUALIFY", "LIMIT"}) ||
         (rest.peek().is_any({"GROUP", "ORDER"}) && rest.peek(1).is("BY")) ||
         (rest.peek().is("WINDOW") && rest.peek(2).is("AS")) ||
         (rest.peek().is("SETTINGS") && rest.peek(2).is("="));
}

bool starts_set_operator(const Token& before, const Tokens& rest) {
  return rest.peek().is_any({"UNION", "INTERSECT", "EXCEPT"}) && !before.is_any({"*", "."});
}

bool is_join_word(const Token& token) {
  return token.is_any({"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "OUTER", "NATURAL", "ANY",
                       "ALL", "ASOF", "SEMI", "ANTI", "GLOBAL", "ARRAY", "PASTE"});
}

bool starts_join(const Token& /*before*/, const Tokens& rest) {
  std::size_t at = 0;
  while (is_join_word(rest.peek(at)) && !rest.peek(at).is("JOIN")) ++at;
  return rest.peek(at).is("JOIN");
}

void rename_outputs(Relation& relation, Tokens names) {
  const std::vector<Tokens> parts = names.split_at_commas();
  if (!relation.open_tables.empty()) throw untraceable("renames columns that are not all known");
  relation.outputs.resize(std::max(relation.outputs.size(), parts.size()),
                          relation.outputs.empty() ? Output() : relation.outputs.back());
  for (std::size_t at = 0; at < parts.size(); ++at)
    relation.outputs[at].name = parts[at].peek().value();
}

// By position where both sides' columns are known. Where one is a * of unknown columns, it is
// taken to have the other's names.
void unite(Relation& left, const Relation& right, bool is_by_name) {
  if (!is_by_name && left.open_tables.empty() && right.open_tables.empty()) {
    if (left.outputs.size() != right.outputs.size())
      throw untraceable("has a UNION whose sides' columns could not be matched");
    for (std::size_t at = 0; at < left.outputs.size(); ++at)
      left.outputs[at].origins.insert(right.outputs[at].origins.begin(),
                                      right.outputs[at].origins.end());
    return;
  }
  for (const Output& output : right.outputs) {
    if (left.output(output.name) != nullptr) continue;
    if (auto passed = left.origins_of(output.name); passed || is_by_name)
      left.outputs.push_back({output.name, passed.value_or(Origins())});
  }
  for (Output& output : left.outputs) {
    auto others = right.origins_of(output.name);
    if (!others && !is_by_name)
      throw untraceable("has a UNION with a * whose columns are not known");
    if (others) output.origins.merge(*others);
  }
  if (!left.open_tables.empty())
    left.open_tables.insert(left.open_tables.end(), right.open_tables.begin(),
                            right.open_tables.end());
}

class Tracer {
 public:
  Tracer(Syntax syntax, const std::function<KnownColumns(const sql::TableName&)>& columns_of)
      : syntax_(syntax), columns_of_(columns_of) {}

  Relation query(Tokens rest, Scope* outer) {
    Scope scope{outer};
    if (rest.accept("WITH")) read_with(rest, scope);
    Relation all = term(rest.take_until(starts_set_operator), scope);
    while (!rest.empty()) {
      const bool gives_values = !rest.take().is("EXCEPT");
      rest.accept_any({"ALL", "DISTINCT"});
      const bool is_by_name = rest.accept("BY") && rest.accept("NAME");
      const Relation other = term(rest.take_until(starts_set_operator), scope);
      if (gives_values) unite(all, other, is_by_name);
    }
    if (all.outputs.size() + all.open_tables.size() > kMaxOutputs)
      throw untraceable("has too many columns");
    return all;
  }

 private:
  void read_with(Tokens& rest, Scope& scope) {
    const bool is_recursive = rest.accept("RECURSIVE");
    do {
      Tokens item = rest.take_until([](const Token& before, const Tokens& next) {
        return next.peek().is_any({",", "SELECT"}) ||
               (before.is(")") && next.peek().is("(") && next.is_query());
      });
      Tokens table = item;
      const std::string name = to_lower(table.take().value());
      const Tokens names = table.peek().is("(") ? table.take_brackets() : Tokens();
      const bool has_as = table.accept("AS");
      while (table.accept_any({"NOT", "MATERIALIZED"})) continue;
      if (!has_as || !table.peek().is("(")) {
        // ClickHouse's WITH expression AS name.
        const auto [expression, alias] = split_alias(item);
        scope.definitions[to_lower(alias)] = expression;
      } else if (!name.starts_with(kEphemeral)) {
        read_common_table(name, names, table.take_brackets(), is_recursive, scope);
      }
    } while (rest.accept(","));
  }

  void read_common_table(const std::string& name, Tokens names, Tokens body, bool is_recursive,
                         Scope& scope) {
    const auto define = [&](Tokens definition) {
      Relation relation = query(definition, &scope);
      if (!names.empty()) rename_outputs(relation, names);
      scope.common_tables[name] = std::move(relation);
    };
    if (is_recursive) define(Tokens(body).take_until(starts_set_operator));
    define(body);
  }

  Relation term(Tokens rest, Scope& outer) {
    if (rest.peek().is("(")) return query(rest.take_brackets(), &outer);
    if (rest.peek().is("WITH")) return query(rest, &outer);
    if (rest.accept("VALUES") && rest.peek().is("("))
      return {std::vector<Output>(rest.take_brackets().split_at_commas().size())};
    if (!rest.accept("SELECT")) throw untraceable("is not a SELECT that assay can follow");
    if (rest.accept_any({"DISTINCT", "ALL"}) && rest.accept("ON")) rest.take_brackets();
    const Tokens items = rest.take_until([](const Token& before, const Tokens& next) {
      return (next.peek().is("FROM") && !before.is_any({"DISTINCT", ".", "AS"})) ||
             starts_clause(before, next);
    });
    Scope scope{&outer};
    if (rest.accept("FROM")) read_from(rest.take_until(starts_clause), scope);
    read_windows(rest, scope);
    const std::vector<Tokens> list = items.split_at_commas();
    for (const Tokens& item : list) {
      const auto [expression, name] = split_alias(item);
      if (expression.size() < item.size())
        scope.definitions.try_emplace(to_lower(name), expression);
    }
    Relation made;
    for (const Tokens& item : list) read_item(item, scope, made);
    return made;
  }

  static void read_windows(Tokens rest, Scope& scope) {
    rest.take_until(
        [](const Token& /*before*/, const Tokens& next) { return next.peek().is("WINDOW"); });
    while (rest.accept_any({"WINDOW", ","}) && rest.peek(1).is("AS") && rest.peek(2).is("(")) {
      const std::string name = to_lower(rest.take().value());
      rest.take();
      scope.definitions["window " + name] = rest.take_brackets();
    }
  }

  void read_item(Tokens item, Scope& scope, Relation& made) {
    Tokens rest = item;
    const std::vector<std::string> owner =
        rest.peek().is_name() ? rest.take_dotted_name() : std::vector<std::string>();
    if ((!owner.empty() && !rest.accept(".")) || !rest.accept("*")) {
      if (item.peek().is("COLUMNS")) throw untraceable("picks columns by a pattern");
      const auto [expression, name] = split_alias(item);
      // Two aliases may differ in letter case alone.
      const bool is_defined =
          expression.size() < item.size() &&
          scope.definitions[to_lower(name)].peek().text.begin() == expression.peek().text.begin();
      made.outputs.push_back({name, is_defined
                                        ? definition(to_lower(name), scope).value_or(Origins())
                                        : origins(expression, scope)});
      return;
    }
    const Scope::Input* input = owner.empty() ? nullptr : scope.input(owner.back());
    if (!owner.empty() && input == nullptr) throw untraceable("expands a nested value");
    Relation star = input == nullptr ? scope.star() : input->relation;
    while (!rest.empty()) modify_star(rest, scope, star);
    std::ranges::move(star.outputs, std::back_inserter(made.outputs));
    const bool is_one_of_several = !made.open_tables.empty() && !star.open_tables.empty();
    std::ranges::move(star.open_tables, std::back_inserter(made.open_tables));
    for (Relation::OpenTable& open : made.open_tables)
      open.is_certain = open.is_certain && !is_one_of_several;
  }

  void modify_star(Tokens& rest, Scope& scope, Relation& star) {
    const bool replaces = rest.accept("REPLACE");
    if (!replaces && !rest.accept_any({"EXCEPT", "EXCLUDE"}))
      throw untraceable("changes a * in a way that assay cannot follow");
    const Tokens parts = rest.peek().is("(") ? rest.take_brackets() : std::exchange(rest, {});
    for (const Tokens& part : parts.split_at_commas()) {
      const auto [expression, name] = split_alias(part);
      if (name.empty()) throw untraceable("picks columns by a pattern");
      const Output* known = star.output(name);
      const auto place = known == nullptr ? std::ssize(star.outputs) : known - star.outputs.data();
      star.remove(name);
      if (replaces)
        star.outputs.insert(star.outputs.begin() + place, {name, origins(expression, scope)});
    }
  }

  void read_from(Tokens rest, Scope& scope) {
    while (!rest.empty()) {
      bool is_array_join = false;
      for (rest.accept(","); is_join_word(rest.peek());) {
        const Token word = rest.take();
        is_array_join = is_array_join || word.is("ARRAY");
        if (word.is("JOIN")) break;
      }
      const Tokens part = rest.take_until([&](const Token& before, const Tokens& next) {
        return (!is_array_join && next.peek().is(",")) || starts_join(before, next);
      });
      if (!is_array_join) {
        read_input(part, scope);
        continue;
      }
      Relation items;
      for (const Tokens& item : part.split_at_commas()) {
        const auto [expression, name] = split_alias(item);
        items.outputs.push_back({name, origins(expression, scope)});
      }
      scope.inputs.insert(scope.inputs.begin(), {"", std::move(items)});
    }
  }

  void read_input(Tokens rest, Scope& scope) {
    const bool is_lateral = rest.accept("LATERAL");
    Scope::Input input;
    bool is_function = false;
    if (rest.peek().is("(")) {
      const Tokens inside = rest.take_brackets();
      if (!inside.is_query() && !inside.peek().is("VALUES")) {
        read_from(inside, scope);
        return;
      }
      input.relation = query(inside, is_lateral ? &scope : scope.outer);
    } else {
      const std::vector<std::string> parts = rest.take_dotted_name();
      is_function = rest.peek().is("(");
      input.alias = to_lower(table_named(parts).table);
      if (is_function) {
        input.relation.outputs.emplace_back().origins = origins(rest.take_brackets(), scope);
      } else {
        input.relation = table(parts, scope);
      }
      if (parts.size() == 1 && parts.front().starts_with(kEphemeral))
        input.alias = to_lower(parts.front());
    }
    rest.accept("FINAL");
    if (rest.accept("WITH")) rest.take();  // ORDINALITY
    if (rest.peek().is_any({"PIVOT", "UNPIVOT"}) || rest.peek(1).is_any({"PIVOT", "UNPIVOT"}))
      throw untraceable("has a PIVOT");
    if (rest.accept("AS") ||
        (rest.peek().is_name() && !rest.peek().is_any({"ON", "USING", "SAMPLE", "TABLESAMPLE"})))
      input.alias = to_lower(rest.take().value());
    if (is_function) input.relation.outputs.front().name = input.alias;
    if (rest.peek().is("(")) rename_outputs(input.relation, rest.take_brackets());
    // What a function calls its columns is its own affair.
    if (is_function) {
      for (const char* usual : {"number", "value", "key"})
        input.relation.outputs.push_back({usual, input.relation.outputs.front().origins});
    }
    scope.inputs.push_back(std::move(input));
    rest.take_until(
        [](const Token& /*before*/, const Tokens& next) { return next.peek().is("USING"); });
    if (!rest.accept("USING")) return;
    for (const Tokens& name : (rest.peek().is("(") ? rest.take_brackets() : rest).split_at_commas())
      scope.joined_columns.push_back(to_lower(name.peek().value()));
  }

  Relation table(const std::vector<std::string>& parts, const Scope& scope) const {
    if (const Relation* common = parts.size() == 1 ? scope.common_table(parts.front()) : nullptr)
      return *common;
    const sql::TableName name = table_named(parts);
    const KnownColumns known = columns_of_(name);
    Relation relation;
    for (const std::string& column : known.names)
      relation.outputs.push_back({column, {{name, column}}});
    if (!known.is_complete) relation.open_tables.push_back({name});
    return relation;
  }

  Origins origins(Tokens expression, Scope& scope) {
    if (++depth_ > kMaxNesting) throw untraceable("is nested too deeply");
    const Finally leave([this] { --depth_; });
    const Reads reads = reads_of(expression, syntax_);
    Origins all;
    for (const auto& parts : reads.names) all.merge(column(parts, scope));
    for (const std::string& window : reads.windows)
      all.merge(definition("window " + to_lower(window), scope).value_or(Origins()));
    for (const Tokens& subquery : reads.subqueries) {
      for (Output& output : query(subquery, &scope).outputs) all.merge(output.origins);
    }
    return all;
  }

  std::optional<Origins> definition(const std::string& name, Scope& scope, Scope* user = nullptr) {
    const auto found = scope.definitions.find(name);
    if (found == scope.definitions.end()) return std::nullopt;
    if (user == nullptr && scope.followed.contains(name)) return scope.followed[name];
    if (!scope.following.insert(name).second) return std::nullopt;
    Origins own = origins(found->second, user == nullptr ? scope : *user);
    scope.following.erase(name);
    if (user == nullptr) scope.followed[name] = own;
    return own;
  }

  Origins column(const std::vector<std::string>& parts, Scope& scope) {
    for (std::size_t at = parts.size() - 1; at > 0; --at) {
      const Scope::Input* input = scope.input(parts[at - 1]);
      if (input == nullptr) continue;
      if (auto found = input->relation.origins_of(parts[at])) return std::move(*found);
      if (const Output* whole = input->relation.output(input->alias)) return whole->origins;
      throw untraceable("names the column " + abbreviate(parts[at]) +
                        ", which its table is not known to have");
    }
    const std::string& name = parts.front();
    auto known = scope.known_column(name);
    if (!known || syntax_ == Syntax::kClickHouse) {
      if (auto own = definition(to_lower(name), scope)) return std::move(*own);
    }
    if (known) return std::move(*known);
    // A WITH expression reads the columns of the SELECT that uses it.
    for (Scope* level = scope.outer; level != nullptr; level = level->outer) {
      if (auto shared =
              level->inputs.empty() ? definition(to_lower(name), *level, &scope) : std::nullopt)
        return std::move(*shared);
    }
    if (auto possible = scope.possible_column(name)) return std::move(*possible);
    if (scope.outer != nullptr) return column(parts, *scope.outer);
    throw untraceable("names the column " + abbreviate(name) +
                      ", which none of its tables is known to have");
  }

  Syntax syntax_;
  const std::function<KnownColumns(const sql::TableName&)>& columns_of_;
  int depth_ = 0;
};

}  // namespace

Relation trace(std::string_view sql, Syntax syntax,
               const std::function<KnownColumns(const sql::TableName&)>& columns_of) {
  if (sql.size() > kMaxSqlBytes) throw untraceable("is longer than " + readable_size(kMaxSqlBytes));
  const std::string text = for_lexer(sql, syntax);
  std::vector<Token> tokens = sql::clickhouse::tokenize(text);
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  int depth = 0;
  int withs = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    depth += nesting_change(token);
    withs += token.is("WITH") && at > 0 && !tokens[at - 1].is("(") ? 1 : 0;
    if (depth + withs > kMaxNesting) throw untraceable("is nested too deeply");
    // Other dialects have signs that this lexer does not, but an open quote swallows the rest.
    if (token.kind == TokenKind::kInvalid && token.text.size() > 4)
      throw untraceable("has a quote or comment that does not end");
  }
  return Tracer(syntax, columns_of).query(Tokens(tokens), nullptr);
}

std::set<sql::TableName> tables_in(std::string_view sql, Syntax syntax) {
  const std::string text = for_lexer(sql, syntax);
  const std::vector<Token> tokens = sql::clickhouse::tokenize(text);
  std::set<sql::TableName> tables;
  std::vector<bool> is_in_from = {false};  // For each open bracket.
  bool is_due = false;
  for (Tokens rest(tokens); !rest.empty();) {
    const Token token = rest.peek();
    if (is_due && token.is_name() && !token.is_any({"SELECT", "WITH", "LATERAL", "ONLY"})) {
      tables.insert(table_named(rest.take_dotted_name()));
      is_due = false;
      continue;
    }
    if (token.is_any({"FROM", "SELECT"}) || starts_clause({}, rest))
      is_in_from.back() = token.is("FROM");
    rest.take();
    if (nesting_change(token) > 0) is_in_from.push_back(is_due);
    if (nesting_change(token) < 0 && is_in_from.size() > 1) is_in_from.pop_back();
    is_due =
        token.is_any({"FROM", "JOIN"}) || (is_in_from.back() && token.is_any({",", "(", "ONLY"}));
  }
  return tables;
}

}  // namespace assay::catalog::flow
