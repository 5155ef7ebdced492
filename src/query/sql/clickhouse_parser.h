#pragma once

#include <optional>

#include "query/sql/clickhouse_lexer.h"
#include "query/sql/clickhouse_syntax.h"

namespace assay::sql::clickhouse {

// Behind parse_select(). Its clauses are in clickhouse_parser.cpp, and its expressions in
// clickhouse_expressions.cpp.
class Parser {
 public:
  explicit Parser(std::string_view sql) : tokens_(tokenize(sql)), cursor_(tokens_) {}
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  Syntax statement();

 private:
  using Kind = Syntax::Kind;
  using Nodes = std::vector<Syntax>;

  // As ClickHouse's own parser ranks its operators.
  enum class Rank : std::uint8_t {
    kAny,
    kLambda,
    kChoice,
    kOr,
    kAnd,
    kNot,
    kIs,
    kBetween,
    kComparison,
    kConcat,
    kSum,
    kProduct,
    kSign,
  };
  struct Operator {
    std::string_view name;
    Rank rank = Rank::kAny;
    std::size_t tokens = 1;
  };

  Syntax query();
  Syntax select();
  std::optional<Syntax> clause();
  Nodes common_tables();
  Nodes select_list();
  Nodes tables();
  std::optional<std::string> join();
  Syntax table(std::string join_kind);
  Syntax grouping(std::size_t start);
  Nodes windows();
  Nodes ordering();
  Nodes limits();
  Syntax window(std::size_t start);

  Nodes list();
  Syntax aliased();
  Syntax expression(Rank above = Rank::kAny);
  std::optional<Operator> next_operator() const;
  void right_operands(const Operator& found, Nodes& operands);
  Syntax prefixed();
  Syntax postfixed();
  Syntax primary();
  Syntax brackets();
  Syntax choice();
  std::optional<Syntax> interval();
  Syntax call();
  Nodes arguments(std::string_view function);
  void call_clauses(Nodes& children);
  Syntax name();
  Syntax star(std::size_t start);
  void skip_type();

  Token peek(std::size_t ahead = 0) const { return cursor_.peek(ahead); }
  bool accept(std::string_view spelling) { return cursor_.accept(spelling); }
  // Takes the two tokens, or neither.
  bool accept(std::string_view first, std::string_view second);
  void expect(std::string_view spelling);
  void skip(std::size_t count);
  std::optional<std::string> alias();
  bool starts_query(std::size_t ahead) const;
  // Whether the token can begin an operand, where a keyword might also be a column's name.
  bool starts_operand(std::size_t ahead) const;
  // From the token at `start` to the last one taken.
  Syntax node(Kind kind, std::size_t start, std::string name = {}, Nodes children = {}) const;
  static Nodes only(Syntax child);
  [[noreturn]] void fail() const;

  std::vector<Token> tokens_;
  Cursor cursor_;
  std::size_t depth_ = 0;  // Of the tree so far, which every walk of it recurses through.
};

}  // namespace assay::sql::clickhouse
