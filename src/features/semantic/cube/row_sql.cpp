#include "features/semantic/cube/row_sql.h"

#include "base/text.h"

namespace assay::semantic::cube {
namespace {

using Form = Expr::Kind;

// An author may name a table without braces.
void add_aliases_in_text(std::string_view text, const Names& aliases, std::set<std::string>& read) {
  const auto is_in_word = [](char c) { return is_word_char(c) || !is_ascii(c); };
  while (!text.empty()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
    const std::string word = to_lower(text.substr(0, length));
    const bool reads_all = word == "select" || mixes_rows(word);
    for (const std::string& alias : aliases) {
      if (reads_all || equals_ignoring_case(alias, word)) read.insert(alias);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

void add_aliases(const Expr& sql, const Names& aliases, std::set<std::string>& read) {
  if (sql.kind == Form::kVerbatim) add_aliases_in_text(sql.text, aliases, read);
  const std::string& named = sql.kind == Form::kName ? sql.text : sql.table;
  if (contains(aliases, named)) read.insert(named);
  for (const Expr& part : sql.parts) add_aliases(part, aliases, read);
}

// Whether a text has only constants, brackets, and operators that give NULL for NULL.
bool passes_null_on(std::string_view text) {
  if (text.starts_with('.') || text.find("<=>") != std::string::npos) return false;
  bool is_quoted = false;
  return std::ranges::all_of(text, [&](char c) {
    if (c == '\'') is_quoted = !is_quoted;
    return c != '\\' &&
           (is_quoted || is_digit(c) || contains(std::string_view("' .()+-*/<>=!"), c));
  });
}

bool is_null_sequence(const std::vector<Expr>& parts, const Names& absent) {
  // As only_if() writes it.
  if (parts.size() == 5 && parts[0] == verbatim("CASE WHEN ") && parts[2] == verbatim(" THEN ") &&
      parts[4] == verbatim(" END"))
    return is_null_without(parts[3], absent) || fails_without(parts[1], absent);
  const auto is_harmless = [](const Expr& part) {
    return part.kind != Form::kVerbatim || passes_null_on(part.text);
  };
  return std::ranges::all_of(parts, is_harmless) &&
         std::ranges::any_of(parts,
                             [&](const Expr& part) { return is_null_without(part, absent); });
}

void add_conjuncts(const Expr& condition, std::vector<Expr>& all) {
  const Expr& bare = without_brackets(condition);
  if (bare.kind == Form::kInfix && bare.text == "AND") {
    for (const Expr& part : bare.parts) add_conjuncts(part, all);
  } else if (!condition.empty()) {
    all.push_back(condition);
  }
}

}  // namespace

Names bare_words_of(std::string_view sql) {
  std::string text = to_lower(sql);
  bool is_quoted = false;
  for (char& c : text) {
    is_quoted = is_quoted != (c == '\'');
    if (is_quoted || !is_word_char(c)) c = ' ';
  }
  Names words = split(text, ' ');
  std::erase(words, "");
  return words;
}

bool mixes_rows(std::string_view word) {
  return is_one_of(word, {"over", "arrayjoin", "unnest", "regexp_matches", "json_object_keys",
                          "jsonb_object_keys", "jsonb_path_query", "each", "skeys", "svals"}) ||
         word.starts_with("generate_") || word.ends_with("_to_table") ||
         (word.starts_with("json") &&
          (word.find("_elements") != std::string::npos || word.find("_each") != std::string::npos));
}

const Expr& without_brackets(const Expr& sql) {
  const bool is_enclosed = sql.kind == Form::kCall && sql.text.empty() && sql.parts.size() == 1;
  return is_enclosed ? without_brackets(sql.parts[0]) : sql;
}

std::set<std::string> aliases_read(const Expr& sql, const Names& aliases) {
  std::set<std::string> read;
  add_aliases(sql, aliases, read);
  return read;
}

bool is_null_without(const Expr& value, const Names& absent) {
  const Expr& bare = without_brackets(value);
  const auto is_null = [&](const Expr& part) { return is_null_without(part, absent); };
  switch (bare.kind) {
    case Form::kColumn:
    case Form::kOwnColumn: return contains(absent, bare.table);
    case Form::kSequence: return is_null_sequence(bare.parts, absent);
    case Form::kInfix: return passes_null_on(bare.text) && std::ranges::any_of(bare.parts, is_null);
    case Form::kLike:
    case Form::kAsBoolean:
    case Form::kInZone:
    case Form::kFromZone:
    case Form::kTruncate:
    case Form::kAdd:
    case Form::kClockBound:
    case Form::kInstantBound: return is_null(bare.parts.at(0));
    default: return false;
  }
}

bool fails_without(const Expr& condition, const Names& absent) {
  const Expr& bare = without_brackets(condition);
  const auto fails = [&](const Expr& part) { return fails_without(part, absent); };
  if (bare.kind == Form::kInfix) {
    if (bare.text == "AND") return std::ranges::any_of(bare.parts, fails);
    if (bare.text == "OR") return std::ranges::all_of(bare.parts, fails);
    if (bare.text == "IN" || bare == is_not_null(bare.parts.at(0)))
      return is_null_without(bare.parts.at(0), absent);
  }
  return is_null_without(bare, absent);
}

std::vector<Expr> conjuncts_of(const std::vector<Expr>& conditions) {
  std::vector<Expr> all;
  for (const Expr& condition : conditions) add_conjuncts(condition, all);
  return all;
}

std::vector<std::pair<Expr, Expr>> equalities_of(const Expr& condition) {
  if (condition.kind != Form::kSequence) return {};
  std::vector<Expr> sides;
  std::string shape;
  for (const Expr& part : condition.parts) {
    shape += part.kind == Form::kVerbatim ? to_lower(part.text) : "#";
    if (part.kind != Form::kVerbatim) sides.push_back(part);
  }
  std::erase_if(shape, [](char c) { return contains(std::string_view(" ()"), c); });
  std::vector<std::pair<Expr, Expr>> pairs;
  std::string wanted;
  for (std::size_t at = 0; at + 1 < sides.size(); at += 2) {
    pairs.emplace_back(sides[at], sides[at + 1]);
    wanted += at == 0 ? "#=#" : "and#=#";
  }
  if (shape != wanted) pairs.clear();
  return pairs;
}

}  // namespace assay::semantic::cube
