#pragma once

#include <memory>
#include <optional>

#include "query/engine/exact/typed_statement.h"

namespace assay::engine::exact {

class Rewriter;

// What a check says when a value does not fit. Each starts the text of the engine's error.
inline constexpr std::string_view kNumberAlarm = "assay:number";
inline constexpr std::string_view kAmountAlarm = "assay:amount";
inline constexpr std::string_view kCastAlarm = "assay:cast";
inline constexpr std::string_view kDateAlarm = "assay:date";
inline constexpr std::string_view kNestedAlarm = "assay:nested";

// One operation, as a rule sees it. All text is SQL in brackets, with what is inside rewritten.
struct Site {
  const Syntax& node;
  Operation operation;
  const Signature& signature;
  const TypedStatement::Facts& facts;
  Rewriter& rewriter;

  const Value& result() const { return signature.result; }
  const Value& argument(std::size_t index) const { return signature.arguments.at(index); }

  // This operation without the checks inside it, for a condition. Checks need to stand only once,
  // in the value, and repeating them would multiply the text at each level.
  Site plain() const;

  std::string whole() const;
  std::string operand(std::size_t index) const;
  // The whole, with the operands that `replacements` has, by their index, replaced.
  std::string with(std::map<std::size_t, std::string> replacements) const;
  // As with(), without brackets around the whole, or around a replacement whose operand had none.
  std::string bare_with(const std::map<std::size_t, std::string>& replacements) const;
  // `value`, which has the result's type, or else the error `alarm` where `condition` holds.
  std::string checked(std::string_view value, std::string_view condition,
                      std::string_view alarm) const;
};

// The SQL to put in a site's place, or nothing to leave it.
using Rewritten = std::optional<std::string>;
using Rule = std::function<Rewritten(const Site&)>;

// Applies a rule to each operation of a statement, from the inside out.
class Rewriter {
 public:
  Rewriter(const TypedStatement& statement, Rule rule)
      : statement_(statement), rule_(std::move(rule)) {}

  std::string sql() { return text(statement_.root()); }
  std::string text(const Syntax& node);
  // For an operation that has one set of types and is no GROUP BY key.
  std::optional<Site> lone_site(const Syntax& node);

 private:
  friend struct Site;

  std::string apply(const Syntax& node, const TypedStatement::Facts& facts);

  const TypedStatement& statement_;
  Rule rule_;
  std::unique_ptr<Rewriter> plain_;  // Writes the statement without checks.
  Rewriter* checking_ = nullptr;     // In such a plain rewriter, its owner.
  std::map<const Syntax*, std::string> written_;
};

// ClickHouse moves a constant out of an aggregate: sum(x * 0.5) becomes sum(x) * 0.5, which can
// wrap, and sum(x + 1) OVER () loses its window. In this form, an argument stays as it is.
std::string kept_whole(std::string_view argument);

// Whether an aggregate or window function can be given no rows.
bool may_have_no_rows(const Syntax& call, bool has_groups);

// Returns `sql`, or throws TOO_LARGE beyond 4 MB. SQL grows because a check repeats its operands.
std::string within_size(std::string sql);

}  // namespace assay::engine::exact
