#include "features/catalog/flow/tokens.h"

namespace assay::catalog::flow {

Error untraceable(std::string_view cause) {
  return {ErrorCode::kInvalidSql, "its SQL " + std::string(cause) + "."};
}

Tokens Tokens::take_brackets() {
  int depth = 0;
  for (std::size_t at = 0; at < size(); ++at) {
    depth += nesting_change(peek(at));
    if (depth > 0) continue;
    if (at == 0) break;
    const Tokens inside(rest().subspan(1, at - 1));
    *this = Tokens(rest().subspan(at + 1));
    return inside;
  }
  throw untraceable("has brackets that do not match");
}

Tokens Tokens::take_until(const std::function<bool(const Token&, const Tokens&)>& is_end) {
  const Tokens all = *this;
  while (!empty() &&
         !is_end(size() == all.size() ? Token() : all.peek(all.size() - size() - 1), *this)) {
    if (nesting_change(peek()) > 0) {
      take_brackets();
    } else {
      take();
    }
  }
  return all.first(all.size() - size());
}

std::vector<std::string> Tokens::take_dotted_name() {
  std::vector<std::string> parts = {take().value()};
  while (peek(1).is_name() && accept(".")) parts.push_back(take().value());
  return parts;
}

std::vector<Tokens> Tokens::split_at_commas() const {
  std::vector<Tokens> parts;
  for (Tokens remaining = *this; !remaining.empty(); remaining.take()) {
    const Tokens part = remaining.take_until(
        [](const Token& /*before*/, const Tokens& next) { return next.peek().is(","); });
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

bool Tokens::is_query() const {
  Tokens remaining = *this;
  if (!peek().is("(")) return peek().is_any({"SELECT", "WITH"});
  while (remaining.accept("(")) continue;
  if (!remaining.peek().is_any({"SELECT", "WITH"})) return false;
  // Else it is an expression that starts with a subquery.
  remaining = *this;
  remaining.take_brackets();
  return remaining.empty() ||
         remaining.peek().is_any({"UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT"});
}

}  // namespace assay::catalog::flow
