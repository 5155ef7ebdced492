#include "query/guard/clickhouse/probe.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "query/guard/clickhouse/accounting.h"

namespace assay::guard::clickhouse {
namespace {

constexpr std::string_view kPrefix = "assay__";
constexpr std::string_view kValue = "assay__value";
constexpr std::string_view kMarker = "assay__with";

// The parser looks inside some strings, as in INTERVAL '1.5 hour', so harmless ones are kept.
bool is_harmless(std::string_view text) {
  const bool is_quantity = !text.empty() && is_digit(text.front()) && contains(text, ' ');
  return !text.starts_with(kPrefix) && std::ranges::all_of(text, [&](char c) {
    return is_word_char(c) || c == ' ' || c == ':' || c == '-' || c == '+' ||
           (c == '.' && is_quantity);
  });
}

// name [(columns)] AS [MATERIALIZED] (
bool starts_common_table(Cursor cursor) {
  if (!cursor.take().is_name()) return false;
  if (cursor.peek().is("(")) cursor.skip_brackets();
  if (!cursor.accept("AS")) return false;
  cursor.accept("MATERIALIZED");
  return cursor.peek().is("(");
}

}  // namespace

Probe::Probe(const Statement& statement, Apply apply) {
  std::vector<bool> in_with_list(kMaxNesting + 2);
  const RequiredTokens required = find_required_tokens(statement);
  Token previous;
  for (Cursor cursor(statement.tokens); !cursor.at_end();) {
    const Token token = cursor.peek();
    if (previous.text.end() != token.text.begin()) sql_ += ' ';
    if (required.subqueries.contains(cursor.position()))
      sql_ += fmt::format(" 0 AS {}, ", witness(""));
    if (in_with_list.at(depth_) && previous.is_any({"WITH", "RECURSIVE", ","}) &&
        starts_common_table(cursor)) {
      sql_ += fmt::format(" 0 AS {}, ", stand_in(kMarker, token.value()));
    }
    if (token.is("{") && cursor.peek(1).is_name() && cursor.peek(2).is(":")) {
      if (cursor.peek(3).is("Identifier")) {
        throw Error(ErrorCode::kInvalidSql, "An Identifier parameter has no value.");
      }
      sql_ += " (0) ";
      cursor.skip_brackets();
    } else if (apply == Apply::kReveal && token.is("APPLY") &&
               !previous.is_any({".", ",", "AS", "SELECT"})) {
      reveal_apply(cursor);
    } else if (required.names.contains(cursor.position())) {
      sql_ += " " + witness(cursor.take().value());
    } else {
      write(cursor.take());
    }
    // After "GROUP BY x WITH TOTALS", a WINDOW clause looks like a list of tables.
    const bool starts_windows = token.is("WINDOW") && cursor.peek(1).is("AS");
    if (token.is("WITH")) in_with_list.at(depth_) = true;
    if (token.is_any({"SELECT", "FROM"}) || starts_windows || nesting_change(token) > 0) {
      in_with_list.at(depth_) = in_with_list.at(depth_) && token.is("{");
    }
    previous = statement.tokens[cursor.position() - 1];
  }
}

void Probe::reveal_apply(Cursor& cursor) {
  cursor.take();
  if (cursor.accept("(")) {
    sql_ += fmt::format(" REPLACE({}({}, ", kApplied, witness(""));
    open_applies_.push_back(++depth_);
    return;
  }
  if (!cursor.peek().is_name() || cursor.peek(1).is_any({"(", "->"})) {
    throw Error(ErrorCode::kNotAllowed, "What APPLY applies cannot be told from what follows it.",
                "Put it in brackets: APPLY(x -> x + 1).");
  }
  sql_ += fmt::format(" REPLACE({}({}, ", kApplied, witness(""));
  write(cursor.take());
  sql_ += fmt::format(") AS {})", kApplied);
}

void Probe::write(const Token& token) {
  if (token.kind == TokenKind::kString) {
    const std::string value = token.value();
    sql_ += fmt::format(" '{}' ", is_harmless(value) ? value : stand_in(kValue, value));
  } else if (token.kind == TokenKind::kQuotedName || token.text.starts_with(kPrefix)) {
    const std::string value = token.value();
    const bool is_plain = sql::is_plain_name(value) && !value.starts_with(kPrefix);
    sql_ += fmt::format("`{}` ", is_plain ? value : stand_in(kValue, value));
  } else {
    sql_ += token.text;
  }
  if (nesting_change(token) < 0 && !open_applies_.empty() && open_applies_.back() == depth_) {
    sql_ += fmt::format(" AS {})", kApplied);
    open_applies_.pop_back();
  }
  depth_ = std::clamp(depth_ + nesting_change(token), 0, kMaxNesting);
}

std::string Probe::shape() const {
  std::string shape;
  std::string_view rest = sql_;
  for (const Token& token : sql::clickhouse::tokenize(sql_)) {
    // Beside a dot or a word, digits can be part of a name.
    const auto stands_apart = [](char c) { return contains(std::string_view(" ,()[]"), c); };
    const std::size_t end = token.text.end() - sql_.data();
    const std::size_t start = end - token.text.size();
    if (token.kind != TokenKind::kNumber || !std::ranges::all_of(token.text, is_digit) ||
        start == 0 || !stands_apart(sql_[start - 1]) ||
        (end < sql_.size() && !stands_apart(sql_[end]))) {
      continue;
    }
    shape.append(rest.begin(), token.text.begin()) += '0';
    rest = {token.text.end(), rest.end()};
  }
  return shape.append(rest);
}

std::string Probe::stand_in(std::string_view kind, std::string value) {
  originals_.push_back(std::move(value));
  return fmt::format("{}{}", kind, originals_.size() - 1);
}

const std::string& Probe::witness(std::string value) {
  return witnesses_.emplace_back(stand_in(kValue, std::move(value)));
}

std::string Probe::original(std::string_view printed) const {
  std::string_view digits = printed;
  const auto index = consume(digits, kValue) ? parse_number<std::size_t>(digits) : std::nullopt;
  return index && *index < originals_.size() ? originals_[*index] : std::string(printed);
}

std::optional<std::string> Probe::marked_name(std::string_view alias) const {
  const auto index = consume(alias, kMarker) ? parse_number<std::size_t>(alias) : std::nullopt;
  return index && *index < originals_.size() ? std::optional(originals_[*index]) : std::nullopt;
}

}  // namespace assay::guard::clickhouse
