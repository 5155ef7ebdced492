#include "query/sql/clickhouse_syntax.h"

#include <algorithm>

#include "query/sql/clickhouse_lexer.h"

namespace assay::sql::clickhouse {

const Syntax* Syntax::clause(std::string_view named) const {
  const auto found = std::ranges::find_if(
      children, [&](const Syntax& child) { return child.is(Kind::kClause, named); });
  return found == children.end() ? nullptr : &*found;
}

std::span<const Syntax> Syntax::operands() const {
  return {children.begin(), std::ranges::find(children, Kind::kClause, &Syntax::kind)};
}

const Syntax& Syntax::unbracketed() const {
  const Syntax* inner = this;
  while (inner->kind == Kind::kBrackets && inner->children.size() == 1 && !inner->is_subquery())
    inner = inner->children.data();
  return *inner;
}

std::string Syntax::spliced(const std::function<std::string(const Syntax&)>& write) const {
  std::string out;
  const char* done = text.begin();
  for (const Syntax& child : children) {
    out.append(done, child.text.begin()).append(write(child));
    done = child.text.end();
  }
  return out.append(done, text.end());
}

std::string Syntax::canonical(bool has_qualifiers) const {
  const Syntax& inner = unbracketed();
  if (inner.kind == Kind::kName) {
    const bool shows_qualifier = has_qualifiers && !inner.children.empty();
    return (shows_qualifier ? inner.children[0].canonical(true) + "." : "") + inner.name;
  }
  std::string out = "(";
  const auto add_tokens = [&out](std::string_view between) {
    for (const Token& token : tokenize(between))
      out.append(token.kind == TokenKind::kWord ? to_lower(token.text) : token.text) += ' ';
  };
  const char* done = inner.text.begin();
  for (const Syntax& child : inner.children) {
    add_tokens({done, child.text.begin()});
    out += child.canonical(has_qualifiers) + ' ';
    done = child.text.end();
  }
  add_tokens({done, inner.text.end()});
  return out + ")";
}

}  // namespace assay::sql::clickhouse
